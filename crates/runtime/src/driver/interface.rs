//! What the runtime needs of a driver.

use crate::error::{Error, Result};
use crate::options::BuildOptions;
use crate::range::LaunchRange;
use std::borrow::Cow;
use std::rc::Rc;
use syclink_formats::spirv::Parameter;

/// One argument as a driver gets it.
#[derive(Clone, Copy)]
pub(crate) enum RawArgument<'a> {
    Value(&'a [u8]),
    Memory(Allocation),
    /// This many bytes that each work-group shares.
    Local(usize),
    Null,
}

/// What a driver knows of a parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ExpectedArgument {
    Exactly(Parameter),
    /// Anything of this size. CUDA passes local memory as a 32-bit offset.
    Bytes(u64),
    /// A value of some size, which the driver checks.
    AnyValue,
}

/// Memory on a device. Its [`Memory`](crate::Memory) keeps it alive, and keeps reads and writes
/// within it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Allocation {
    Buffer(opencl3::types::cl_mem),
    Address(u64),
}

/// One image as a driver gets it.
pub(crate) struct BuildUnit<'a> {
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
        units: &[BuildUnit<'_>],
        options: &BuildOptions,
    ) -> Result<Box<dyn DriverProgram>>;
}

pub(crate) trait DriverProgram {
    fn parameters(&self, kernel: &str) -> Result<Vec<ExpectedArgument>>;
    fn write_variable(&self, symbol: &str, value: &[u8]) -> Result<()>;
    fn read_variable(&self, symbol: &str, value: &mut [u8]) -> Result<()>;
    /// The arguments have been checked. Only `Runtime::launch` calls this, whose caller vouches for
    /// the kernel.
    fn launch(
        &self,
        kernel: &str,
        range: &LaunchRange,
        arguments: &[RawArgument<'_>],
    ) -> Result<()>;
}

pub(super) fn c_text(text: &str) -> Result<std::ffi::CString> {
    std::ffi::CString::new(text).map_err(|_| Error::Argument(format!("{text:?} holds a NUL")))
}
