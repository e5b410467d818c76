//! Blocks of constants.

use std::ops::Range;

use syclink_ir::{
    Constant, ConstantId, ConstantKind, Constants, Id, List, Type, TypeId, Types, ValueId,
};

use super::attributes::skip_range;
use super::limits::CONSTANT_DEPTH;
use super::record::{Record, as_bytes, narrow};
use super::stream::{Block, Stream};
use crate::codes::constant as code;
use crate::encoding::{FlagBits, decode_binary, decode_signed};
use crate::error::{Error, Result};

/// About what a number takes, with its share of type changes.
const BITS_PER_CONSTANT: usize = 16;

/// Reads the constants whose ids follow `arguments`, which is an empty range outside a function.
pub fn read(
    stream: &Stream<'_>,
    block: Block,
    types: &Types,
    arguments: Range<usize>,
) -> Result<Constants> {
    let mut reader = ConstantReader {
        types,
        constants: Constants::default(),
    };
    let expected = block.estimate(BITS_PER_CONSTANT);
    reader.constants.table.reserve(expected);
    let mut current_type = None;
    let mut any_operands = false;
    stream.records(Some(block), |mut record| {
        if record.code == code::SET_TYPE {
            current_type = Some(record.ty(types)?);
            return Ok(());
        }
        if current_type.is_none() {
            current_type = initial_type(types);
        }
        let ty = current_type.ok_or_else(mistyped)?;
        let kind = reader.constant(record, ty)?;
        any_operands |= kind.has_operands();
        reader.constants.table.push(Constant { ty, kind });
        Ok(())
    })?;
    let constants = reader.constants;
    if any_operands {
        let mut check = OperandCheck {
            constants: &constants,
            arguments,
            depths: vec![0; constants.table.len()],
        };
        for id in constants.table.ids() {
            block.locate(check.depth(id, 1))?;
        }
    }
    Ok(constants)
}

/// Constants are `i32` until a record says otherwise.
fn initial_type(types: &Types) -> Option<TypeId> {
    let mut ids = types.table.ids();
    ids.find(|&id| matches!(types[id], Type::Integer { bits: 32 }))
}

struct ConstantReader<'r> {
    types: &'r Types,
    constants: Constants,
}

impl ConstantReader<'_> {
    fn constant(&mut self, mut record: Record<'_, '_>, ty: TypeId) -> Result<ConstantKind> {
        let scalar = self.types[self.types.scalar(ty)];
        Ok(match (record.code, scalar) {
            (_, Type::Void | Type::Label | Type::Metadata | Type::Function { .. }) => {
                return Err(mistyped());
            }
            (code::ZERO, _) => ConstantKind::Zero,
            (code::UNDEF, _) => ConstantKind::Undef,
            (code::POISON, _) => ConstantKind::Poison,
            (code::INTEGER, Type::Integer { bits: bits @ ..=64 }) => {
                ConstantKind::Integer(truncate(decode_signed(record.number()?) as u64, bits))
            }
            (code::WIDE_INTEGER, Type::Integer { bits: bits @ 65.. }) => {
                let words = (0..bits.div_ceil(64)).map(|_| decode_signed(record.optional()) as u64);
                ConstantKind::Wide(self.constants.numbers.add(words))
            }
            (code::FLOAT, Type::Float(kind)) => match kind.bits() {
                bits @ ..=64 => ConstantKind::Float(truncate(record.number()?, bits)),
                _ => {
                    let words = record.take(2)?.iter().copied();
                    ConstantKind::Wide(self.constants.numbers.add(words))
                }
            },
            (code::INTEGER | code::WIDE_INTEGER | code::FLOAT, _) => return Err(mistyped()),
            (code::AGGREGATE, _) => {
                self.check_member_count(ty, record.fields.len())?;
                ConstantKind::Aggregate(self.constants.operands.try_add(record.each(value))?)
            }
            (code::STRING | code::C_STRING | code::DATA, _) => self.elements(record, ty)?,
            (code::CAST, _) => {
                let op = record.coded()?;
                let _source_type = record.number()?;
                ConstantKind::Cast {
                    op,
                    value: value(&mut record)?,
                }
            }
            (code::BINARY, _) => {
                let op = decode_binary(record.number()?, matches!(scalar, Type::Float(_)))?;
                let left = value(&mut record)?;
                let right = value(&mut record)?;
                ConstantKind::Binary {
                    op,
                    left,
                    right,
                    flags: FlagBits::of_binary(op).decode(record.optional()),
                }
            }
            (code::GEP | code::GEP_IN_RANGE, _) => self.address(record)?,
            (code::INLINE_ASSEMBLY, _) => ConstantKind::InlineAssembly {
                function_type: record.ty(self.types)?,
                flags: record.narrow()?,
                text: self.counted_bytes(&mut record)?,
                constraints: self.counted_bytes(&mut record)?,
            },
            (unknown, _) => return Err(Error::unknown("constant record", unknown)),
        })
    }

    fn elements(&mut self, record: Record<'_, '_>, ty: TypeId) -> Result<ConstantKind> {
        // The record of a C string leaves out the final NUL.
        let is_c_string = record.code == code::C_STRING;
        let terminator: &[u8] = if is_c_string { &[0] } else { &[] };
        self.check_member_count(ty, record.fields.len() + terminator.len())?;
        let (Type::Array { element, .. } | Type::Vector { element, .. }) = self.types[ty] else {
            return Err(mistyped());
        };
        let bits = match self.types[element] {
            Type::Integer { bits } => bits,
            Type::Float(kind) => kind.bits(),
            _ => return Err(mistyped()),
        };
        match (record.code, bits) {
            (_, 8) => {
                let bytes = record.bytes().chain(terminator.iter().copied());
                Ok(ConstantKind::Bytes(self.constants.bytes.add(bytes)))
            }
            (code::DATA, 16 | 32 | 64) => {
                let elements = record.fields.iter().map(|&element| truncate(element, bits));
                Ok(ConstantKind::Elements(self.constants.numbers.add(elements)))
            }
            _ => Err(mistyped()),
        }
    }

    /// `inrange` is dropped: it only lets an optimiser split virtual tables.
    fn address(&mut self, mut record: Record<'_, '_>) -> Result<ConstantKind> {
        let source = record.ty(self.types)?;
        let flags = FlagBits::ADDRESS.decode(record.number()?);
        if record.code == code::GEP_IN_RANGE {
            let bits = record.number()?;
            skip_range(&mut record, bits)?;
        }
        let base = typed_value(&mut record);
        let operands = std::iter::once(base).chain(record.each(typed_value));
        let operands = self.constants.operands.try_add(operands)?;
        Ok(ConstantKind::GetElementPtr {
            source,
            operands,
            flags,
        })
    }

    fn counted_bytes(&mut self, record: &mut Record<'_, '_>) -> Result<List<u8>> {
        let len = record.number()?;
        Ok(self.constants.bytes.add(as_bytes(record.take(len)?)))
    }

    fn check_member_count(&self, ty: TypeId, count: usize) -> Result<()> {
        let expected = match self.types[ty] {
            Type::Array { len, .. } => len,
            Type::Vector { len, .. } => len.into(),
            Type::Struct { fields, .. } => fields.len() as u64,
            _ => return Err(mistyped()),
        };
        if expected == count as u64 {
            Ok(())
        } else {
            Err(mistyped())
        }
    }
}

fn value(record: &mut Record<'_, '_>) -> Result<ValueId> {
    narrow(record.number()?).map(ValueId)
}

fn typed_value(record: &mut Record<'_, '_>) -> Result<ValueId> {
    let _type = record.number()?;
    value(record)
}

fn truncate(value: u64, bits: u32) -> u64 {
    value & u64::MAX >> (64 - bits)
}

#[cold]
fn mistyped() -> Error {
    Error::damaged("a constant does not fit its type")
}

/// Makes sure that operands are globals or constants, and nest neither in a cycle nor too deeply.
struct OperandCheck<'r> {
    constants: &'r Constants,
    arguments: Range<usize>,
    /// Zero for a constant not yet seen.
    depths: Vec<u32>,
}

impl OperandCheck<'_> {
    /// In the place of a depth, this marks a constant whose operands are being checked.
    const OPEN: u32 = u32::MAX;

    fn depth(&mut self, id: ConstantId, level: u32) -> Result<u32> {
        match self.depths[id.index()] {
            0 => self.depths[id.index()] = Self::OPEN,
            Self::OPEN => return Err(Error::damaged("a constant contains itself")),
            known => return Ok(known),
        }
        CONSTANT_DEPTH.check(level.into())?;
        let constants = self.constants;
        let mut deepest = Ok(0);
        constants.for_each_operand(constants.table[id].kind, |operand| {
            if let Ok(so_far) = deepest {
                deepest = self
                    .operand_depth(operand, level + 1)
                    .map(|depth| depth.max(so_far));
            }
        });
        let depth = CONSTANT_DEPTH.check(u64::from(deepest?) + 1)?;
        self.depths[id.index()] = depth;
        Ok(depth)
    }

    fn operand_depth(&mut self, operand: ValueId, level: u32) -> Result<u32> {
        match operand.index().checked_sub(self.arguments.end) {
            None if operand.index() < self.arguments.start => Ok(0),
            Some(index) if index < self.depths.len() => {
                self.depth(ConstantId::from_index(index), level)
            }
            _ => Err(Error::missing("constant", operand.0.into())),
        }
    }
}
