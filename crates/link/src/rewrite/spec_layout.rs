//! The parts of a specialization constant that the runtime can replace.

use syclink_ir::{ByteStore, Module, SpecType, SpecValue, Type, TypeId};

use super::default_value::{DefaultValue, parts_of, size_of};

/// A part of a constant, as the runtime sees it.
#[derive(Clone, Copy)]
pub(crate) struct Descriptor {
    pub id: u32,
    pub offset: u32,
    pub size: u32,
}

impl Descriptor {
    /// For the bytes from `start` up to `end`, which have no id.
    pub fn padding(start: u32, end: u32) -> Self {
        Self {
            id: u32::MAX,
            offset: start,
            size: end - start,
        }
    }
}

/// Gives an id and a descriptor to each number of a constant.
pub(super) struct Walk<'a> {
    module: &'a Module<'a>,
    default: &'a DefaultValue,
    /// Whether the gaps in the type of a union are described. That type is the one of a single
    /// member, so another member may lie in them.
    with_hidden_bytes: bool,
    /// `None` if the runtime is not to replace the numbers.
    pub next_id: Option<u32>,
    /// Sorted by offset.
    pub descriptors: Vec<Descriptor>,
    /// The bytes in those gaps, which a store of the value would leave undefined.
    pub hidden_bytes: Vec<ByteStore>,
}

impl<'a> Walk<'a> {
    pub fn new(
        module: &'a Module<'a>,
        default: &'a DefaultValue,
        next_id: Option<u32>,
        with_hidden_bytes: bool,
    ) -> Self {
        Self {
            module,
            default,
            with_hidden_bytes,
            next_id,
            descriptors: Vec::new(),
            hidden_bytes: Vec::new(),
        }
    }

    /// The whole constant. Its descriptors reach to its end, since the runtime adds them up to find
    /// the next one.
    pub fn constant(&mut self, ty: TypeId) -> Option<SpecValue> {
        let (value, end) = self.value(ty, 0, false)?;
        if end < self.default.size() {
            self.descriptors
                .push(Descriptor::padding(end, self.default.size()));
        }
        Some(value)
    }

    /// The part of type `ty` at `offset`, and the offset after the last byte that is described.
    fn value(&mut self, ty: TypeId, offset: u32, in_union: bool) -> Option<(SpecValue, u32)> {
        let size = size_of(self.module, ty)?;
        // The host may set a member of a union that the default value leaves undefined, as in an
        // empty `std::optional`.
        let is_undefined = self.default.is_undefined(offset, size);
        if is_undefined && !in_union && self.may_be_padding(ty) {
            self.take_id();
            return Some((SpecValue::Padding { ty }, offset));
        }
        let Some(parts) = parts_of(self.module, ty) else {
            if size > u64::BITS / 8 {
                return None;
            }
            return Some((self.scalar(SpecType::Of(ty), offset, size), offset + size));
        };
        let in_union = in_union || self.is_union(ty);
        let mut members = Vec::with_capacity(parts.len());
        let mut end = offset;
        for (part, at) in parts {
            if in_union {
                self.cover(end, offset + at);
            }
            let member;
            (member, end) = self.value(part, offset + at, in_union)?;
            members.push(member);
        }
        if in_union {
            end = self.cover(end, offset + size);
        }
        if matches!(self.module.types[ty], Type::Struct { .. }) && end < offset + size {
            self.descriptors
                .push(Descriptor::padding(end, offset + size));
            end = offset + size;
        }
        Some((SpecValue::Composite { ty, members }, end))
    }

    fn scalar(&mut self, ty: SpecType, offset: u32, size: u32) -> SpecValue {
        let bits = self.default.number(offset, size);
        let id = self.take_id();
        if let Some(id) = id {
            self.descriptors.push(Descriptor { id, offset, size });
        }
        SpecValue::Scalar { ty, bits, id }
    }

    /// Describes the bytes of a gap in a union's type, and gives the offset after the last that is
    /// described.
    fn cover(&mut self, start: u32, end: u32) -> u32 {
        if !self.with_hidden_bytes {
            return start;
        }
        for offset in start..end {
            let value = self.scalar(SpecType::Byte, offset, 1);
            self.hidden_bytes.push(ByteStore { offset, value });
        }
        end
    }

    /// Clang spells out padding and empty classes as bytes.
    fn may_be_padding(&self, ty: TypeId) -> bool {
        let types = &self.module.types;
        match types[ty] {
            Type::Integer { bits } => bits == 8,
            Type::Array { element, .. } => self.may_be_padding(element),
            Type::Struct { fields, .. } => {
                !self.is_union(ty)
                    && types.lists[fields]
                        .iter()
                        .all(|&field| self.may_be_padding(field))
            }
            _ => false,
        }
    }

    /// LLVM has no unions. Clang names the struct that it makes of one `union.NAME`.
    fn is_union(&self, ty: TypeId) -> bool {
        self.module.types.struct_name(ty).starts_with(b"union.")
    }

    fn take_id(&mut self) -> Option<u32> {
        let id = self.next_id?;
        self.next_id = Some(id + 1);
        Some(id)
    }
}
