//! Instructions on the lanes of vectors. A vector of one lane is a scalar here.

use spirv::Op;
use syclink_ir::{ConstantKind, Type, TypeId, ValueId};

use super::lowering::Lowering;
use crate::builder::{Operands, Val, words};
use crate::error::{Result, ill_formed};
use crate::fragment::Word;

impl Lowering<'_, '_> {
    /// Reads a lane of a vector or, given an element, replaces it.
    pub(super) fn lane_access(
        &mut self,
        vector: ValueId,
        element: Option<ValueId>,
        index: ValueId,
        ty: TypeId,
    ) -> Result<Val> {
        let vector = self.stored_value(vector)?;
        let ty = self.ty(ty)?;
        let element = match element {
            Some(element) => Some(self.stored_value(element)?),
            None => None,
        };
        let Some(lanes) = self.out.lanes(vector.ty) else {
            return Ok(element.unwrap_or(vector));
        };
        let (index, extract, insert) = match self.scope.integer(index) {
            Some(lane) if lane >= lanes.into() => return Ok(self.out.undefined(ty)),
            Some(lane) => (
                Word::Literal(lane as u32),
                Op::CompositeExtract,
                Op::CompositeInsert,
            ),
            None => {
                let index = self.value(index)?;
                let index = self.out.resize(index, self.out.bits(index.ty).max(32));
                (index.id, Op::VectorExtractDynamic, Op::VectorInsertDynamic)
            }
        };
        let Some(element) = element else {
            return Ok(self.out.op(extract, ty, &words![vector, index]));
        };
        let operands = match insert {
            Op::CompositeInsert => words![element, vector, index],
            _ => words![vector, element, index],
        };
        Ok(self.out.op(insert, ty, &operands))
    }

    pub(super) fn shuffle(
        &mut self,
        left: ValueId,
        right: ValueId,
        mask: ValueId,
        ty: TypeId,
    ) -> Result<Val> {
        const UNDEFINED: u32 = u32::MAX;
        let left = self.stored_value(left)?;
        let right = self.stored_value(right)?;
        let ty = self.ty(ty)?;
        let scope = self.scope;
        let Type::Vector { len, .. } = scope.module.types[scope.type_of(mask)] else {
            return Err(ill_formed());
        };
        let (mask, table) = scope.constant(mask).ok_or_else(ill_formed)?;
        let choice = |lane: usize| match mask {
            ConstantKind::Zero => Some(0),
            ConstantKind::Integer(choice) => Some(choice),
            ConstantKind::Elements(choices) => table.numbers[choices].get(lane).copied(),
            ConstantKind::Aggregate(choices) => scope.integer(*table.operands[choices].get(lane)?),
            _ => None,
        };
        let choices =
            (0..len as usize).map(|lane| choice(lane).map_or(UNDEFINED, |choice| choice as u32));
        if self.out.lanes(left.ty).is_some() && len > 1 {
            let mut operands = Operands::from_slice(&words![left, right]);
            operands.extend(choices.map(Word::from));
            return Ok(self.out.op(Op::VectorShuffle, ty, &operands));
        }

        let lanes = [self.out.lanes_of(left), self.out.lanes_of(right)].concat();
        let chosen: Vec<_> = choices
            .map(|choice| *lanes.get(choice as usize).unwrap_or(&lanes[0]))
            .collect();
        Ok(self.out.vector_of(&chosen))
    }
}
