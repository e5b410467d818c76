//! A lazy reader and a writer of LLVM bitcode, for the device code that LLVM 19 to 22 and DPC++
//! write.
//!
//! [`Bitcode`] decodes each part of a module only when asked:
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let bytes = std::fs::read("kernels.bc")?;
//! let bitcode = syclink_bitcode::Bitcode::open(&bytes)?;
//! let module = bitcode.read_module()?;
//! let metadata = bitcode.read_metadata(&module)?;
//! for (id, global) in module.globals.entries() {
//!     if global.is_kernel() && global.is_definition() {
//!         let body = bitcode.read_body(&module, &metadata, id)?;
//!         println!("{}: {} instructions", global.name, body.instructions.len());
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! What the reader returns keeps the promises of [`syclink_ir`], whatever the input. Types nest at
//! most 1,024 deep, and the constants of a module or of a body 256 deep. The types of operands are
//! not verified. Local names, the order of uses, `inrange`, atom groups of source positions,
//! partitions and the sanitizer marks of variables are dropped.
//!
//! [`write()`] makes one module from a [`Selection`] of the globals of many.

mod codes;
mod encoding;
mod error;
mod read;
mod write;

pub use error::Error;
pub use read::{Bitcode, Symbol, split_modules};
pub use write::{Anonymity, Contents, Item, ItemId, Selection, Source, SourceId, write};
