//! Private variables, addresses, loads and stores.

use spirv::{MemoryAccess, Op, StorageClass};
use syclink_ir::{
    Access, Alignment, Body, Flags, InstructionId, NodeId, Ordering, Type, TypeId, ValueId,
};

use super::lowering::Lowering;
use crate::address_space::storage_class;
use crate::builder::{Operands, Shape, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::{Section, Word};

/// The number of elements of an `alloca`.
pub(super) enum Count {
    Known(u64),
    Value(Val),
}

/// What an `alloca` says of its address.
pub(super) struct Placement {
    pub pointer_type: TypeId,
    pub alignment: Option<Alignment>,
    /// Its `!spirv.Decorations`.
    pub decorations: Option<NodeId>,
}

/// The operands that describe an access.
pub(super) fn access_operands(alignment: Option<u64>, volatile: bool) -> Operands {
    let alignment = alignment.and_then(|bytes| u32::try_from(bytes).ok());
    let mut mask = MemoryAccess::NONE;
    mask.set(MemoryAccess::VOLATILE, volatile);
    mask.set(MemoryAccess::ALIGNED, alignment.is_some());
    let mut operands = Operands::from_slice(&words![mask.bits()]);
    if let Some(bytes) = alignment {
        operands.push(Word::Literal(bytes));
    }
    operands
}

impl Lowering<'_, '_> {
    /// Private memory for a known number of elements, or for a number that is a value.
    pub(super) fn alloca(&mut self, element: Ty, count: Count, place: Placement) -> Result<Val> {
        // Each run of an `alloca` gives new memory (LangRef), but an `OpVariable` exists once for
        // each call.
        let is_repeated = self.flow.is_in_loop();
        let length = match count {
            Count::Known(0 | 1) if !is_repeated => None,
            Count::Known(count) => {
                let size = self.out.int(64);
                Some(self.out.number(size, count.max(1)))
            }
            Count::Value(count) => Some(count),
        };
        let memory = match length {
            None => self.out.variable(element),
            Some(length) if matches!(length.id, Word::Declared(_)) && !is_repeated => {
                let array = self.out.array(element, length);
                self.out.variable(array)
            }
            Some(length) => {
                self.out.need(Feature::VariableLengthArrays);
                let pointer = self.out.pointer(StorageClass::Function, element);
                self.out
                    .op(Op::VariableLengthArrayINTEL, pointer, &words![length])
            }
        };
        self.decorate_address(
            memory.id,
            place.alignment.map(Alignment::bytes),
            place.decorations,
        )?;
        let Type::Pointer(space) = self.scope.module.types[place.pointer_type] else {
            return Err(ill_formed());
        };
        self.change_class(memory, storage_class(space)?)
    }

    pub(super) fn element_pointer(
        &mut self,
        source: TypeId,
        operands: &[ValueId],
        flags: Flags,
    ) -> Result<Val> {
        let types = &self.scope.module.types;
        let (&base, indices) = operands.split_first().ok_or_else(ill_formed)?;
        let is_vector =
            |&operand: &ValueId| matches!(types[self.scope.type_of(operand)], Type::Vector { .. });
        if operands.iter().any(is_vector) {
            return self.element_pointers(source, operands);
        }
        let Some((&first, inner)) = indices.split_first() else {
            return self.value(base);
        };
        let pointee = self.outermost_type(self.scope.module, source)?;
        let base = self.pointer_to(base, pointee)?;
        let first = match types[source] {
            Type::Array { len: 0, .. } => self.out.u32(0),
            _ => self.index(first)?,
        };
        let mut chain = Operands::from_slice(&words![base, first]);
        let mut member = source;
        let mut lane = None;
        for &index in inner {
            if let Type::Vector { len: 1, element } = types[member] {
                // The vector is a scalar here, so the index of its lane steps over whole scalars
                // afterwards.
                member = element;
                if self.scope.integer(index) != Some(0) {
                    lane = Some(index);
                }
                continue;
            }
            member = types
                .member(member, self.scope.integer(index).unwrap_or(0))
                .ok_or_else(ill_formed)?;
            chain.push(self.index(index)?.id);
        }
        let member = if inner.is_empty() {
            pointee
        } else {
            self.ty(member)?
        };
        let ty = self.out.pointer(self.pointer_parts(base.ty)?.0, member);
        let op = if flags.contains(Flags::IN_BOUNDS) {
            Op::InBoundsPtrAccessChain
        } else {
            Op::PtrAccessChain
        };
        let address = self.compute(op, ty, &chain);
        let Some(lane) = lane else { return Ok(address) };
        let lane = self.index(lane)?;
        Ok(self.compute(op, ty, &words![address, lane]))
    }

    fn index(&mut self, index: ValueId) -> Result<Val> {
        let index = self.value(index)?;
        Ok(if self.out.is_bool(index.ty) {
            self.out.resize_signed(index, 32)
        } else {
            index
        })
    }

    /// An address computation on vectors, lane by lane.
    fn element_pointers(&mut self, source: TypeId, operands: &[ValueId]) -> Result<Val> {
        let is_in_function = self.flow.label.is_some();
        let (base, index) = match *operands {
            [base, index] if is_in_function => (base, index),
            _ => return Err(unsupported("a vector of addresses of members")),
        };
        let pointee = self.ty(source)?;
        let base = self.value(base)?;
        let index = self.index(index)?;
        let bases = self.out.lanes_of(base);
        let indices = self.out.lanes_of(index);
        let byte = self.out.int(8);
        // One of the two may be a scalar, which then serves every lane.
        let mut lanes = Vec::new();
        for lane in 0..bases.len().max(indices.len()) {
            let base = self.point_to(bases[lane % bases.len()], pointee)?;
            let index = indices[lane % indices.len()];
            let element = self
                .out
                .op(Op::PtrAccessChain, base.ty, &words![base, index]);
            lanes.push(self.point_to(element, byte)?);
        }
        Ok(self.out.vector_of(&lanes))
    }

    /// The operand as a pointer to `pointee`. Where that is itself a pointer, one to any type will
    /// do.
    fn access_pointer(&mut self, pointer: ValueId, pointee: Ty) -> Result<(Val, Ty)> {
        let pointer = self.value(pointer)?;
        let (_, current) = self.pointer_parts(pointer.ty)?;
        match (self.out.shape(current), self.out.shape(pointee)) {
            (Shape::Pointer(have, _), Shape::Pointer(want, _)) if have == want => {
                Ok((pointer, current))
            }
            _ => Ok((self.point_to(pointer, pointee)?, pointee)),
        }
    }

    pub(super) fn load(
        &mut self,
        body: &Body<'_>,
        id: InstructionId,
        pointer: ValueId,
        ty: TypeId,
        access: Access,
    ) -> Result<Val> {
        let ty = self.ty(ty)?;
        if access.ordering != Ordering::NotAtomic {
            return self.atomic_load(pointer, ty, access);
        }
        let (pointer, ty) = self.access_pointer(pointer, ty)?;
        let operands = self.described_access(body, id, access);
        let result = self.out.local();
        self.out.write(
            Section::Code,
            Op::Load,
            &words![ty, result, pointer],
            &operands,
        );
        Ok(Val { id: result, ty })
    }

    pub(super) fn store(
        &mut self,
        body: &Body<'_>,
        id: InstructionId,
        pointer: ValueId,
        value: ValueId,
        access: Access,
    ) -> Result<()> {
        let stored = self.value(value)?;
        if access.ordering != Ordering::NotAtomic {
            return self.atomic_store(pointer, stored, access);
        }
        let (pointer, ty) = self.access_pointer(pointer, stored.ty)?;
        let stored = self.coerce(stored, ty)?;
        let operands = self.described_access(body, id, access);
        self.out.write(
            Section::Code,
            Op::Store,
            &words![pointer, stored],
            &operands,
        );
        Ok(())
    }

    fn described_access(&mut self, body: &Body<'_>, id: InstructionId, access: Access) -> Operands {
        let volatile = body.instructions[id].flags.contains(Flags::VOLATILE);
        let mut operands = access_operands(access.alignment.map(Alignment::bytes), volatile);
        let mut more = MemoryAccess::NONE;
        let is_nontemporal = self.attached(body, id, "nontemporal").is_some();
        more.set(MemoryAccess::NONTEMPORAL, is_nontemporal);
        let masks = [
            MemoryAccess::ALIAS_SCOPE_INTEL_MASK,
            MemoryAccess::NO_ALIAS_INTEL_MASK,
        ];
        for (mask, list) in masks.into_iter().zip(self.alias_lists(body, id)) {
            if let Some(list) = list {
                more |= mask;
                operands.push(list);
            }
        }
        if let Word::Literal(mask) = &mut operands[0] {
            *mask |= more.bits();
        }
        operands
    }
}
