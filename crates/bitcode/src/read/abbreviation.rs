//! Abbreviations: the layouts of records that a file defines for itself.

use std::ops::Range;

use super::bits::Bits;
use crate::codes::{form, width};
use crate::error::{Error, Result};

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How one number is stored. Literals, fixed widths and chunks are read by the same code, without a
/// branch on the form.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Scalar {
    literal: u64,
    width: u32,
    /// The bit that says that another chunk follows, or zero.
    more: u32,
    char6: bool,
}

impl Scalar {
    /// The form of all numbers in records without an abbreviation.
    pub const VBR6: Self = Self {
        literal: 0,
        width: width::PLAIN_NUMBER,
        more: 1 << (width::PLAIN_NUMBER - 1),
        char6: false,
    };

    #[inline(always)]
    pub fn read(&self, bits: &mut Bits<'_>) -> u64 {
        let value = bits.chunks(self.width, self.more.into()) | self.literal;
        if self.char6 {
            CHAR6[value as usize].into()
        } else {
            value
        }
    }
}

/// What follows the scalars of a record.
#[derive(Clone, Copy)]
pub enum Tail {
    None,
    Array(Scalar),
    Blob,
}

/// The abbreviations of one block, in the order of their ids.
#[derive(Default)]
pub struct Abbreviations {
    /// Where the scalars of each abbreviation are in `scalars`, and what follows them.
    layouts: Vec<(Range<usize>, Tail)>,
    scalars: Vec<Scalar>,
}

impl Abbreviations {
    pub fn len(&self) -> usize {
        self.layouts.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<(&[Scalar], &Tail)> {
        let (scalars, tail) = self.layouts.get(index)?;
        Some((&self.scalars[scalars.clone()], tail))
    }

    /// Reads a definition. Beyond the end of the file all bits are zero, which is no valid part, so
    /// a count that is too large ends in an error there.
    pub fn define(&mut self, bits: &mut Bits<'_>) -> Result<()> {
        let part_count = bits.vbr(width::ABBREVIATION_LENGTH);
        let first_scalar = self.scalars.len();
        let mut tail = Tail::None;
        for parts_left in (0..part_count).rev() {
            // A blob is the last part. An array is followed only by the form of its elements.
            match read_part(bits)? {
                Part::Scalar(scalar) => self.scalars.push(scalar),
                Part::Blob if parts_left == 0 => tail = Tail::Blob,
                Part::Array if parts_left == 1 => {
                    let Part::Scalar(element) = read_part(bits)? else {
                        return Err(malformed());
                    };
                    tail = Tail::Array(element);
                    break;
                }
                Part::Blob | Part::Array => return Err(malformed()),
            }
        }
        self.layouts.push((first_scalar..self.scalars.len(), tail));
        Ok(())
    }
}

enum Part {
    Scalar(Scalar),
    Array,
    Blob,
}

fn read_part(bits: &mut Bits<'_>) -> Result<Part> {
    let mut scalar = Scalar::default();
    if bits.fixed(width::IS_LITERAL) == 1 {
        scalar.literal = bits.vbr(width::LITERAL);
        return Ok(Part::Scalar(scalar));
    }
    match bits.fixed(width::FORM) {
        form::ARRAY => return Ok(Part::Array),
        form::BLOB => return Ok(Part::Blob),
        form::CHAR6 => {
            scalar.width = CHAR6.len().ilog2();
            scalar.char6 = true;
        }
        form::FIXED => match bits.vbr(width::FIELD_WIDTH) {
            width @ 0..=32 => scalar.width = width as u32,
            _ => return Err(malformed()),
        },
        form::VBR => match bits.vbr(width::FIELD_WIDTH) {
            // A field of no bits is always zero.
            0 => {}
            width @ 2..=32 => {
                scalar.width = width as u32;
                scalar.more = 1 << (width - 1);
            }
            _ => return Err(malformed()),
        },
        _ => return Err(malformed()),
    }
    Ok(Part::Scalar(scalar))
}

fn malformed() -> Error {
    Error::damaged("an abbreviation is malformed")
}
