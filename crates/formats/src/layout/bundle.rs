//! The records of offload bundles.
//!
//! LLVM's `clang/docs/ClangOffloadBundler.rst` defines them, under "Bundled Binary File Layout" and
//! "Compression and Decompression".

use super::span::Span;
use object::{LittleEndian as LE, U16, U32, U64};

/// The value of [`CompressedHeader::method`] for zstd.
pub const METHOD_ZSTD: u64 = 1;

/// Opens a plain bundle. A [`PartHeader`] for each part follows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BundleHeader {
    pub magic: [u8; 24],
    pub part_count: U64<LE>,
}

/// Describes one part. Its bundle entry ID follows, without a NUL.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PartHeader {
    /// Counted from the start of the bundle.
    pub content: Span,
    pub id_length: U64<LE>,
}

/// What the headers of all versions of compressed bundles start with.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CompressedHeader {
    pub magic: [u8; 4],
    pub version: U16<LE>,
    pub method: U16<LE>,
}

/// Precedes the compressed bytes in version 2.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CompressedHeaderV2 {
    pub common: CompressedHeader,
    /// With this header.
    pub file_size: U32<LE>,
    pub plain_size: U32<LE>,
    /// The start of the plain bundle's MD5.
    pub hash: [u8; 8],
}

/// The same in version 3, whose sizes may pass 4 GiB.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CompressedHeaderV3 {
    pub common: CompressedHeader,
    pub file_size: U64<LE>,
    pub plain_size: U64<LE>,
    pub hash: [u8; 8],
}
