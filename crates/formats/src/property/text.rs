//! Property sets as text: a line `[name]` opens a set, and each line after it is `key=type|value`.

use super::base64;
use super::sets::{PropertySet, PropertySets, Value};
use crate::layout::runtime::{BYTES_TYPE, INTEGER_TYPE};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// A line that is neither the name of a set nor a property.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: malformed property '{key}': {cause}")]
pub struct PropertyError {
    line: usize,
    key: String,
    cause: &'static str,
}

/// Reads a `.prop` file. A repeated set continues the earlier one, and a repeated key overwrites.
pub fn parse(text: &str) -> Result<PropertySets, PropertyError> {
    let mut sets = PropertySets::new();
    let mut set_positions = FxHashMap::default();
    let mut key_positions = FxHashMap::default();
    let mut current = None;
    for (index, line) in text.lines().enumerate() {
        if line.is_empty() {
            continue;
        }
        if let Some(name) = set_name(line) {
            current = Some(*set_positions.entry(name).or_insert_with(|| {
                sets.push(PropertySet {
                    name: name.to_owned().into(),
                    properties: Vec::new(),
                });
                sets.len() - 1
            }));
            continue;
        }
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        let error = |cause| PropertyError {
            line: index + 1,
            key: key.into(),
            cause,
        };
        let set = current.ok_or_else(|| error("it comes before the first [set]"))?;
        if key.is_empty() {
            return Err(error("it has no name"));
        }
        let property = (key.to_owned().into(), parse_value(value).map_err(error)?);
        let properties = &mut sets[set].properties;
        match key_positions.entry((set, key)) {
            Entry::Occupied(position) => properties[*position.get()] = property,
            Entry::Vacant(position) => {
                position.insert(properties.len());
                properties.push(property);
            }
        }
    }
    Ok(sets)
}

/// The name of the set that a line opens.
pub(crate) fn set_name(line: &str) -> Option<&str> {
    line.strip_prefix('[')?.strip_suffix(']')
}

fn parse_value(text: &str) -> Result<Value, &'static str> {
    let (kind, value) = text.split_once('|').ok_or("expected key=type|value")?;
    match kind.parse() {
        Ok(INTEGER_TYPE) => value
            .parse()
            .map(Value::Integer)
            .or(Err("the value is not a 32-bit unsigned number")),
        Ok(BYTES_TYPE) => {
            let counted = base64::decode(value).ok_or("the value is not base64")?;
            Value::from_counted(&counted)
                .ok_or("the value's length does not match its count of bits")
        }
        _ => Err("the type is neither 1 nor 2"),
    }
}

/// Writes a `.prop` file.
pub fn to_text(sets: &[PropertySet]) -> String {
    let mut text = String::new();
    for set in sets {
        text.extend(["[", &set.name, "]\n"]);
        for (key, value) in &set.properties {
            match value {
                Value::Integer(number) => text += &format!("{key}={INTEGER_TYPE}|{number}"),
                Value::Bytes { bits, data } => {
                    text += &format!("{key}={BYTES_TYPE}|");
                    base64::encode(&[&bits.to_le_bytes(), &data[..]].concat(), &mut text);
                }
            }
            text.push('\n');
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stock_text_reads_and_writes_back() {
        let text = "[a]\nempty=2|AAAAAAAAAAA\nsix=2|gAAAAAAAAAgBAAAA\nmask=2|JAAAAAAAAAgzAA\n\
            n=1|4294967295\n[b]\n";
        let sets = parse(text).unwrap();
        let values: Vec<_> = sets[0]
            .properties
            .iter()
            .map(|(_, value)| value.clone())
            .collect();
        let mask = Value::Bytes {
            bits: 9,
            data: vec![0xCE, 0],
        };
        assert_eq!(
            values,
            [
                Value::bytes([]),
                Value::bytes([6, 0, 0, 0]),
                mask,
                Value::Integer(u32::MAX)
            ]
        );
        assert_eq!(to_text(&sets), text);
    }

    #[test]
    fn repeats_merge() {
        let sets = parse("[a]\r\nx=1|1\r\n[b]\nx=1|2\n[a]\ny=1|3\nx=1|4").unwrap();
        assert_eq!(to_text(&sets), "[a]\nx=1|4\ny=1|3\n[b]\nx=1|2\n");
    }

    #[test]
    fn errors_name_the_property() {
        for (text, message) in [
            (
                "k=1|1",
                "line 1: malformed property 'k': it comes before the first [set]",
            ),
            (
                "[a]\nk",
                "line 2: malformed property 'k': expected key=type|value",
            ),
            ("[a]\n=1|1", "line 2: malformed property '': it has no name"),
            (
                "[a]\nk=3|x",
                "line 2: malformed property 'k': the type is neither 1 nor 2",
            ),
            (
                "[a]\nk=1|-1",
                "line 2: malformed property 'k': the value is not a 32-bit unsigned number",
            ),
            (
                "[a]\nk=2|A*",
                "line 2: malformed property 'k': the value is not base64",
            ),
            (
                "[a]\nk=2|gAAAAAAAAAA",
                "line 2: malformed property 'k': the value's length does not match its count of \
                bits",
            ),
        ] {
            assert_eq!(parse(text).unwrap_err().to_string(), message);
        }
    }
}
