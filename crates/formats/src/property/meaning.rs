//! What the bytes of a property stand for.

use super::{CONSTANTS, DEVICE_GLOBALS, OMITTED_ARGUMENTS, Value, aspect_name};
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
    /// The id, the offset and the size of each part of a specialization constant. Padding has no
    /// id.
    Constant(Vec<(Option<u32>, u32, u32)>),
    DeviceGlobal {
        size: u32,
        image_scope: bool,
    },
    Bytes(Vec<u8>),
}

impl Meaning {
    /// An array that is not what its key calls for stays bytes.
    pub fn of(set: &str, key: &str, value: &Value, abi: Abi) -> Self {
        let (bits, data) = match value {
            Value::Integer(number) => return Self::Number(*number),
            Value::Bytes { bits, data } => (*bits, data),
        };
        let words = (data.len() % 4 == 0).then(|| value.words());
        match (set, key.rsplit('@').next().unwrap_or(key), words.as_deref()) {
            (OMITTED_ARGUMENTS, ..) => Self::Arguments {
                count: bits,
                removed: (0..bits).filter(|&it| value.bit(it)).collect(),
            },
            (CONSTANTS, _, Some(words)) if words.len() % 3 == 0 => {
                let part =
                    |&[id, offset, size]: &[u32; 3]| ((id != u32::MAX).then_some(id), offset, size);
                Self::Constant(words.as_chunks().0.iter().map(part).collect())
            }
            (DEVICE_GLOBALS, _, Some(&[size, scope])) => Self::DeviceGlobal {
                size,
                image_scope: scope != 0,
            },
            (_, "aspects" | "fixed_target", Some(words)) => Self::Aspects(
                words
                    .iter()
                    .map(|&number| aspect_name(number, abi))
                    .collect(),
            ),
            (_, "reqd_work_group_size_uint64_t", _) if data.len() % 8 == 0 => Self::Numbers(
                data.as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(u64::from_le_bytes)
                    .collect(),
            ),
            ("SYCL/host pipes", _, Some(words))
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
                let part = |(id, offset, size): &(Option<u32>, _, _)| {
                    format!(
                        "{}: {size} bytes at {offset}",
                        id.map_or("padding".into(), |id| format!("id {id}"))
                    )
                };
                f.write_str(&Vec::from_iter(parts.iter().map(part)).join("; "))
            }
            Self::DeviceGlobal { size, image_scope } => {
                write!(
                    f,
                    "{size} bytes{}",
                    if *image_scope { ", image scope" } else { "" }
                )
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
        let text = "[SYCL/device requirements]\naspects=2|gAAAAAAAAAgBAAAA\n[SYCL/kernel param opt]\nk=2|JAAAAAAAAAgzAA\n";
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
