//! Builds OpenCL programs, and launches their kernels.

use super::context::{AccessVariable, OpenCl, PassUsm, failed, status};
use crate::driver::interface::{
    Allocation, BuildUnit, DriverProgram, ExpectedArgument, RawArgument, c_text,
};
use crate::error::{Error, Result};
use crate::options::BuildOptions;
use crate::range::LaunchRange;
use cl3::{kernel, program};
use opencl3::error_codes::{CL_INVALID_ARG_SIZE, ClError};
use opencl3::types::{CL_BLOCKING, cl_kernel, cl_program};
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::rc::Rc;
use syclink_formats::spirv::Parameter;

/// Lets a kernel follow pointers to device memory that are not its arguments.
const INDIRECT_DEVICE_ACCESS: u32 = 0x4201;

pub(super) struct OpenClProgram {
    driver: Rc<OpenCl>,
    handle: cl_program,
}

struct OpenClKernel(cl_kernel);

/// Builds one image by itself, or compiles several and links them.
pub(super) fn build(
    driver: &Rc<OpenCl>,
    units: &[BuildUnit<'_>],
    options: &BuildOptions,
) -> Result<OpenClProgram> {
    let mut loaded = Vec::new();
    for unit in units {
        loaded.push(load(driver, unit)?);
    }
    let device = [driver.device.id()];
    if let [only] = &loaded[..] {
        let both = c_text(&format!("{} {}", options.compile, options.link))?;
        program::build_program(only.handle, &device, &both, None, null_mut())
            .map_err(|code| only.refusal(code))?;
        return Ok(loaded.remove(0));
    }
    let compile_options = c_text(&options.compile)?;
    let link_options = c_text(&options.link)?;
    for unit in &loaded {
        program::compile_program(
            unit.handle,
            &device,
            &compile_options,
            &[],
            &[],
            None,
            null_mut(),
        )
        .map_err(|code| unit.refusal(code))?;
    }
    link(driver, &loaded, &link_options)
}

fn load(driver: &Rc<OpenCl>, unit: &BuildUnit<'_>) -> Result<OpenClProgram> {
    let context = driver.context.get();
    let handle = if unit.is_spirv {
        program::create_program_with_il(context, &unit.code)
    } else {
        unsafe {
            program::create_program_with_binary(context, &[driver.device.id()], &[&unit.code])
        }
    };
    let loaded = OpenClProgram {
        driver: driver.clone(),
        handle: handle.map_err(|code| Error::Build(ClError(code).to_string()))?,
    };
    for (id, value) in unit.constants {
        let set = unsafe {
            program::set_program_specialization_constant(
                loaded.handle,
                *id,
                value.len(),
                value.as_ptr().cast(),
            )
        };
        set.map_err(failed("set a specialization constant"))?;
    }
    Ok(loaded)
}

/// Calls the driver directly, since `cl3::program::link_program` loses a program that fails to
/// link, and with it the log.
fn link(driver: &Rc<OpenCl>, compiled: &[OpenClProgram], options: &CStr) -> Result<OpenClProgram> {
    let device = [driver.device.id()];
    let handles = Vec::from_iter(compiled.iter().map(|unit| unit.handle));
    let mut code = 0;
    let handle = cl3::load_library().as_ref().ok().and_then(|library| {
        library.clLinkProgram(
            driver.context.get(),
            1,
            device.as_ptr(),
            options.as_ptr(),
            handles.len() as u32,
            handles.as_ptr(),
            None,
            null_mut(),
            &raw mut code,
        )
    });
    let handle = handle
        .filter(|handle| !handle.is_null())
        .ok_or_else(|| Error::Build(ClError(code).to_string()))?;
    let linked = OpenClProgram {
        driver: driver.clone(),
        handle,
    };
    if code != 0 {
        return Err(linked.refusal(code));
    }
    Ok(linked)
}

impl OpenClProgram {
    fn refusal(&self, code: i32) -> Error {
        let log = program::get_program_build_info(
            self.handle,
            self.driver.device.id(),
            program::CL_PROGRAM_BUILD_LOG,
        );
        let log = log.map(String::from).unwrap_or_default();
        let message = format!("{}\n{log}", ClError(code));
        Error::Build(message.trim_end().into())
    }

    fn function(&self, name: &str) -> Result<OpenClKernel> {
        kernel::create_kernel(self.handle, &c_text(name)?)
            .map(OpenClKernel)
            .map_err(failed("find the kernel"))
    }

    unsafe fn access(
        &self,
        function: &CStr,
        symbol: &str,
        value: *mut c_void,
        bytes: usize,
    ) -> Result<()> {
        let access: AccessVariable = unsafe { self.driver.extension(function)? };
        let name = c_text(symbol)?;
        let code = unsafe {
            access(
                self.driver.queue.get(),
                self.handle,
                name.as_ptr(),
                CL_BLOCKING,
                bytes,
                0,
                value,
                0,
                null(),
                null_mut(),
            )
        };
        status(code, &format!("reach the device global {symbol}"))
    }
}

impl DriverProgram for OpenClProgram {
    fn parameters(&self, name: &str) -> Result<Vec<ExpectedArgument>> {
        let function = self.function(name)?;
        let count = kernel::get_kernel_info(function.0, kernel::CL_KERNEL_NUM_ARGS)
            .map_err(failed("count the arguments"))?;
        // A binary has no description of its arguments. But only local memory takes any size
        // without a value, and only a pointer takes its own size without one.
        let takes_null = |index, bytes| {
            unsafe { kernel::set_kernel_arg(function.0, index, bytes, null()) }.is_ok()
        };
        let parameter = |index| match index {
            _ if takes_null(index, 3) => ExpectedArgument::Exactly(Parameter::Local),
            _ if takes_null(index, size_of::<usize>()) => {
                ExpectedArgument::Exactly(Parameter::Pointer)
            }
            _ => ExpectedArgument::AnyValue,
        };
        Ok((0..u32::from(count)).map(parameter).collect())
    }

    fn write_variable(&self, symbol: &str, value: &[u8]) -> Result<()> {
        unsafe {
            self.access(
                c"clEnqueueWriteGlobalVariableINTEL",
                symbol,
                value.as_ptr().cast_mut().cast(),
                value.len(),
            )
        }
    }

    fn read_variable(&self, symbol: &str, value: &mut [u8]) -> Result<()> {
        unsafe {
            self.access(
                c"clEnqueueReadGlobalVariableINTEL",
                symbol,
                value.as_mut_ptr().cast(),
                value.len(),
            )
        }
    }

    fn launch(&self, name: &str, range: &LaunchRange, arguments: &[RawArgument<'_>]) -> Result<()> {
        let function = self.function(name)?;
        for (index, &argument) in (0..).zip(arguments) {
            let set = |bytes, value: *const c_void| {
                unsafe { kernel::set_kernel_arg(function.0, index, bytes, value) }
                    .err()
                    .unwrap_or(0)
            };
            let code = match argument {
                RawArgument::Value(bytes) => set(bytes.len(), bytes.as_ptr().cast()),
                RawArgument::Local(bytes) => set(bytes, null()),
                RawArgument::Null => set(size_of::<usize>(), null()),
                RawArgument::Memory(Allocation::Buffer(buffer)) => {
                    set(size_of_val(&buffer), (&raw const buffer).cast())
                }
                RawArgument::Memory(Allocation::Address(address)) => unsafe {
                    let pass: PassUsm = self.driver.extension(c"clSetKernelArgMemPointerINTEL")?;
                    pass(function.0, index, address as _)
                },
            };
            if code == CL_INVALID_ARG_SIZE
                && let RawArgument::Value(bytes) = argument
            {
                return Err(Error::Argument(format!(
                    "an argument of {} bytes has the wrong size",
                    bytes.len()
                )));
            }
            status(code, "pass an argument")?;
        }
        // A driver without unified shared memory refuses this, and has no need of it.
        _ = unsafe {
            kernel::set_kernel_exec_info(
                function.0,
                INDIRECT_DEVICE_ACCESS,
                4,
                std::ptr::from_ref(&1u32).cast(),
            )
        };
        let global = &range.global;
        let local = range.local.as_ref().map_or(null(), Vec::as_ptr);
        let event = unsafe {
            self.driver.queue.enqueue_nd_range_kernel(
                function.0,
                global.len() as u32,
                null(),
                global.as_ptr(),
                local,
                &[],
            )
        };
        event
            .and_then(|event| event.wait())
            .map_err(failed("run the kernel"))
    }
}

impl Drop for OpenClProgram {
    fn drop(&mut self) {
        _ = unsafe { program::release_program(self.handle) };
    }
}

impl Drop for OpenClKernel {
    fn drop(&mut self) {
        _ = unsafe { kernel::release_kernel(self.0) };
    }
}
