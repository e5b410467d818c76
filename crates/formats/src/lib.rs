//! The files that carry SYCL device code.

pub mod abi;
pub mod anchor;
pub mod archive;
pub mod bundle;
pub mod fat;
mod field;
pub mod file_table;
pub mod host;
pub mod image;
pub mod magic;
pub mod names;
pub mod offload_binary;
pub mod property;
pub mod registered;
pub mod spirv;
pub mod syclbin;
pub mod target;
pub mod wrapper;

pub use field::Malformed;
