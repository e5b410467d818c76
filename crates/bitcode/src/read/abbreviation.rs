//! Abbreviations: the layouts of records that a file defines for itself.

use syclink_ir::{List, Pool};

use super::bits::Bits;
use crate::codes::form;
use crate::error::{Error, Result};

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How one number is stored.
#[derive(Clone, Copy)]
pub enum Scalar {
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    Char6,
}

impl Scalar {
    #[inline(always)]
    pub fn read(self, bits: &mut Bits<'_>) -> Result<u64> {
        match self {
            Self::Literal(value) => Ok(value),
            Self::Fixed(width) => Ok(bits.fixed(width)),
            Self::Vbr(width) => bits.vbr(width),
            Self::Char6 => Ok(CHAR6[bits.fixed(6) as usize].into()),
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
    pub fn get(&self, index: usize) -> Option<(&[Scalar], Tail)> {
        self.layouts.get(index).map(|&(scalars, tail)| (&self.scalars[scalars], tail))
    }

    /// Reads a definition. The zeros beyond the end of the file are no valid part, so a false count ends there.
    pub fn define(&mut self, bits: &mut Bits<'_>) -> Result<()> {
        let mut left = bits.vbr(5)?;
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
    if bits.fixed(1) == 1 {
        return Ok(Part::Scalar(Scalar::Literal(bits.vbr(8)?)));
    }
    Ok(match bits.fixed(3) {
        form::ARRAY => Part::Array,
        form::BLOB => Part::Blob,
        form::CHAR6 => Part::Scalar(Scalar::Char6),
        form => Part::Scalar(match (form, bits.vbr(5)?) {
            (form::FIXED | form::VBR, 0) => Scalar::Literal(0),
            (form::FIXED, width @ 1..=32) => Scalar::Fixed(width as u32),
            (form::VBR, width @ 2..=32) => Scalar::Vbr(width as u32),
            _ => return Err(malformed()),
        }),
    })
}

fn malformed() -> Error {
    Error::damaged("an abbreviation is malformed")
}
