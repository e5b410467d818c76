//! Property sets: what an image tells the runtime about itself.

mod aspect;
mod base64;
mod meaning;
mod text;

pub use aspect::aspect_name;
pub use meaning::Meaning;
use std::borrow::Cow;
pub use text::{ParseError, parse, to_text};

/// The numbers by which files tell the kinds of [`Value`] apart.
pub(crate) const INTEGER_TYPE: u32 = 1;
pub(crate) const BYTES_TYPE: u32 = 2;

/// The set of what a device must have.
pub const REQUIREMENTS: &str = "SYCL/device requirements";
/// The set of the functions that other images may call.
pub const EXPORTS: &str = "SYCL/exported symbols";
/// The set of the functions that other images must offer.
pub const IMPORTS: &str = "SYCL/imported symbols";
/// The set that stands for the entries in a SYCLBIN file.
pub const KERNEL_NAMES: &str = "SYCL/kernel names";
/// The set with the optimisation level.
pub const MISC: &str = "SYCL/misc properties";
/// The set that marks a bfloat16 library.
pub const LIBRARY_METADATA: &str = "SYCL/devicelib metadata";
/// The set of the layouts of specialization constants.
pub const CONSTANTS: &str = "SYCL/specialization constants";
/// The set whose key `all` has their default values.
pub const CONSTANT_DEFAULTS: &str = "SYCL/specialization constants default values";
/// The set of the sizes and scopes of device globals.
pub const DEVICE_GLOBALS: &str = "SYCL/device globals";
/// The set that lists the removed arguments of each function.
pub const OMITTED_ARGUMENTS: &str = "SYCL/kernel param opt";
/// The set of the fallback libraries that the runtime is to link in.
pub const LIBRARY_MASK: &str = "SYCL/devicelib req mask";
/// The set of the kernels that may reach a failing `assert`.
pub const ASSERT_USED: &str = "SYCL/assert used";
/// The set of the sizes of FPGA host pipes.
pub const HOST_PIPES: &str = "SYCL/host pipes";
/// The sets that `libsycl.so.9` no longer reads.
pub const RETIRED_SETS: [&str; 3] = [LIBRARY_MASK, ASSERT_USED, HOST_PIPES];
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
        Self::Bytes {
            bits: data.len() as u64 * 8,
            data,
        }
    }

    /// The number, if this is one.
    pub fn integer(&self) -> Option<u32> {
        if let Self::Integer(number) = self {
            Some(*number)
        } else {
            None
        }
    }

    /// The payload of an array. A number has none.
    pub fn data(&self) -> &[u8] {
        if let Self::Bytes { data, .. } = self {
            data
        } else {
            &[]
        }
    }

    /// The payload as 32-bit numbers.
    pub fn words(&self) -> Vec<u32> {
        self.data()
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect()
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
        (bits.div_ceil(8) == data.len() as u64).then(|| Self::Bytes {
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
