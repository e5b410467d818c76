//! Types, and conversions between the types of pointers.

use spirv::{Op, StorageClass};
use syclink_ir::{AttributeKind, AttributeListId, FloatKind, Module, Place, Type, TypeId, ValueId};

use super::Lowering;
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
    pub parameters: smallvec::SmallVec<[Ty; 8]>,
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
        let (element, size) = (self.ty_in(module, element)?, self.out.int(64));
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
                let fields = types.lists[fields]
                    .iter()
                    .map(|&field| self.ty_in(module, field).map(Word::from));
                let fields = fields.collect::<Result<Operands>>()?;
                self.out.compound(
                    Op::TypeStruct,
                    &fields,
                    if packed {
                        Identity::PackedStruct
                    } else {
                        Identity::None
                    },
                )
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
                let parameter = types.lists[parameters]
                    .first()
                    .map(|&ty| self.ty_in(module, ty))
                    .transpose()?;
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
        let (op, operands) = match (name, parameter, integers) {
            (b"spirv.Event", ..) => (Op::TypeEvent, Operands::new()),
            (b"spirv.Sampler", ..) => (Op::TypeSampler, Operands::new()),
            (b"spirv.Image", Some(sampled), &[dimension, .., access]) if integers.len() == 7 => {
                self.out.need(Feature::ImageBasic);
                let features = [
                    (dimension == spirv::Dim::Dim1D as u32, Feature::Sampled1D),
                    (
                        dimension == spirv::Dim::DimBuffer as u32,
                        Feature::SampledBuffer,
                    ),
                    (
                        access == spirv::AccessQualifier::ReadWrite as u32,
                        Feature::ImageReadWrite,
                    ),
                ];
                features
                    .into_iter()
                    .filter(|&(needed, _)| needed)
                    .for_each(|(_, feature)| self.out.need(feature));
                (
                    Op::TypeImage,
                    words![sampled]
                        .into_iter()
                        .chain(integers.iter().copied().map(Word::from))
                        .collect(),
                )
            }
            (b"spirv.SampledImage", ..) => (
                Op::TypeSampledImage,
                Operands::from_slice(&words![self.target_type(
                    b"spirv.Image",
                    parameter,
                    integers
                )?]),
            ),
            (b"spirv.CooperativeMatrixKHR", Some(component), [_, _, _, _]) => {
                self.out.need(Feature::CooperativeMatrix);
                let shape = integers.iter().map(|&integer| self.out.u32(integer).id);
                (
                    Op::TypeCooperativeMatrixKHR,
                    words![component].into_iter().chain(shape).collect(),
                )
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
        let parameters = (0..)
            .zip(&module.types.lists[parameters])
            .map(|(index, &parameter)| {
                let Type::Pointer(space) = module.types[parameter] else {
                    return self.ty_in(module, parameter);
                };
                let attributes = module.attributes.at(attributes, Place::Parameter(index));
                let stated = attributes
                    .ty(AttributeKind::BY_VAL)
                    .or_else(|| attributes.ty(AttributeKind::STRUCT_RETURN));
                let Some(pointee) = stated.or_else(|| guess(index)) else {
                    return self.ty_in(module, parameter);
                };
                let pointee = self.ty_in(module, pointee)?;
                Ok(self.out.pointer(storage_class(space)?, pointee))
            });
        let parameters = parameters.collect::<Result<smallvec::SmallVec<_>>>()?;
        let operands: Operands = [result]
            .iter()
            .chain(&parameters)
            .map(|&ty| ty.into())
            .collect();
        Ok(Signature {
            ty: self
                .out
                .compound(Op::TypeFunction, &operands, Identity::None),
            result,
            parameters,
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
        let cast = self
            .pointer_parts(ty)
            .and_then(|(_, pointee)| self.point_to(value, pointee));
        cast.ok()
            .filter(|cast| cast.ty == ty)
            .ok_or_else(|| unsupported("a value of another type than its user declares"))
    }
}
