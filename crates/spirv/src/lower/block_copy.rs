//! `memcpy`, `memmove` and `memset`.

use spirv::{Op, StorageClass};
use syclink_ir::ValueId;

use super::lowering::Lowering;
use super::memory::access_operands;
use crate::builder::{Operands, Val, words};
use crate::error::Result;
use crate::fragment::{Identity, Section};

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

impl Lowering<'_, '_> {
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
        let (to_class, _) = self.pointer_parts(to.pointer.ty)?;
        let (from_class, _) = self.pointer_parts(from.pointer.ty)?;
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
        let target = self.change_class(to.pointer, class)?;
        let source = self.change_class(from.pointer, class)?;
        let target = self.address_as_integer(target);
        let source = self.address_as_integer(source);
        let forwards = self.out.compare(Op::ULessThan, target, source);
        let size = self.out.resize(size, 64);
        let last = self.out.binary_with(Op::ISub, size, 1u8);
        self.repeat(size, |lowering, step| {
            let backwards = lowering.out.binary(Op::ISub, last, step);
            let index = lowering.out.select(forwards, step, backwards);
            let source = lowering.byte_address(from.pointer, index);
            let mut operands = Operands::from_slice(&words![source]);
            operands.extend(access_operands(Some(1), to.volatile));
            let value = lowering.out.op(Op::Load, byte, &operands);
            lowering.store_byte(to.pointer, index, value, to.volatile);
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
        let Some((len, pattern)) = known_size.zip(self.scope.integer(value)) else {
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
        self.repeat(size, |lowering, index| {
            lowering.store_byte(to.pointer, index, byte, to.volatile);
        })
    }

    pub(super) fn store_byte(&mut self, bytes: Val, index: Val, byte: Val, volatile: bool) {
        let target = self.byte_address(bytes, index);
        let access = access_operands(Some(1), volatile);
        self.out
            .write(Section::Code, Op::Store, &words![target, byte], &access);
    }

    fn byte_address(&mut self, bytes: Val, index: Val) -> Val {
        self.out
            .op(Op::InBoundsPtrAccessChain, bytes.ty, &words![bytes, index])
    }
}
