//! Property sets: what an image tells the runtime about itself.

use std::borrow::Cow;

/// The value of a property.
#[derive(Clone, Debug, PartialEq, Eq)]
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
