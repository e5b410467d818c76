//! The files that carry SYCL device code.
//!
//! | What | Modules |
//! |---|---|
//! | The inputs of a link | [`fat`], [`bundle`], [`offload_binary`], [`archive`], [`host`], [`dependencies`] |
//! | Its outputs | [`wrapper`], [`syclbin`], [`anchor`], [`file_table`] |
//! | What these hold | [`image`], [`property`], [`spirv`], [`native`], [`fat_binary`], [`kernel_sources`], and [`registered`] to read it back |
//! | Names | [`target`], [`abi`], [`magic`], [`names`] |
//!
//! The private module `layout` declares each binary record, and `region` reads them with checks.

pub mod abi;
pub mod anchor;
pub mod archive;
pub mod bundle;
pub mod dependencies;
mod device_code;
mod error;
pub mod fat;
pub mod fat_binary;
pub mod file_table;
pub mod host;
pub mod image;
pub mod kernel_sources;
mod layout;
pub mod magic;
pub mod names;
pub mod native;
pub mod offload_binary;
pub mod property;
mod region;
pub mod registered;
pub mod spirv;
pub mod syclbin;
pub mod target;
pub mod wrapper;

pub use error::Malformed;
