//! LLVM's atomic instructions.

use spirv::{MemorySemantics as Semantics, Op, Scope};
use syclink_ir::{Access, AtomicOp, Ordering, SyncScope, TypeId, ValueId};

use super::lowering::Lowering;
use crate::builder::{Shape, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;

/// LLVM's orderings hold for all memory; SPIR-V's for the kinds that they name.
const ALL_MEMORY: Semantics = Semantics::WORKGROUP_MEMORY.union(Semantics::CROSS_WORKGROUP_MEMORY);

impl Lowering<'_, '_> {
    fn memory_scope(&mut self, scope: SyncScope) -> Result<Val> {
        let name = match self.scope.module.sync_scopes.get(usize::from(scope.0)) {
            Some(name) => name.as_str(),
            None if scope == SyncScope::SINGLE_THREAD => "singlethread",
            None => "",
        };
        let scope = match name {
            "" | "all_svm_devices" => Scope::CrossDevice,
            "device" => Scope::Device,
            "workgroup" => Scope::Workgroup,
            "subgroup" | "sub_group" => Scope::Subgroup,
            "singlethread" | "work_item" => Scope::Invocation,
            other => return Err(unsupported(format!("the synchronisation scope '{other}'"))),
        };
        Ok(self.out.u32(scope as u32))
    }

    fn semantics(&mut self, ordering: Ordering) -> Val {
        let semantics = match ordering {
            Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic => Semantics::RELAXED,
            Ordering::Acquire => Semantics::ACQUIRE | ALL_MEMORY,
            Ordering::Release => Semantics::RELEASE | ALL_MEMORY,
            Ordering::AcquireRelease => Semantics::ACQUIRE_RELEASE | ALL_MEMORY,
            Ordering::SequentiallyConsistent => Semantics::SEQUENTIALLY_CONSISTENT | ALL_MEMORY,
        };
        self.out.u32(semantics.bits())
    }

    /// Declares what an atomic operation on a type needs.
    pub(super) fn need_atomic(&mut self, op: Op, ty: Ty) -> Result<()> {
        let adds = op == Op::AtomicFAddEXT;
        let picks = matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
        if adds {
            self.out.need(Feature::AtomicFloatAdd);
        }
        self.out.need(match self.out.shape(ty) {
            Shape::Float(16) if adds => Feature::AtomicFloat16Add,
            Shape::Float(32) if adds => Feature::AtomicFloat32Add,
            Shape::Float(64) if adds => Feature::AtomicFloat64Add,
            Shape::Float(16) if picks => Feature::AtomicFloat16MinMax,
            Shape::Float(32) if picks => Feature::AtomicFloat32MinMax,
            Shape::Float(64) if picks => Feature::AtomicFloat64MinMax,
            Shape::Int(64) => Feature::Int64Atomics,
            Shape::Int(_) | Shape::Float(_) => Feature::Kernel,
            _ => {
                return Err(unsupported(
                    "an atomic operation on something other than a number",
                ));
            }
        });
        Ok(())
    }

    /// The operands that every atomic operation starts with.
    fn atomic_operands(
        &mut self,
        op: Op,
        pointer: ValueId,
        ty: Ty,
        access: Access,
    ) -> Result<[Val; 3]> {
        self.need_atomic(op, ty)?;
        Ok([
            self.pointer_to(pointer, ty)?,
            self.memory_scope(access.scope)?,
            self.semantics(access.ordering),
        ])
    }

    /// Atomic operations take pointers as integers; this turns a result back.
    fn atomic_result(&mut self, result: Val, ty: Ty) -> Val {
        if result.ty == ty {
            result
        } else {
            self.out.op(Op::ConvertUToPtr, ty, &words![result])
        }
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: SyncScope) -> Result<()> {
        let operands = words![self.memory_scope(scope)?, self.semantics(ordering)];
        self.out.statement(Op::MemoryBarrier, &operands);
        Ok(())
    }

    pub(super) fn atomic_load(&mut self, pointer: ValueId, ty: Ty, access: Access) -> Result<Val> {
        let number = if self.pointer_parts(ty).is_ok() {
            self.out.int(64)
        } else {
            ty
        };
        let [pointer, scope, semantics] =
            self.atomic_operands(Op::AtomicLoad, pointer, number, access)?;
        let result = self
            .out
            .op(Op::AtomicLoad, number, &words![pointer, scope, semantics]);
        Ok(self.atomic_result(result, ty))
    }

    pub(super) fn atomic_store(
        &mut self,
        pointer: ValueId,
        value: Val,
        access: Access,
    ) -> Result<()> {
        let value = self.address_as_integer(value);
        let [pointer, scope, semantics] =
            self.atomic_operands(Op::AtomicStore, pointer, value.ty, access)?;
        self.out
            .statement(Op::AtomicStore, &words![pointer, scope, semantics, value]);
        Ok(())
    }

    pub(super) fn atomic_rmw(
        &mut self,
        op: AtomicOp,
        pointer: ValueId,
        value: ValueId,
        access: Access,
    ) -> Result<Val> {
        let opcode = match op {
            AtomicOp::Exchange => Op::AtomicExchange,
            AtomicOp::Add => Op::AtomicIAdd,
            AtomicOp::Sub => Op::AtomicISub,
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::Max => Op::AtomicSMax,
            AtomicOp::Min => Op::AtomicSMin,
            AtomicOp::UMax => Op::AtomicUMax,
            AtomicOp::UMin => Op::AtomicUMin,
            AtomicOp::FAdd | AtomicOp::FSub => Op::AtomicFAddEXT,
            AtomicOp::FMax => Op::AtomicFMaxEXT,
            AtomicOp::FMin => Op::AtomicFMinEXT,
            _ => return self.atomic_in_loop(op, pointer, value, access),
        };
        let value = self.value(value)?;
        let operand = if op == AtomicOp::FSub {
            self.out.unary(Op::FNegate, value)
        } else {
            self.address_as_integer(value)
        };
        let [pointer, scope, semantics] =
            self.atomic_operands(opcode, pointer, operand.ty, access)?;
        let result = self.out.op(
            opcode,
            operand.ty,
            &words![pointer, scope, semantics, operand],
        );
        Ok(self.atomic_result(result, value.ty))
    }

    /// An operation that SPIR-V lacks, as a loop around a compare-and-exchange.
    fn atomic_in_loop(
        &mut self,
        op: AtomicOp,
        pointer: ValueId,
        operand: ValueId,
        access: Access,
    ) -> Result<Val> {
        let operand = self.value(operand)?;
        let ty = self.out.int_like(operand.ty, self.out.bits(operand.ty));
        let [pointer, scope, semantics] =
            self.atomic_operands(Op::AtomicCompareExchange, pointer, ty, access)?;
        let relaxed = self.semantics(Ordering::Monotonic);
        let start = self
            .out
            .op(Op::AtomicLoad, ty, &words![pointer, scope, relaxed]);
        let old = self.retry(start, |lowering, expected| {
            let old = lowering.out.bitcast(expected, operand.ty);
            let new = lowering.updated(op, old, operand);
            let operands = words![
                pointer,
                scope,
                semantics,
                relaxed,
                lowering.out.bitcast(new, ty),
                expected
            ];
            let found = lowering.out.op(Op::AtomicCompareExchange, ty, &operands);
            (found, lowering.out.compare(Op::IEqual, found, expected))
        })?;
        Ok(self.out.bitcast(old, operand.ty))
    }

    /// What an operation stores, given the old value.
    fn updated(&mut self, op: AtomicOp, old: Val, operand: Val) -> Val {
        if let AtomicOp::FMaximum | AtomicOp::FMinimum = op {
            return self.extremum_with_nans(op == AtomicOp::FMaximum, old, operand);
        }
        let out = &mut *self.out;
        let is_below = out.compare(Op::ULessThan, old, operand);
        let zero = out.zero(old.ty);
        match op {
            AtomicOp::UIncWrap => {
                let next = out.binary_with(Op::IAdd, old, 1u8);
                out.select(is_below, next, zero)
            }
            // Below zero the value wraps to the largest number, so the operand is the minimum then
            // too.
            AtomicOp::UDecWrap => {
                let previous = out.binary_with(Op::ISub, old, 1u8);
                out.pick(Op::ULessThan, previous, operand)
            }
            AtomicOp::USubCond | AtomicOp::USubSat => {
                let difference = out.binary(Op::ISub, old, operand);
                let if_below = if op == AtomicOp::USubSat { zero } else { old };
                out.select(is_below, if_below, difference)
            }
            // Only `nand` is left.
            _ => {
                let both = out.binary(Op::BitwiseAnd, old, operand);
                out.unary(Op::Not, both)
            }
        }
    }

    pub(super) fn compare_exchange(
        &mut self,
        pointer: ValueId,
        [expected, new]: [ValueId; 2],
        access: Access,
        failure: Ordering,
        pair: TypeId,
    ) -> Result<Val> {
        let op = Op::AtomicCompareExchange;
        let ty = self.type_of(expected)?;
        let pair = self.ty(pair)?;
        let expected = self.value(expected)?;
        let new = self.value(new)?;
        let expected = self.address_as_integer(expected);
        let new = self.address_as_integer(new);
        if expected.ty != new.ty {
            return Err(ill_formed());
        }
        // In SPIR-V the ordering on failure may not be the stronger one.
        let ordering = match (access.ordering, failure) {
            (_, Ordering::SequentiallyConsistent) | (Ordering::Monotonic, Ordering::Acquire) => {
                failure
            }
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (success, _) => success,
        };
        let [pointer, scope, success] =
            self.atomic_operands(op, pointer, new.ty, Access { ordering, ..access })?;
        let failure = self.semantics(failure);
        let old = self.out.op(
            op,
            new.ty,
            &words![pointer, scope, success, failure, new, expected],
        );
        let exchanged = self.out.compare(Op::IEqual, old, expected);
        let old = self.atomic_result(old, ty);
        Ok(self.out.composite_of(pair, &words![old, exchanged]))
    }
}
