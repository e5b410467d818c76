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
}

impl<'a> Fields<'a> {
    pub fn range(self, offset: u64, size: u64) -> Result<&'a [u8], Malformed> {
        object::ReadRef::read_bytes_at(self.bytes, offset, size).map_err(|()| {
            let (format, length) = (self.format, self.bytes.len());
            Malformed(format!("{format} of {length} bytes is cut short: it needs {size} bytes at offset {offset}"))
        })
    }

    /// A little-endian number of `size` bytes.
    pub fn number(self, offset: u64, size: u64) -> Result<u64, Malformed> {
        Ok(self.range(offset, size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// The text from `offset` up to a NUL.
    pub fn text(self, offset: u64) -> Result<&'a str, Malformed> {
        let bytes = object::ReadRef::read_bytes_at_until(self.bytes, offset..self.bytes.len() as u64, 0).ok();
        let text = bytes.and_then(|bytes| str::from_utf8(bytes).ok());
        text.ok_or_else(|| Malformed(format!("{} has no valid string at offset {offset}", self.format)))
    }
}
