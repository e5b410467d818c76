//! Property sets: what an image tells the runtime about itself.

mod base64;
mod text;

use std::borrow::Cow;
pub use text::{ParseError, parse, to_text};

/// The numbers by which files tell the kinds of [`Value`] apart.
pub(crate) const INTEGER_TYPE: u32 = 1;
pub(crate) const BYTES_TYPE: u32 = 2;

/// The set that lists the removed arguments of each function.
pub const OMITTED_ARGUMENTS: &str = "SYCL/kernel param opt";
/// Marks an image of ESIMD code.
pub const IS_ESIMD: &str = "isEsimdImage";
/// Marks the copy of an image whose specialization constants have their default values.
pub const HAS_DEFAULT_CONSTANTS: &str = "specConstsReplacedWithDefault";

/// The value of a property.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// Type 1.
    Integer(u32),
    /// Type 2.
    Bytes {
        /// The payload's length in bits.
        bits: u64,
        /// The payload, without the count that precedes it in a file.
        data: Vec<u8>,
    },
}

impl Value {
    /// An array of whole bytes.
    pub fn bytes(data: impl Into<Vec<u8>>) -> Self {
        let data = data.into();
        Self::Bytes { bits: data.len() as u64 * 8, data }
    }

    /// Reads an array as files hold it: a count of bits, then just enough bytes for them.
    pub(crate) fn from_counted(counted: &[u8]) -> Option<Self> {
        let (bits, data) = counted.split_first_chunk()?;
        let bits = u64::from_le_bytes(*bits);
        (bits.div_ceil(8) == data.len() as u64).then(|| Self::Bytes { bits, data: data.into() })
    }
}

/// A named list of properties, in the order in which they were added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PropertySet {
    /// The whole name, such as `SYCL/misc properties`.
    pub name: Cow<'static, str>,
    /// Keys and values. No key occurs twice.
    pub properties: Vec<(Cow<'static, str>, Value)>,
}

/// The property sets of one image, in order. No name occurs twice.
pub type PropertySets = Vec<PropertySet>;
