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
        code::LITERAL_STRUCT => read_struct(record, None, types)?,
        code::NAMED_STRUCT => read_struct(record, Some(take_name()), types)?,
        code::OPAQUE => Type::Opaque { name: take_name() },
        code::FUNCTION => Type::Function {
            variadic: record.flag()?,
            result: record.ty(types)?,
            parameters: read_list(record, types)?,
        },
        code::TARGET => {
            let count = record.number()?;
            let fields = record.take(count)?;
            let parameters = read_list(Record { fields, ..record }, types)?;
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

fn read_struct(
    mut record: Record<'_, '_>,
    name: Option<List<u8>>,
    types: &mut Types,
) -> Result<Type> {
    Ok(Type::Struct {
        name,
        packed: record.flag()?,
        fields: read_list(record, types)?,
    })
}

fn read_vector(mut record: Record<'_, '_>, types: &Types) -> Result<Type> {
    let len = VECTOR_LANES.check(record.number()?)?;
    let element = record.ty(types)?;
    if record.optional() != 0 {
        return Err(Error::unsupported("scalable vectors"));
    }
    let is_scalar = matches!(
        types[element],
        Type::Integer { .. } | Type::Float(_) | Type::Pointer(_) | Type::Target { .. }
    );
    if len == 0 || !is_scalar {
        return Err(Error::damaged(
            "a vector has no lanes, or lanes that are not scalars",
        ));
    }
    Ok(Type::Vector { element, len })
}

fn read_list(mut record: Record<'_, '_>, types: &mut Types) -> Result<List<TypeId>> {
    let count = types.table.len();
    let members = record.each(|record| Ok(TypeId(record.index(count, "type")? as u32)));
    types.lists.try_add(members)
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
    let mut depth = 0;
    let mut parts = 0;
    for &member in first.iter().chain(&types.lists[others]) {
        depth = extents[member].depth.max(depth);
        parts += u64::from(extents[member].parts);
    }
    Ok(Extent {
        depth: TYPE_DEPTH.check(u64::from(depth) + 1)?,
        parts: TYPE_PARTS.check(parts + 1)?,
    })
}
