//! What the bytes of a property stand for.

use super::aspect::aspect_name;
use super::names::{CONSTANTS, DEVICE_GLOBALS, HOST_PIPES, OMITTED_ARGUMENTS};
use super::sets::Value;
use crate::abi::Abi;
use std::fmt;

/// The value of a property, decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Meaning {
    Number(u32),
    Numbers(Vec<u64>),
    Text(String),
    Aspects(Vec<String>),
    /// How many arguments the source gives a kernel, and the positions of those that were removed.
    Arguments {
        count: u64,
        removed: Vec<u64>,
    },
    /// The layout of a specialization constant.
    Constant(Vec<ConstantPart>),
    DeviceGlobal {
        size: u32,
        image_scope: bool,
    },
    Bytes(Vec<u8>),
}

/// A scalar of a specialization constant, or a gap between scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantPart {
    /// Its `SpecId` in SPIR-V. Padding has none.
    pub id: Option<u32>,
    /// Where it is in the constant.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
}

impl ConstantPart {
    const PADDING_ID: u32 = u32::MAX;

    /// The parts that the value of a property lists.
    pub fn all(layout: &Value) -> Vec<Self> {
        let words = layout.words();
        let mut parts = Vec::new();
        for &[id, offset, size] in words.as_chunks().0 {
            let id = (id != Self::PADDING_ID).then_some(id);
            parts.push(Self { id, offset, size });
        }
        parts
    }

    /// Its bytes in the value of the constant.
    pub fn range(self) -> std::ops::Range<usize> {
        let start = self.offset as usize;
        start..start + self.size as usize
    }
}

impl fmt::Display for ConstantPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, offset, size } = self;
        match id {
            Some(id) => write!(f, "id {id}: {size} bytes at {offset}"),
            None => write!(f, "padding: {size} bytes at {offset}"),
        }
    }
}

impl Meaning {
    /// An array that is not what its key calls for stays bytes.
    pub fn of(set: &str, key: &str, value: &Value, abi: Abi) -> Self {
        let (bits, data) = match value {
            Value::Integer(number) => return Self::Number(*number),
            Value::Bytes { bits, data } => (*bits, data),
        };
        let words = (data.len() % 4 == 0).then(|| value.words());
        // The keys of program metadata have the form `kernel@tag`.
        let tag = key.rsplit('@').next().unwrap_or(key);
        match (set, tag, words.as_deref()) {
            (OMITTED_ARGUMENTS, ..) => Self::Arguments {
                count: bits,
                removed: (0..bits).filter(|&index| value.bit(index)).collect(),
            },
            (CONSTANTS, _, Some(words)) if words.len() % 3 == 0 => {
                Self::Constant(ConstantPart::all(value))
            }
            (DEVICE_GLOBALS, _, Some(&[size, scope])) => Self::DeviceGlobal {
                size,
                image_scope: scope != 0,
            },
            (_, "aspects" | "fixed_target", Some(words)) => {
                let names = words.iter().map(|&number| aspect_name(number, abi));
                Self::Aspects(names.collect())
            }
            (_, "reqd_work_group_size_uint64_t", _) if data.len() % 8 == 0 => {
                let (extents, _) = data.as_chunks();
                Self::Numbers(extents.iter().copied().map(u64::from_le_bytes).collect())
            }
            (HOST_PIPES, _, Some(words))
            | (_, "reqd_work_group_size" | "max_work_group_size", Some(words)) => {
                Self::Numbers(words.iter().copied().map(u64::from).collect())
            }
            (_, "all", _) => Self::Bytes(data.clone()),
            _ => match str::from_utf8(data) {
                Ok(text) if !text.contains(char::is_control) => Self::Text(text.into()),
                _ => Self::Bytes(data.clone()),
            },
        }
    }
}

impl fmt::Display for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |numbers: &[u64]| Vec::from_iter(numbers.iter().map(u64::to_string)).join(", ");
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Numbers(numbers) => f.write_str(&list(numbers)),
            Self::Text(text) => f.write_str(text),
            Self::Aspects(names) => f.write_str(&names.join(", ")),
            Self::Arguments { count, removed } if removed.is_empty() => {
                write!(f, "{count} arguments, none removed")
            }
            Self::Arguments { count, removed } => {
                write!(f, "{count} arguments, removed: {}", list(removed))
            }
            Self::Constant(parts) => {
                f.write_str(&Vec::from_iter(parts.iter().map(ConstantPart::to_string)).join("; "))
            }
            Self::DeviceGlobal { size, image_scope } => {
                let scope = if *image_scope { ", image scope" } else { "" };
                write!(f, "{size} bytes{scope}")
            }
            Self::Bytes(bytes) => f.write_str(
                &Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(" "),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::property::parse;

    #[test]
    fn decodes_each_kind_of_array() {
        let text = "[SYCL/device requirements]\naspects=2|gAAAAAAAAAgBAAAA\n\
            [SYCL/kernel param opt]\nk=2|JAAAAAAAAAgzAA\n";
        let sets = parse(text).unwrap();
        let shown = sets.iter().map(|set| {
            Meaning::of(
                &set.name,
                &set.properties[0].0,
                &set.properties[0].1,
                Abi::V8,
            )
            .to_string()
        });
        assert_eq!(
            Vec::from_iter(shown),
            ["fp64", "9 arguments, removed: 1, 2, 3, 6, 7"]
        );
        let words = |words: &[u32]| {
            Value::bytes(Vec::from_iter(
                words.iter().flat_map(|word| word.to_le_bytes()),
            ))
        };
        let show =
            |set, key, numbers: &[u32]| Meaning::of(set, key, &words(numbers), Abi::V8).to_string();
        assert_eq!(
            show("", "aspects", &[28, 35, 53, 90, 500]),
            "atomic64, 35, ext_intel_esimd, ext_oneapi_exportable_device_mem, 500"
        );
        assert_eq!(
            show(CONSTANTS, "c", &[0, 0, 2, u32::MAX, 2, 6]),
            "id 0: 2 bytes at 0; padding: 6 bytes at 2"
        );
        assert_eq!(show(DEVICE_GLOBALS, "g", &[8, 1]), "8 bytes, image scope");
        assert_eq!(
            show("", "reqd_work_group_size_uint64_t", &[8, 0, 2, 0]),
            "8, 2"
        );
        assert_eq!(show(DEVICE_GLOBALS, "g", &[1]), "01 00 00 00");
    }
}
