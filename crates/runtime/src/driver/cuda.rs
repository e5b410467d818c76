//! CUDA's driver interface.
//!
//! Each `unsafe` block is a call of the driver, made after its context has been entered. Its
//! handles are owned by the structs here, which release each once. Its pointers come from values
//! that outlive it, since every call blocks.

use super::interface::{
    Allocation, BuildUnit, Driver, DriverProgram, ExpectedArgument, RawArgument, c_text,
};
use crate::description::{Backend, Description, Kind};
use crate::error::{Error, Result};
use crate::options::BuildOptions;
use crate::range::LaunchRange;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUjit_option};
use cudarc::driver::{DriverError, result as cuda};
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::rc::Rc;

/// The first version that can list the parameters of a kernel.
const MIN_VERSION: i32 = 12_040;
const NVIDIA: u32 = 0x10DE;
/// The largest work-group that is chosen for a launch that names none.
const DEFAULT_BLOCK: usize = 256;
/// Enough for any type.
const LOCAL_ALIGNMENT: usize = 128;

/// The aspects that come with each major compute capability.
const ASPECTS: [(i32, &str); 4] = [
    (
        0,
        "gpu fp64 atomic64 online_compiler online_linker queue_profiling usm_device_allocations \
        usm_host_allocations usm_shared_allocations ext_oneapi_native_assert \
        ext_oneapi_ballot_group ext_oneapi_fixed_size_group ext_oneapi_opportunistic_group",
    ),
    (6, "fp16"),
    (8, "ext_oneapi_cuda_async_barrier ext_oneapi_atomic16"),
    (9, "ext_oneapi_cuda_cluster_group"),
];

fn failed(what: &str) -> impl Fn(DriverError) -> Error {
    move |error| Error::Driver(format!("CUDA cannot {what}: {:?}", error.0))
}

pub fn devices() -> Result<Vec<(Description, sys::CUdevice)>> {
    // Every other call panics without the library.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::Driver("libcuda.so cannot be loaded".into()));
    }
    let mut version = 0;
    cuda::init()
        .and_then(|()| unsafe { sys::cuDriverGetVersion(&raw mut version) }.result())
        .map_err(failed("start"))?;
    if version < MIN_VERSION {
        return Err(Error::Driver("the CUDA driver is older than 12.4".into()));
    }
    let describe = |ordinal| {
        let device = cuda::device::get(ordinal)?;
        let attribute = |key| unsafe { cuda::device::get_attribute(device, key) };
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let aspects = ASPECTS
            .iter()
            .filter(|(least, _)| major >= *least)
            .flat_map(|(_, names)| names.split(' '));
        let description = Description {
            vendor_id: NVIDIA,
            aspects: aspects.map(Into::into).collect(),
            sub_group_sizes: vec![
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?.cast_unsigned(),
            ],
            max_work_group_size: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?
                .cast_unsigned()
                .into(),
            ..Description::new(cuda::device::get_name(device)?, Backend::Cuda, Kind::Gpu)
        };
        Ok((description, device))
    };
    cuda::device::get_count()
        .and_then(|count| (0..count).map(describe).collect())
        .map_err(failed("list its devices"))
}

pub struct Cuda {
    device: sys::CUdevice,
    context: sys::CUcontext,
}

impl Cuda {
    pub fn new(device: sys::CUdevice) -> Result<Self> {
        Ok(Self {
            device,
            context: unsafe { cuda::primary_ctx::retain(device) }
                .map_err(failed("open the device"))?,
        })
    }

    /// Makes a call in this device's context.
    fn call<T>(
        &self,
        what: &str,
        call: impl FnOnce() -> std::result::Result<T, DriverError>,
    ) -> Result<T> {
        unsafe { cuda::ctx::set_current(self.context) }
            .and_then(|()| call())
            .map_err(failed(what))
    }
}

fn address(memory: Allocation) -> u64 {
    let Allocation::Address(address) = memory else {
        unreachable!("memory goes only to the driver that made it")
    };
    address
}

/// The size that a fat binary states for itself. `None` for other code.
///
/// Its header has a magic number of 4 bytes, a version of 2, its own size in 2, and in 8 that of
/// the rest.
fn fat_binary_size(code: &[u8]) -> Option<u128> {
    const MAGIC: u32 = 0xBA55_ED50;
    let fields = code.strip_prefix(&MAGIC.to_le_bytes())?;
    let (_version, fields) = fields.split_first_chunk::<2>()?;
    let (header_size, fields) = fields.split_first_chunk()?;
    let header_size = u16::from_le_bytes(*header_size);
    let rest_size = u64::from_le_bytes(*fields.first_chunk()?);
    Some(u128::from(header_size) + u128::from(rest_size))
}

/// An extent of a launch, or a size of local memory.
fn narrow(number: usize) -> Result<u32> {
    u32::try_from(number).map_err(|_| Error::Argument(format!("{number} is too large for CUDA")))
}

/// The three dimensions of a grid or a block. Those that are not given have an extent of 1.
fn dimensions(extents: &[usize]) -> Result<(u32, u32, u32)> {
    let extent = |dimension: usize| narrow(extents.get(dimension).copied().unwrap_or(1));
    Ok((extent(0)?, extent(1)?, extent(2)?))
}

impl Driver for Cuda {
    fn allocate(&self, bytes: usize, _: bool) -> Result<Allocation> {
        self.call(&format!("allocate {bytes} bytes"), || unsafe {
            cuda::malloc_sync(bytes)
        })
        .map(Allocation::Address)
    }

    fn free(&self, memory: Allocation) {
        _ = self.call("free memory", || unsafe {
            cuda::free_sync(address(memory))
        });
    }

    fn write(&self, memory: Allocation, content: &[u8]) -> Result<()> {
        self.call("write memory", || unsafe {
            cuda::memcpy_htod_sync(address(memory), content)
        })
    }

    fn read(&self, memory: Allocation, content: &mut [u8]) -> Result<()> {
        self.call("read memory", || unsafe {
            cuda::memcpy_dtoh_sync(content, address(memory))
        })
    }

    fn build(
        self: Rc<Self>,
        units: &[BuildUnit<'_>],
        _: &BuildOptions,
    ) -> Result<Box<dyn DriverProgram>> {
        // The driver gets no length: PTX ends at a NUL, and a fat binary states its size, which
        // must be there.
        let code = &units[0].code;
        if fat_binary_size(code).is_some_and(|stated| stated > code.len() as u128) {
            return Err(Error::Build("its fat binary is cut short".into()));
        }
        let mut aligned = vec![0u64; code.len() / 8 + 1];
        bytemuck::cast_slice_mut(&mut aligned)[..code.len()].copy_from_slice(code);

        let mut handle = null_mut();
        let mut log = vec![0u8; 16 << 10];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut c_void];
        let loaded = self.call("load it", || unsafe {
            sys::cuModuleLoadDataEx(
                &raw mut handle,
                aligned.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
            .result()
        });
        let log = CStr::from_bytes_until_nul(&log)
            .unwrap_or_default()
            .to_string_lossy();
        loaded.map_err(|error| Error::Build(format!("{error}\n{log}").trim_end().into()))?;
        Ok(Box::new(CudaModule {
            driver: self,
            handle,
        }))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        _ = unsafe { cuda::primary_ctx::release(self.device) };
    }
}

struct CudaModule {
    driver: Rc<Cuda>,
    handle: sys::CUmodule,
}

impl CudaModule {
    fn function(&self, name: &str) -> Result<sys::CUfunction> {
        let name = c_text(name)?;
        self.driver.call("find the kernel", || unsafe {
            cuda::module::get_function(self.handle, name)
        })
    }

    /// The address of a variable that has at least `bytes`.
    fn variable(&self, symbol: &str, bytes: usize) -> Result<Allocation> {
        let name = c_text(symbol)?;
        let mut address = 0;
        let mut size = 0;
        let find = || unsafe {
            sys::cuModuleGetGlobal_v2(&raw mut address, &raw mut size, self.handle, name.as_ptr())
                .result()
        };
        self.driver
            .call(&format!("find the device global {symbol}"), find)?;
        if size < bytes {
            return Err(Error::Driver(format!(
                "the device global {symbol} has {size} bytes, not {bytes}"
            )));
        }
        Ok(Allocation::Address(address))
    }
}

impl DriverProgram for CudaModule {
    fn parameters(&self, kernel: &str) -> Result<Vec<ExpectedArgument>> {
        let function = self.function(kernel)?;
        let parameter = |index| {
            let mut offset = 0;
            let mut size = 0;
            let found =
                unsafe { sys::cuFuncGetParamInfo(function, index, &raw mut offset, &raw mut size) }
                    .result();
            found.ok().map(|()| ExpectedArgument::Bytes(size as u64))
        };
        Ok((0..).map_while(parameter).collect())
    }

    fn write_variable(&self, symbol: &str, value: &[u8]) -> Result<()> {
        self.driver
            .write(self.variable(symbol, value.len())?, value)
    }

    fn read_variable(&self, symbol: &str, value: &mut [u8]) -> Result<()> {
        self.driver.read(self.variable(symbol, value.len())?, value)
    }

    fn launch(
        &self,
        kernel: &str,
        range: &LaunchRange,
        arguments: &[RawArgument<'_>],
    ) -> Result<()> {
        let function = self.function(kernel)?;
        let mut shared = 0;
        let mut values: Vec<Vec<u8>> = Vec::new();
        for &argument in arguments {
            values.push(match argument {
                RawArgument::Value(bytes) => bytes.into(),
                RawArgument::Memory(allocation) => address(allocation).to_le_bytes().into(),
                RawArgument::Null => vec![0; 8],
                // All local memory is one block, and each argument is an offset in it.
                RawArgument::Local(bytes) => {
                    let offset = (narrow(shared)? as usize).next_multiple_of(LOCAL_ALIGNMENT);
                    shared = offset.saturating_add(bytes);
                    narrow(offset)?.to_le_bytes().into()
                }
            });
        }
        let mut pointers = Vec::from_iter(values.iter_mut().map(|value| value.as_mut_ptr().cast()));

        let dividing = (1..=DEFAULT_BLOCK)
            .rev()
            .find(|&size| range.global[0].is_multiple_of(size));
        let local = range.local.clone().unwrap_or(Vec::from_iter(dividing));
        let mut groups = range.global.clone();
        for (extent, group_extent) in groups.iter_mut().zip(&local) {
            *extent /= group_extent;
        }
        let grid = dimensions(&groups)?;
        let block = dimensions(&local)?;
        let shared = narrow(shared)?;
        self.driver.call("run the kernel", || unsafe {
            let most = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            cuda::function::set_function_attribute(function, most, shared.cast_signed())?;
            cuda::launch_kernel(function, grid, block, shared, null_mut(), &mut pointers)?;
            cuda::ctx::synchronize()
        })
    }
}

impl Drop for CudaModule {
    fn drop(&mut self) {
        _ = self.driver.call("unload a module", || unsafe {
            cuda::module::unload(self.handle)
        });
    }
}
