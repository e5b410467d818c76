//! The devices of this machine.

use crate::description::{Description, Kind};
use crate::driver::interface::Driver;
use crate::driver::{cuda, opencl};
use crate::error::{Error, Result};
use std::rc::Rc;

/// A device of this machine.
#[derive(Clone, Debug)]
pub struct Device {
    description: Description,
    handle: Handle,
}

#[derive(Clone, Copy, Debug)]
enum Handle {
    OpenCl(opencl3::device::Device),
    Cuda(cudarc::driver::sys::CUdevice),
}

impl Device {
    /// All devices, GPUs first. It is an error if there is none.
    pub fn all() -> Result<Vec<Self>> {
        let mut devices = Vec::new();
        let mut faults = Vec::new();
        match cuda::devices() {
            Ok(found) => {
                for (description, device) in found {
                    let handle = Handle::Cuda(device);
                    devices.push(Self {
                        description,
                        handle,
                    });
                }
            }
            Err(fault) => faults.push(fault.to_string()),
        }
        match opencl::devices() {
            Ok(found) => {
                for (description, device) in found {
                    let handle = Handle::OpenCl(device);
                    devices.push(Self {
                        description,
                        handle,
                    });
                }
            }
            Err(fault) => faults.push(fault.to_string()),
        }
        if devices.is_empty() {
            return Err(Error::Driver(format!(
                "no device is found: {}",
                faults.join("; ")
            )));
        }
        devices.sort_by_key(|device| device.description.kind != Kind::Gpu);
        Ok(devices)
    }

    /// What it is and what it can do.
    pub fn description(&self) -> &Description {
        &self.description
    }

    pub(crate) fn open(&self) -> Result<Rc<dyn Driver>> {
        Ok(match self.handle {
            Handle::OpenCl(device) => Rc::new(opencl::OpenCl::new(device)?),
            Handle::Cuda(device) => Rc::new(cuda::Cuda::new(device)?),
        })
    }
}
