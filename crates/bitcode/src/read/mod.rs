//! Reading bitcode, one part at a time.
//!
//! `bits`, `abbreviation`, `record` and `stream` read the container. `file` and `directory` find
//! the parts of a module, and the other modules each decode one kind of part.

mod abbreviation;
mod attributes;
mod bitcode;
mod bits;
mod body;
mod constants;
mod directory;
mod file;
mod index;
mod limits;
mod metadata;
mod module;
mod record;
mod stream;
mod types;

pub use bitcode::Bitcode;
pub use directory::Symbol;
pub use file::split_modules;
