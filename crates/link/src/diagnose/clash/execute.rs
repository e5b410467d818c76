//! The instructions of a trial that neither branch nor are phis. `None` gives the trial up.

use syclink_ir::{
    AttributeKind, Call, CastOp, GlobalId, Instruction, Op, Place, Type, TypeId, ValueId,
};
use syclink_spirv::base_name;

use super::byte::Bytes;
use super::machine::{Frame, MAX_CALL_DEPTH, MAX_VALUE_BYTES, Machine};
use super::memory::{known, pointer, sized_or_unknown};
use super::operands::built_in;
use super::scalar::{self, Scalar};
use crate::names::is_reserved;

/// The starts of the names of functions that take pointers, and change nothing that a kernel
/// computes.
const WITHOUT_EFFECT: [&str; 4] = [
    "llvm.lifetime.",
    "llvm.invariant.",
    "llvm.experimental.noalias.",
    "__itt_",
];

impl Machine<'_, '_> {
    pub fn execute(&mut self, frame: &Frame<'_>, instruction: &Instruction) -> Option<Bytes> {
        let scope = frame.scope;
        let body = frame.scope.body?;
        let ty = instruction.result.map(|result| scope.type_of(result));
        let size = ty.map_or(Some(0), |ty| self.size(ty))?;
        // Here `None` is an unknown result, and the trial goes on.
        let result = match instruction.op {
            Op::Alloca {
                allocated, count, ..
            } => {
                let count = u64::try_from(self.scalar(frame, count)?.unsigned()?).ok()?;
                let stride = scope.module.layout(allocated)?.stride()?;
                Some(pointer(self.memory.allocate(stride.checked_mul(count)?)))
            }
            Op::Load { pointer, .. } => self
                .address(frame, pointer)
                .map(|address| self.memory.read(address, size)),
            Op::Store { pointer, value, .. } => {
                let address = self.address(frame, pointer)?;
                let bytes = self.value(frame, value)?;
                self.memory.write(address, &bytes)?;
                None
            }
            Op::GetElementPtr { source, operands } => {
                self.element_address(frame, source, &body.operands[operands])
            }
            Op::Cast {
                op: CastOp::BitCast | CastOp::AddressSpaceCast,
                value,
            }
            | Op::Freeze(value) => self.value(frame, value),
            Op::Cast { op, value } => self.lanes(frame, &[value], ty?, |lane, ty| {
                scalar::cast(op, lane[0], ty)
            }),
            Op::Negate(value) => {
                self.lanes(frame, &[value], ty?, |lane, _| scalar::negate(lane[0]))
            }
            Op::Binary { op, left, right } => self.lanes(frame, &[left, right], ty?, |lane, _| {
                scalar::binary(op, instruction.flags, lane[0], lane[1])
            }),
            Op::Compare {
                predicate,
                left,
                right,
            } => self.lanes(frame, &[left, right], ty?, |lane, _| {
                scalar::compare(predicate, lane[0], lane[1])
            }),
            Op::Select {
                condition,
                then,
                otherwise,
            } => match self.scalar(frame, condition).and_then(Scalar::unsigned) {
                Some(condition) => self.value(frame, if condition == 1 { then } else { otherwise }),
                None => None,
            },
            Op::ExtractElement { vector, index } => self.value(frame, vector).and_then(|lanes| {
                let index = usize::try_from(self.scalar(frame, index)?.unsigned()?).ok()?;
                lanes.chunks(size).nth(index).map(Bytes::from_slice)
            }),
            Op::Call(call) => self.call(frame, call, ty)?,
            Op::ExtractValue { .. }
            | Op::InsertValue { .. }
            | Op::InsertElement { .. }
            | Op::Shuffle { .. } => None,
            Op::Fence { .. } => None,
            _ => return None,
        };
        Some(sized_or_unknown(result, size))
    }

    /// The inner `None` is an unknown result.
    fn call(&mut self, frame: &Frame<'_>, call: Call, ty: Option<TypeId>) -> Option<Option<Bytes>> {
        let scope = frame.scope;
        let callee = scope.global(call.callee)?;
        let function = &scope.module.globals[callee];
        let operands = &scope.body?.operands[call.arguments];
        if WITHOUT_EFFECT
            .iter()
            .any(|start| function.name.starts_with(start))
        {
            return Some(None);
        }
        if function.is_definition() {
            return Some(Some(self.call_definition(frame, callee, operands)?));
        }
        let intrinsic = function.name.strip_prefix("llvm.");
        let intrinsic = intrinsic.and_then(|name| name.split('.').next());
        match (intrinsic, operands) {
            (Some(name @ ("memcpy" | "memmove" | "memset")), &[to, from, length, _]) => {
                self.copy_or_fill(frame, name, [to, from, length])?;
                return Some(None);
            }
            // The optimiser may have relied on the condition, so the trial ends unless it holds.
            (Some("assume"), &[condition]) if self.scalar(frame, condition)?.unsigned()? == 1 => {
                return Some(None);
            }
            (Some("assume" | "trap"), _) => return None,
            _ => {}
        }
        // Any other function might write to memory.
        let is_pointer = |&operand: &ValueId| {
            matches!(scope.module.types[scope.type_of(operand)], Type::Pointer(_))
        };
        if !is_reserved(function.name) || operands.iter().any(is_pointer) {
            return None;
        }
        let Some(ty) = ty else { return Some(None) };
        if let Some(name) = intrinsic {
            let operation = |lane: &[Scalar], _| scalar::intrinsic(name, lane);
            return Some(self.lanes(frame, operands, ty, operation));
        }
        let number = built_in(base_name(function.name));
        Some(
            number
                .zip(self.size(ty))
                .map(|(number, size)| known(number, size)),
        )
    }

    fn call_definition(
        &mut self,
        frame: &Frame<'_>,
        callee: GlobalId,
        operands: &[ValueId],
    ) -> Option<Bytes> {
        if self.depth >= MAX_CALL_DEPTH {
            return None;
        }
        let module = frame.scope.module;
        let attribute_list = module.globals[callee].attributes;
        let mut arguments = Vec::new();
        for (number, &operand) in (0..).zip(operands) {
            let attributes = module
                .attributes
                .at(attribute_list, Place::Parameter(number));
            let mut argument = self.value(frame, operand)?;
            if attributes.ty(AttributeKind::BY_VAL).is_some() {
                argument = self.memory.copy_of(&argument)?;
            }
            arguments.push(argument);
        }
        self.depth += 1;
        let result = self.run(callee, arguments)?;
        self.depth -= 1;
        Some(result)
    }

    fn copy_or_fill(
        &mut self,
        frame: &Frame<'_>,
        intrinsic: &str,
        [to, from, length]: [ValueId; 3],
    ) -> Option<()> {
        let length = self.scalar(frame, length)?.unsigned()?;
        if length > MAX_VALUE_BYTES.into() {
            return None;
        }
        let bytes = if intrinsic == "memset" {
            Bytes::from_elem(*self.value(frame, from)?.first()?, length as usize)
        } else {
            let from = self.address(frame, from)?;
            self.memory.read(from, length as usize)
        };
        let to = self.address(frame, to)?;
        self.memory.write(to, &bytes)
    }
}
