//! A lazy reader and a writer of LLVM bitcode.

mod codes;
mod encoding;
mod error;
mod read;
mod write;

pub use error::Error;
pub use read::{Bitcode, Symbol, split_modules};
pub use write::{Contents, Item, ItemId, Selection, Source, SourceId, write};
