//! Attribute groups, and the lists that combine them.

use syclink_ir::{
    Attribute, AttributeGroup, AttributeGroupId, AttributeKind, Attributes, Id, List, Place, Pool,
    Types,
};

use super::record::{Record, as_bytes, index, too_short};
use super::stream::{Block, Stream};
use crate::codes::{attribute as form, record as code};
use crate::error::{Error, Result};

pub fn read(
    stream: &Stream<'_>,
    groups: Option<Block>,
    lists: Option<Block>,
    types: &Types,
) -> Result<Attributes> {
    let mut all = Attributes::default();
    stream.records(groups, |mut record| {
        if record.code != code::ATTRIBUTE_GROUP {
            return Err(Error::unknown("attribute group record", record.code));
        }
        if record.number()? != all.groups.len() as u64 + 1 {
            return Err(Error::unsupported("attribute groups are out of order"));
        }
        let place = match record.narrow()? {
            form::WHOLE => Place::Whole,
            0 => Place::Result,
            place => Place::Parameter(place - 1),
        };
        let attributes =
            record.each(|record| read_attribute(record, types, &mut all.text, &mut all.numbers));
        all.groups.push(AttributeGroup {
            place,
            attributes: all.attributes.try_add(attributes)?,
        });
        Ok(())
    })?;
    stream.records(lists, |record| {
        if record.code != code::ATTRIBUTE_LIST {
            return Err(Error::unknown("attribute list record", record.code));
        }
        let groups = record
            .fields
            .iter()
            .map(|id| index(id.wrapping_sub(1), all.groups.len(), "attribute group"));
        all.lists.push(
            all.group_ids
                .try_add(groups.map(|id| id.map(AttributeGroupId::from_index)))?,
        );
        Ok(())
    })?;
    Ok(all)
}

fn read_attribute(
    record: &mut Record<'_, '_>,
    types: &Types,
    text: &mut Pool<u8>,
    numbers: &mut Pool<u64>,
) -> Result<Attribute> {
    let kind = |record: &mut Record<'_, '_>| record.narrow().map(AttributeKind);
    Ok(match record.number()? {
        form::FLAG => Attribute::Flag(kind(record)?),
        form::INTEGER => Attribute::Integer(kind(record)?, record.number()?),
        form::TYPE => Attribute::Type(kind(record)?, record.ty(types)?),
        form::KEY => Attribute::Text {
            key: read_text(record, text)?,
            value: List::EMPTY,
        },
        form::KEY_AND_VALUE => Attribute::Text {
            key: read_text(record, text)?,
            value: read_text(record, text)?,
        },
        form @ (form::RANGE | form::RANGE_LIST) => {
            let kind = kind(record)?;
            let start = record.fields;
            let count = if form == form::RANGE {
                1
            } else {
                record.number()?
            };
            let bits = record.number()?;
            (0..count).try_for_each(|_| skip_range(record, bits))?;
            let stored = numbers.add(start[..start.len() - record.fields.len()].iter().copied());
            if form == form::RANGE {
                Attribute::Range(kind, stored)
            } else {
                Attribute::RangeList(kind, stored)
            }
        }
        unknown => return Err(Error::unknown("form of attribute", unknown)),
    })
}

fn read_text(record: &mut Record<'_, '_>, text: &mut Pool<u8>) -> Result<List<u8>> {
    let len = record
        .fields
        .iter()
        .position(|&field| field == 0)
        .ok_or_else(too_short)?;
    let with_end = record.take(len as u64 + 1)?;
    Ok(text.add(as_bytes(&with_end[..len])))
}

/// Passes the two bounds of a range of integers that are `bits` wide.
pub fn skip_range(record: &mut Record<'_, '_>, bits: u64) -> Result<()> {
    let words = if bits > 64 {
        record
            .number()
            .map(|both| (both & 0xFFFF_FFFF) + (both >> 32))?
    } else {
        2
    };
    record.take(words).map(drop)
}
