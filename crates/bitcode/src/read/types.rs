//! The type table.

use syclink_ir::{AddressSpace, FloatKind, List, Table, Type, TypeId, Types};

use super::limits::{INTEGER_BITS, TYPE_DEPTH, TYPE_PARTS, VECTOR_LANES};
use super::record::Record;
use super::stream::{Block, Stream};
use crate::codes::ty as code;
use crate::error::{Error, Result};

pub fn read(stream: &Stream<'_>, block: Option<Block>) -> Result<Types> {
    let mut types = Types::default();
    let mut extents = Table::default();
    let mut name = List::EMPTY;
    stream.records(block, |record| {
        match record.code {
            code::COUNT => {}
            code::NAME => name = types.names.add(record.bytes()),
            _ => {
                let ty = read_type(record, &mut types, &mut name)?;
                extents.push(extent(ty, &types, &extents)?);
                types.table.push(ty);
            }
        }
        Ok(())
    })?;
    Ok(types)
}

/// Without typed pointers no type can contain itself, and LLVM lists the members of each before it.
fn read_type(mut record: Record<'_, '_>, types: &mut Types, name: &mut List<u8>) -> Result<Type> {
    let mut take_name = || std::mem::replace(name, List::EMPTY);
    Ok(match record.code {
        code::VOID => Type::Void,
        code::LABEL => Type::Label,
        code::METADATA => Type::Metadata,
        code::TOKEN => Type::Token,
        code::HALF => Type::Float(FloatKind::Half),
        code::BFLOAT => Type::Float(FloatKind::BFloat),
        code::FLOAT => Type::Float(FloatKind::Single),
        code::DOUBLE => Type::Float(FloatKind::Double),
        code::X86_EXTENDED => Type::Float(FloatKind::X86Extended),
        code::QUAD => Type::Float(FloatKind::Quad),
        code::INTEGER => match INTEGER_BITS.check(record.number()?)? {
            0 => return Err(Error::damaged("an integer type has no bits")),
            bits => Type::Integer { bits },
        },
        code::POINTER => Type::Pointer(AddressSpace(record.narrow()?)),
        code::ARRAY => Type::Array {
            len: record.number()?,
            element: record.ty(types)?,
        },
        code::VECTOR => read_vector(record, types)?,
        code::LITERAL_STRUCT | code::NAMED_STRUCT => {
            let name = (record.code == code::NAMED_STRUCT).then(take_name);
            Type::Struct {
                name,
                packed: record.flag()?,
                fields: read_list(record, types)?,
            }
        }
        code::OPAQUE => Type::Opaque { name: take_name() },
        code::FUNCTION => Type::Function {
            variadic: record.flag()?,
            result: record.ty(types)?,
            parameters: read_list(record, types)?,
        },
        code::TARGET => {
            let count = record.number()?;
            let parameters = read_list(
                Record {
                    fields: record.take(count)?,
                    ..record
                },
                types,
            )?;
            let integers = types.integers.try_add(record.each(Record::narrow))?;
            Type::Target {
                name: take_name(),
                types: parameters,
                integers,
            }
        }
        code::TYPED_POINTER => {
            return Err(Error::unsupported("typed pointers, which LLVM 17 removed"));
        }
        unknown => return Err(Error::unknown("type record", unknown)),
    })
}

fn read_vector(mut record: Record<'_, '_>, types: &Types) -> Result<Type> {
    let (len, element) = (VECTOR_LANES.check(record.number()?)?, record.ty(types)?);
    if record.optional() != 0 {
        return Err(Error::unsupported("scalable vectors"));
    }
    match types[element] {
        Type::Integer { .. } | Type::Float(_) | Type::Pointer(_) | Type::Target { .. }
            if len > 0 =>
        {
            Ok(Type::Vector { element, len })
        }
        _ => Err(Error::damaged(
            "a vector has no lanes, or lanes that are not scalars",
        )),
    }
}

fn read_list(mut record: Record<'_, '_>, types: &mut Types) -> Result<List<TypeId>> {
    let count = types.table.len();
    types
        .lists
        .try_add(record.each(|record| Ok(TypeId(record.index(count, "type")? as u32))))
}

/// The size of the tree that a type unfolds to.
#[derive(Clone, Copy)]
struct Extent {
    depth: u32,
    parts: u32,
}

fn extent(ty: Type, types: &Types, extents: &Table<TypeId, Extent>) -> Result<Extent> {
    let (first, others) = match ty {
        Type::Vector { element, .. } | Type::Array { element, .. } => (Some(element), List::EMPTY),
        Type::Struct {
            fields: members, ..
        }
        | Type::Target { types: members, .. } => (None, members),
        Type::Function {
            result, parameters, ..
        } => (Some(result), parameters),
        _ => (None, List::EMPTY),
    };
    let members = first
        .iter()
        .chain(&types.lists[others])
        .map(|&member| extents[member]);
    let (depth, parts) = members.fold((0, 0), |(depth, parts), member| {
        (member.depth.max(depth), parts + u64::from(member.parts))
    });
    Ok(Extent {
        depth: TYPE_DEPTH.check(u64::from(depth) + 1)?,
        parts: TYPE_PARTS.check(parts + 1)?,
    })
}
