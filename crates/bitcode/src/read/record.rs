//! The fields of one record.

use syclink_ir::{Id, TypeId, Types};

use crate::encoding::Coded;
use crate::error::{Error, Result};

/// A record, which is consumed from the front.
pub struct Record<'r, 'a> {
    pub code: u32,
    /// The fields not yet taken.
    pub fields: &'r [u64],
    pub blob: &'a [u8],
}

impl<'r> Record<'r, '_> {
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        let (&first, rest) = self.fields.split_first().ok_or_else(too_short)?;
        self.fields = rest;
        Ok(first)
    }

    /// A last field that writers leave out when it is zero.
    #[inline]
    pub fn optional(&mut self) -> u64 {
        self.fields.split_off_first().map_or(0, |&first| first)
    }

    #[inline]
    pub fn narrow<T: TryFrom<u64>>(&mut self) -> Result<T> {
        narrow(self.number()?)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.number()? != 0)
    }

    #[inline(always)]
    pub fn coded<T: Coded>(&mut self) -> Result<T> {
        T::decode(self.number()?)
    }

    /// An index into a table of `count` items.
    #[inline(always)]
    pub fn index(&mut self, count: usize, what: &str) -> Result<usize> {
        index(self.number()?, count, what)
    }

    #[inline(always)]
    pub fn ty(&mut self, types: &Types) -> Result<TypeId> {
        self.index(types.table.len(), "type")
            .map(TypeId::from_index)
    }

    pub fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        self.fields
            .split_off(..narrow::<usize>(count)?)
            .ok_or_else(too_short)
    }

    /// The remaining fields, one byte each.
    pub fn bytes(&self) -> impl ExactSizeIterator<Item = u8> + use<'r> {
        as_bytes(self.fields)
    }

    /// The remaining fields as text.
    pub fn text(&self) -> Result<String> {
        String::from_utf8(self.bytes().collect()).map_err(|_| not_text())
    }

    /// Decodes items until no field is left.
    #[inline]
    pub fn each<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> impl Iterator<Item = Result<T>> {
        std::iter::from_fn(move || {
            if self.fields.is_empty() {
                return None;
            }
            Some(item(self))
        })
    }
}

pub fn as_bytes(fields: &[u64]) -> impl ExactSizeIterator<Item = u8> {
    fields.iter().map(|&field| field as u8)
}

#[inline]
pub fn narrow<T: TryFrom<u64>>(number: u64) -> Result<T> {
    T::try_from(number).map_err(|_| Error::damaged("a number is too large for its field"))
}

#[inline(always)]
pub fn index(number: u64, count: usize, what: &str) -> Result<usize> {
    if number < count as u64 {
        Ok(number as usize)
    } else {
        Err(Error::missing(what, number))
    }
}

/// An index that is stored plus one, so that zero means none.
#[inline]
pub fn optional_index(number: u64, count: usize, what: &str) -> Result<Option<usize>> {
    match number.checked_sub(1) {
        Some(number) => Ok(Some(index(number, count, what)?)),
        None => Ok(None),
    }
}

#[cold]
pub fn too_short() -> Error {
    Error::damaged("a record has too few fields")
}

#[cold]
pub fn not_text() -> Error {
    Error::unsupported("a name is not UTF-8")
}
