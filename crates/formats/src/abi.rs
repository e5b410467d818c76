//! The binary interfaces of the SYCL runtime.
//!
//! The runtime does not look at the version of an image record, so it crashes on one that was laid
//! out for another.

use crate::layout::runtime::{ImageRecordV8, ImageRecordV9};
use std::fmt;
use std::mem::offset_of;

/// The interface of `libsycl`, named after the number in its soname.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Abi {
    /// `libsycl.so.8`, of DPC++ 2025.
    #[default]
    V8,
    /// `libsycl.so.9`, of DPC++ 2026. Image records lose their manifest, and the aspects get new
    /// numbers.
    V9,
}

impl Abi {
    /// All that syclink reads and writes, the oldest first.
    pub const ALL: [Self; 2] = [Self::V8, Self::V9];

    /// The number in the soname.
    pub fn number(self) -> u32 {
        match self {
            Self::V8 => 8,
            Self::V9 => 9,
        }
    }

    /// The interface with this number, given as text.
    pub fn of_number(number: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|abi| abi.number().to_string() == number)
    }

    /// The interface of `libsycl.so.N` or `libsycl-preview.so.N`. A preview reads the records of
    /// its own release.
    pub fn of_soname(soname: &str) -> Option<Self> {
        Self::of_number(number_in_soname(soname)?)
    }

    /// The bytes of one image record.
    pub fn record_size(self) -> u64 {
        match self {
            Self::V8 => size_of::<ImageRecordV8>() as u64,
            Self::V9 => size_of::<ImageRecordV9>() as u64,
        }
    }

    /// Where an image record has its `ImageContents`.
    pub(crate) fn contents_offset(self) -> u64 {
        match self {
            Self::V8 => offset_of!(ImageRecordV8, contents) as u64,
            Self::V9 => offset_of!(ImageRecordV9, contents) as u64,
        }
    }

    /// The version that the stock wrapper gives an image record.
    pub(crate) fn record_version(self) -> u16 {
        match self {
            Self::V8 => 2,
            Self::V9 => 3,
        }
    }

    pub(crate) fn of_record_version(version: u16) -> Option<Self> {
        match version {
            1 | 2 => Some(Self::V8),
            3 => Some(Self::V9),
            _ => None,
        }
    }

    /// The kind of image in the offload binary of a SYCLBIN file. Upstream LLVM gave 6 to SPIR-V,
    /// which moved it up.
    pub(crate) fn syclbin_kind(self) -> u16 {
        match self {
            Self::V8 => 6,
            Self::V9 => 7,
        }
    }
}

impl fmt::Display for Abi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "libsycl.so.{}", self.number())
    }
}

/// Whether a shared library of this name is a SYCL runtime, of any release.
pub fn is_runtime(soname: &str) -> bool {
    number_in_soname(soname).is_some()
}

fn number_in_soname(soname: &str) -> Option<&str> {
    soname
        .strip_prefix("libsycl.so.")
        .or_else(|| soname.strip_prefix("libsycl-preview.so."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_soname_names_the_interface() {
        assert_eq!(Abi::of_soname("libsycl.so.8"), Some(Abi::V8));
        assert_eq!(Abi::of_soname("libsycl-preview.so.9"), Some(Abi::V9));
        for unknown in ["libsycl.so.7", "libsycl.so.10", "libsycl.so.90"] {
            assert!(
                is_runtime(unknown) && Abi::of_soname(unknown).is_none(),
                "{unknown}"
            );
        }
        assert!(!is_runtime("libsycl-jit.so.9"));
    }
}
