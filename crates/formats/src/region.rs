//! Checked reads of the records of an input file.
//!
//! A record is read field by field, so that an error can give the offset of the very field that is
//! missing or wrong:
//!
//! ```text
//! let header = FileRegion::new("offload binary", bytes).record::<BinaryHeader>(0);
//! let version = header.number(|header| &header.version)?;
//! ```

use crate::error::Malformed;
use crate::layout::span::Span;
use object::{LittleEndian as LE, Pod, ReadRef, U16, U32, U64, pod};
use std::fmt::Display;
use std::marker::PhantomData;

/// The bytes of one container or table, with its name for messages.
#[derive(Clone, Copy)]
pub(crate) struct FileRegion<'a> {
    pub format: &'static str,
    pub bytes: &'a [u8],
    /// Where the bytes are in the file. Messages give offsets in the file.
    pub start: usize,
}

impl<'a> FileRegion<'a> {
    pub fn new(format: &'static str, bytes: &'a [u8]) -> Self {
        Self {
            format,
            bytes,
            start: 0,
        }
    }

    /// The error for a wrong value at `offset`.
    pub fn expected(self, offset: u64, what: impl Display) -> Malformed {
        let format = self.format;
        let offset = self.offset_in_file(offset);
        Malformed::new(format_args!(
            "damaged {format}: at offset {offset}, expected {what}"
        ))
    }

    /// The record at `offset`. Nothing is checked until a field is read.
    pub fn record<R: Pod>(self, offset: u64) -> Located<'a, R> {
        Located {
            region: self,
            offset,
            record: PhantomData,
        }
    }

    /// `count` records that lie back to back from `offset` on.
    pub fn records<R: Pod>(self, offset: u64, count: u64) -> impl Iterator<Item = Located<'a, R>> {
        (0..count).map(move |index| self.record(offset + array_size::<R>(index)))
    }

    /// The bytes of this region that `span` points at. The span itself may lie in another.
    pub fn span(self, span: Located<'_, Span>) -> Result<&'a [u8], Malformed> {
        let offset = span.number(|span| &span.offset)?;
        let size = span.number(|span| &span.size)?;
        self.range(offset, size).map_err(|_| {
            let format = self.format;
            let length = self.bytes.len();
            span.expected(format_args!(
                "an offset and a size within the {format} of {length} bytes"
            ))
        })
    }

    pub fn range(self, offset: u64, size: u64) -> Result<&'a [u8], Malformed> {
        self.bytes.read_bytes_at(offset, size).map_err(|()| {
            let format = self.format;
            let length = self.bytes.len();
            let offset = self.offset_in_file(offset);
            Malformed::new(format_args!(
                "{format} of {length} bytes is cut short: it needs {size} bytes at offset {offset}"
            ))
        })
    }

    /// The text from `offset` up to a NUL.
    pub fn text(self, offset: u64) -> Result<&'a str, Malformed> {
        let rest = offset..self.bytes.len() as u64;
        if let Ok(bytes) = self.bytes.read_bytes_at_until(rest, 0)
            && let Ok(text) = str::from_utf8(bytes)
        {
            return Ok(text);
        }
        let format = self.format;
        let offset = self.offset_in_file(offset);
        Err(Malformed::new(format_args!(
            "{format} has no valid string at offset {offset}"
        )))
    }

    /// The region of `bytes`, which are a part of this one's.
    pub fn part(self, format: &'static str, bytes: &'a [u8]) -> Self {
        // An empty slice may point anywhere.
        let distance = bytes
            .as_ptr()
            .addr()
            .wrapping_sub(self.bytes.as_ptr().addr());
        Self {
            format,
            bytes,
            start: self.start + distance.min(self.bytes.len()),
        }
    }

    fn offset_in_file(self, offset: u64) -> u64 {
        offset.saturating_add(self.start as u64)
    }
}

/// The place of a record or of a field. It may reach past the end of its region.
#[derive(Clone, Copy)]
pub(crate) struct Located<'a, R> {
    region: FileRegion<'a>,
    offset: u64,
    record: PhantomData<R>,
}

impl<'a, R: Pod> Located<'a, R> {
    /// The place of the field that `select` picks.
    pub fn field<F: Pod>(self, select: impl Fn(&R) -> &F) -> Located<'a, F> {
        // The file may not have the whole record, so the field's offset is measured in a blank one.
        static BLANK: [u8; 128] = [0; 128];
        let (blank, _) = pod::from_bytes::<R>(&BLANK).expect("no record is larger");
        let distance = std::ptr::from_ref(select(blank)).addr() - std::ptr::from_ref(blank).addr();
        self.region.record(self.offset + distance as u64)
    }

    /// The value of the field that `select` picks.
    pub fn number<F: Unsigned>(self, select: impl Fn(&R) -> &F) -> Result<u64, Malformed> {
        Ok(self.field(select).read()?.widened())
    }

    /// All of it at once.
    pub fn read(self) -> Result<&'a R, Malformed> {
        let bytes = self.region.range(self.offset, size_of::<R>() as u64)?;
        let (record, _) =
            pod::from_bytes(bytes).expect("the size is right, and any address will do");
        Ok(record)
    }

    /// Its offset in the region.
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// The offset of what follows it.
    pub fn end(self) -> u64 {
        self.offset + size_of::<R>() as u64
    }

    /// The error for a wrong value here.
    pub fn expected(self, what: impl Display) -> Malformed {
        self.region.expected(self.offset, what)
    }
}

/// The size of `count` records. A count that is absurd gives a size that no region has.
pub(crate) fn array_size<R>(count: u64) -> u64 {
    count.saturating_mul(size_of::<R>() as u64)
}

/// A field that holds an unsigned number.
pub(crate) trait Unsigned: Pod {
    fn widened(self) -> u64;
}

impl Unsigned for U16<LE> {
    fn widened(self) -> u64 {
        self.get(LE).into()
    }
}

impl Unsigned for U32<LE> {
    fn widened(self) -> u64 {
        self.get(LE).into()
    }
}

impl Unsigned for U64<LE> {
    fn widened(self) -> u64 {
        self.get(LE)
    }
}
