//! The attributes of all sources, merged.

use rustc_hash::FxHashMap;
use syclink_ir::{Attribute, AttributeGroup, AttributeKind, AttributeListId, Place};

use super::SourceId;
use super::bits::StreamWriter;
use super::interner::Interner;
use super::tables::Origin;
use super::types::TypeTable;
use crate::codes::{attribute as form, block, record};

#[derive(Default)]
pub struct AttributeTable<'s> {
    /// The keys whose values are replaced by numbers, and those values.
    numbered: (&'s [&'s str], Interner<Vec<u8>>),
    numbers: FxHashMap<(SourceId, AttributeListId), u64>,
    /// The fields of records, less a group's own number.
    groups: Interner<Vec<u64>>,
    lists: Interner<Vec<u64>>,
}

impl<'s> AttributeTable<'s> {
    pub fn new(numbered: &'s [&'s str]) -> Self {
        Self {
            numbered: (numbered, Interner::default()),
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
        *self
            .numbers
            .entry((origin.source, list))
            .or_insert_with(|| {
                let all = &origin.scope.module.attributes;
                let groups = all.group_ids[all.lists[list]].iter();
                let groups = groups
                    .map(|&id| group_fields(origin, all.groups[id], types, &mut self.numbered));
                self.lists.intern(
                    groups
                        .map(|fields| self.groups.intern(fields) + 1)
                        .collect(),
                ) + 1
            })
    }

    pub fn write(&self, stream: &mut StreamWriter) {
        stream.block_of(
            block::ATTRIBUTE_GROUPS,
            &self.groups.keys(),
            |stream, index, fields| {
                stream.record(
                    record::ATTRIBUTE_GROUP,
                    &[&[index + 1], &fields[..]].concat(),
                );
            },
        );
        stream.block_of(
            block::ATTRIBUTE_LISTS,
            &self.lists.keys(),
            |stream, _, groups| {
                stream.record(record::ATTRIBUTE_LIST, groups);
            },
        );
    }
}

fn group_fields(
    origin: Origin<'_>,
    group: AttributeGroup,
    types: &mut TypeTable<'_>,
    (keys, values): &mut (&[&str], Interner<Vec<u8>>),
) -> Vec<u64> {
    let all = &origin.scope.module.attributes;
    let text = |text| {
        all.text[text]
            .iter()
            .map(|&byte| u64::from(byte))
            .chain([0])
    };
    let range = |form, kind: AttributeKind, list| {
        [form, kind.0.into()]
            .into_iter()
            .chain(all.numbers[list].to_vec())
    };
    let mut fields = vec![match group.place {
        Place::Whole => form::WHOLE.into(),
        Place::Result => 0,
        Place::Parameter(index) => u64::from(index) + 1,
    }];
    for &attribute in &all.attributes[group.attributes] {
        match attribute {
            Attribute::Flag(kind) => fields.extend([form::FLAG, kind.0.into()]),
            Attribute::Integer(kind, value) => fields.extend([form::INTEGER, kind.0.into(), value]),
            Attribute::Type(kind, ty) => {
                fields.extend([form::TYPE, kind.0.into(), types.number(origin.source, ty)])
            }
            Attribute::Text { key, value }
                if keys.iter().any(|known| known.as_bytes() == &all.text[key]) =>
            {
                let number = values.intern(all.text[value].into()).to_string();
                fields.extend([form::KEY_AND_VALUE].into_iter().chain(text(key)));
                fields.extend(number.bytes().map(u64::from).chain([0]));
            }
            Attribute::Text { key, value } => {
                fields.extend(
                    [form::KEY_AND_VALUE]
                        .into_iter()
                        .chain(text(key))
                        .chain(text(value)),
                );
            }
            Attribute::Range(kind, numbers) => fields.extend(range(form::RANGE, kind, numbers)),
            Attribute::RangeList(kind, numbers) => {
                fields.extend(range(form::RANGE_LIST, kind, numbers))
            }
        }
    }
    fields
}
