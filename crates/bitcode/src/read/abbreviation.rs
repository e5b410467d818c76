//! Abbreviations: the layouts of records that a file defines for itself.

use syclink_ir::{List, Pool};

use super::bits::Bits;
use crate::codes::form;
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
        width: 6,
        more: 1 << 5,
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
    layouts: Vec<(List<Scalar>, Tail)>,
    scalars: Pool<Scalar>,
}

impl Abbreviations {
    pub fn len(&self) -> usize {
        self.layouts.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<(&[Scalar], &Tail)> {
        self.layouts
            .get(index)
            .map(|(scalars, tail)| (&self.scalars[*scalars], tail))
    }

    /// Reads a definition. The zeros beyond the end of the file are no valid part, so a false count
    /// ends there.
    pub fn define(&mut self, bits: &mut Bits<'_>) -> Result<()> {
        let mut left = bits.vbr(5);
        let mut tail = Tail::None;
        let scalars = std::iter::from_fn(|| {
            left = left.checked_sub(1)?;
            match (read_part(bits), left) {
                (Ok(Part::Scalar(scalar)), _) => return Some(Ok(scalar)),
                (Ok(Part::Blob), 0) => tail = Tail::Blob,
                (Ok(Part::Array), 1) => match read_part(bits) {
                    Ok(Part::Scalar(element)) => tail = Tail::Array(element),
                    _ => return Some(Err(malformed())),
                },
                _ => return Some(Err(malformed())),
            }
            None
        });
        let scalars = self.scalars.try_add(scalars)?;
        self.layouts.push((scalars, tail));
        Ok(())
    }
}

enum Part {
    Scalar(Scalar),
    Array,
    Blob,
}

fn read_part(bits: &mut Bits<'_>) -> Result<Part> {
    let zero = Scalar::default();
    if bits.fixed(1) == 1 {
        return Ok(Part::Scalar(Scalar {
            literal: bits.vbr(8),
            ..zero
        }));
    }
    Ok(match bits.fixed(3) {
        form::ARRAY => Part::Array,
        form::BLOB => Part::Blob,
        form::CHAR6 => Part::Scalar(Scalar {
            width: 6,
            char6: true,
            ..zero
        }),
        form => Part::Scalar(match (form, bits.vbr(5)) {
            (form::FIXED, width @ ..=32) | (form::VBR, width @ 0) => Scalar {
                width: width as u32,
                ..zero
            },
            (form::VBR, width @ 2..=32) => Scalar {
                width: width as u32,
                more: 1 << (width - 1),
                ..zero
            },
            _ => return Err(malformed()),
        }),
    })
}

fn malformed() -> Error {
    Error::damaged("an abbreviation is malformed")
}
