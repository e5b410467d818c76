//! The numbers of aspects, as `sycl/info/aspects.def` gives them. A dash is a number that is not in
//! use.

use crate::abi::Abi;

/// From number 0 on, in every release.
const COMMON: &str = "host cpu gpu accelerator custom fp16 fp64 int64_base_atomics \
    int64_extended_atomics image online_compiler online_linker queue_profiling \
    usm_device_allocations usm_host_allocations usm_shared_allocations \
    usm_restricted_shared_allocations usm_system_allocations ext_intel_pci_address \
    ext_intel_gpu_eu_count ext_intel_gpu_eu_simd_width ext_intel_gpu_slices \
    ext_intel_gpu_subslices_per_slice ext_intel_gpu_eu_count_per_subslice \
    ext_intel_max_mem_bandwidth";

/// What follows in DPC++ 2025.
const OF_V8: &str = "ext_intel_mem_channel usm_atomic_host_allocations \
    usm_atomic_shared_allocations atomic64 ext_intel_device_info_uuid ext_oneapi_srgb \
    ext_oneapi_native_assert host_debuggable ext_intel_gpu_hw_threads_per_eu \
    ext_oneapi_cuda_async_barrier - ext_intel_free_memory ext_intel_device_id \
    ext_intel_memory_clock_rate ext_intel_memory_bus_width emulated ext_intel_legacy_image \
    ext_oneapi_bindless_images ext_oneapi_bindless_images_shared_usm \
    ext_oneapi_bindless_images_1d_usm ext_oneapi_bindless_images_2d_usm \
    ext_oneapi_external_memory_import - ext_oneapi_external_semaphore_import - ext_oneapi_mipmap \
    ext_oneapi_mipmap_anisotropy ext_oneapi_mipmap_level_reference ext_intel_esimd \
    ext_oneapi_ballot_group ext_oneapi_fixed_size_group ext_oneapi_opportunistic_group \
    ext_oneapi_tangle_group ext_intel_matrix ext_oneapi_is_composite ext_oneapi_is_component \
    ext_oneapi_graph ext_intel_fpga_task_sequence ext_oneapi_limited_graph \
    ext_oneapi_private_alloca ext_oneapi_cubemap ext_oneapi_cubemap_seamless_filtering \
    ext_oneapi_bindless_sampled_image_fetch_1d_usm ext_oneapi_bindless_sampled_image_fetch_1d \
    ext_oneapi_bindless_sampled_image_fetch_2d_usm ext_oneapi_bindless_sampled_image_fetch_2d - \
    ext_oneapi_bindless_sampled_image_fetch_3d ext_oneapi_queue_profiling_tag \
    ext_oneapi_virtual_mem ext_oneapi_cuda_cluster_group ext_oneapi_image_array \
    ext_oneapi_unique_addressing_per_dim ext_oneapi_bindless_images_sample_1d_usm \
    ext_oneapi_bindless_images_sample_2d_usm ext_oneapi_atomic16 ext_oneapi_virtual_functions \
    ext_intel_spill_memory_size ext_oneapi_bindless_images_gather \
    ext_intel_current_clock_throttle_reasons ext_intel_fan_speed ext_intel_power_limits \
    ext_oneapi_async_memory_alloc ext_intel_device_info_luid ext_intel_device_info_node_mask \
    ext_oneapi_exportable_device_mem";

/// What follows in DPC++ 2026, which has closed the gaps.
const OF_V9: &str = "usm_atomic_host_allocations usm_atomic_shared_allocations atomic64 \
    ext_intel_device_info_uuid ext_oneapi_srgb ext_oneapi_native_assert host_debuggable \
    ext_intel_gpu_hw_threads_per_eu ext_oneapi_cuda_async_barrier ext_intel_free_memory \
    ext_intel_device_id ext_intel_memory_clock_rate ext_intel_memory_bus_width emulated \
    ext_intel_legacy_image ext_oneapi_bindless_images ext_oneapi_bindless_images_shared_usm \
    ext_oneapi_bindless_images_1d_usm ext_oneapi_bindless_images_2d_usm \
    ext_oneapi_external_memory_import ext_oneapi_external_semaphore_import ext_oneapi_mipmap \
    ext_oneapi_mipmap_anisotropy ext_oneapi_mipmap_level_reference ext_intel_esimd \
    ext_oneapi_fragment ext_oneapi_chunk ext_oneapi_tangle ext_intel_matrix \
    ext_oneapi_is_composite ext_oneapi_is_component ext_oneapi_graph ext_oneapi_limited_graph \
    ext_oneapi_private_alloca ext_oneapi_cubemap ext_oneapi_cubemap_seamless_filtering \
    ext_oneapi_bindless_sampled_image_fetch_1d_usm ext_oneapi_bindless_sampled_image_fetch_1d \
    ext_oneapi_bindless_sampled_image_fetch_2d_usm ext_oneapi_bindless_sampled_image_fetch_2d \
    ext_oneapi_bindless_sampled_image_fetch_3d ext_oneapi_queue_profiling_tag \
    ext_oneapi_virtual_mem ext_oneapi_cuda_cluster_group ext_oneapi_image_array \
    ext_oneapi_unique_addressing_per_dim ext_oneapi_bindless_images_sample_1d_usm \
    ext_oneapi_bindless_images_sample_2d_usm ext_oneapi_atomic16 ext_oneapi_virtual_functions \
    ext_intel_spill_memory_size ext_oneapi_bindless_images_gather \
    ext_intel_current_clock_throttle_reasons ext_intel_fan_speed ext_intel_power_limits \
    ext_oneapi_async_memory_alloc ext_intel_device_info_luid ext_intel_device_info_node_mask \
    ext_oneapi_exportable_device_mem ext_oneapi_clock_sub_group ext_oneapi_clock_work_group \
    ext_oneapi_clock_device ext_oneapi_is_integrated_gpu ext_oneapi_ipc_memory \
    ext_oneapi_device_wait ext_intel_xe_stack_count ext_intel_xe_regions_per_stack \
    ext_intel_xe_clusters_per_region ext_intel_xe_cores_per_cluster ext_intel_eus_per_xe_core \
    ext_intel_max_lanes_per_hw_thread ext_oneapi_ipc_physical_memory \
    ext_oneapi_register_host_memory ext_oneapi_per_event_profiling ext_oneapi_ipc_event";

/// The name of an aspect, or its number if that is newer than these lists.
pub fn aspect_name(number: u32, abi: Abi) -> String {
    let rest = match abi {
        Abi::V8 => OF_V8,
        Abi::V9 => OF_V9,
    };
    let mut names = COMMON.split(' ').chain(rest.split(' '));
    match names.nth(number as usize) {
        None | Some("-") => number.to_string(),
        Some(name) => name.into(),
    }
}

/// Whether some release has an aspect of this name.
pub fn is_aspect(name: &str) -> bool {
    let mut names = [COMMON, OF_V8, OF_V9]
        .into_iter()
        .flat_map(|list| list.split(' '));
    name != "-" && names.any(|known| known == name)
}
