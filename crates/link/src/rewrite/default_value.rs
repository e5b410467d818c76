//! The default value of a specialization constant, as bytes.
//!
//! The default value may have another LLVM type than the constant is read as. With bit-fields, the
//! compiler writes the one as single bytes and reads the other as integers. So the two meet only as
//! bytes in memory.

use syclink_ir::{ConstantKind, Module, Scope, SymbolId, Type, TypeId, ValueId};

use crate::resolve::program::Program;

/// The size of one constant. Each of its numbers becomes an instruction, so real ones are far
/// smaller.
const MAX_BYTES: u64 = 1 << 24;

/// A default value as it lies in memory. `None` is a byte that it leaves undefined.
pub(super) struct DefaultValue(Vec<Option<u8>>);

impl DefaultValue {
    /// The value in a `specialization_id`.
    pub fn read(program: &Program<'_>, holder: SymbolId) -> Option<Self> {
        let scope = program.scope(holder);
        let holder = program.initializer(holder)?;
        let ty = scope.module.types.member(scope.type_of(holder), 0)?;
        let mut default = Self(vec![None; size_of(scope.module, ty)? as usize]);
        default.add(scope, holder, 0)?;
        Some(default)
    }

    pub fn size(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.0.iter().map(|byte| byte.unwrap_or(0)));
    }

    fn range(&self, offset: u32, size: u32) -> impl Iterator<Item = Option<u8>> {
        self.0
            .iter()
            .copied()
            .skip(offset as usize)
            .take(size as usize)
    }

    /// Whether there are some bytes in a range, and all are undefined.
    pub fn is_undefined(&self, offset: u32, size: u32) -> bool {
        size > 0 && self.range(offset, size).all(|byte| byte.is_none())
    }

    /// The number in at most eight bytes.
    pub fn number(&self, offset: u32, size: u32) -> u64 {
        let mut number = 0;
        for (index, byte) in self.range(offset, size).enumerate() {
            number |= u64::from(byte.unwrap_or(0)) << (8 * index);
        }
        number
    }

    /// Writes a constant at `offset`. `None` if it is not made of plain numbers.
    fn add(&mut self, scope: Scope<'_>, value: ValueId, offset: u32) -> Option<()> {
        let (constant, table) = scope.constant(value)?;
        let module = scope.module;
        let ty = scope.type_of(value);
        let parts = || parts_of(module, ty).into_iter().flatten();
        match constant {
            ConstantKind::Undef | ConstantKind::Poison => {}
            ConstantKind::Zero => self.fill(module, ty, offset, 0)?,
            ConstantKind::Integer(bits) | ConstantKind::Float(bits) => {
                self.fill(module, ty, offset, bits)?
            }
            ConstantKind::Aggregate(members) => {
                for ((_, at), &member) in parts().zip(&table.operands[members]) {
                    self.add(scope, member, offset + at)?;
                }
            }
            ConstantKind::Bytes(bytes) => {
                for ((part, at), &byte) in parts().zip(&table.bytes[bytes]) {
                    self.fill(module, part, offset + at, byte.into())?;
                }
            }
            ConstantKind::Elements(numbers) => {
                for ((part, at), &bits) in parts().zip(&table.numbers[numbers]) {
                    self.fill(module, part, offset + at, bits)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Gives every number of a type the same bits.
    fn fill(&mut self, module: &Module<'_>, ty: TypeId, offset: u32, bits: u64) -> Option<()> {
        if let Some(parts) = parts_of(module, ty) {
            for (part, at) in parts {
                self.fill(module, part, offset + at, bits)?;
            }
            return Some(());
        }
        let bytes = bits.to_le_bytes();
        let bytes = bytes.get(..size_of(module, ty)? as usize)?;
        for (slot, &byte) in self.0.iter_mut().skip(offset as usize).zip(bytes) {
            *slot = Some(byte);
        }
        Some(())
    }
}

pub(super) fn size_of(module: &Module<'_>, ty: TypeId) -> Option<u32> {
    let size = module.layout(ty)?.size;
    if size > MAX_BYTES {
        return None;
    }
    Some(size as u32)
}

/// The type and offset of each member of an aggregate or vector of at most [`MAX_BYTES`].
pub(super) fn parts_of(module: &Module<'_>, ty: TypeId) -> Option<Vec<(TypeId, u32)>> {
    size_of(module, ty)?;
    let mut parts = Vec::new();
    let (element, len) = match module.types[ty] {
        Type::Array { element, len } => (element, len),
        Type::Vector { element, len } => (element, len.into()),
        _ => {
            module.struct_layout(ty, |field, offset| parts.push((field, offset as u32)))?;
            return Some(parts);
        }
    };
    let stride = module.layout(element)?.stride()?;
    if len > MAX_BYTES {
        return None;
    }
    for index in 0..len {
        parts.push((element, (index * stride) as u32));
    }
    Some(parts)
}
