//! Checked reads of the fields of an input file.

use std::fmt::Display;

/// An input file that breaks its format.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

impl Malformed {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }
}

/// Names the format that was being read when the `object` crate gave up.
pub(crate) fn damaged(format: &'static str) -> impl Fn(object::Error) -> Malformed {
    move |error| Malformed(format!("cut short or damaged {format} ({error})"))
}

/// The bytes of one container, with its name for messages.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub format: &'static str,
    pub bytes: &'a [u8],
    /// Where they are in the file. Messages give offsets in that.
    pub start: usize,
}

impl<'a> Fields<'a> {
    pub fn new(format: &'static str, bytes: &'a [u8]) -> Self {
        Self {
            format,
            bytes,
            start: 0,
        }
    }

    pub fn expected(self, offset: u64, what: impl Display) -> Malformed {
        Malformed(format!(
            "damaged {}: at offset {}, expected {what}",
            self.format,
            self.in_file(offset)
        ))
    }

    fn in_file(self, offset: u64) -> u64 {
        offset.saturating_add(self.start as u64)
    }

    /// The bytes whose offset and size are the two 64-bit fields at `field` of `headers`.
    pub fn range_at(self, headers: Fields<'_>, field: u64) -> Result<&'a [u8], Malformed> {
        let range = self.range(headers.number(field, 8)?, headers.number(field + 8, 8)?);
        let (format, length) = (self.format, self.bytes.len());
        range.map_err(|_| {
            headers.expected(
                field,
                format_args!("an offset and a size within the {format} of {length} bytes"),
            )
        })
    }

    pub fn range(self, offset: u64, size: u64) -> Result<&'a [u8], Malformed> {
        object::ReadRef::read_bytes_at(self.bytes, offset, size).map_err(|()| {
            let (format, length, offset) = (self.format, self.bytes.len(), self.in_file(offset));
            Malformed(format!(
                "{format} of {length} bytes is cut short: it needs {size} bytes at offset {offset}"
            ))
        })
    }

    /// A little-endian number of `size` bytes.
    pub fn number(self, offset: u64, size: u64) -> Result<u64, Malformed> {
        Ok(self
            .range(offset, size)?
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// The text from `offset` up to a NUL.
    pub fn text(self, offset: u64) -> Result<&'a str, Malformed> {
        let bytes =
            object::ReadRef::read_bytes_at_until(self.bytes, offset..self.bytes.len() as u64, 0)
                .ok();
        let text = bytes.and_then(|bytes| str::from_utf8(bytes).ok());
        text.ok_or_else(|| {
            Malformed(format!(
                "{} has no valid string at offset {}",
                self.format,
                self.in_file(offset)
            ))
        })
    }
}
