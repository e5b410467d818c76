//! What the commands that look into files compute: a file's device code, the differences between
//! two files, and the faults of a finished program.

mod check;
mod contents;
mod diff;
mod item;

pub use check::{CheckReport, check};
pub use contents::{FileContents, FileKind};
pub use diff::{Comparison, compare, first_difference};
pub use item::{CodeFormat, DeviceItem};
