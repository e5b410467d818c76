//! What the runtime needs of OpenCL and of CUDA. Only their two modules call foreign functions.

#[allow(unsafe_code)]
mod cuda;
#[allow(unsafe_code)]
mod opencl;

use crate::argument::{Expected, Form};
use crate::{BuildOptions, Description, Error, Kind, Result};
use std::borrow::Cow;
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
        let (mut devices, mut faults) = (Vec::new(), Vec::new());
        for found in [cuda::devices(), opencl::devices()] {
            found.map_or_else(
                |fault| faults.push(fault.to_string()),
                |found| devices.extend(found),
            );
        }
        devices.sort_by_key(|device| device.description.kind != Kind::Gpu);
        if devices.is_empty() {
            Err(Error::Driver(format!(
                "no device is found: {}",
                faults.join("; ")
            )))
        } else {
            Ok(devices)
        }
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

/// Memory on a device. Its [`Memory`](crate::Memory) keeps it alive, and keeps reads and writes
/// within it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Allocation {
    Buffer(opencl3::types::cl_mem),
    Address(u64),
}

/// One image as a driver gets it.
pub(crate) struct Unit<'a> {
    pub code: Cow<'a, [u8]>,
    pub is_spirv: bool,
    /// The ids and values of the specialization constants that are set.
    pub constants: &'a [(u32, Vec<u8>)],
}

pub(crate) trait Driver {
    fn allocate(&self, bytes: usize, is_addressed: bool) -> Result<Allocation>;
    fn free(&self, memory: Allocation);
    fn write(&self, memory: Allocation, content: &[u8]) -> Result<()>;
    fn read(&self, memory: Allocation, content: &mut [u8]) -> Result<()>;
    /// A refusal of the code is an [`Error::Build`] with the log.
    fn build(
        self: Rc<Self>,
        units: &[Unit<'_>],
        options: &BuildOptions,
    ) -> Result<Box<dyn Program>>;
}

pub(crate) trait Program {
    fn parameters(&self, kernel: &str) -> Result<Vec<Expected>>;
    fn write_variable(&self, symbol: &str, value: &[u8]) -> Result<()>;
    fn read_variable(&self, symbol: &str, value: &mut [u8]) -> Result<()>;
    /// The arguments have been checked. Only `Runtime::launch` calls this, whose caller vouches for
    /// the kernel.
    fn launch(&self, kernel: &str, range: &Range, arguments: &[Form<'_>]) -> Result<()>;
}

/// The extents of a launch, the fastest dimension first, as drivers take them.
pub(crate) struct Range {
    global: Vec<usize>,
    local: Option<Vec<usize>>,
}

impl Range {
    /// `global` and `local` are in SYCL's order. `required` is what the kernel demands, or empty.
    pub fn new(
        global: &[usize],
        local: Option<&[usize]>,
        required: &[u64],
        device: &Description,
    ) -> Result<Self> {
        let wrong = |cause: String| Err(Error::Argument(cause));
        if !(1..=3).contains(&global.len()) {
            return wrong(format!(
                "a range has 1 to 3 dimensions, not {}",
                global.len()
            ));
        }
        let reversed = |extents: &[usize]| Vec::from_iter(extents.iter().rev().copied());
        let required = Vec::from_iter(
            required
                .iter()
                .take(global.len())
                .rev()
                .map(|&extent| extent as usize),
        );
        let local = local.or((required.len() == global.len()).then_some(&required));
        if let Some(local) = local {
            if local.len() != global.len()
                || global
                    .iter()
                    .zip(local)
                    .any(|(all, part)| all.checked_rem(*part) != Some(0))
            {
                return wrong(format!(
                    "work-groups of {local:?} do not divide the range {global:?}"
                ));
            }
            if required.len() == local.len() && required != local {
                return wrong(format!(
                    "it needs work-groups of {required:?}, not {local:?}"
                ));
            }
            if local
                .iter()
                .fold(1, |size: u64, &extent| size.saturating_mul(extent as u64))
                > device.max_work_group_size
            {
                return wrong(format!(
                    "work-groups of {local:?} exceed the {} that the device allows",
                    device.max_work_group_size
                ));
            }
        }
        Ok(Self {
            global: reversed(global),
            local: local.map(reversed),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }
}

fn c_text(text: &str) -> Result<std::ffi::CString> {
    std::ffi::CString::new(text).map_err(|_| Error::Argument(format!("{text:?} holds a NUL")))
}
