//! Finds the images that a program, a shared library or a wrapper object registers with the SYCL
//! runtime.

mod error;
mod image;
mod launches;
mod loaded_data;
mod read;

pub use error::Error;
pub use image::RegisteredImage;
pub use launches::kernels_named;
pub use read::{abi, images};
