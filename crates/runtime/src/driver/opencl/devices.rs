//! Finds the OpenCL devices, and what each can do.

use super::context::failed;
use crate::description::{Backend, Description, Kind};
use crate::error::{Error, Result};
use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};

const DEVICE_SUB_GROUP_SIZES: u32 = 0x4108;
const DEVICE_ID: u32 = 0x4251;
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
        "usm_device_allocations usm_host_allocations usm_shared_allocations \
        ext_oneapi_virtual_functions",
    ),
];
const COMMON_ASPECTS: &str = "online_compiler online_linker queue_profiling \
    ext_oneapi_private_alloca ext_oneapi_ballot_group ext_oneapi_fixed_size_group \
    ext_oneapi_opportunistic_group ext_oneapi_tangle_group";

pub fn devices() -> Result<Vec<(Description, cl::Device)>> {
    if !cl3::is_opencl_runtime_available() {
        return Err(Error::Driver("libOpenCL.so.1 cannot be loaded".into()));
    }
    let mut devices = Vec::new();
    for platform in opencl3::platform::get_platforms().unwrap_or_default() {
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            let device = cl::Device::new(id);
            // Other vendors' drivers, which take no SPIR-V, are of no use.
            if device.il_version().unwrap_or_default().contains("SPIR-V") {
                let description = describe(device).map_err(failed("describe a device"))?;
                devices.push((description, device));
            }
        }
    }
    if devices.is_empty() {
        return Err(Error::Driver(
            "no OpenCL driver has a device that takes SPIR-V".into(),
        ));
    }
    Ok(devices)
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
            .map(|&size| u64::from_le_bytes(size) as u32)
            .collect(),
        max_work_group_size: device.max_work_group_size()? as u64,
        ..Description::new(device.name()?.trim(), Backend::OpenCl, kind)
    };
    let mut lists = vec![own_aspect, COMMON_ASPECTS];
    for (extension, aspects) in ASPECTS {
        if description.extensions.contains(extension) {
            lists.push(aspects);
        }
    }
    if device.image_support()? {
        lists.push("image ext_intel_legacy_image");
    }
    if description.is_intel_gpu() {
        lists.push("ext_intel_esimd");
    }
    let names = lists.iter().flat_map(|list| list.split(' '));
    description.aspects = names.map(Into::into).collect();
    Ok(description)
}
