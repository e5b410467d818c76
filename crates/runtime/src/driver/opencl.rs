//! OpenCL.
//!
//! Each `unsafe` block is a call of the driver. Its handles are owned by the structs here, which
//! release each once. Its pointers come from slices that outlive it, since every call blocks.

use super::{Allocation, Device, Driver, Handle, Program, Range, Unit, c_text};
use crate::argument::{Expected, Form};
use crate::{Backend, BuildOptions, Description, Error, Kind, Result};
use cl3::{kernel, memory, program};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::{CL_INVALID_ARG_SIZE, ClError};
use opencl3::event::Event;
use opencl3::types::{
    CL_BLOCKING, cl_command_queue, cl_context, cl_device_id, cl_event, cl_kernel, cl_program,
};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::rc::Rc;
use syclink_formats::spirv::Parameter;

const DEVICE_SUB_GROUP_SIZES: u32 = 0x4108;
const DEVICE_ID: u32 = 0x4251;
/// Lets a kernel follow pointers to device memory that are not its arguments.
const INDIRECT_DEVICE_ACCESS: u32 = 0x4201;
const USM: &str = "cl_intel_unified_shared_memory";

/// The aspects that each extension stands for.
const ASPECTS: [(&str, &str); 6] = [
    ("cl_khr_fp16", "fp16"),
    ("cl_khr_fp64", "fp64"),
    (
        "cl_khr_int64_extended_atomics",
        "atomic64 int64_base_atomics int64_extended_atomics",
    ),
    ("cl_intel_devicelib_assert", "ext_oneapi_native_assert"),
    (
        "cl_intel_subgroup_matrix_multiply_accumulate",
        "ext_intel_matrix",
    ),
    (
        USM,
        "usm_device_allocations usm_host_allocations usm_shared_allocations ext_oneapi_virtual_functions",
    ),
];
const COMMON_ASPECTS: &str = "online_compiler online_linker queue_profiling ext_oneapi_private_alloca \
    ext_oneapi_ballot_group ext_oneapi_fixed_size_group ext_oneapi_opportunistic_group ext_oneapi_tangle_group";

// The functions of extensions, which only a platform can name.
type AllocateUsm =
    unsafe extern "C" fn(cl_context, cl_device_id, *const u64, usize, u32, *mut i32) -> *mut c_void;
type FreeUsm = unsafe extern "C" fn(cl_context, *mut c_void) -> i32;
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
type PassUsm = unsafe extern "C" fn(cl_kernel, u32, *const c_void) -> i32;
type AccessVariable = unsafe extern "C" fn(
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

fn failed<E: Into<ClError>>(what: &str) -> impl Fn(E) -> Error {
    move |code| Error::Driver(format!("OpenCL cannot {what}: {}", code.into()))
}

fn status(code: i32, what: &str) -> Result<()> {
    if code == 0 {
        Ok(())
    } else {
        Err(failed(what)(code))
    }
}

pub fn devices() -> Result<Vec<Device>> {
    if !cl3::is_opencl_runtime_available() {
        return Err(Error::Driver("libOpenCL.so.1 cannot be loaded".into()));
    }
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let devices = platforms
        .iter()
        .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL))
        .flatten()
        .map(cl::Device::new);
    // Other vendors' drivers, which take no SPIR-V, are of no use.
    let usable = devices.filter(|device| {
        device
            .il_version()
            .is_ok_and(|versions| versions.contains("SPIR-V"))
    });
    let device = |device| {
        Ok(Device {
            description: describe(device).map_err(failed("describe a device"))?,
            handle: Handle::OpenCl(device),
        })
    };
    let devices = usable.map(device).collect::<Result<Vec<_>>>()?;
    if devices.is_empty() {
        Err(Error::Driver(
            "no OpenCL driver has a device that takes SPIR-V".into(),
        ))
    } else {
        Ok(devices)
    }
}

fn describe(device: cl::Device) -> opencl3::Result<Description> {
    let (kind, own_aspect) = match device.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => (Kind::Gpu, "gpu"),
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => (Kind::Cpu, "cpu"),
        _ => (Kind::Other, "accelerator"),
    };
    let data = |key| device.get_data(key).unwrap_or_default();
    let mut description = Description {
        vendor_id: device.vendor_id()?,
        device_id: data(DEVICE_ID)
            .first_chunk()
            .copied()
            .map_or(0, u32::from_le_bytes),
        architecture: (kind == Kind::Cpu).then(|| "spir64_x86_64".into()),
        extensions: device
            .extensions()?
            .split_whitespace()
            .map(Into::into)
            .collect(),
        sub_group_sizes: data(DEVICE_SUB_GROUP_SIZES)
            .as_chunks()
            .0
            .iter()
            .map(|&it| u64::from_le_bytes(it) as u32)
            .collect(),
        max_work_group_size: device.max_work_group_size()? as u64,
        ..Description::new(device.name()?.trim(), Backend::OpenCl, kind)
    };
    let by_extension = ASPECTS
        .iter()
        .filter(|(extension, _)| description.extensions.contains(*extension))
        .map(|(_, it)| *it);
    let optional = [
        ("image ext_intel_legacy_image", device.image_support()?),
        ("ext_intel_esimd", description.is_intel_gpu()),
    ];
    let all = by_extension
        .chain(
            optional
                .into_iter()
                .filter(|&(_, has)| has)
                .map(|(it, _)| it),
        )
        .chain([own_aspect, COMMON_ASPECTS]);
    description.aspects = all
        .flat_map(|names| names.split(' '))
        .map(Into::into)
        .collect();
    Ok(description)
}

pub struct OpenCl {
    device: cl::Device,
    queue: CommandQueue,
    context: Context,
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
    unsafe fn extension<F: Copy>(&self, name: &CStr) -> Result<F> {
        let platform = self
            .device
            .platform()
            .map_err(failed("name its platform"))?;
        let library = cl3::load_library().as_ref().ok();
        let address = library
            .and_then(|it| it.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()));
        let address = address.filter(|address| !address.is_null());
        let address = address.ok_or_else(|| {
            Error::Driver(format!(
                "the OpenCL driver lacks {}",
                name.to_string_lossy()
            ))
        })?;
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }

    unsafe fn copy(&self, to: *mut c_void, from: *const c_void, bytes: usize) -> Result<()> {
        let copy: CopyUsm = unsafe { self.extension(c"clEnqueueMemcpyINTEL")? };
        status(
            unsafe {
                copy(
                    self.queue.get(),
                    CL_BLOCKING,
                    to,
                    from,
                    bytes,
                    0,
                    null(),
                    null_mut(),
                )
            },
            "copy memory",
        )
    }

    fn load(self: &Rc<Self>, unit: &Unit<'_>) -> Result<Built> {
        let context = self.context.get();
        let handle = match unit.is_spirv {
            true => program::create_program_with_il(context, &unit.code),
            false => unsafe {
                program::create_program_with_binary(context, &[self.device.id()], &[&unit.code])
            },
        };
        let loaded = Built {
            driver: self.clone(),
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
}

impl Driver for OpenCl {
    fn allocate(&self, bytes: usize, is_addressed: bool) -> Result<Allocation> {
        let what = format!("allocate {bytes} bytes");
        if !is_addressed {
            let buffer = unsafe {
                memory::create_buffer(
                    self.context.get(),
                    memory::CL_MEM_READ_WRITE,
                    bytes,
                    null_mut(),
                )
            };
            return buffer.map(Allocation::Buffer).map_err(failed(&what));
        }
        let (allocate, mut code): (AllocateUsm, _) =
            (unsafe { self.extension(c"clDeviceMemAllocINTEL")? }, 0);
        let address = unsafe {
            allocate(
                self.context.get(),
                self.device.id(),
                null(),
                bytes,
                0,
                &raw mut code,
            )
        };
        status(code, &what).map(|()| Allocation::Address(address as u64))
    }

    fn free(&self, memory: Allocation) {
        match memory {
            Allocation::Buffer(buffer) => _ = unsafe { memory::release_mem_object(buffer) },
            Allocation::Address(address) => unsafe {
                _ = self
                    .extension(c"clMemBlockingFreeINTEL")
                    .map(|free: FreeUsm| free(self.context.get(), address as _));
            },
        }
    }

    fn write(&self, memory: Allocation, content: &[u8]) -> Result<()> {
        let (queue, from, bytes) = (self.queue.get(), content.as_ptr().cast(), content.len());
        match memory {
            Allocation::Address(address) => unsafe { self.copy(address as _, from, bytes) },
            Allocation::Buffer(buffer) => {
                let event = unsafe {
                    cl3::command_queue::enqueue_write_buffer(
                        queue,
                        buffer,
                        CL_BLOCKING,
                        0,
                        bytes,
                        from,
                        0,
                        null(),
                    )
                };
                event
                    .map(Event::new)
                    .map(drop)
                    .map_err(failed("write a buffer"))
            }
        }
    }

    fn read(&self, memory: Allocation, content: &mut [u8]) -> Result<()> {
        let (queue, to, bytes) = (self.queue.get(), content.as_mut_ptr().cast(), content.len());
        match memory {
            Allocation::Address(address) => unsafe { self.copy(to, address as _, bytes) },
            Allocation::Buffer(buffer) => {
                let event = unsafe {
                    cl3::command_queue::enqueue_read_buffer(
                        queue,
                        buffer,
                        CL_BLOCKING,
                        0,
                        bytes,
                        to,
                        0,
                        null(),
                    )
                };
                event
                    .map(Event::new)
                    .map(drop)
                    .map_err(failed("read a buffer"))
            }
        }
    }

    fn build(
        self: Rc<Self>,
        units: &[Unit<'_>],
        options: &BuildOptions,
    ) -> Result<Box<dyn Program>> {
        let (mut loaded, device) = (
            units
                .iter()
                .map(|unit| self.load(unit))
                .collect::<Result<Vec<_>>>()?,
            [self.device.id()],
        );
        if let [only] = &loaded[..] {
            let both = c_text(&format!("{} {}", options.compile, options.link))?;
            program::build_program(only.handle, &device, &both, None, null_mut())
                .map_err(|code| only.refusal(code))?;
            return Ok(Box::new(loaded.remove(0)));
        }
        let (compile, link) = (c_text(&options.compile)?, c_text(&options.link)?);
        for unit in &loaded {
            program::compile_program(unit.handle, &device, &compile, &[], &[], None, null_mut())
                .map_err(|code| unit.refusal(code))?;
        }
        // The crate's own function loses a program that fails to link, and with it the log.
        let (handles, mut code) = (Vec::from_iter(loaded.iter().map(|unit| unit.handle)), 0);
        let handle = cl3::load_library().as_ref().ok().and_then(|library| {
            let (context, count) = (self.context.get(), handles.len() as u32);
            library.clLinkProgram(
                context,
                1,
                device.as_ptr(),
                link.as_ptr(),
                count,
                handles.as_ptr(),
                None,
                null_mut(),
                &raw mut code,
            )
        });
        let handle = handle
            .filter(|handle| !handle.is_null())
            .ok_or_else(|| Error::Build(ClError(code).to_string()))?;
        let linked = Built {
            driver: self,
            handle,
        };
        if code == 0 {
            Ok(Box::new(linked))
        } else {
            Err(linked.refusal(code))
        }
    }
}

struct Built {
    driver: Rc<OpenCl>,
    handle: cl_program,
}

struct Function(cl_kernel);

impl Built {
    fn refusal(&self, code: i32) -> Error {
        let log = program::get_program_build_info(
            self.handle,
            self.driver.device.id(),
            program::CL_PROGRAM_BUILD_LOG,
        );
        Error::Build(
            format!(
                "{}\n{}",
                ClError(code),
                log.map(String::from).unwrap_or_default()
            )
            .trim_end()
            .into(),
        )
    }

    fn function(&self, name: &str) -> Result<Function> {
        kernel::create_kernel(self.handle, &c_text(name)?)
            .map(Function)
            .map_err(failed("find the kernel"))
    }

    unsafe fn access(
        &self,
        function: &CStr,
        symbol: &str,
        value: *mut c_void,
        bytes: usize,
    ) -> Result<()> {
        let (access, name): (AccessVariable, _) =
            (unsafe { self.driver.extension(function)? }, c_text(symbol)?);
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

impl Program for Built {
    fn parameters(&self, name: &str) -> Result<Vec<Expected>> {
        let function = self.function(name)?;
        let count = kernel::get_kernel_info(function.0, kernel::CL_KERNEL_NUM_ARGS)
            .map_err(failed("count the arguments"))?;
        // A binary has no description of its arguments. But only local memory takes any size
        // without a value, and only a pointer takes its own size without one.
        let takes_null = |index, bytes| {
            unsafe { kernel::set_kernel_arg(function.0, index, bytes, null()) }.is_ok()
        };
        let parameter = |index| match index {
            _ if takes_null(index, 3) => Expected::Exactly(Parameter::Local),
            _ if takes_null(index, size_of::<usize>()) => Expected::Exactly(Parameter::Pointer),
            _ => Expected::AnyValue,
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

    fn launch(&self, name: &str, range: &Range, arguments: &[Form<'_>]) -> Result<()> {
        let function = self.function(name)?;
        for (index, argument) in (0..).zip(arguments) {
            let set = |bytes, value: *const c_void| {
                unsafe { kernel::set_kernel_arg(function.0, index, bytes, value) }
                    .err()
                    .unwrap_or(0)
            };
            let code = match argument {
                Form::Value(bytes, _) => set(bytes.len(), bytes.as_ptr().cast()),
                Form::Local(bytes) => set(*bytes, null()),
                Form::Null => set(size_of::<usize>(), null()),
                Form::Memory(memory) => match memory.allocation {
                    Allocation::Buffer(buffer) => {
                        set(size_of_val(&buffer), (&raw const buffer).cast())
                    }
                    Allocation::Address(address) => unsafe {
                        self.driver
                            .extension::<PassUsm>(c"clSetKernelArgMemPointerINTEL")?(
                            function.0,
                            index,
                            address as _,
                        )
                    },
                },
            };
            if let (CL_INVALID_ARG_SIZE, Form::Value(bytes, _)) = (code, argument) {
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
        let (global, local) = (
            &range.global,
            range.local.as_ref().map_or(null(), Vec::as_ptr),
        );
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

impl Drop for Built {
    fn drop(&mut self) {
        _ = unsafe { program::release_program(self.handle) };
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        _ = unsafe { kernel::release_kernel(self.0) };
    }
}
