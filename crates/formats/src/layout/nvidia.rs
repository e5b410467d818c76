//! The records of NVIDIA's fatbins and cubins.
//!
//! NVIDIA publishes no layout for them. These are the fields that `fatbinary` and `ptxas` of CUDA
//! 12 were seen to write, and the tests hold what is read against `ptxas -v`.

use object::{LittleEndian as LE, U16, U32, U64};

/// Starts a fatbin. Its parts follow back to back.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FatbinHeader {
    pub magic: [u8; 4],
    pub version: U16<LE>,
    pub header_size: U16<LE>,
    pub parts_size: U64<LE>,
}

/// Comes before the PTX or the cubin for one architecture.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PartHeader {
    pub kind: U16<LE>,
    pub version: U16<LE>,
    pub header_size: U32<LE>,
    /// With its padding.
    pub content_size: U64<LE>,
    pub compressed_size: U32<LE>,
    pub unused_options: [u8; 8],
    /// 80 for `sm_80`.
    pub architecture: U32<LE>,
    pub unused_name: [u8; 8],
    pub flags: U64<LE>,
    pub unused: [u8; 8],
    pub plain_size: U64<LE>,
}

/// Starts each attribute in a section `.nv.info`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AttributeHeader {
    pub format: u8,
    pub attribute: u8,
    /// By the format, the value or the size of what follows.
    pub value: U16<LE>,
}
