//! Types, and conversions between the types of pointers.

use smallvec::SmallVec;
use spirv::{AccessQualifier, Dim, Op, StorageClass};
use syclink_ir::{AttributeListId, FloatKind, Module, Place, Type, TypeId, ValueId};

use super::lowering::Lowering;
use crate::address_space::storage_class;
use crate::builder::{Operands, Shape, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::{Identity, Word};
use crate::words::string_words;

/// The types of a function and of its parts.
pub(super) struct Signature {
    pub ty: Ty,
    pub result: Ty,
    pub parameters: SmallVec<[Ty; 8]>,
}

impl Lowering<'_, '_> {
    /// A type of the subject's module.
    pub(super) fn ty(&mut self, id: TypeId) -> Result<Ty> {
        self.ty_in(self.scope.module, id)
    }

    pub(super) fn type_of(&mut self, value: ValueId) -> Result<Ty> {
        self.ty(self.scope.type_of(value))
    }

    #[inline]
    pub(super) fn ty_in(&mut self, module: &Module<'_>, id: TypeId) -> Result<Ty> {
        let key = (std::ptr::from_ref(module).addr(), id);
        if let Some(&ty) = self.known.types.get(&key) {
            return Ok(ty);
        }
        let ty = self.new_type(module, id)?;
        self.known.types.insert(key, ty);
        Ok(ty)
    }

    /// The type of what a variable holds or an address computation steps over. SPIR-V has no empty
    /// arrays, but here one of a single element serves.
    pub(super) fn outermost_type(&mut self, module: &Module<'_>, id: TypeId) -> Result<Ty> {
        match module.types[id] {
            Type::Array { element, len: 0 } => self.array(module, element, 1),
            _ => self.ty_in(module, id),
        }
    }

    fn array(&mut self, module: &Module<'_>, element: TypeId, len: u64) -> Result<Ty> {
        let element = self.ty_in(module, element)?;
        let size = self.out.int(64);
        let len = self.out.number(size, len);
        Ok(self.out.array(element, len))
    }

    fn new_type(&mut self, module: &Module<'_>, id: TypeId) -> Result<Ty> {
        let types = &module.types;
        Ok(match types[id] {
            Type::Void => self.out.void(),
            Type::Integer { bits } => self.out.int(bits),
            Type::Float(kind @ (FloatKind::Half | FloatKind::Single | FloatKind::Double)) => {
                self.out.float(kind.bits())
            }
            Type::Float(kind) => {
                return Err(unsupported(format!(
                    "floating-point numbers of the kind {kind:?}"
                )));
            }
            Type::Pointer(space) => {
                let byte = self.out.int(8);
                self.out.pointer(storage_class(space)?, byte)
            }
            Type::Vector { element, len } => {
                const MAX_LANES: u32 = 4096;
                if !(1..=MAX_LANES).contains(&len) {
                    return Err(unsupported(format!("a vector of {len} lanes")));
                }
                let element = self.ty_in(module, element)?;
                self.out.vector(element, len)
            }
            Type::Array { len: 0, .. } => {
                return Err(unsupported("an empty array inside another type"));
            }
            Type::Array { element, len } => self.array(module, element, len)?,
            Type::Struct { fields, packed, .. } => {
                let mut operands = Operands::new();
                for &field in &types.lists[fields] {
                    operands.push(self.ty_in(module, field)?.into());
                }
                let identity = if packed {
                    Identity::PackedStruct
                } else {
                    Identity::None
                };
                self.out.compound(Op::TypeStruct, &operands, identity)
            }
            Type::Opaque { name } => {
                let name: Operands = string_words(&types.names[name]).map(Word::from).collect();
                self.out.compound(Op::TypeOpaque, &name, Identity::None)
            }
            Type::Function { .. } => self.signature(module, id, None)?.ty,
            Type::Target {
                name,
                types: parameters,
                integers,
            } => {
                let parameter = match types.lists[parameters].first() {
                    Some(&ty) => Some(self.ty_in(module, ty)?),
                    None => None,
                };
                self.target_type(&types.names[name], parameter, &types.integers[integers])?
            }
            Type::Label | Type::Metadata | Type::Token => {
                return Err(unsupported("a label, metadata or token value"));
            }
        })
    }

    pub(super) fn target_type(
        &mut self,
        name: &[u8],
        parameter: Option<Ty>,
        integers: &[u32],
    ) -> Result<Ty> {
        /// The literal operands of `OpTypeImage`, from the dimension to the access qualifier.
        const IMAGE_LITERALS: usize = 7;
        let mut operands = Operands::new();
        let op = match (name, parameter, integers) {
            (b"spirv.Event", ..) => Op::TypeEvent,
            (b"spirv.Sampler", ..) => Op::TypeSampler,
            (b"spirv.Image", Some(sampled), &[dimension, .., access])
                if integers.len() == IMAGE_LITERALS =>
            {
                self.out.need(Feature::ImageBasic);
                if dimension == Dim::Dim1D as u32 {
                    self.out.need(Feature::Sampled1D);
                }
                if dimension == Dim::DimBuffer as u32 {
                    self.out.need(Feature::SampledBuffer);
                }
                if access == AccessQualifier::ReadWrite as u32 {
                    self.out.need(Feature::ImageReadWrite);
                }
                operands.push(sampled.into());
                operands.extend(integers.iter().copied().map(Word::from));
                Op::TypeImage
            }
            (b"spirv.SampledImage", ..) => {
                let image = self.target_type(b"spirv.Image", parameter, integers)?;
                operands.push(image.into());
                Op::TypeSampledImage
            }
            (b"spirv.CooperativeMatrixKHR", Some(component), [_scope, _rows, _columns, _use]) => {
                self.out.need(Feature::CooperativeMatrix);
                operands.push(component.into());
                for &integer in integers {
                    operands.push(self.out.u32(integer).id);
                }
                Op::TypeCooperativeMatrixKHR
            }
            _ => return Err(unsupported(format!("the type {}", name.escape_ascii()))),
        };
        Ok(self.out.compound(op, &operands, Identity::None))
    }

    /// The signature of a function type. A parameter points to bytes unless an attribute names its
    /// pointee.
    pub(super) fn signature(
        &mut self,
        module: &Module<'_>,
        id: TypeId,
        attributes: Option<AttributeListId>,
    ) -> Result<Signature> {
        self.signature_with(module, id, attributes, |_| None)
    }

    /// As [`Self::signature`], where `guess` may give the pointee of the other parameters.
    pub(super) fn signature_with(
        &mut self,
        module: &Module<'_>,
        id: TypeId,
        attributes: Option<AttributeListId>,
        guess: impl Fn(u32) -> Option<TypeId>,
    ) -> Result<Signature> {
        let Type::Function {
            result,
            parameters,
            variadic,
        } = module.types[id]
        else {
            return Err(ill_formed());
        };
        if variadic {
            return Err(unsupported("a function with variable arguments"));
        }
        let result = self.ty_in(module, result)?;
        let mut translated = SmallVec::new();
        let mut operands = Operands::from_slice(&words![result]);
        for (index, &parameter) in (0..).zip(&module.types.lists[parameters]) {
            let stated_pointee = || {
                module
                    .attributes
                    .at(attributes, Place::Parameter(index))
                    .type_in_memory()
            };
            let ty = if let Type::Pointer(space) = module.types[parameter]
                && let Some(pointee) = stated_pointee().or_else(|| guess(index))
            {
                let pointee = self.ty_in(module, pointee)?;
                self.out.pointer(storage_class(space)?, pointee)
            } else {
                self.ty_in(module, parameter)?
            };
            translated.push(ty);
            operands.push(ty.into());
        }
        let ty = self
            .out
            .compound(Op::TypeFunction, &operands, Identity::None);
        Ok(Signature {
            ty,
            result,
            parameters: translated,
        })
    }

    /// The storage class and pointee of a pointer, or of the pointers in a vector.
    pub(super) fn pointer_parts(&self, ty: Ty) -> Result<(StorageClass, Ty)> {
        match self.out.shape(self.out.scalar(ty)) {
            Shape::Pointer(class, pointee) => Ok((class, pointee)),
            _ => Err(ill_formed()),
        }
    }

    /// The type of pointers like those of type `like`, but to `pointee`.
    pub(super) fn pointer_like(&mut self, like: Ty, class: StorageClass, pointee: Ty) -> Ty {
        let pointer = self.out.pointer(class, pointee);
        self.out.vector(pointer, self.out.lanes(like).unwrap_or(1))
    }

    /// The same address, as a pointer to `pointee`.
    pub(super) fn point_to(&mut self, pointer: Val, pointee: Ty) -> Result<Val> {
        let (class, current) = self.pointer_parts(pointer.ty)?;
        if current == pointee {
            return Ok(pointer);
        }
        let ty = self.pointer_like(pointer.ty, class, pointee);
        if let Some(&(id, block)) = self.known.casts.get(&(pointer.id, ty))
            && self.flow.dominates_here(block)
        {
            return Ok(Val { id, ty });
        }
        let cast = self.compute(Op::Bitcast, ty, &words![pointer]);
        if let Some(block) = self.flow.label {
            self.known.casts.insert((pointer.id, ty), (cast.id, block));
        }
        Ok(cast)
    }

    /// The value with the type `ty`, from which its own may differ only in what it points to.
    pub(super) fn coerce(&mut self, value: Val, ty: Ty) -> Result<Val> {
        if value.ty == ty {
            return Ok(value);
        }
        if let Ok((_, pointee)) = self.pointer_parts(ty)
            && let Ok(cast) = self.point_to(value, pointee)
            && cast.ty == ty
        {
            return Ok(cast);
        }
        Err(unsupported(
            "a value of another type than its user declares",
        ))
    }
}
