//! Instructions that compute values.

use spirv::{Op, StorageClass};
use syclink_ir::{
    self as ir, BinaryOp, Body, CastOp, Constant, ConstantKind, Flags, InstructionId, NodeId,
    Predicate, Type, TypeId, Value, ValueId,
};

use super::Lowering;
use super::decoration::CACHE_HINTS;
use super::memory::Placement;
use crate::builder::{Operands, Shape, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::fragment::Word;

impl<'a> Lowering<'_, 'a> {
    /// Translates an instruction that is neither a phi nor a terminator.
    pub(super) fn instruction(&mut self, body: &'a Body<'a>, id: InstructionId) -> Result<()> {
        if self.flow.has_cache_hints
            && let Some(hints) = self.attached(body, id, CACHE_HINTS)
        {
            return self.with_cache_hints(body, id, hints, |this| this.plain_instruction(body, id));
        }
        self.plain_instruction(body, id)
    }

    /// The node that an instruction has under a name.
    pub(super) fn attached(
        &self,
        body: &Body<'_>,
        id: InstructionId,
        name: &str,
    ) -> Option<NodeId> {
        body.attached_to(id)
            .find(|&attachment| self.scope.name_of(attachment) == name)
            .map(|it| it.node)
    }

    #[inline]
    fn plain_instruction(&mut self, body: &'a Body<'a>, id: InstructionId) -> Result<()> {
        let ir::Instruction { op, flags, result } = body.instructions[id];
        let first_new_id = self.out.summary.locals;
        let value = match op {
            _ if self.flow.accessed_matrices.is_some()
                && self.element_access(body, id).is_some() =>
            {
                None
            }
            ir::Op::Call(call) => self.call(body, id, call)?,
            ir::Op::Store { .. } if self.replacement_of(id).is_some() => None,
            ir::Op::Store {
                pointer,
                value,
                access,
            } => return self.store(body, id, pointer, value, access),
            ir::Op::Fence { ordering, scope } => return self.fence(ordering, scope),
            _ => Some(self.expression(
                body,
                id,
                op,
                flags,
                self.scope.type_of(result.ok_or_else(ill_formed)?),
            )?),
        };
        let (Some(result), Some(value)) = (result, value) else {
            return Ok(());
        };
        self.bind(result, value);
        if !matches!(value.id, Word::Local(local) if local >= first_new_id) {
            return Ok(());
        }
        for attachment in body.attached_to(id) {
            match self.scope.name_of(attachment) {
                // The memory has them already, merged with its alignment.
                "spirv.Decorations" if matches!(op, ir::Op::Alloca { .. }) => {}
                "spirv.Decorations" => {
                    self.decorate_address(value.id, None, Some(attachment.node))?
                }
                "fpmath" => {
                    let limit = self
                        .scope
                        .tuple(attachment.node)
                        .first()
                        .and_then(|&it| self.scope.node_value(it));
                    if let Some(Value::Constant(
                        Constant {
                            kind: ConstantKind::Float(bits),
                            ..
                        },
                        _,
                    )) = limit.map(|it| self.scope.value(it))
                        && !matches!(op, ir::Op::Call(call) if self.stated_max_error(call).is_some())
                    {
                        self.max_error(value, f32::from_bits(bits as u32));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn expression(
        &mut self,
        body: &'a Body<'a>,
        id: InstructionId,
        op: ir::Op,
        flags: Flags,
        ty: TypeId,
    ) -> Result<Val> {
        match op {
            ir::Op::Binary { op, left, right } => self.binary(op, left, right, flags),
            ir::Op::Cast { op, value } => self.cast(op, value, ty),
            ir::Op::Compare {
                predicate,
                left,
                right,
            } => self.compare(predicate, left, right, flags),
            ir::Op::GetElementPtr { source, operands } => {
                self.element_pointer(source, &body.operands[operands], flags)
            }
            ir::Op::Load { pointer, access } => self.load(body, id, pointer, ty, access),
            ir::Op::Alloca {
                allocated,
                count,
                alignment,
            } => {
                let count = self
                    .scope
                    .integer(count)
                    .map_or_else(|| self.value(count).map(Err), |count| Ok(Ok(count)))?;
                let element = match &self.flow.accessed_matrices {
                    Some(matrices) if matrices.contains(&id) => self.unwrapped(allocated)?,
                    _ => self.outermost_type(self.scope.module, allocated)?,
                };
                let decorations = self.attached(body, id, "spirv.Decorations");
                self.alloca(
                    element,
                    count,
                    Placement {
                        pointer_type: ty,
                        alignment,
                        decorations,
                    },
                )
            }
            ir::Op::AtomicRmw {
                op,
                pointer,
                value,
                access,
            } => self.atomic_rmw(op, pointer, value, access),
            ir::Op::CompareExchange {
                pointer,
                expected,
                new,
                access,
                failure,
                ..
            } => self.compare_exchange(pointer, [expected, new], access, failure, ty),
            ir::Op::Negate(value) => {
                let negated = self
                    .value(value)
                    .map(|value| self.out.unary(Op::FNegate, value))?;
                self.fast_math(negated, flags);
                Ok(negated)
            }
            ir::Op::Select {
                condition,
                then,
                otherwise,
            } => {
                let (condition, then) = (self.value(condition)?, self.value(then)?);
                let otherwise = self.value_as(otherwise, then.ty)?;
                Ok(self.out.select(condition, then, otherwise))
            }
            // SPIR-V has no poison, so only a constant needs to be pinned down.
            ir::Op::Freeze(value) => match self.scope.value(value) {
                Value::Constant(
                    Constant {
                        kind: ConstantKind::Undef | ConstantKind::Poison,
                        ..
                    },
                    _,
                ) => self.ty(ty).map(|ty| self.out.zero(ty)),
                _ => self.value(value),
            },
            ir::Op::ExtractElement { vector, index } => self.lane_access(vector, None, index, ty),
            ir::Op::InsertElement {
                vector,
                element,
                index,
            } => self.lane_access(vector, Some(element), index, ty),
            ir::Op::Shuffle { left, right, mask } => self.shuffle(left, right, mask, ty),
            ir::Op::ExtractValue { aggregate, indices } => self.member_access(
                Op::CompositeExtract,
                &[aggregate],
                &body.indices[indices],
                ty,
            ),
            ir::Op::InsertValue {
                aggregate,
                element,
                indices,
            } => self.member_access(
                Op::CompositeInsert,
                &[element, aggregate],
                &body.indices[indices],
                ty,
            ),
            ir::Op::VaArg { .. } => Err(unsupported("va_arg")),
            _ => Err(ill_formed()),
        }
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: ValueId,
        right: ValueId,
        flags: Flags,
    ) -> Result<Val> {
        use BinaryOp::*;
        let (left, right) = (self.value(left)?, self.value(right)?);
        let is_bool = self.out.is_bool(left.ty);
        let opcode = match op {
            Add | Sub | Xor if is_bool => Op::LogicalNotEqual,
            Mul | And if is_bool => Op::LogicalAnd,
            Or if is_bool => Op::LogicalOr,
            // With one bit, the only divisor is 1 and the only shift is by 0.
            UDiv | SDiv | Shl | LShr | AShr if is_bool => return Ok(left),
            URem | SRem if is_bool => return Ok(self.out.zero(left.ty)),
            Add => Op::IAdd,
            Sub => Op::ISub,
            Mul => Op::IMul,
            UDiv => Op::UDiv,
            SDiv => Op::SDiv,
            URem => Op::UMod,
            SRem => Op::SRem,
            Shl => Op::ShiftLeftLogical,
            LShr => Op::ShiftRightLogical,
            AShr => Op::ShiftRightArithmetic,
            And => Op::BitwiseAnd,
            Or => Op::BitwiseOr,
            Xor => Op::BitwiseXor,
            FAdd => Op::FAdd,
            FSub => Op::FSub,
            FMul => Op::FMul,
            FDiv => Op::FDiv,
            FRem => Op::FRem,
        };
        let result = self.compute(opcode, left.ty, &words![left, right]);
        match op {
            Add | Sub | Mul | Shl if !is_bool => self.no_wrap(result, flags),
            FAdd | FSub | FMul | FDiv | FRem => self.float_flags(opcode, result, flags),
            _ => {}
        }
        Ok(result)
    }

    /// Applies the flags of a floating-point operation.
    pub(super) fn float_flags(&mut self, op: Op, result: Val, flags: Flags) {
        // SPIR-V lets a consumer fuse any addition with a multiplication, unless the whole kernel
        // forbids it.
        self.out.summary.forbids_contraction |=
            matches!(op, Op::FAdd | Op::FSub) && !flags.contains(Flags::ALLOW_CONTRACT);
        self.fast_math(result, flags);
    }

    fn compare(
        &mut self,
        predicate: Predicate,
        left: ValueId,
        right: ValueId,
        flags: Flags,
    ) -> Result<Val> {
        use Predicate::*;
        let (left, right) = (self.value(left)?, self.value(right)?);
        let is_bool = self.out.is_bool(left.ty);
        let op = match predicate {
            False | True => {
                let ty = self.out.int_like(left.ty, 1);
                return Ok(self.out.number(ty, predicate == True));
            }
            Eq if is_bool => return Ok(self.out.compare(Op::LogicalEqual, left, right)),
            Ne if is_bool => return Ok(self.out.compare(Op::LogicalNotEqual, left, right)),
            FOeq => Op::FOrdEqual,
            FOgt => Op::FOrdGreaterThan,
            FOge => Op::FOrdGreaterThanEqual,
            FOlt => Op::FOrdLessThan,
            FOle => Op::FOrdLessThanEqual,
            FOne => Op::FOrdNotEqual,
            FOrd => Op::Ordered,
            FUno => Op::Unordered,
            FUeq => Op::FUnordEqual,
            FUgt => Op::FUnordGreaterThan,
            FUge => Op::FUnordGreaterThanEqual,
            FUlt => Op::FUnordLessThan,
            FUle => Op::FUnordLessThanEqual,
            FUne => Op::FUnordNotEqual,
            Eq => Op::IEqual,
            Ne => Op::INotEqual,
            Ugt => Op::UGreaterThan,
            Uge => Op::UGreaterThanEqual,
            Ult => Op::ULessThan,
            Ule => Op::ULessThanEqual,
            Sgt => Op::SGreaterThan,
            Sge => Op::SGreaterThanEqual,
            Slt => Op::SLessThan,
            Sle => Op::SLessThanEqual,
        };
        // Extending the sign keeps both the signed and the unsigned order of Booleans.
        let [left, right] = [left, right].map(|it| {
            if is_bool {
                self.out.resize_signed(it, 32)
            } else {
                self.address_as_integer(it)
            }
        });
        let result = self.out.compare(op, left, right);
        self.fast_math(result, flags);
        Ok(result)
    }

    /// The address in a pointer; any other value as it is.
    pub(super) fn address_as_integer(&mut self, value: Val) -> Val {
        let Shape::Pointer(..) = self.out.shape(self.out.scalar(value.ty)) else {
            return value;
        };
        let ty = self.out.int_like(value.ty, 64);
        self.compute(Op::ConvertPtrToU, ty, &words![value])
    }

    pub(super) fn cast(&mut self, op: CastOp, value: ValueId, to: TypeId) -> Result<Val> {
        let (value, ty) = (self.value(value)?, self.ty(to)?);
        let (from_bool, to_bool) = (self.out.is_bool(value.ty), self.out.is_bool(ty));
        if (from_bool || to_bool) && self.flow.label.is_none() {
            return Err(unsupported("a conversion of a Boolean in an initializer"));
        }
        let opcode = match op {
            CastOp::Trunc | CastOp::ZExt if from_bool || to_bool => {
                return Ok(self.out.resize(value, self.out.bits(ty)));
            }
            CastOp::SExt if from_bool => {
                return Ok(self.out.resize_signed(value, self.out.bits(ty)));
            }
            CastOp::BitCast if from_bool || to_bool => return Ok(self.bitcast_booleans(value, ty)),
            CastOp::BitCast if self.pointer_parts(ty).is_ok() || value.ty == ty => {
                return Ok(value);
            }
            CastOp::AddressSpaceCast => return self.change_class(value, self.pointer_parts(ty)?.0),
            CastOp::BitCast => Op::Bitcast,
            CastOp::Trunc | CastOp::ZExt => Op::UConvert,
            CastOp::SExt => Op::SConvert,
            CastOp::FpToUi => Op::ConvertFToU,
            CastOp::FpToSi => Op::ConvertFToS,
            CastOp::UiToFp => Op::ConvertUToF,
            CastOp::SiToFp => Op::ConvertSToF,
            CastOp::FpTrunc | CastOp::FpExt => Op::FConvert,
            CastOp::PtrToInt => Op::ConvertPtrToU,
            CastOp::IntToPtr => Op::ConvertUToPtr,
        };
        let value = match op {
            CastOp::SiToFp if from_bool => self.out.resize_signed(value, 32),
            _ if from_bool => self.out.resize(value, 32),
            _ => value,
        };
        let wide = if to_bool {
            self.out.int_like(ty, 32)
        } else {
            ty
        };
        let result = self.compute(opcode, wide, &words![value]);
        Ok(if to_bool {
            self.out.resize(result, 1)
        } else {
            result
        })
    }

    /// Packs a vector of Booleans into bits, or unpacks one. Lane 0 is the lowest bit.
    fn bitcast_booleans(&mut self, value: Val, ty: Ty) -> Val {
        let out = &mut *self.out;
        if value.ty == ty {
            value
        } else if out.is_bool(ty) {
            let lanes = out.lanes(ty).unwrap_or(1);
            let packed = out.int(lanes);
            let packed = out.bitcast(value, packed);
            let bits = (0..lanes).map(|lane| {
                let shifted = out.binary_with(Op::ShiftRightLogical, packed, lane);
                out.resize(shifted, 1)
            });
            let bits: Vec<_> = bits.collect();
            out.vector_of(&bits)
        } else {
            let lanes = out.lanes_of(value);
            let packed = out.int(lanes.len() as u32);
            let mut packed = out.zero(packed);
            for (index, &lane) in (0u32..).zip(&lanes) {
                let bit = out.resize(lane, lanes.len() as u32);
                let bit = out.binary_with(Op::ShiftLeftLogical, bit, index);
                packed = out.binary(Op::BitwiseOr, packed, bit);
            }
            out.bitcast(packed, ty)
        }
    }

    /// The same address in another storage class.
    pub(super) fn change_class(&mut self, pointer: Val, class: StorageClass) -> Result<Val> {
        use StorageClass::{CodeSectionINTEL, CrossWorkgroup, Function, Generic, Workgroup};
        let (from, pointee) = self.pointer_parts(pointer.ty)?;
        let op = match (from, class) {
            _ if from == class => return Ok(pointer),
            (Function | CrossWorkgroup | Workgroup | CodeSectionINTEL, Generic) => {
                Op::PtrCastToGeneric
            }
            (Generic, Function | CrossWorkgroup | Workgroup | CodeSectionINTEL) => {
                Op::GenericCastToPtr
            }
            _ => {
                return Err(unsupported(format!(
                    "a cast of a pointer from {from:?} to {class:?} memory"
                )));
            }
        };
        let ty = self.pointer_like(pointer.ty, class, pointee);
        Ok(self.compute(op, ty, &words![pointer]))
    }

    fn member_access(
        &mut self,
        op: Op,
        values: &[ValueId],
        indices: &[u32],
        ty: TypeId,
    ) -> Result<Val> {
        let values = values
            .iter()
            .map(|&value| self.stored_value(value).map(Word::from));
        let operands = values
            .chain(indices.iter().map(|&index| Ok(index.into())))
            .collect::<Result<Operands>>()?;
        let ty = self.ty(ty)?;
        Ok(self.out.op(op, ty, &operands))
    }

    /// Reads a lane of a vector or, given an element, replaces it.
    fn lane_access(
        &mut self,
        vector: ValueId,
        element: Option<ValueId>,
        index: ValueId,
        ty: TypeId,
    ) -> Result<Val> {
        let (vector, ty) = (self.stored_value(vector)?, self.ty(ty)?);
        let element = element
            .map(|element| self.stored_value(element))
            .transpose()?;
        let Some(lanes) = self.out.lanes(vector.ty) else {
            return Ok(element.unwrap_or(vector));
        };
        Ok(match (self.scope.integer(index), element) {
            (Some(lane), _) if lane >= lanes.into() => self.out.undefined(ty),
            (Some(lane), None) => {
                self.out
                    .op(Op::CompositeExtract, ty, &words![vector, lane as u32])
            }
            (Some(lane), Some(element)) => self.out.op(
                Op::CompositeInsert,
                ty,
                &words![element, vector, lane as u32],
            ),
            (None, element) => {
                let index = self.value(index)?;
                let index = self.out.resize(index, self.out.bits(index.ty).max(32));
                match element {
                    None => self
                        .out
                        .op(Op::VectorExtractDynamic, ty, &words![vector, index]),
                    Some(element) => {
                        self.out
                            .op(Op::VectorInsertDynamic, ty, &words![vector, element, index])
                    }
                }
            }
        })
    }

    fn shuffle(&mut self, left: ValueId, right: ValueId, mask: ValueId, ty: TypeId) -> Result<Val> {
        const UNDEFINED: u32 = u32::MAX;
        let (left, right, ty) = (
            self.stored_value(left)?,
            self.stored_value(right)?,
            self.ty(ty)?,
        );
        let (Value::Constant(mask, table), scope) = (self.scope.value(mask), self.scope) else {
            return Err(ill_formed());
        };
        let Type::Vector { len, .. } = scope.module.types[mask.ty] else {
            return Err(ill_formed());
        };
        let choice = |lane: usize| match mask.kind {
            ConstantKind::Zero => Some(0),
            ConstantKind::Integer(choice) => Some(choice),
            ConstantKind::Elements(choices) => table.numbers[choices].get(lane).copied(),
            ConstantKind::Aggregate(choices) => scope.integer(*table.operands[choices].get(lane)?),
            _ => None,
        };
        let choices =
            (0..len as usize).map(|lane| choice(lane).map_or(UNDEFINED, |choice| choice as u32));
        if self.out.lanes(left.ty).is_some() && len > 1 {
            let operands: Operands = words![left, right]
                .into_iter()
                .chain(choices.map(Word::from))
                .collect();
            return Ok(self.out.op(Op::VectorShuffle, ty, &operands));
        }
        // Vectors of one lane are scalars here.
        let lanes = [self.out.lanes_of(left), self.out.lanes_of(right)].concat();
        let chosen: Vec<_> = choices
            .map(|choice| *lanes.get(choice as usize).unwrap_or(&lanes[0]))
            .collect();
        Ok(self.out.vector_of(&chosen))
    }
}
