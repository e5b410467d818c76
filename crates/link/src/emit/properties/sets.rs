//! Building property sets and their values.

use std::borrow::Cow;

use syclink_formats::property::{PropertySet, PropertySets, Value};

pub(crate) type Property = (Cow<'static, str>, Value);

/// Appends properties to a set, which starts to exist with its first property.
pub(crate) fn add(
    sets: &mut PropertySets,
    name: &'static str,
    properties: impl IntoIterator<Item = Property>,
) {
    let mut properties = properties.into_iter().peekable();
    if properties.peek().is_none() {
        return;
    }
    match sets.iter_mut().find(|set| set.name == name) {
        Some(set) => set.properties.extend(properties),
        None => sets.push(PropertySet {
            name: name.into(),
            properties: properties.collect(),
        }),
    }
}

pub(crate) fn add_one(
    sets: &mut PropertySets,
    name: &'static str,
    key: &'static str,
    value: Value,
) {
    add(sets, name, [(key.into(), value)]);
}

pub(super) fn key(text: &[u8]) -> Cow<'static, str> {
    String::from_utf8_lossy(text).into_owned().into()
}

pub(super) fn number(text: &[u8]) -> Option<u32> {
    str::from_utf8(text).ok()?.parse().ok()
}

pub(super) fn words(words: impl IntoIterator<Item = u32>) -> Value {
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    Value::bytes(bytes)
}
