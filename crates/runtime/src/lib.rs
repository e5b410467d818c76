//! Runs SYCL kernels from Rust, without the C++ runtime.
//!
//! ```no_run
//! use syclink_runtime::{Argument, Device, Runtime};
//!
//! let mut runtime = Runtime::new(&Device::all()?[0])?;
//! // SAFETY: the file is as the linker has written it.
//! unsafe { runtime.load("kernels.syclbin")? };
//! let kernel = runtime.kernel("ramp")?;
//! let values = runtime.buffer(&[0i32; 4])?;
//! let arguments = [Argument::from(&values), Argument::from(5i32)];
//! // SAFETY: each of the four work-items writes one of the four values.
//! unsafe { runtime.launch(&kernel, &[4], None, &arguments)? };
//! assert_eq!(values.read::<i32>()?, [5, 6, 7, 8]);
//! # Ok::<(), syclink_runtime::Error>(())
//! ```
//!
//! A [`Runtime`] holds one [`Device`] and an [`ImageSet`]. What it would build is decided by
//! [`ImageSet::choose`], from a [`Description`] alone, so that can be asked for a device that is
//! not there. OpenCL and CUDA are loaded when they are needed.

mod argument;
mod choice;
mod description;
mod device;
mod driver;
mod error;
mod image;
mod image_set;
mod kernel;
mod memory;
mod names;
mod options;
mod range;
mod runtime;
mod variables;

pub use argument::Argument;
pub use choice::Choice;
pub use description::{Backend, Description, Kind};
pub use device::Device;
pub use error::{Error, Result};
pub use image::{FileId, Image};
pub use image_set::ImageSet;
pub use kernel::Kernel;
pub use memory::Memory;
pub use options::BuildOptions;
pub use runtime::Runtime;
