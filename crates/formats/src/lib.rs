//! The files that carry SYCL device code.

pub mod file_table;
pub mod image;
pub mod property;
pub mod registered;
pub mod wrapper;
