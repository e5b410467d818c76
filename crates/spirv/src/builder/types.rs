//! Types and constants.

use spirv::{Op, StorageClass};

use super::code::Builder;
use super::value::{Operands, Shape, Ty, Val, words};
use crate::feature::Feature;
use crate::fragment::{Identity, Word};

impl Builder {
    pub fn shape(&self, ty: Ty) -> Shape {
        self.shapes[ty.0 as usize]
    }

    /// The element type of a vector; any other type is its own scalar.
    pub fn scalar(&self, ty: Ty) -> Ty {
        match self.shape(ty) {
            Shape::Vector(element, _) => element,
            _ => ty,
        }
    }

    pub fn lanes(&self, ty: Ty) -> Option<u32> {
        match self.shape(ty) {
            Shape::Vector(_, lanes) => Some(lanes),
            _ => None,
        }
    }

    pub fn is_bool(&self, ty: Ty) -> bool {
        self.shape(self.scalar(ty)) == Shape::Bool
    }

    /// The width of a number or of a vector's numbers, and 0 for any other type.
    pub fn bits(&self, ty: Ty) -> u32 {
        match self.shape(self.scalar(ty)) {
            Shape::Bool => 1,
            Shape::Int(bits) | Shape::Float(bits) => bits,
            _ => 0,
        }
    }

    pub fn void(&mut self) -> Ty {
        self.simple(Shape::Void)
    }

    /// An integer type; one bit makes it the Boolean type.
    pub fn int(&mut self, bits: u32) -> Ty {
        match bits {
            1 => self.simple(Shape::Bool),
            _ => self.simple(Shape::Int(bits)),
        }
    }

    pub fn float(&mut self, bits: u32) -> Ty {
        self.simple(Shape::Float(bits))
    }

    /// A vector type. SPIR-V has none of one lane, so that is the element itself.
    pub fn vector(&mut self, element: Ty, lanes: u32) -> Ty {
        if lanes == 1 {
            element
        } else {
            self.simple(Shape::Vector(element, lanes))
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Ty) -> Ty {
        self.simple(Shape::Pointer(class, pointee))
    }

    /// The integer type with as many lanes as `like`.
    pub fn int_like(&mut self, like: Ty, bits: u32) -> Ty {
        let element = self.int(bits);
        self.vector(element, self.lanes(like).unwrap_or(1))
    }

    pub fn array(&mut self, element: Ty, len: Val) -> Ty {
        self.compound(Op::TypeArray, &words![element, len], Identity::None)
    }

    /// Any type that has no [`Shape`] of its own.
    pub fn compound(&mut self, op: Op, operands: &[Word], identity: Identity) -> Ty {
        let is_packed = identity == Identity::PackedStruct;
        let mut key = Operands::from_slice(&words![op as u32, u32::from(is_packed)]);
        key.extend_from_slice(operands);
        if let Some(&ty) = self.compound_types.get(&key) {
            return ty;
        }
        let shape = if matches!(op, Op::TypeArray | Op::TypeStruct) {
            Shape::Aggregate
        } else {
            Shape::Other
        };
        let declaration = self.declaration(op, None, operands, identity);
        let ty = Ty(self.add(declaration, shape));
        self.compound_types.insert(key, ty);
        ty
    }

    fn simple(&mut self, shape: Shape) -> Ty {
        if let Some(&ty) = self.simple_types.get(&shape) {
            return ty;
        }
        if let Some(feature) = self.feature_of(shape) {
            self.need(feature);
        }
        let (op, operands): (_, &[Word]) = match shape {
            Shape::Bool => (Op::TypeBool, &[]),
            // In kernels, integer types have no signedness (section 2.16.3).
            Shape::Int(bits) => (Op::TypeInt, &words![bits, 0]),
            Shape::Float(bits) => (Op::TypeFloat, &words![bits]),
            Shape::Vector(element, lanes) => (Op::TypeVector, &words![element, lanes]),
            Shape::Pointer(class, pointee) => (Op::TypePointer, &words![class as u32, pointee]),
            Shape::Void | Shape::Aggregate | Shape::Other => (Op::TypeVoid, &[]),
        };
        if let Shape::Vector(element, _) = shape
            && let Shape::Pointer(..) = self.shape(element)
        {
            self.need(Feature::GatherScatter);
        }
        let declaration = self.declaration(op, None, operands, Identity::None);
        let ty = Ty(self.add(declaration, shape));
        self.simple_types.insert(shape, ty);
        ty
    }

    fn feature_of(&self, shape: Shape) -> Option<Feature> {
        Some(match shape {
            Shape::Int(8) => Feature::Int8,
            Shape::Int(16) => Feature::Int16,
            Shape::Int(64) => Feature::Int64,
            Shape::Int(bits) if bits != 32 => Feature::ArbitraryIntegers,
            Shape::Float(16) => Feature::Float16Buffer,
            Shape::Float(64) => Feature::Float64,
            Shape::Vector(_, 8 | 16) => Feature::Vector16,
            Shape::Vector(_, 5..) => Feature::AnyVector,
            Shape::Pointer(StorageClass::Generic, _) => Feature::GenericPointer,
            Shape::Pointer(StorageClass::CodeSectionINTEL, _) => Feature::FunctionPointers,
            _ => return None,
        })
    }

    /// The constant with these bits, cut to the type's width. A vector has them in every lane.
    pub fn number(&mut self, ty: Ty, bits: impl Into<u128>) -> Val {
        let width = self.bits(ty);
        let unused = u128::BITS.saturating_sub(width);
        let mask = u128::MAX.checked_shr(unused).unwrap_or(0);
        let bits = bits.into() & mask;
        if let Some(&id) = self.numbers.get(&(ty, bits)) {
            return Val { id, ty };
        }
        let (op, operands): (_, Operands) = match self.shape(ty) {
            Shape::Bool if bits == 0 => (Op::ConstantFalse, Operands::new()),
            Shape::Bool => (Op::ConstantTrue, Operands::new()),
            Shape::Int(_) | Shape::Float(_) => (Op::Constant, number_words(bits, width).collect()),
            Shape::Vector(element, lanes) if bits != 0 => (
                Op::ConstantComposite,
                Operands::from_elem(self.number(element, bits).id, lanes as usize),
            ),
            _ => (Op::ConstantNull, Operands::new()),
        };
        let constant = self.declare(op, ty, &operands, Identity::None);
        self.numbers.insert((ty, bits), constant.id);
        constant
    }

    /// Zero, null, or an aggregate of them.
    pub fn zero(&mut self, ty: Ty) -> Val {
        self.number(ty, 0u8)
    }

    pub fn all_ones(&mut self, ty: Ty) -> Val {
        self.number(ty, u128::MAX)
    }

    pub fn u32(&mut self, value: u32) -> Val {
        let ty = self.int(32);
        self.number(ty, value)
    }

    pub fn undefined(&mut self, ty: Ty) -> Val {
        self.declare(Op::Undef, ty, &[], Identity::None)
    }

    /// A number that the runtime can replace.
    pub fn spec_constant(&mut self, ty: Ty, bits: u64, id: u32) -> Val {
        let (op, operands): (_, Operands) = match self.shape(ty) {
            Shape::Bool if bits == 0 => (Op::SpecConstantFalse, Operands::new()),
            Shape::Bool => (Op::SpecConstantTrue, Operands::new()),
            _ => (
                Op::SpecConstant,
                number_words(bits.into(), self.bits(ty)).collect(),
            ),
        };
        self.declare(op, ty, &operands, Identity::SpecId(id))
    }
}

/// The literal words of a number, lowest first.
pub(crate) fn number_words(bits: u128, width: u32) -> impl Iterator<Item = Word> {
    (0..width.div_ceil(32))
        .map(move |word| Word::Literal(bits.checked_shr(word * 32).unwrap_or(0) as u32))
}
