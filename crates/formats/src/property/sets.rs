//! Properties in memory.

use std::borrow::Cow;

/// The value of a property.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A number.
    Integer(u32),
    /// An array.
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
        Self::Bytes {
            bits: data.len() as u64 * 8,
            data,
        }
    }

    /// The number, if this is one.
    pub fn integer(&self) -> Option<u32> {
        match self {
            Self::Integer(number) => Some(*number),
            Self::Bytes { .. } => None,
        }
    }

    /// The payload of an array. A number has none.
    pub fn data(&self) -> &[u8] {
        match self {
            Self::Integer(_) => &[],
            Self::Bytes { data, .. } => data,
        }
    }

    /// The payload as 32-bit numbers.
    pub fn words(&self) -> Vec<u32> {
        let (words, _) = self.data().as_chunks();
        words.iter().copied().map(u32::from_le_bytes).collect()
    }

    /// The payload as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.data())
    }

    /// Whether the payload has this bit, and it is set.
    pub fn bit(&self, index: u64) -> bool {
        self.data()
            .get((index / 8) as usize)
            .is_some_and(|byte| byte >> (index % 8) & 1 == 1)
    }

    /// Reads an array as files hold it: a count of bits, then just enough bytes for them.
    pub(crate) fn from_counted(counted: &[u8]) -> Option<Self> {
        let (bits, data) = counted.split_first_chunk()?;
        let bits = u64::from_le_bytes(*bits);
        if bits.div_ceil(8) != data.len() as u64 {
            return None;
        }
        Some(Self::Bytes {
            bits,
            data: data.into(),
        })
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

/// The keys and values of one set. An absent set has none.
pub fn in_set<'a>(
    sets: &'a [PropertySet],
    set: &str,
) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
    let properties = sets
        .iter()
        .find(|known| known.name == set)
        .map_or(&[][..], |set| &set.properties);
    properties.iter().map(|(key, value)| (&**key, value))
}

/// The value of one property.
pub fn find<'a>(sets: &'a [PropertySet], set: &str, key: &str) -> Option<&'a Value> {
    in_set(sets, set)
        .find(|&(known, _)| known == key)
        .map(|(_, value)| value)
}

/// The one device that an image was compiled for, if it names one.
pub fn compile_target(sets: &[PropertySet]) -> Option<&Value> {
    find(sets, super::REQUIREMENTS, super::COMPILE_TARGET)
}
