//! Encodes what the link put in the place of the reads of specialization constants.

use spirv::Op;
use syclink_ir::{Action, InstructionId, SpecType, SpecValue, Type, TypeId};

use super::lowering::Lowering;
use super::memory::{Count, Placement};
use crate::builder::{Operands, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::fragment::Identity;

impl<'a> Lowering<'_, 'a> {
    /// What the link put in the place of an instruction.
    #[inline]
    pub(super) fn replacement_of(&self, id: InstructionId) -> Option<&'a Action> {
        let all = self.subject.replacements;
        let index = all.binary_search_by_key(&id, |replacement| replacement.instruction);
        Some(&all[index.ok()?].action)
    }

    /// Writes an action, and returns what stands for the result of its instruction, which has the
    /// type `result`.
    pub(super) fn replace(
        &mut self,
        action: &Action,
        result: Option<TypeId>,
    ) -> Result<Option<Val>> {
        match action {
            Action::Remove => Ok(None),
            Action::Result(value) => self.spec_value(value).map(Some),
            Action::Store {
                pointer,
                value,
                bytes,
            } => {
                let value = self.spec_value(value)?;
                let pointer = self.pointer_to(*pointer, value.ty)?;
                self.out.statement(Op::Store, &words![pointer, value]);
                let byte = self.out.int(8);
                for store in bytes {
                    let offset = self.out.u32(store.offset);
                    let value = self.spec_value(&store.value)?;
                    let start = self.point_to(pointer, byte)?;
                    self.store_byte(start, offset, value, false);
                }
                Ok(None)
            }
            Action::Alloca {
                element,
                alignment,
                length,
            } => {
                let length = self.spec_value(length)?;
                let element = self.outermost_type(self.scope.module, *element)?;
                let place = Placement {
                    pointer_type: result.ok_or_else(ill_formed)?,
                    alignment: Some(*alignment),
                    decorations: None,
                };
                self.alloca(element, Count::Value(length), place).map(Some)
            }
        }
    }

    fn spec_type(&mut self, ty: SpecType) -> Result<Ty> {
        match ty {
            SpecType::Byte => Ok(self.out.int(8)),
            SpecType::Of(ty) => self.ty(ty),
        }
    }

    fn spec_value(&mut self, value: &SpecValue) -> Result<Val> {
        match *value {
            SpecValue::Scalar { ty, bits, id } => {
                let ty = self.spec_type(ty)?;
                Ok(match id {
                    Some(id) => self.out.spec_constant(ty, bits, id),
                    None => self.out.number(ty, bits),
                })
            }
            SpecValue::Padding { ty } => {
                let ty = self.ty(ty)?;
                Ok(self.out.undefined(ty))
            }
            SpecValue::Composite { ty, ref members } => self.spec_composite(ty, members),
            SpecValue::Load {
                ty, buffer, offset, ..
            } => {
                let ty = self.spec_type(ty)?;
                let byte = self.out.int(8);
                let offset = self.out.u32(offset);
                let buffer = self.pointer_to(buffer, byte)?;
                let slot = self
                    .out
                    .op(Op::PtrAccessChain, buffer.ty, &words![buffer, offset]);
                let slot = self.point_to(slot, ty)?;
                Ok(self.out.op(Op::Load, ty, &words![slot]))
            }
            SpecValue::Boolean { ty, ref byte } => {
                let ty = self.ty(ty)?;
                let byte = self.spec_value(byte)?;
                Ok(self.out.resize(byte, self.out.bits(ty)))
            }
        }
    }

    fn spec_composite(&mut self, ty: TypeId, members: &[SpecValue]) -> Result<Val> {
        let mut operands = Operands::new();
        for member in members {
            let value = self.spec_value(member)?;
            if matches!(member, SpecValue::Scalar { .. }) && self.out.bits(value.ty) == 0 {
                return Err(unsupported("a pointer in a specialization constant"));
            }
            // A vector of one lane is a scalar here.
            if let Type::Vector { len: 1, .. } = self.scope.module.types[ty] {
                return Ok(value);
            }
            operands.push(value.id);
        }
        let ty = self.ty(ty)?;
        Ok(self
            .out
            .declare(Op::SpecConstantComposite, ty, &operands, Identity::None))
    }
}
