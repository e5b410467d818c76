//! The names of the property sets and of the keys that several crates look for.
//!
//! The runtime's own list of sets is in `sycl/source/detail/compiler.hpp` of intel/llvm.

/// The set of what a device must have.
pub const REQUIREMENTS: &str = "SYCL/device requirements";
/// The set of the functions that other images may call.
pub const EXPORTS: &str = "SYCL/exported symbols";
/// The set of the functions that other images must offer.
pub const IMPORTS: &str = "SYCL/imported symbols";
/// The set that stands for the entries in a SYCLBIN file.
pub const KERNEL_NAMES: &str = "SYCL/kernel names";
/// The set with the optimisation level.
pub const MISC: &str = "SYCL/misc properties";
/// The set that marks a bfloat16 library.
pub const LIBRARY_METADATA: &str = "SYCL/devicelib metadata";
/// The set of the layouts of specialization constants.
pub const CONSTANTS: &str = "SYCL/specialization constants";
/// The set whose key `all` has their default values.
pub const CONSTANT_DEFAULTS: &str = "SYCL/specialization constants default values";
/// The set of the sizes and scopes of device globals.
pub const DEVICE_GLOBALS: &str = "SYCL/device globals";
/// The set that lists the removed arguments of each function.
pub const OMITTED_ARGUMENTS: &str = "SYCL/kernel param opt";
/// The set of the fallback libraries that the runtime is to link in.
pub const LIBRARY_MASK: &str = "SYCL/devicelib req mask";
/// The set of the kernels that may reach a failing `assert`.
pub const ASSERT_USED: &str = "SYCL/assert used";
/// The set of the sizes of FPGA host pipes.
pub const HOST_PIPES: &str = "SYCL/host pipes";
/// The set that names the groups of virtual functions that an image has or uses.
pub const VIRTUAL_FUNCTIONS: &str = "SYCL/virtual functions";
/// The sets that `libsycl.so.9` no longer reads.
pub const RETIRED_SETS: [&str; 3] = [LIBRARY_MASK, ASSERT_USED, HOST_PIPES];
/// Marks an image of ESIMD code.
pub const IS_ESIMD: &str = "isEsimdImage";
/// Marks the copy of an image whose specialization constants have their default values.
pub const HAS_DEFAULT_CONSTANTS: &str = "specConstsReplacedWithDefault";
/// Names the one device that an image was compiled for, in the set of requirements.
pub const COMPILE_TARGET: &str = "compile_target";
