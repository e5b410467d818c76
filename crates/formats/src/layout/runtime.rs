//! The records through which the SYCL runtime finds images, on x86-64.
//!
//! `sycl/source/detail/compiler.hpp` of intel/llvm defines them. A descriptor points at an array of
//! images. An image points at its code, at its entries and at its property sets, and each set at
//! its properties.

use object::{LittleEndian as LE, U16, U32, U64};

/// `SYCL_DEVICE_BINARIES_VERSION`.
pub const DESCRIPTOR_VERSION: u16 = 1;
/// `SYCL_DEVICE_BINARY_OFFLOAD_KIND_SYCL`. An offload binary has another number for SYCL.
pub const KIND_SYCL: u8 = 4;
/// `SYCL_DEVICE_BINARY_TYPE_NONE`. The runtime then goes by the code's first bytes.
pub const FORMAT_UNSTATED: u8 = 0;
/// `SYCL_DEVICE_BINARY_TYPE_COMPRESSED_NONE`.
pub const FORMAT_COMPRESSED: u8 = 4;
/// `SYCL_PROPERTY_TYPE_UINT32`. Property files use the same number.
pub const INTEGER_TYPE: u32 = 1;
/// `SYCL_PROPERTY_TYPE_BYTE_ARRAY`. Property files use the same number.
pub const BYTES_TYPE: u32 = 2;

/// In an object it is zero, and a relocation gives its value.
pub type Pointer = U64<LE>;

/// The start of an array, and the address after its end.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PointerRange {
    pub begin: Pointer,
    pub end: Pointer,
}

impl PointerRange {
    pub fn addresses(self) -> std::ops::Range<u64> {
        self.begin.get(LE)..self.end.get(LE)
    }
}

/// The start of a descriptor, by which one is recognised.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct DescriptorHead {
    pub version: U16<LE>,
    pub image_count: U16<LE>,
    pub padding: [u8; 4],
}

/// `sycl_device_binaries_struct`, the argument of `__sycl_register_lib`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct DescriptorRecord {
    pub head: DescriptorHead,
    pub images: Pointer,
    /// Only OpenMP has any.
    pub host_entries: PointerRange,
}

/// The start of an image record, by which one is recognised.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageHead {
    pub version: U16<LE>,
    pub offload_kind: u8,
    pub format: u8,
    pub padding: [u8; 4],
}

/// What an image record starts with, in every release. The pointers lead to C strings.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageDescription {
    pub head: ImageHead,
    pub target: Pointer,
    pub compile_options: Pointer,
    pub link_options: Pointer,
}

/// What an image record ends with, in every release.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageContents {
    pub code: PointerRange,
    /// Either all [`OldEntryRecord`] or all [`NewEntryRecord`].
    pub entries: PointerRange,
    pub property_sets: PointerRange,
}

/// `sycl_device_binary_struct` of `libsycl.so.8`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageRecordV8 {
    pub description: ImageDescription,
    /// Always null.
    pub manifest: PointerRange,
    pub contents: ImageContents,
}

/// `sycl_device_binary_struct` of `libsycl.so.9`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageRecordV9 {
    pub description: ImageDescription,
    pub contents: ImageContents,
}

/// `_sycl_offload_entry_struct`, of the old offload model. SYCL uses only the name.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct OldEntryRecord {
    pub address: Pointer,
    pub name: Pointer,
    pub size: U64<LE>,
    pub flags: U32<LE>,
    pub reserved: U32<LE>,
}

/// The start of a [`NewEntryRecord`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NewEntryHead {
    pub reserved: U64<LE>,
    pub version: U16<LE>,
    pub offload_kind: U16<LE>,
    pub flags: U32<LE>,
}

impl NewEntryHead {
    /// The runtime's own test, in `IsNewOffloadEntryType`. An old entry has its name here.
    pub fn is_valid(self) -> bool {
        self.reserved.get(LE) == 0
            && self.version.get(LE) == 1
            && self.offload_kind.get(LE) == super::offload_binary::KIND_SYCL
            && self.flags.get(LE) == 0
    }
}

/// `_sycl_offload_entry_struct_new`, of the new offload model. SYCL uses only the name.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NewEntryRecord {
    pub head: NewEntryHead,
    pub address: Pointer,
    pub name: Pointer,
    pub size: U64<LE>,
    pub data: U64<LE>,
    pub auxiliary_address: Pointer,
}

/// `_sycl_device_binary_property_set_struct`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PropertySetRecord {
    pub name: Pointer,
    pub properties: PointerRange,
}

/// `_sycl_device_binary_property_struct`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PropertyRecord {
    pub name: Pointer,
    /// An array's count of bits, as 64 bits, and then its bytes. Null for an integer.
    pub value: Pointer,
    pub kind: U32<LE>,
    pub padding: [u8; 4],
    /// The size of what `value` points at, or the integer itself.
    pub size: U64<LE>,
}

/// An element of the section `.tgtimg`. The runtime never reads it; `clang-offload-extract` does.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageIndexRecord {
    pub code: Pointer,
    pub size: U64<LE>,
}
