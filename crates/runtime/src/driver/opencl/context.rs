//! An open OpenCL device, and the functions of Intel's extensions, which only its platform can look
//! up.

use crate::error::{Error, Result};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device as cl;
use opencl3::error_codes::ClError;
use opencl3::types::{
    CL_BLOCKING, cl_command_queue, cl_context, cl_device_id, cl_event, cl_kernel, cl_program,
};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

pub(super) type AllocateUsm =
    unsafe extern "C" fn(cl_context, cl_device_id, *const u64, usize, u32, *mut i32) -> *mut c_void;

pub(super) type FreeUsm = unsafe extern "C" fn(cl_context, *mut c_void) -> i32;

type CopyUsm = unsafe extern "C" fn(
    cl_command_queue,
    u32,
    *mut c_void,
    *const c_void,
    usize,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

pub(super) type PassUsm = unsafe extern "C" fn(cl_kernel, u32, *const c_void) -> i32;

pub(super) type AccessVariable = unsafe extern "C" fn(
    cl_command_queue,
    cl_program,
    *const c_char,
    u32,
    usize,
    usize,
    *mut c_void,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

pub(super) fn failed<E: Into<ClError>>(what: &str) -> impl Fn(E) -> Error {
    move |code| Error::Driver(format!("OpenCL cannot {what}: {}", code.into()))
}

pub(super) fn status(code: i32, what: &str) -> Result<()> {
    if code == 0 {
        Ok(())
    } else {
        Err(failed(what)(code))
    }
}

pub struct OpenCl {
    pub(super) device: cl::Device,
    pub(super) queue: CommandQueue,
    pub(super) context: Context,
}

impl OpenCl {
    pub fn new(device: cl::Device) -> Result<Self> {
        let context = Context::from_device(&device).map_err(failed("open the device"))?;
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0)
            .map_err(failed("make a queue"))?;
        Ok(Self {
            device,
            queue,
            context,
        })
    }

    /// `F` must be the type of the function `name`.
    pub(super) unsafe fn extension<F: Copy>(&self, name: &CStr) -> Result<F> {
        let platform = self
            .device
            .platform()
            .map_err(failed("name its platform"))?;
        let library = cl3::load_library().as_ref().ok();
        let address = library.and_then(|library| {
            library.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())
        });
        let address = address.filter(|address| !address.is_null());
        let address = address.ok_or_else(|| {
            Error::Driver(format!(
                "the OpenCL driver lacks {}",
                name.to_string_lossy()
            ))
        })?;
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }

    pub(super) unsafe fn copy(
        &self,
        to: *mut c_void,
        from: *const c_void,
        bytes: usize,
    ) -> Result<()> {
        let copy: CopyUsm = unsafe { self.extension(c"clEnqueueMemcpyINTEL")? };
        let queue = self.queue.get();
        let code = unsafe { copy(queue, CL_BLOCKING, to, from, bytes, 0, null(), null_mut()) };
        status(code, "copy memory")
    }
}
