//! What a link decides about code, for the emitters to apply as they write it.

use crate::{Alignment, InstructionId, TypeId, ValueId, id};

id! {
    /// A global of the whole link: one definition, or one name that nothing defines.
    pub SymbolId
}

/// What takes the place of an instruction in one image: a call, or a store that is removed. Its ids
/// are those of the instruction's body.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Replacement {
    pub instruction: InstructionId,
    pub action: Action,
}

/// What is done in the place of an instruction.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Action {
    /// Nothing. The instruction has no result.
    Remove,
    /// The value stands for the instruction's result.
    Result(SpecValue),
    /// The value is stored, and then each of `bytes` over it.
    Store {
        pointer: ValueId,
        value: SpecValue,
        bytes: Vec<ByteStore>,
    },
    /// A private array is allocated, and its address stands for the instruction's result.
    Alloca {
        element: TypeId,
        alignment: Alignment,
        length: SpecValue,
    },
}

/// A store of one byte, at an offset from the pointer of an [`Action::Store`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct ByteStore {
    pub offset: u32,
    pub value: SpecValue,
}

/// The type of a [`SpecValue`].
#[derive(Clone, Copy, Debug)]
pub enum SpecType {
    /// `i8`, which the module's table of types may lack.
    Byte,
    /// A type of the module.
    Of(TypeId),
}

/// How to get the value of a specialization constant, or of a part of one.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum SpecValue {
    /// A number, which the runtime can replace if it has an id.
    Scalar {
        ty: SpecType,
        bits: u64,
        id: Option<u32>,
    },
    /// An undefined value.
    Padding {
        ty: TypeId,
    },
    Composite {
        ty: TypeId,
        members: Vec<SpecValue>,
    },
    /// A load from the buffer that the runtime passes.
    Load {
        ty: SpecType,
        buffer: ValueId,
        offset: u32,
        alignment: Alignment,
    },
    /// The lowest bit of a byte, as the `i1` that `ty` is.
    Boolean {
        ty: TypeId,
        byte: Box<SpecValue>,
    },
}

impl SpecValue {
    /// The type of the value.
    pub fn ty(&self) -> SpecType {
        match *self {
            Self::Scalar { ty, .. } | Self::Load { ty, .. } => ty,
            Self::Padding { ty } | Self::Composite { ty, .. } | Self::Boolean { ty, .. } => {
                SpecType::Of(ty)
            }
        }
    }
}
