//! The records of offload binaries, as LLVM's `llvm/include/llvm/Object/OffloadBinary.h` defines
//! them. All offsets count from the magic number.

use super::span::Span;
use object::{LittleEndian as LE, U16, U32, U64};

// The values of `EntryHeader::offload_kind`.
pub const KIND_OPENMP: u16 = 1;
pub const KIND_CUDA: u16 = 2;
pub const KIND_HIP: u16 = 4;
pub const KIND_SYCL: u16 = 8;
// Before DPC++ 2025.3 the kinds were consecutive numbers, not bits.
pub const OLD_KIND_HIP: u16 = 3;
pub const OLD_KIND_SYCL: u16 = 4;

/// `OffloadBinary::Header`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BinaryHeader {
    pub magic: [u8; 4],
    pub version: U32<LE>,
    /// Of the whole binary.
    pub size: U64<LE>,
    pub entries_offset: U64<LE>,
    /// In version 1, which has one entry, this is the size of that entry.
    pub entry_count: U64<LE>,
}

/// `OffloadBinary::Entry`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct EntryHeader {
    pub image_kind: U16<LE>,
    pub offload_kind: U16<LE>,
    pub flags: U32<LE>,
    /// Where the array of [`StringPairV1`] or [`StringPairV2`] is.
    pub strings_offset: U64<LE>,
    pub string_count: U64<LE>,
    pub image: Span,
}

/// `OffloadBinary::StringEntryV1`. The key and the value each end with a NUL.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StringPairV1 {
    pub key_offset: U64<LE>,
    pub value_offset: U64<LE>,
}

/// `OffloadBinary::StringEntry`. Only the key ends with a NUL.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StringPairV2 {
    pub key_offset: U64<LE>,
    pub value: Span,
}
