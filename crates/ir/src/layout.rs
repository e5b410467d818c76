//! Sizes and offsets of types in memory.

use crate::{Module, Type, TypeId};

const MAX_SCALAR_ALIGNMENT: u64 = 8;

/// The size and alignment of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The bytes that a store writes.
    pub size: u64,
    /// The ABI alignment in bytes.
    pub alignment: u64,
}

impl Layout {
    /// The distance between two elements of an array.
    pub fn stride(self) -> Option<u64> {
        self.size.checked_next_multiple_of(self.alignment)
    }
}

impl Module<'_> {
    /// The layout of a type on a SPIR target, where every vector is aligned to its size rounded up
    /// to a power of two, and so is every scalar, up to eight bytes. `None` if the type has no
    /// size, or one beyond 64 bits.
    pub fn layout(&self, ty: TypeId) -> Option<Layout> {
        let natural = |bits: u64| {
            let size = bits.div_ceil(8);
            Some(Layout {
                size,
                alignment: size.checked_next_power_of_two()?,
            })
        };
        match self.types[ty] {
            Type::Vector { element, len } => natural(self.scalar_bits(element)? * u64::from(len)),
            Type::Array { element, len } => {
                let element = self.layout(element)?;
                Some(Layout {
                    size: element.stride()?.checked_mul(len)?,
                    alignment: element.alignment,
                })
            }
            Type::Struct { .. } => self.struct_layout(ty, |_, _| ()),
            _ => {
                let mut scalar = natural(self.scalar_bits(ty)?)?;
                scalar.alignment = scalar.alignment.min(MAX_SCALAR_ALIGNMENT);
                Some(scalar)
            }
        }
    }

    /// The layout of a struct, after calling `visit` with the type and offset of each field.
    pub fn struct_layout(&self, ty: TypeId, mut visit: impl FnMut(TypeId, u64)) -> Option<Layout> {
        let Type::Struct { fields, packed, .. } = self.types[ty] else {
            return None;
        };
        let mut whole = Layout {
            size: 0,
            alignment: 1,
        };
        for &field in &self.types.lists[fields] {
            let layout = self.layout(field)?;
            let alignment = if packed { 1 } else { layout.alignment };
            let offset = whole.size.checked_next_multiple_of(alignment)?;
            visit(field, offset);
            whole.size = offset.checked_add(layout.stride()?)?;
            whole.alignment = whole.alignment.max(alignment);
        }
        whole.size = whole.stride()?;
        Some(whole)
    }

    /// The width of a pointer.
    pub fn pointer_bits(&self) -> u32 {
        let mut specifications = self.data_layout.split('-');
        if specifications.any(|part| part.starts_with("p:32:")) {
            32
        } else {
            64
        }
    }

    fn scalar_bits(&self, ty: TypeId) -> Option<u64> {
        Some(u64::from(match self.types[ty] {
            Type::Integer { bits } => bits,
            Type::Float(kind) => kind.bits(),
            Type::Pointer(_) | Type::Target { .. } => self.pointer_bits(),
            _ => return None,
        }))
    }
}
