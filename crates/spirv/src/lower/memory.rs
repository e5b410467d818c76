//! Private variables, addresses, loads, stores and block copies.

use spirv::{MemoryAccess, Op, StorageClass};
use syclink_ir::{
    Access, Alignment, Body, Flags, InstructionId, NodeId, Ordering, Type, TypeId, ValueId,
};

use super::Lowering;
use crate::builder::{Operands, Shape, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::{Identity, Section, Word};

/// The longest fill with a byte other than zero that is a copy from a constant. A longer one is a
/// loop.
const MAX_FILL_CONSTANT: u64 = 1024;
/// The longest overlapping copy that goes through a private buffer. A longer one is a loop.
const MAX_MOVE_BUFFER: u64 = 256;

/// A pointer to bytes, and the alignment that is known of it.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    pub pointer: Val,
    pub alignment: u64,
    pub volatile: bool,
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
    [mask.bits()]
        .into_iter()
        .chain(alignment)
        .map(Word::from)
        .collect()
}

impl Lowering<'_, '_> {
    /// Private memory for a known number of elements, or for a number that is a value.
    pub(super) fn alloca(
        &mut self,
        element: Ty,
        count: Result<u64, Val>,
        place: Placement,
    ) -> Result<Val> {
        // Each run of an `alloca` gives new memory (LangRef), but an `OpVariable` exists once for
        // each call.
        let is_repeated = self.flow.is_in_loop();
        let length = match count {
            Ok(0 | 1) if !is_repeated => None,
            Ok(count) => {
                let size = self.out.int(64);
                Some(self.out.number(size, count.max(1)))
            }
            Err(count) => Some(count),
        };
        let memory = match length {
            None => self.out.variable(element),
            Some(
                length @ Val {
                    id: Word::Declared(_),
                    ..
                },
            ) if !is_repeated => {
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
        self.change_class(memory, crate::address_space::storage_class(space)?)
    }

    pub(super) fn element_pointer(
        &mut self,
        source: TypeId,
        operands: &[ValueId],
        flags: Flags,
    ) -> Result<Val> {
        let types = &self.scope.module.types;
        let (&base, indices) = operands.split_first().ok_or_else(ill_formed)?;
        if operands
            .iter()
            .any(|&operand| matches!(types[self.scope.type_of(operand)], Type::Vector { .. }))
        {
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
        let (mut chain, mut member) = (Operands::from_slice(&words![base, first]), source);
        let mut lane = None;
        for &index in inner {
            if let Type::Vector { len: 1, element } = types[member] {
                // The vector is a scalar here, so the index of its lane steps over whole scalars
                // afterwards.
                member = element;
                lane = Some(index).filter(|&index| self.scope.integer(index) != Some(0));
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
        let (&[base, index], Some(_)) = (operands, self.flow.label) else {
            return Err(unsupported("a vector of addresses of members"));
        };
        let (pointee, base, index) = (self.ty(source)?, self.value(base)?, self.index(index)?);
        let (bases, indices, byte) = (
            self.out.lanes_of(base),
            self.out.lanes_of(index),
            self.out.int(8),
        );
        let lanes = (0..bases.len().max(indices.len())).map(|lane| {
            let base = self.point_to(bases[lane % bases.len()], pointee)?;
            let element = self.out.op(
                Op::PtrAccessChain,
                base.ty,
                &words![base, indices[lane % indices.len()]],
            );
            self.point_to(element, byte)
        });
        let lanes = lanes.collect::<Result<Vec<_>>>()?;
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
        let (operands, result) = (self.described_access(body, id, access), self.out.local());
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
        let (stored, operands) = (
            self.coerce(stored, ty)?,
            self.described_access(body, id, access),
        );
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
        more.set(
            MemoryAccess::NONTEMPORAL,
            body.attached_to(id)
                .any(|it| self.scope.name_of(it) == "nontemporal"),
        );
        let masks = [
            MemoryAccess::ALIAS_SCOPE_INTEL_MASK,
            MemoryAccess::NO_ALIAS_INTEL_MASK,
        ];
        for (mask, list) in masks.into_iter().zip(self.alias_lists(body, id)) {
            more.set(mask, list.is_some());
            operands.extend(list);
        }
        if let Word::Literal(mask) = &mut operands[0] {
            *mask |= more.bits();
        }
        operands
    }

    pub(super) fn copy(&mut self, to: Bytes, from: Bytes, size: Val) {
        let access = access_operands(Some(to.alignment.min(from.alignment)), to.volatile);
        self.out.write(
            Section::Code,
            Op::CopyMemorySized,
            &words![to.pointer, from.pointer, size],
            &access,
        );
    }

    /// A copy between ranges that may overlap.
    pub(super) fn move_bytes(
        &mut self,
        to: Bytes,
        from: Bytes,
        size: Val,
        known_size: Option<u64>,
    ) -> Result<()> {
        let byte = self.out.int(8);
        if known_size.is_some_and(|size| size <= MAX_MOVE_BUFFER) {
            let array = self.out.array(byte, size);
            let buffer = self.out.variable(array);
            let alignment = to.alignment.max(from.alignment);
            self.decorate_address(buffer.id, Some(alignment), None)?;
            let buffer = Bytes {
                pointer: self.point_to(buffer, byte)?,
                alignment,
                volatile: to.volatile,
            };
            self.copy(buffer, from, size);
            self.copy(to, buffer, size);
            return Ok(());
        }
        // Addresses can be compared only within one storage class. Constant memory overlaps no
        // target.
        let ((to_class, _), (from_class, _)) = (
            self.pointer_parts(to.pointer.ty)?,
            self.pointer_parts(from.pointer.ty)?,
        );
        let class = match (to_class, from_class) {
            _ if to_class == from_class => to_class,
            (StorageClass::Generic, other) | (other, StorageClass::Generic)
                if other != StorageClass::UniformConstant =>
            {
                StorageClass::Generic
            }
            _ => {
                self.copy(to, from, size);
                return Ok(());
            }
        };
        let (target, source) = (
            self.change_class(to.pointer, class)?,
            self.change_class(from.pointer, class)?,
        );
        let (target, source) = (
            self.address_as_integer(target),
            self.address_as_integer(source),
        );
        let forwards = self.out.compare(Op::ULessThan, target, source);
        let size = self.out.resize(size, 64);
        let last = self.out.binary_with(Op::ISub, size, 1u8);
        self.repeat(size, |this, step| {
            let backwards = this.out.binary(Op::ISub, last, step);
            let index = this.out.select(forwards, step, backwards);
            let source = this.out.op(
                Op::InBoundsPtrAccessChain,
                from.pointer.ty,
                &words![from.pointer, index],
            );
            let operands: Operands = words![source]
                .into_iter()
                .chain(access_operands(Some(1), to.volatile))
                .collect();
            let value = this.out.op(Op::Load, byte, &operands);
            this.store_byte(to, index, value);
        })
    }

    pub(super) fn fill(
        &mut self,
        to: Bytes,
        value: ValueId,
        size: Val,
        known_size: Option<u64>,
    ) -> Result<()> {
        let byte = self.value(value)?;
        let (Some(len), Some(pattern)) = (known_size, self.scope.integer(value)) else {
            return self.fill_in_loop(to, byte, size);
        };
        if pattern != 0 && len > MAX_FILL_CONSTANT {
            return self.fill_in_loop(to, byte, size);
        }
        // Consumers turn a copy from a uniform constant back into a fill.
        let array = self.out.array(byte.ty, size);
        let contents = match pattern {
            0 => self.out.zero(array),
            _ => self.out.declare(
                Op::ConstantComposite,
                array,
                &vec![byte.id; len as usize],
                Identity::None,
            ),
        };
        let class = StorageClass::UniformConstant;
        let ty = self.out.pointer(class, array);
        let identity = Identity::ConstantData {
            alignment: to.alignment.try_into().unwrap_or(1),
        };
        let constant =
            self.out
                .declare(Op::Variable, ty, &words![class as u32, contents], identity);
        let from = Bytes {
            pointer: self.point_to(constant, byte.ty)?,
            ..to
        };
        self.copy(to, from, size);
        Ok(())
    }

    fn fill_in_loop(&mut self, to: Bytes, byte: Val, size: Val) -> Result<()> {
        let size = self.out.resize(size, 64);
        self.repeat(size, |this, index| this.store_byte(to, index, byte))
    }

    fn store_byte(&mut self, to: Bytes, index: Val, byte: Val) {
        let target = self.out.op(
            Op::InBoundsPtrAccessChain,
            to.pointer.ty,
            &words![to.pointer, index],
        );
        self.out.write(
            Section::Code,
            Op::Store,
            &words![target, byte],
            &access_operands(Some(1), to.volatile),
        );
    }
}
