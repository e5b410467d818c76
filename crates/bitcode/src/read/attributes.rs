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
            form::RESULT => Place::Result,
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
        // Groups are counted from one.
        let groups = record.fields.iter().map(|number| {
            let index = index(number.wrapping_sub(1), all.groups.len(), "attribute group")?;
            Ok(AttributeGroupId::from_index(index))
        });
        all.lists.push(all.group_ids.try_add::<Error>(groups)?);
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
        form::RANGE => Attribute::Range(kind(record)?, read_ranges(record, false, numbers)?),
        form::RANGE_LIST => {
            Attribute::RangeList(kind(record)?, read_ranges(record, true, numbers)?)
        }
        unknown => return Err(Error::unknown("form of attribute", unknown)),
    })
}

/// Takes the fields of one range or of a counted list of them, which are kept as they are.
fn read_ranges(
    record: &mut Record<'_, '_>,
    is_list: bool,
    numbers: &mut Pool<u64>,
) -> Result<List<u64>> {
    let fields = record.fields;
    let count = if is_list { record.number()? } else { 1 };
    let bits = record.number()?;
    for _ in 0..count {
        skip_range(record, bits)?;
    }
    let taken = fields.len() - record.fields.len();
    Ok(numbers.add(fields[..taken].iter().copied()))
}

/// Takes a text that ends with a zero.
fn read_text(record: &mut Record<'_, '_>, text: &mut Pool<u8>) -> Result<List<u8>> {
    let end = record.fields.iter().position(|&field| field == 0);
    let len = end.ok_or_else(too_short)?;
    let with_end = record.take(len as u64 + 1)?;
    Ok(text.add(as_bytes(&with_end[..len])))
}

/// Passes the two bounds of a range of integers that are `bits` wide.
pub fn skip_range(record: &mut Record<'_, '_>, bits: u64) -> Result<()> {
    let words = if bits > 64 {
        // Each half of this field has the number of words of one bound.
        let counts = record.number()?;
        (counts & 0xFFFF_FFFF) + (counts >> 32)
    } else {
        2
    };
    record.take(words)?;
    Ok(())
}
