//! What a link decides about code, for the emitters to apply as they write it.

use crate::{Alignment, InstructionId, TypeId, ValueId, id};

id! {
    /// A global of the whole link: one definition, or one name that nothing defines.
    pub SymbolId
}

/// A specialization constant, or a part of one.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum SpecValue {
    /// A number, which the runtime can replace if it has an id. An `i1` is specialized as an `i8`.
    Scalar {
        ty: TypeId,
        bits: u64,
        id: Option<u32>,
    },
    Padding {
        ty: TypeId,
    },
    Composite {
        ty: TypeId,
        members: Vec<SpecValue>,
    },
}

impl SpecValue {
    /// Its type, in the module of the call that reads it.
    pub fn ty(&self) -> TypeId {
        let (Self::Scalar { ty, .. } | Self::Padding { ty } | Self::Composite { ty, .. }) = *self;
        ty
    }
}

/// Where the value of a specialization constant comes from.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum SpecSource {
    Constant(SpecValue),
    /// A load from the buffer that the runtime passes. An `i1` is stored as an `i8`.
    Buffer {
        buffer: ValueId,
        alignment: Alignment,
        offset: u32,
        ty: TypeId,
    },
    /// No value: the instruction is the store by which unoptimised code passes the constant's name,
    /// and is dropped.
    Name,
}

/// Where the value of a specialization constant goes.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum SpecDestination {
    /// It is the call's result.
    Result,
    /// It is stored through this pointer.
    Memory(ValueId),
    /// It is the length of a private array, whose address is the call's result.
    ArrayLength {
        element: TypeId,
        alignment: Alignment,
    },
}

/// A call that reads a specialization constant, and what replaces it in one image.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct SpecCall {
    pub call: InstructionId,
    pub source: SpecSource,
    pub destination: SpecDestination,
    /// What a store of the value would not write.
    pub hidden_bytes: Vec<HiddenByte>,
}

/// A byte of a union that is padding in the union's LLVM type, which is that of just one member.
#[derive(Clone, Copy, Debug)]
pub struct HiddenByte {
    /// From the start of the constant.
    pub offset: u32,
    /// Its value unless the runtime replaces it.
    pub default: u8,
    /// By which the runtime replaces it.
    pub id: Option<u32>,
}
