//! What the commands that look into files compute: a file's device code, the differences between
//! two files, and the faults of a finished program.

mod check;
mod contents;
mod diff;

pub use check::{CheckReport, check};
pub use contents::{CodeFormat, Contents, FileKind, Item};
pub use diff::{differences, first_difference};
