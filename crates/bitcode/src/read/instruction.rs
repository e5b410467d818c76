//! The records of instructions.

use syclink_ir::{
    Access, AddressSpace, AttributeListId, BlockId, Call, CallingConvention, ConstantId,
    ConstantKind, Flags, Id, Instruction, InstructionId, List, Op, Ordering, SyncScope, TailCall,
    Type, TypeId, ValueId,
};

use super::body::BodyReader;
use super::index::Implied;
use super::record::{Record, narrow, optional_index, too_short};
use crate::codes::{alloca, call, function as code};
use crate::encoding::{Coded, FlagBits, decode_binary};
use crate::error::{Error, Result};

/// The scope of an access that is not atomic.
const SYSTEM: SyncScope = SyncScope(1);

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
                let op = self.terminator(record)?;
                self.body
                    .terminators
                    .push(InstructionId::from_index(self.body.instructions.len()));
                self.add(op, Flags::empty(), None)
            }
            code::EXTRACT_ELEMENT | code::INSERT_ELEMENT | code::SHUFFLE => self.on_vector(record),
            code::EXTRACT_VALUE | code::INSERT_VALUE => self.on_aggregate(record),
            code::ATOMIC_RMW => self.atomic_rmw(record),
            code::COMPARE_EXCHANGE => self.compare_exchange(record),
            code::FENCE => self.add(
                Op::Fence {
                    ordering: record.coded()?,
                    scope: self.scope(record)?,
                },
                Flags::empty(),
                None,
            ),
            code::NEGATE => {
                let (value, ty) = self.values.typed(record)?;
                match record.number()? {
                    0 => self.add(
                        Op::Negate(value),
                        FlagBits::FAST_MATH.decode(record.optional()),
                        Some(ty),
                    ),
                    unknown => Err(Error::unknown("unary operation", unknown)),
                }
            }
            code::FREEZE => {
                let (value, ty) = self.values.typed(record)?;
                self.add(Op::Freeze(value), Flags::empty(), Some(ty))
            }
            code::VA_ARG => {
                let (_list_type, list) = (record.number()?, self.values.relative(record)?);
                self.add(
                    Op::VaArg { list },
                    Flags::empty(),
                    Some(record.ty(&self.module.types)?),
                )
            }
            code::INVOKE => Err(Error::unsupported("exception handling")),
            unknown => Err(Error::unknown("instruction record", unknown)),
        }
    }

    /// Each decoder ends in this, so that its instruction is built in place. `ty` is the type of
    /// the result.
    #[inline(always)]
    fn add(&mut self, op: Op, flags: Flags, ty: Option<TypeId>) -> Result<()> {
        let result = ty.map(|ty| self.values.define(ty));
        if result.is_some() {
            self.body
                .results
                .push(InstructionId::from_index(self.body.instructions.len()));
        }
        self.body
            .instructions
            .push(Instruction { op, flags, result });
        Ok(())
    }

    #[inline(always)]
    fn binary(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let types = &self.module.types;
        let ((left, ty), right) = (self.values.typed(record)?, self.values.relative(record)?);
        let op = decode_binary(
            record.number()?,
            matches!(types[types.scalar(ty)], Type::Float(_)),
        )?;
        self.add(
            Op::Binary { op, left, right },
            FlagBits::of_binary(op).decode(record.optional()),
            Some(ty),
        )
    }

    #[inline(always)]
    fn cast(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (value, ty, op) = (
            self.values.any(record)?,
            record.ty(&self.module.types)?,
            record.coded()?,
        );
        self.add(
            Op::Cast { op, value },
            FlagBits::of_cast(op).decode(record.optional()),
            Some(ty),
        )
    }

    #[inline(always)]
    fn compare(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let ((left, ty), right) = (self.values.typed(record)?, self.values.relative(record)?);
        let predicate = record.coded()?;
        let flags = FlagBits::of_compare(predicate).decode(record.optional());
        let result = self.with_lanes_of(ty, self.index.type_id(Implied::Boolean)?)?;
        self.add(
            Op::Compare {
                predicate,
                left,
                right,
            },
            flags,
            Some(result),
        )
    }

    #[inline(always)]
    fn select(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let ((then, ty), otherwise) = (self.values.typed(record)?, self.values.relative(record)?);
        let condition = self.values.any(record)?;
        self.add(
            Op::Select {
                condition,
                then,
                otherwise,
            },
            FlagBits::FAST_MATH.decode(record.optional()),
            Some(ty),
        )
    }

    /// The result is a vector of pointers if any operand is a vector.
    #[inline(always)]
    fn address(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let types = &self.module.types;
        let (flags, source) = (
            FlagBits::ADDRESS.decode(record.number()?),
            record.ty(types)?,
        );
        let (base, base_type) = self.values.typed(record)?;
        let mut vector_index = None;
        let indices = record.each(|record| {
            let (index, ty) = self.values.typed(record)?;
            if let Type::Vector { .. } = types[ty] {
                vector_index = Some(ty);
            }
            Ok(index)
        });
        let operands = self
            .body
            .operands
            .try_add(std::iter::once(Ok(base)).chain(indices))?;
        let ty = vector_index.map_or(Ok(base_type), |index| {
            self.with_lanes_of(index, types.scalar(base_type))
        })?;
        self.add(Op::GetElementPtr { source, operands }, flags, Some(ty))
    }

    #[inline(always)]
    fn load(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (pointer, ty) = (self.values.any(record)?, record.ty(&self.module.types)?);
        let (access, flags) = self.access(record, record.code == code::ATOMIC_LOAD)?;
        self.add(Op::Load { pointer, access }, flags, Some(ty))
    }

    #[inline(always)]
    fn store(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (pointer, value) = (self.values.any(record)?, self.values.any(record)?);
        let (access, flags) = self.access(record, record.code == code::ATOMIC_STORE)?;
        self.add(
            Op::Store {
                pointer,
                value,
                access,
            },
            flags,
            None,
        )
    }

    #[inline(always)]
    fn access(&self, record: &mut Record<'_, '_>, atomic: bool) -> Result<(Access, Flags)> {
        let (alignment, flags) = (record.coded()?, FlagBits::ACCESS.decode(record.number()?));
        let (ordering, scope) = if atomic {
            (record.coded()?, self.scope(record)?)
        } else {
            (Ordering::NotAtomic, SYSTEM)
        };
        Ok((
            Access {
                alignment,
                ordering,
                scope,
            },
            flags,
        ))
    }

    fn scope(&self, record: &mut Record<'_, '_>) -> Result<SyncScope> {
        narrow(record.index(self.module.sync_scopes.len(), "synchronisation scope")? as u64)
            .map(SyncScope)
    }

    fn atomic_rmw(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (pointer, (value, ty)) = (self.values.any(record)?, self.values.typed(record)?);
        let (op, flags) = (record.coded()?, FlagBits::ACCESS.decode(record.number()?));
        let access = Access {
            ordering: record.coded()?,
            scope: self.scope(record)?,
            alignment: record.coded()?,
        };
        self.add(
            Op::AtomicRmw {
                op,
                pointer,
                value,
                access,
            },
            flags,
            Some(ty),
        )
    }

    fn compare_exchange(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (pointer, (expected, ty)) = (self.values.any(record)?, self.values.typed(record)?);
        let (new, flags) = (
            self.values.relative(record)?,
            FlagBits::ACCESS.decode(record.number()?),
        );
        let (ordering, scope, failure, weak) = (
            record.coded()?,
            self.scope(record)?,
            record.coded()?,
            record.flag()?,
        );
        let access = Access {
            ordering,
            scope,
            alignment: record.coded()?,
        };
        let result = self.index.type_id(Implied::WithFlag(ty))?;
        self.add(
            Op::CompareExchange {
                pointer,
                expected,
                new,
                access,
                failure,
                weak,
            },
            flags,
            Some(result),
        )
    }

    fn alloca(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (allocated, _count_type) = (record.ty(&self.module.types)?, record.number()?);
        let (count, bits) = (self.values.absolute(record.number()?), record.number()?);
        if bits & !(alloca::ALIGNMENT_LOW | alloca::ALIGNMENT_HIGH) != alloca::EXPLICIT_TYPE {
            return Err(Error::unknown("form of alloca", bits));
        }
        let alignment =
            Coded::decode(bits & alloca::ALIGNMENT_LOW | (bits & alloca::ALIGNMENT_HIGH) >> 3)?;
        let space = if record.fields.is_empty() {
            self.index.stack
        } else {
            AddressSpace(record.narrow()?)
        };
        let pointer = self.index.type_id(Implied::Pointer(space))?;
        self.add(
            Op::Alloca {
                allocated,
                count,
                alignment,
            },
            Flags::empty(),
            Some(pointer),
        )
    }

    fn call(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let types = &self.module.types;
        let attributes = optional_index(
            record.number()?,
            self.module.attributes.lists.len(),
            "attribute list",
        )?;
        let bits = record.number()?;
        let flags = FlagBits::FAST_MATH.decode(if bits & call::HAS_FLAGS != 0 {
            record.number()?
        } else {
            0
        });
        let function_type = record.ty(types)?;
        let (
            Type::Function {
                result,
                parameters,
                variadic,
            },
            1..,
        ) = (types[function_type], bits & call::EXPLICIT_TYPE)
        else {
            return Err(Error::damaged("a call has no function type"));
        };
        let callee = self.values.any(record)?;
        let mut parameters = types.lists[parameters].iter();
        let arguments = record.each(|record| match parameters.next().map(|&ty| types[ty]) {
            Some(Type::Metadata) => Ok(ValueId(
                self.nodes
                    .node(self.values.distance_to_id(record.number()?))
                    .0,
            )),
            Some(Type::Label) => Err(Error::unsupported("a label as an argument")),
            Some(_) => self.values.relative(record),
            None if variadic => self.values.any(record),
            None => Err(Error::damaged("a call has too many arguments")),
        });
        let arguments = self.body.operands.try_add(arguments)?;
        if parameters.next().is_some() {
            return Err(Error::damaged("a call has too few arguments"));
        }
        let call = Call {
            callee,
            function_type,
            arguments,
            attributes: attributes.map(AttributeListId::from_index),
            convention: CallingConvention(
                (bits >> call::CONVENTION_SHIFT & call::CONVENTION_MASK) as u16,
            ),
            tail: match bits {
                _ if bits & call::NO_TAIL != 0 => TailCall::Never,
                _ if bits & call::MUST_TAIL != 0 => TailCall::Must,
                _ if bits & call::TAIL != 0 => TailCall::Tail,
                _ => TailCall::None,
            },
        };
        self.add(
            Op::Call(call),
            flags,
            (!matches!(types[result], Type::Void)).then_some(result),
        )
    }

    fn phi(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let ty = record.ty(&self.module.types)?;
        let flags = if record.fields.len() % 2 == 1 {
            record.fields.split_off_last()
        } else {
            None
        };
        let edges = record.each(|it| {
            Ok((
                self.values.signed(it)?,
                BlockId(self.used_blocks.note(it.number()?)),
            ))
        });
        let edges = self.body.edges.try_add::<Error>(edges)?;
        self.add(
            Op::Phi(edges),
            FlagBits::FAST_MATH.decode(flags.map_or(0, |&bits| bits)),
            Some(ty),
        )
    }

    fn terminator(&mut self, record: &mut Record<'_, '_>) -> Result<Op> {
        let mut block = |record: &mut Record<'_, '_>| {
            record.number().map(|id| BlockId(self.used_blocks.note(id)))
        };
        Ok(match (record.code, record.fields.len()) {
            (code::RETURN, 0) => Op::Return(None),
            (code::RETURN, _) => Op::Return(Some(self.values.any(record)?)),
            (code::BRANCH, 1) => Op::Jump(block(record)?),
            (code::BRANCH, _) => Op::Branch {
                then: block(record)?,
                otherwise: block(record)?,
                condition: self.values.relative(record)?,
            },
            (code::SWITCH, _) => {
                let (_type, value, default) = (
                    record.number()?,
                    self.values.relative(record)?,
                    block(record)?,
                );
                let cases = record
                    .each(|record| Ok((self.values.absolute(record.number()?), block(record)?)));
                let cases = self.body.edges.try_add::<Error>(cases)?;
                if !self.body.edges[cases]
                    .iter()
                    .all(|&(case, _)| self.is_integer(case))
                {
                    return Err(Error::damaged(
                        "a case of a switch is not an integer constant",
                    ));
                }
                Op::Switch {
                    value,
                    default,
                    cases,
                }
            }
            _ => Op::Unreachable,
        })
    }

    fn is_integer(&self, value: ValueId) -> bool {
        let shared = value.index().checked_sub(self.module.globals.len());
        let own = value
            .index()
            .checked_sub(self.module.value_count() + self.body.argument_count as usize);
        let constant = match own {
            Some(index) => self.body.constants.table.get(ConstantId::from_index(index)),
            None => shared.and_then(|index| {
                self.module
                    .constants
                    .table
                    .get(ConstantId::from_index(index))
            }),
        };
        constant.is_some_and(|it| {
            matches!(
                it.kind,
                ConstantKind::Zero | ConstantKind::Integer(_) | ConstantKind::Wide(_)
            )
        })
    }

    fn on_vector(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (vector, ty) = self.values.typed(record)?;
        let Type::Vector { element, .. } = self.module.types[ty] else {
            return Err(Error::damaged(
                "the operand of a vector instruction is no vector",
            ));
        };
        let (op, ty) = match record.code {
            code::EXTRACT_ELEMENT => (
                Op::ExtractElement {
                    vector,
                    index: self.values.any(record)?,
                },
                element,
            ),
            code::INSERT_ELEMENT => (
                Op::InsertElement {
                    vector,
                    element: self.values.relative(record)?,
                    index: self.values.any(record)?,
                },
                ty,
            ),
            _ => {
                let (right, (mask, mask_type)) =
                    (self.values.relative(record)?, self.values.typed(record)?);
                (
                    Op::Shuffle {
                        left: vector,
                        right,
                        mask,
                    },
                    self.with_lanes_of(mask_type, element)?,
                )
            }
        };
        self.add(op, Flags::empty(), Some(ty))
    }

    fn on_aggregate(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let (aggregate, ty) = self.values.typed(record)?;
        let element = if record.code == code::INSERT_VALUE {
            Some(self.values.any(record)?)
        } else {
            None
        };
        let (indices, member) = self.member_path(record, ty)?;
        match element {
            Some(element) => self.add(
                Op::InsertValue {
                    aggregate,
                    element,
                    indices,
                },
                Flags::empty(),
                Some(ty),
            ),
            None => self.add(
                Op::ExtractValue { aggregate, indices },
                Flags::empty(),
                Some(member),
            ),
        }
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
        let member = record
            .fields
            .iter()
            .try_fold(aggregate, |ty, &index| self.module.types.member(ty, index));
        let member = member.ok_or_else(|| Error::damaged("an index lies outside its aggregate"))?;
        Ok((
            self.body.indices.try_add(record.each(Record::narrow))?,
            member,
        ))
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
