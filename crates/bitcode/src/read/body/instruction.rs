//! The records of instructions, in the layouts of `writeInstruction` in LLVM's `BitcodeWriter.cpp`.
//!
//! This file has those that compute values. Fields are taken in the order in which they are named.

use syclink_ir::{BlockId, Flags, List, Op, Type, TypeId};

use super::reader::BodyReader;
use crate::codes::{function as code, unary};
use crate::encoding::{FlagBits, decode_binary};
use crate::error::{Error, Result};
use crate::read::index::Implied;
use crate::read::record::{Record, too_short};

impl BodyReader<'_, '_> {
    #[inline(always)]
    pub fn instruction(&mut self, mut record: Record<'_, '_>) -> Result<()> {
        let record = &mut record;
        match record.code {
            code::BINARY => self.binary(record),
            code::CAST => self.cast(record),
            code::COMPARE => self.compare(record),
            code::SELECT => self.select(record),
            code::GEP => self.address(record),
            code::LOAD | code::ATOMIC_LOAD => self.load(record),
            code::STORE | code::ATOMIC_STORE => self.store(record),
            code::CALL => self.call(record),
            code::PHI => self.phi(record),
            code::ALLOCA => self.alloca(record),
            code::RETURN | code::BRANCH | code::SWITCH | code::UNREACHABLE => {
                self.terminator(record)
            }
            code::EXTRACT_ELEMENT | code::INSERT_ELEMENT | code::SHUFFLE => self.on_vector(record),
            code::EXTRACT_VALUE => self.extract_value(record),
            code::INSERT_VALUE => self.insert_value(record),
            code::ATOMIC_RMW => self.atomic_rmw(record),
            code::COMPARE_EXCHANGE => self.compare_exchange(record),
            code::FENCE => self.fence(record),
            code::UNARY => self.unary(record),
            code::FREEZE => self.freeze(record),
            code::VA_ARG => self.va_arg(record),
            code::INVOKE => Err(Error::unsupported("exception handling")),
            unknown => Err(Error::unknown("instruction record", unknown)),
        }
    }

    fn unary(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (value, ty) = self.values.typed(record)?;
        let operation = record.number()?;
        if operation != unary::NEGATE {
            return Err(Error::unknown("unary operation", operation));
        }
        let flags = FlagBits::FAST_MATH.decode(record.optional());
        self.add(Op::Negate(value), flags, Some(ty))
    }

    #[inline(always)]
    fn binary(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let types = &self.module.types;
        let (left, ty) = self.values.typed(record)?;
        let right = self.values.relative(record)?;
        let on_floats = matches!(types[types.scalar(ty)], Type::Float(_));
        let op = decode_binary(record.number()?, on_floats)?;
        let flags = FlagBits::of_binary(op).decode(record.optional());
        self.add(Op::Binary { op, left, right }, flags, Some(ty))
    }

    #[inline(always)]
    fn cast(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let value = self.values.any(record)?;
        let ty = record.ty(&self.module.types)?;
        let op = record.coded()?;
        let flags = FlagBits::of_cast(op).decode(record.optional());
        self.add(Op::Cast { op, value }, flags, Some(ty))
    }

    #[inline(always)]
    fn compare(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (left, ty) = self.values.typed(record)?;
        let right = self.values.relative(record)?;
        let predicate = record.coded()?;
        let flags = FlagBits::of_compare(predicate).decode(record.optional());
        let result = self.with_lanes_of(ty, self.index.type_id(Implied::Boolean)?)?;
        let op = Op::Compare {
            predicate,
            left,
            right,
        };
        self.add(op, flags, Some(result))
    }

    #[inline(always)]
    fn select(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (then, ty) = self.values.typed(record)?;
        let op = Op::Select {
            then,
            otherwise: self.values.relative(record)?,
            condition: self.values.any(record)?,
        };
        let flags = FlagBits::FAST_MATH.decode(record.optional());
        self.add(op, flags, Some(ty))
    }

    fn freeze(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (value, ty) = self.values.typed(record)?;
        self.add(Op::Freeze(value), Flags::empty(), Some(ty))
    }

    /// The result is a vector of pointers if any operand is a vector.
    #[inline(always)]
    fn address(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let types = &self.module.types;
        let flags = FlagBits::ADDRESS.decode(record.number()?);
        let source = record.ty(types)?;
        let (base, base_type) = self.values.typed(record)?;
        let mut index_vector = None;
        let indices = record.each(|record| {
            let (index, ty) = self.values.typed(record)?;
            if let Type::Vector { .. } = types[ty] {
                index_vector = Some(ty);
            }
            Ok(index)
        });
        let operands = std::iter::once(Ok(base)).chain(indices);
        let operands = self.body.operands.try_add(operands)?;
        let ty = match index_vector {
            Some(vector) => self.with_lanes_of(vector, types.scalar(base_type))?,
            None => base_type,
        };
        self.add(Op::GetElementPtr { source, operands }, flags, Some(ty))
    }

    fn phi(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let ty = record.ty(&self.module.types)?;
        // The edges are pairs, so an odd field at the end holds flags.
        let mut flags = Flags::empty();
        if record.fields.len() % 2 == 1
            && let Some(&bits) = record.fields.split_off_last()
        {
            flags = FlagBits::FAST_MATH.decode(bits);
        }
        let edges = record.each(|record| {
            let value = self.values.signed(record)?;
            let predecessor = BlockId(self.used_blocks.note(record.number()?));
            Ok((value, predecessor))
        });
        let edges = self.body.edges.try_add::<Error>(edges)?;
        self.add(Op::Phi(edges), flags, Some(ty))
    }

    fn on_vector(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (vector, ty) = self.values.typed(record)?;
        let Type::Vector { element, .. } = self.module.types[ty] else {
            return Err(Error::damaged(
                "the operand of a vector instruction is no vector",
            ));
        };
        let (op, result) = match record.code {
            code::EXTRACT_ELEMENT => {
                let index = self.values.any(record)?;
                (Op::ExtractElement { vector, index }, element)
            }
            code::INSERT_ELEMENT => {
                let op = Op::InsertElement {
                    vector,
                    element: self.values.relative(record)?,
                    index: self.values.any(record)?,
                };
                (op, ty)
            }
            _ => {
                let left = vector;
                let right = self.values.relative(record)?;
                let (mask, mask_type) = self.values.typed(record)?;
                let result = self.with_lanes_of(mask_type, element)?;
                (Op::Shuffle { left, right, mask }, result)
            }
        };
        self.add(op, Flags::empty(), Some(result))
    }

    fn extract_value(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (aggregate, ty) = self.values.typed(record)?;
        let (indices, member) = self.member_path(record, ty)?;
        let op = Op::ExtractValue { aggregate, indices };
        self.add(op, Flags::empty(), Some(member))
    }

    fn insert_value(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (aggregate, ty) = self.values.typed(record)?;
        let element = self.values.any(record)?;
        let (indices, _) = self.member_path(record, ty)?;
        let op = Op::InsertValue {
            aggregate,
            element,
            indices,
        };
        self.add(op, Flags::empty(), Some(ty))
    }

    /// The indices into an aggregate, and the type that they lead to.
    fn member_path(
        &mut self,
        record: &mut Record<'_, '_>,
        aggregate: TypeId,
    ) -> Result<(List<u32>, TypeId)> {
        if record.fields.is_empty() {
            return Err(too_short());
        }
        let outside = || Error::damaged("an index lies outside its aggregate");
        let mut ty = aggregate;
        for &index in record.fields {
            ty = self.module.types.member(ty, index).ok_or_else(outside)?;
        }
        let indices = self.body.indices.try_add(record.each(Record::narrow))?;
        Ok((indices, ty))
    }

    /// `element`, or a vector of it if `shape` is a vector.
    #[inline]
    fn with_lanes_of(&self, shape: TypeId, element: TypeId) -> Result<TypeId> {
        match self.module.types[shape] {
            Type::Vector { len, .. } => self.index.type_id(Implied::Vector { element, len }),
            _ => Ok(element),
        }
    }
}
