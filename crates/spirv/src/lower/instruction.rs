//! Instructions that compute values.

use spirv::Op;
use syclink_ir::{
    self as ir, BinaryOp, Body, ConstantKind, Flags, InstructionId, NodeId, Predicate, TypeId,
    ValueId,
};

use super::decoration::CACHE_HINTS;
use super::lowering::Lowering;
use super::memory::{Count, Placement};
use crate::builder::{Operands, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::fragment::Word;

impl<'a> Lowering<'_, 'a> {
    /// Translates an instruction that is neither a phi nor a terminator.
    pub(super) fn instruction(&mut self, body: &'a Body<'a>, id: InstructionId) -> Result<()> {
        if self.flow.has_cache_hints
            && let Some(hints) = self.attached(body, id, CACHE_HINTS)
        {
            return self.with_cache_hints(body, id, hints, |lowering| {
                lowering.plain_instruction(body, id)
            });
        }
        self.plain_instruction(body, id)
    }

    #[inline]
    fn plain_instruction(&mut self, body: &'a Body<'a>, id: InstructionId) -> Result<()> {
        // The address of a matrix's element is written where it is used.
        if self.flow.accessed_matrices.is_some() && self.element_access(body, id).is_some() {
            return Ok(());
        }
        let ir::Instruction { op, flags, result } = body.instructions[id];
        let first_new_id = self.out.summary.locals;
        let result_type = || result.map(|result| self.scope.type_of(result));
        let value = match op {
            ir::Op::Call(call) => match self.replacement_of(id) {
                Some(action) => self.replace(action, result_type())?,
                None => self.call(body, id, call)?,
            },
            // The only replacement of a store is its removal.
            ir::Op::Store { .. } if self.replacement_of(id).is_some() => None,
            ir::Op::Store {
                pointer,
                value,
                access,
            } => return self.store(body, id, pointer, value, access),
            ir::Op::Fence { ordering, scope } => return self.fence(ordering, scope),
            _ => {
                let ty = result_type().ok_or_else(ill_formed)?;
                Some(self.expression(body, id, op, flags, ty)?)
            }
        };
        let Some((result, value)) = result.zip(value) else {
            return Ok(());
        };
        self.bind(result, value);
        // An instruction may come down to a constant or an earlier value, which must not get its
        // decorations.
        if let Word::Local(local) = value.id
            && local >= first_new_id
        {
            self.decorate_result(body, id, value)?;
        }
        Ok(())
    }

    #[inline]
    fn decorate_result(&mut self, body: &Body<'_>, id: InstructionId, result: Val) -> Result<()> {
        for attachment in body.attached_to(id) {
            match (self.scope.name_of(attachment), body.instructions[id].op) {
                // The memory has them already, merged with its alignment.
                ("spirv.Decorations", ir::Op::Alloca { .. }) => {}
                ("spirv.Decorations", _) => {
                    self.decorate_address(result.id, None, Some(attachment.node))?
                }
                // The call's own limit has been applied.
                ("fpmath", ir::Op::Call(call)) if self.stated_max_error(call).is_some() => {}
                ("fpmath", _) => {
                    if let Some(ulps) = self.error_limit(attachment.node) {
                        self.max_error(result, ulps);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The number in an `!fpmath` attachment.
    fn error_limit(&self, fpmath: NodeId) -> Option<f32> {
        let limit = self.scope.node_value(self.scope.tuple_operand(fpmath, 0))?;
        match self.scope.constant(limit)? {
            (ConstantKind::Float(bits), _) => Some(f32::from_bits(bits as u32)),
            _ => None,
        }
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
                let count = match self.scope.integer(count) {
                    Some(count) => Count::Known(count),
                    None => Count::Value(self.value(count)?),
                };
                let element = match &self.flow.accessed_matrices {
                    Some(matrices) if matrices.contains(&id) => self.unwrapped(allocated)?,
                    _ => self.outermost_type(self.scope.module, allocated)?,
                };
                let placement = Placement {
                    pointer_type: ty,
                    alignment,
                    decorations: self.attached(body, id, "spirv.Decorations"),
                };
                self.alloca(element, count, placement)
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
                let value = self.value(value)?;
                let negated = self.out.unary(Op::FNegate, value);
                self.fast_math(negated, flags);
                Ok(negated)
            }
            ir::Op::Select {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.value(condition)?;
                let then = self.value(then)?;
                let otherwise = self.value_as(otherwise, then.ty)?;
                Ok(self.out.select(condition, then, otherwise))
            }
            // SPIR-V has no poison, so only a constant needs to be pinned down.
            ir::Op::Freeze(value) => match self.scope.constant(value) {
                Some((ConstantKind::Undef | ConstantKind::Poison, _)) => {
                    let ty = self.ty(ty)?;
                    Ok(self.out.zero(ty))
                }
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
        let left = self.value(left)?;
        let right = self.value(right)?;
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
        let left = self.value(left)?;
        let right = self.value(right)?;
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
        let [left, right] = [left, right].map(|operand| {
            if is_bool {
                self.out.resize_signed(operand, 32)
            } else {
                self.address_as_integer(operand)
            }
        });
        let result = self.out.compare(op, left, right);
        self.fast_math(result, flags);
        Ok(result)
    }

    fn member_access(
        &mut self,
        op: Op,
        values: &[ValueId],
        indices: &[u32],
        ty: TypeId,
    ) -> Result<Val> {
        let mut operands = Operands::new();
        for &value in values {
            operands.push(self.stored_value(value)?.id);
        }
        operands.extend(indices.iter().map(|&index| Word::Literal(index)));
        let ty = self.ty(ty)?;
        Ok(self.out.op(op, ty, &operands))
    }
}
