//! Reads of specialization constants, as the link decided to replace them.

use spirv::Op;
use syclink_ir::{InstructionId, SpecCall, SpecDestination, SpecSource, SpecValue, Type};

use super::lowering::Lowering;
use super::memory::{Placement, access_operands};
use super::site::Site;
use crate::builder::{Operands, Shape, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::fragment::{Identity, Section, Word};

impl<'a> Lowering<'_, 'a> {
    /// What the link put in the place of an instruction.
    pub(super) fn replacement_of(&self, id: InstructionId) -> Option<&'a SpecCall> {
        let all = self.subject.spec_calls;
        all.binary_search_by_key(&id, |replacement| replacement.call)
            .ok()
            .map(|index| &all[index])
    }

    pub(super) fn spec_call(
        &mut self,
        replacement: &SpecCall,
        site: Site<'_>,
    ) -> Result<Option<Val>> {
        let value = match replacement.source {
            SpecSource::Constant(SpecValue::Scalar { ty, bits, id }) => {
                let ty = self.ty(ty)?;
                let stored = self.as_stored(ty);
                let number = self.spec_number(stored, bits, id);
                self.as_loaded(number, ty)
            }
            SpecSource::Name => return Ok(None),
            SpecSource::Constant(ref value) => self.spec_value(value)?,
            SpecSource::Buffer {
                buffer, offset, ty, ..
            } => {
                let ty = self.ty(ty)?;
                let byte = self.out.int(8);
                let offset = self.out.u32(offset);
                let stored = self.as_stored(ty);
                let buffer = self.pointer_to(buffer, byte)?;
                let slot = self
                    .out
                    .op(Op::PtrAccessChain, buffer.ty, &words![buffer, offset]);
                let slot = self.point_to(slot, stored)?;
                let value = self.out.op(Op::Load, stored, &words![slot]);
                self.as_loaded(value, ty)
            }
        };
        match replacement.destination {
            SpecDestination::Result => Ok(Some(value)),
            SpecDestination::Memory(pointer) => {
                let pointer = self.pointer_to(pointer, value.ty)?;
                self.out.statement(Op::Store, &words![pointer, value]);
                self.store_hidden_bytes(replacement, pointer)?;
                Ok(None)
            }
            SpecDestination::ArrayLength { element, alignment } => {
                let element = self.outermost_type(self.scope.module, element)?;
                let pointer_type = site.result.ok_or_else(ill_formed)?;
                let place = Placement {
                    pointer_type,
                    alignment: Some(alignment),
                    decorations: None,
                };
                self.alloca(element, super::memory::Count::Value(value), place)
                    .map(Some)
            }
        }
    }

    /// A store of a struct leaves its padding undefined, but in a union another member may lie
    /// there.
    fn store_hidden_bytes(&mut self, replacement: &SpecCall, destination: Val) -> Result<()> {
        let byte = self.out.int(8);
        for hidden in &replacement.hidden_bytes {
            let offset = self.out.u32(hidden.offset);
            let value = match replacement.source {
                SpecSource::Buffer {
                    buffer,
                    offset: start,
                    ..
                } => {
                    let buffer = self.pointer_to(buffer, byte)?;
                    let offset = self.out.u32(start + hidden.offset);
                    let slot = self
                        .out
                        .op(Op::PtrAccessChain, buffer.ty, &words![buffer, offset]);
                    self.out.op(Op::Load, byte, &words![slot])
                }
                _ => self.spec_number(byte, hidden.default.into(), hidden.id),
            };
            let bytes = self.point_to(destination, byte)?;
            let target = self
                .out
                .op(Op::InBoundsPtrAccessChain, bytes.ty, &words![bytes, offset]);
            self.out.write(
                Section::Code,
                Op::Store,
                &words![target, value],
                &access_operands(Some(1), false),
            );
        }
        Ok(())
    }

    /// The runtime sets a `bool` as a byte.
    fn as_stored(&mut self, ty: Ty) -> Ty {
        if self.out.shape(ty) == Shape::Bool {
            self.out.int(8)
        } else {
            ty
        }
    }

    fn as_loaded(&mut self, stored: Val, ty: Ty) -> Val {
        if stored.ty == ty {
            stored
        } else {
            self.out.resize(stored, 1)
        }
    }

    fn spec_number(&mut self, ty: Ty, bits: u64, id: Option<u32>) -> Val {
        match id {
            Some(id) => self.out.spec_constant(ty, bits, id),
            None => self.out.number(ty, bits),
        }
    }

    fn spec_value(&mut self, value: &SpecValue) -> Result<Val> {
        match *value {
            SpecValue::Padding { ty } => self.ty(ty).map(|ty| self.out.undefined(ty)),
            SpecValue::Scalar { ty, bits, id } => {
                let ty = self.ty(ty)?;
                if self.out.bits(ty) == 0 {
                    return Err(unsupported("a pointer in a specialization constant"));
                }
                Ok(self.spec_number(ty, bits, id))
            }
            SpecValue::Composite { ty, ref members } => {
                if let (Type::Vector { .. }, [lane]) = (self.scope.module.types[ty], &members[..]) {
                    return self.spec_value(lane);
                }
                let members = members
                    .iter()
                    .map(|member| self.spec_value(member).map(Word::from));
                let members = members.collect::<Result<Operands>>()?;
                let ty = self.ty(ty)?;
                Ok(self
                    .out
                    .declare(Op::SpecConstantComposite, ty, &members, Identity::None))
            }
        }
    }
}
