//! Joint matrices, in the shapes that the compilers of devices recognise.
//!
//! Those follow an access to an element from the matrix's variable to the load or store, and want
//! constant layouts.

use spirv::Op;
use syclink_ir::{self as ir, Body, Call, Id, InstructionId, Type, TypeId, ValueId};

use super::lowering::Lowering;
use super::site::Site;
use crate::builder::{Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::mangling;

/// The mangled name of `__spirv_AccessChain`, up to its template arguments.
const ACCESS_CHAIN: &str = "_Z19__spirv_AccessChain";

impl<'a> Lowering<'_, 'a> {
    /// The call of `__spirv_AccessChain` that an instruction is, or only renames, and its mangled
    /// parameters.
    pub(super) fn element_access(
        &self,
        body: &Body<'_>,
        mut id: InstructionId,
    ) -> Option<(Call, &'a str)> {
        if let ir::Op::GetElementPtr { operands, .. } = body.instructions[id].op {
            let base = self.scope.unmoved_base(&body.operands[operands])?;
            id = self.scope.definition(base)?;
        }
        let ir::Op::Call(call) = body.instructions[id].op else {
            return None;
        };
        let callee = self.scope.global_name(call.callee)?;
        Some((call, callee.strip_prefix(ACCESS_CHAIN)?))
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
        let matrix = self.pointer_to(matrix, ty)?;
        let index = self.value(index)?;
        let pointer = self.out.pointer(self.pointer_parts(matrix.ty)?.0, element);
        Ok(self
            .out
            .op(Op::AccessChain, pointer, &words![matrix, index]))
    }

    /// The allocations whose elements are accessed, or `None` if the function accesses no element.
    pub(super) fn accessed_matrices(&self, body: &Body<'_>) -> Option<Vec<InstructionId>> {
        let globals = &self.scope.module.globals;
        let is_access = |&global: &_| globals[global].name.starts_with(ACCESS_CHAIN);
        if !body.references.iter().any(is_access) {
            return None;
        }
        let mut allocations = Vec::new();
        for id in body.instructions.ids() {
            if let Some((call, _)) = self.element_access(body, id)
                && let Some(&matrix) = body.operands[call.arguments].first()
                && let Some(allocation) = self.origin_of(body, matrix)
            {
                allocations.push(allocation);
            }
        }
        Some(allocations)
    }

    /// The instruction that a pointer comes from, through casts and address computations.
    fn origin_of(&self, body: &Body<'_>, pointer: ValueId) -> Option<InstructionId> {
        let base_of = |&id: &InstructionId| match body.instructions[id].op {
            ir::Op::Cast { value, .. } => self.scope.definition(value),
            ir::Op::GetElementPtr { operands, .. } => {
                self.scope.definition(*body.operands[operands].first()?)
            }
            _ => None,
        };
        let chain = std::iter::successors(self.scope.definition(pointer), base_of);
        // Unreachable code may form a cycle.
        chain.take(body.instructions.len()).last()
    }

    /// A type without the struct that wraps a matrix.
    pub(super) fn unwrapped(&mut self, ty: TypeId) -> Result<Ty> {
        let types = &self.scope.module.types;
        match types[ty] {
            Type::Array {
                element,
                len: len @ 1..,
            } => {
                let element = self.unwrapped(element)?;
                let size = self.out.int(64);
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
        let body = self.scope.body?;
        let load = self.scope.definition(*site.arguments.first()?)?;
        let ir::Op::Load { pointer: slot, .. } = body.instructions[load].op else {
            return None;
        };
        let block = body
            .terminators
            .partition_point(|&terminator| terminator < load);
        for id in body.block(Id::from_index(block)).rev() {
            if id < load
                && let ir::Op::Store { pointer, value, .. } = body.instructions[id].op
                && pointer == slot
            {
                let is_constant = self.scope.integer(value).is_some();
                return is_constant.then_some(value);
            }
        }
        None
    }
}
