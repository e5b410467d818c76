//! What the name of a symbol says about it.

pub use syclink_formats::names::{demangled, is_local};
use syclink_spirv::{base_name, is_open_cl_function};

/// The starts of the names of OpenCL C's builtins, other than those of `OpenCL.std` (OpenCL C 3.0,
/// section 6.15).
const OPEN_CL_FAMILIES: &str = "\
    as_ async_work_group_ atom_ atomic_ convert_ get_enqueued_ get_global_ get_group_id \
    get_image_ get_local_ get_max_sub_group_ get_num_ get_sub_group_ get_work_dim intel_ \
    read_image sub_group_ to_global to_local to_private vload vstore wait_group_events \
    work_group_ write_image";
const OPEN_CL_FUNCTIONS: &str = "\
    all any barrier dot get_fence isequal isfinite isgreater isgreaterequal isinf isless \
    islessequal islessgreater isnan isnormal isnotequal isordered isunordered mem_fence \
    read_mem_fence signbit write_mem_fence";

/// Whether this is a C++ function that the translator or the device provides.
pub(crate) fn is_mangled_builtin(name: &str) -> bool {
    let base = name
        .strip_prefix("_Z")
        .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    base.is_some_and(|base| {
        ["__spirv_", "__sycl_", "__esimd_"]
            .iter()
            .any(|prefix| base.starts_with(prefix))
    })
}

/// Whether the name belongs to the implementation, so that no user is expected to define it.
pub(crate) fn is_reserved(name: &str) -> bool {
    name.starts_with("llvm.") || name.starts_with("__") || is_mangled_builtin(name)
}

/// Whether the device's driver has a function of this name.
pub(crate) fn is_from_driver(name: &str) -> bool {
    if is_reserved(name) || name == "printf" || name.starts_with("intel_") {
        return true;
    }
    // OpenCL's builtins are overloaded, and so mangled.
    let base = base_name(name);
    if base == name {
        return false;
    }
    let mut functions = OPEN_CL_FUNCTIONS.split(' ');
    let mut families = OPEN_CL_FAMILIES.split(' ');
    is_open_cl_function(base)
        || functions.any(|function| function == base)
        || families.any(|start| base.starts_with(start))
}

/// Whether one image may take the function from another, when images may depend on each other.
pub(crate) fn may_be_imported(name: &str) -> bool {
    // The first test spares most names the demangling.
    let demangles_to_reserved = || name.contains("__") && demangled(name).starts_with("__");
    !is_reserved(name) && !demangles_to_reserved()
}

/// Whether the function is one of those in the two bfloat16 library images.
pub(crate) fn is_bfloat16_conversion(name: &str) -> bool {
    let Some(rest) = name.strip_prefix("__devicelib_Convert") else {
        return false;
    };
    let width = rest
        .strip_prefix("FToBF16INTEL")
        .or_else(|| rest.strip_prefix("BF16ToFINTEL"));
    matches!(
        width,
        Some("" | "Vec1" | "Vec2" | "Vec3" | "Vec4" | "Vec8" | "Vec16")
    )
}

/// Whether the function is one that the stock tools rewrite in code for joint matrices.
pub(crate) fn is_matrix_access(name: &str) -> bool {
    matches!(
        base_name(name),
        "__spirv_AccessChain" | "joint_matrix_layout_to_spv"
    )
}

/// Whether the variable is a sanitizer's list of kernels. Since 2026.2 the name ends with an id of
/// its module.
pub(crate) fn is_sanitizer_metadata(name: &str) -> bool {
    [
        "__AsanKernelMetadata",
        "__MsanKernelMetadata",
        "__TsanKernelMetadata",
    ]
    .iter()
    .any(|start| name.starts_with(start))
}

/// Whether calls to the function read a specialization constant.
pub(crate) fn reads_spec_constant(name: &str) -> bool {
    name.starts_with("llvm.sycl.alloca")
        || matches!(
            base_name(name),
            "__sycl_getScalar2020SpecConstantValue" | "__sycl_getComposite2020SpecConstantValue"
        )
}
