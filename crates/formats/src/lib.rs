//! The files that carry SYCL device code.

pub mod image;
pub mod property;
