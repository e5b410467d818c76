//! SYCLBIN files: device code that a program loads while it runs.
//!
//! Version 1 is one entry of an offload binary, with tables of its own. Version 2 has an entry for
//! each part.

mod file;
mod join;
mod read;
mod write;

pub use file::{
    AbstractModule, Binary, BundleState, Syclbin, ir_metadata, native_metadata, properties,
};
pub use join::{JoinError, Joiner};
pub use read::is_syclbin;
