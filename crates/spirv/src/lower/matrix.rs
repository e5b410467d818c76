//! Joint matrices, in the shapes that the compilers of devices recognise.
//!
//! Those follow an access to an element from the matrix's variable to the load or store, and want
//! constant layouts.

use spirv::Op;
use syclink_ir::{self as ir, Body, Call, Id, InstructionId, Type, TypeId, Value, ValueId};

use super::Lowering;
use super::call::Site;
use crate::builder::{Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::mangling;

impl<'a> Lowering<'_, 'a> {
    /// The call of `__spirv_AccessChain` that an instruction is, or only renames, and its mangled
    /// parameters.
    pub(super) fn element_access(
        &self,
        body: &Body<'_>,
        mut id: InstructionId,
    ) -> Option<(Call, &'a str)> {
        if let ir::Op::GetElementPtr { operands, .. } = body.instructions[id].op {
            let (&base, indices) = body.operands[operands].split_first()?;
            let Value::Instruction(base) = self.scope.value(base) else {
                return None;
            };
            id = indices
                .iter()
                .all(|&index| self.scope.integer(index) == Some(0))
                .then_some(base)?;
        }
        let ir::Op::Call(call) = body.instructions[id].op else {
            return None;
        };
        let Value::Global(callee) = self.scope.value(call.callee) else {
            return None;
        };
        let signature = self.scope.module.globals[callee]
            .name
            .strip_prefix("_Z19__spirv_AccessChain")?;
        Some((call, signature))
    }

    /// The address of an element. It is written anew before each use, and so not at all without
    /// one.
    pub(super) fn element_address(
        &mut self,
        body: &Body<'_>,
        call: Call,
        signature: &str,
    ) -> Result<Val> {
        let (element, shape) =
            mangling::matrix(signature).ok_or_else(|| unsupported("a matrix of unknown type"))?;
        let [matrix, index] = body.operands[call.arguments] else {
            return Err(ill_formed());
        };
        let element = self.element_type(element);
        let ty = self.target_type(b"spirv.CooperativeMatrixKHR", Some(element), &shape)?;
        let (matrix, index) = (self.pointer_to(matrix, ty)?, self.value(index)?);
        let pointer = self.out.pointer(self.pointer_parts(matrix.ty)?.0, element);
        Ok(self
            .out
            .op(Op::AccessChain, pointer, &words![matrix, index]))
    }

    /// The allocations whose elements are accessed.
    pub(super) fn accessed_matrices(&self, body: &Body<'_>) -> Option<Vec<InstructionId>> {
        let is_access = |&global: &_| {
            self.scope.module.globals[global]
                .name
                .starts_with("_Z19__spirv_AccessChain")
        };
        body.references.iter().any(is_access).then_some(())?;
        let base = |pointer: ValueId| match self.scope.value(pointer) {
            Value::Instruction(id) => Some(id),
            _ => None,
        };
        let inner = |&id: &InstructionId| match body.instructions[id].op {
            ir::Op::Cast { value, .. } => base(value),
            ir::Op::GetElementPtr { operands, .. } => base(*body.operands[operands].first()?),
            _ => None,
        };
        let calls = body
            .instructions
            .ids()
            .filter_map(|id| self.element_access(body, id));
        let starts = calls.map(|(call, _)| base(*body.operands[call.arguments].first()?));
        // Unreachable code may form a cycle.
        Some(
            starts
                .filter_map(|start| {
                    std::iter::successors(start, inner)
                        .take(body.instructions.len())
                        .last()
                })
                .collect(),
        )
    }

    /// A type without the struct that wraps a matrix.
    pub(super) fn unwrapped(&mut self, ty: TypeId) -> Result<Ty> {
        let types = &self.scope.module.types;
        match types[ty] {
            Type::Array {
                element,
                len: len @ 1..,
            } => {
                let (element, size) = (self.unwrapped(element)?, self.out.int(64));
                let len = self.out.number(size, len);
                Ok(self.out.array(element, len))
            }
            Type::Struct { fields, .. } => match types.lists[fields] {
                [only] if matches!(types[only], Type::Target { .. }) => self.ty(only),
                _ => self.ty(ty),
            },
            _ => self.ty(ty),
        }
    }

    /// The constant that unoptimised code has just stored, to pass it to
    /// `joint_matrix_layout_to_spv`. SYCL and SPIR-V number layouts alike.
    pub(super) fn constant_layout(&self, site: Site<'_>) -> Option<ValueId> {
        let (body, Value::Instruction(load)) =
            (self.scope.body?, self.scope.value(*site.arguments.first()?))
        else {
            return None;
        };
        let ir::Op::Load { pointer: slot, .. } = body.instructions[load].op else {
            return None;
        };
        let block = body
            .terminators
            .partition_point(|&terminator| terminator < load);
        let earlier = body
            .block(Id::from_index(block))
            .rev()
            .filter(|&id| id < load);
        let mut stored = earlier.filter_map(|id| match body.instructions[id].op {
            ir::Op::Store { pointer, value, .. } if pointer == slot => Some(value),
            _ => None,
        });
        stored
            .next()
            .filter(|&value| self.scope.integer(value).is_some())
    }
}
