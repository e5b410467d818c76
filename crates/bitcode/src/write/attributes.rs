//! The attributes of all sources, merged.

use rustc_hash::FxHashMap;
use syclink_ir::{Attribute, AttributeGroup, AttributeListId, Place};

use super::SourceId;
use super::bits::StreamWriter;
use super::interner::Interner;
use super::tables::Origin;
use super::types::TypeTable;
use crate::codes::{attribute as form, block, record};

#[derive(Default)]
pub struct AttributeTable<'s> {
    /// The keys whose values are replaced by numbers.
    numbered_keys: &'s [&'s str],
    numbered_values: Interner<Vec<u8>>,
    numbers: FxHashMap<(SourceId, AttributeListId), u64>,
    /// The fields of records, less a group's own number.
    groups: Interner<Vec<u64>>,
    lists: Interner<Vec<u64>>,
}

impl<'s> AttributeTable<'s> {
    pub fn new(numbered_keys: &'s [&'s str]) -> Self {
        Self {
            numbered_keys,
            ..Self::default()
        }
    }

    /// The number of a list. They count from one, and zero means none.
    pub fn number(
        &mut self,
        origin: Origin<'_>,
        list: Option<AttributeListId>,
        types: &mut TypeTable<'_>,
    ) -> u64 {
        let Some(list) = list else { return 0 };
        if let Some(&number) = self.numbers.get(&(origin.source, list)) {
            return number;
        }
        let mut groups = Vec::new();
        for group in origin.scope.module.attributes.groups_of(list) {
            let fields = self.group_fields(origin, group, types);
            groups.push(self.groups.intern(fields) + 1);
        }
        let number = self.lists.intern(groups) + 1;
        self.numbers.insert((origin.source, list), number);
        number
    }

    fn group_fields(
        &mut self,
        origin: Origin<'_>,
        group: AttributeGroup,
        types: &mut TypeTable<'_>,
    ) -> Vec<u64> {
        let all = &origin.scope.module.attributes;
        let place = match group.place {
            Place::Whole => form::WHOLE.into(),
            Place::Result => form::RESULT.into(),
            Place::Parameter(index) => u64::from(index) + 1,
        };
        let mut fields = vec![place];
        for &attribute in &all.attributes[group.attributes] {
            match attribute {
                Attribute::Flag(kind) => fields.extend([form::FLAG, kind.0.into()]),
                Attribute::Integer(kind, value) => {
                    fields.extend([form::INTEGER, kind.0.into(), value])
                }
                Attribute::Type(kind, ty) => {
                    let ty = types.number(origin.source, ty);
                    fields.extend([form::TYPE, kind.0.into(), ty]);
                }
                Attribute::Text { key, value } => {
                    self.push_key_and_value(&mut fields, &all.text[key], &all.text[value])
                }
                Attribute::Range(kind, numbers) => {
                    fields.extend([form::RANGE, kind.0.into()]);
                    fields.extend(&all.numbers[numbers]);
                }
                Attribute::RangeList(kind, numbers) => {
                    fields.extend([form::RANGE_LIST, kind.0.into()]);
                    fields.extend(&all.numbers[numbers]);
                }
            }
        }
        fields
    }

    fn push_key_and_value(&mut self, fields: &mut Vec<u64>, key: &[u8], value: &[u8]) {
        fields.push(form::KEY_AND_VALUE);
        push_text(fields, key);
        if self.numbered_keys.iter().any(|name| name.as_bytes() == key) {
            let number = self.numbered_values.intern(value.into());
            push_text(fields, number.to_string().as_bytes());
        } else {
            push_text(fields, value);
        }
    }

    pub fn write(&self, stream: &mut StreamWriter) {
        let groups = self.groups.keys();
        stream.block_of(block::ATTRIBUTE_GROUPS, &groups, |stream, index, fields| {
            let with_number = [&[index + 1], &fields[..]].concat();
            stream.record(record::ATTRIBUTE_GROUP, &with_number);
        });
        let lists = self.lists.keys();
        stream.block_of(block::ATTRIBUTE_LISTS, &lists, |stream, _, groups| {
            stream.record(record::ATTRIBUTE_LIST, groups);
        });
    }
}

/// Appends a field for each byte, and a zero.
fn push_text(fields: &mut Vec<u64>, text: &[u8]) {
    fields.extend(text.iter().map(|&byte| u64::from(byte)));
    fields.push(0);
}
