//! The bytes of a specialization constant: its default value, and the parts that the runtime can
//! replace.
//!
//! The default value may have another LLVM type than the constant is read as. With bit-fields, the
//! compiler writes the one as single bytes and reads the other as integers. So the two meet only as
//! bytes in memory.

use syclink_ir::{
    ConstantKind, HiddenByte, Module, Scope, SpecValue, SymbolId, Type, TypeId, Value, ValueId,
};

use crate::program::Program;

/// The id of a descriptor that stands for padding.
pub(super) const PADDING: u32 = u32::MAX;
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

    /// The number in at most eight bytes.
    fn number(&self, offset: u32, size: u32) -> u64 {
        let bytes = self.range(offset, size).enumerate();
        bytes.fold(0, |number, (index, byte)| {
            number | u64::from(byte.unwrap_or(0)) << (8 * index)
        })
    }

    fn add(&mut self, scope: Scope<'_>, value: ValueId, offset: u32) -> Option<()> {
        let Value::Constant(constant, table) = scope.value(value) else {
            return None;
        };
        let module = scope.module;
        let parts = || parts_of(module, constant.ty).into_iter().flatten();
        match constant.kind {
            ConstantKind::Undef | ConstantKind::Poison => Some(()),
            ConstantKind::Zero => self.fill(module, constant.ty, offset, 0),
            ConstantKind::Integer(bits) | ConstantKind::Float(bits) => {
                self.fill(module, constant.ty, offset, bits)
            }
            ConstantKind::Aggregate(members) => parts()
                .zip(&table.operands[members])
                .try_for_each(|((_, at), &member)| self.add(scope, member, offset + at)),
            ConstantKind::Bytes(bytes) => parts()
                .zip(&table.bytes[bytes])
                .try_for_each(|((ty, at), &byte)| self.fill(module, ty, offset + at, byte.into())),
            ConstantKind::Elements(numbers) => parts()
                .zip(&table.numbers[numbers])
                .try_for_each(|((ty, at), &bits)| self.fill(module, ty, offset + at, bits)),
            _ => None,
        }
    }

    /// Gives every number of a type the same bits.
    fn fill(&mut self, module: &Module<'_>, ty: TypeId, offset: u32, bits: u64) -> Option<()> {
        if let Some(parts) = parts_of(module, ty) {
            return parts
                .into_iter()
                .try_for_each(|(part, at)| self.fill(module, part, offset + at, bits));
        }
        let bytes = bits.to_le_bytes();
        let bytes = bytes.get(..size_of(module, ty)? as usize)?;
        for (slot, &byte) in self.0.iter_mut().skip(offset as usize).zip(bytes) {
            *slot = Some(byte);
        }
        Some(())
    }
}

/// Gives an id and a descriptor to each number of a constant.
pub(super) struct Walk<'a> {
    module: &'a Module<'a>,
    default: &'a DefaultValue,
    with_hidden_bytes: bool,
    /// `None` if the runtime is not to replace the numbers.
    pub next_id: Option<u32>,
    /// The id, the offset and the size of each part, by offset.
    pub descriptors: Vec<[u32; 3]>,
    pub hidden_bytes: Vec<HiddenByte>,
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
                .push([PADDING, end, self.default.size() - end]);
        }
        Some(value)
    }

    /// The part of type `ty` at `offset`, and the offset after the last byte that is described.
    fn value(&mut self, ty: TypeId, offset: u32, in_union: bool) -> Option<(SpecValue, u32)> {
        let size = size_of(self.module, ty)?;
        // The host may set a member of a union that the default value leaves undefined, as in an
        // empty `std::optional`.
        let is_undefined = size > 0 && self.default.range(offset, size).all(|byte| byte.is_none());
        if is_undefined && !in_union && self.may_be_padding(ty) {
            self.take_id();
            return Some((SpecValue::Padding { ty }, offset));
        }
        let Some(parts) = parts_of(self.module, ty) else {
            let (bits, id) = (
                (size <= 8).then(|| self.default.number(offset, size))?,
                self.take_id(),
            );
            self.descriptors.extend(id.map(|id| [id, offset, size]));
            return Some((SpecValue::Scalar { ty, bits, id }, offset + size));
        };
        let in_union = in_union || self.is_union(ty);
        let (mut members, mut end) = (Vec::with_capacity(parts.len()), offset);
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
            self.descriptors.push([PADDING, end, offset + size - end]);
            end = offset + size;
        }
        Some((SpecValue::Composite { ty, members }, end))
    }

    /// Describes the bytes of a gap in a union's type, and gives the offset after the last that is
    /// described.
    fn cover(&mut self, start: u32, end: u32) -> u32 {
        if !self.with_hidden_bytes {
            return start;
        }
        for offset in start..end {
            let (default, id) = (self.default.number(offset, 1) as u8, self.take_id());
            self.descriptors.extend(id.map(|id| [id, offset, 1]));
            self.hidden_bytes.push(HiddenByte {
                offset,
                default,
                id,
            });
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
        let types = &self.module.types;
        matches!(types[ty], Type::Struct { name: Some(name), .. } if types.names[name].starts_with(b"union."))
    }

    fn take_id(&mut self) -> Option<u32> {
        self.next_id.replace(self.next_id? + 1)
    }
}

fn size_of(module: &Module<'_>, ty: TypeId) -> Option<u32> {
    module
        .layout(ty)
        .map(|layout| layout.size)
        .filter(|&size| size <= MAX_BYTES)
        .map(|size| size as u32)
}

/// The type and offset of each member of an aggregate or vector of at most [`MAX_BYTES`].
fn parts_of(module: &Module<'_>, ty: TypeId) -> Option<Vec<(TypeId, u32)>> {
    size_of(module, ty)?;
    let repeated = |element, len: u64| {
        let stride = module.layout(element)?.stride()?;
        (len <= MAX_BYTES).then(|| {
            (0..len)
                .map(|index| (element, (index * stride) as u32))
                .collect()
        })
    };
    match module.types[ty] {
        Type::Array { element, len } => repeated(element, len),
        Type::Vector { element, len } => repeated(element, len.into()),
        _ => {
            let mut parts = Vec::new();
            module
                .struct_layout(ty, |field, offset| parts.push((field, offset as u32)))
                .map(|_| parts)
        }
    }
}
