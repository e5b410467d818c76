//! The records of SYCLBIN files, as `llvm/include/llvm/Object/SYCLBIN.h` of intel/llvm defines
//! them.
//!
//! The body of version 1 is a [`BodyHeader`] and five tables, each padded to [`TABLE_ALIGNMENT`]:
//! the headers of the abstract modules, of the IR modules and of the native images, then all
//! metadata, then all code. A [`Span`] counts from the start of the table that it points into.

use super::span::Span;
use object::{LittleEndian as LE, U32, U64};

pub const TABLE_ALIGNMENT: u64 = 8;

/// `SYCLBIN::FileHeaderType`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BodyHeader {
    pub magic: [u8; 4],
    pub version: U32<LE>,
    pub module_count: U32<LE>,
    pub ir_count: U32<LE>,
    pub native_count: U32<LE>,
    /// The stock tools leave it uninitialised.
    pub padding: [u8; 4],
    /// The sizes of the last two tables, without their padding.
    pub metadata_table_size: U64<LE>,
    pub code_table_size: U64<LE>,
    pub global_metadata: Span,
}

/// Consecutive elements of a table of [`CodeHeader`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BinaryIndexes {
    pub count: U32<LE>,
    pub first: U32<LE>,
}

/// `SYCLBIN::AbstractModuleHeaderType`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ModuleHeader {
    pub metadata: Span,
    pub ir: BinaryIndexes,
    pub native: BinaryIndexes,
}

/// `SYCLBIN::IRModuleHeaderType` and `SYCLBIN::NativeDeviceCodeImageHeaderType`, which are alike.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CodeHeader {
    pub metadata: Span,
    pub code: Span,
}

/// In version 2, the start of an entry with code. The metadata follows, and then the code.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CodePrefix {
    pub metadata_size: U64<LE>,
}
