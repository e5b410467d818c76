//! The pair of fields by which several formats point at a part of the file.

use object::{LittleEndian as LE, U64};

/// An offset and a size, in bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Span {
    pub offset: U64<LE>,
    pub size: U64<LE>,
}

impl Span {
    pub fn new(offset: u64, size: u64) -> Self {
        Self {
            offset: U64::new(LE, offset),
            size: U64::new(LE, size),
        }
    }
}
