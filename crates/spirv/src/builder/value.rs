//! The values and the types of a fragment.

use smallvec::SmallVec;
use spirv::StorageClass;

use crate::fragment::Word;

/// An array of words, from ids, values, types and numbers.
macro_rules! words {
    ($($word:expr),* $(,)?) => { [$($crate::fragment::Word::from($word)),*] };
}
pub(crate) use words;

/// The operands of one instruction.
pub(crate) type Operands = SmallVec<[Word; 8]>;

/// A value and its type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Val {
    pub id: Word,
    pub ty: Ty,
}

impl From<Val> for Word {
    fn from(value: Val) -> Self {
        value.id
    }
}

/// A type of one fragment. Types of the same structure are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ty(pub(super) u32);

impl From<Ty> for Word {
    fn from(ty: Ty) -> Self {
        Self::Declared(ty.0)
    }
}

/// What a type is, as far as instructions depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Ty, u32),
    Pointer(StorageClass, Ty),
    /// A struct or an array.
    Aggregate,
    Other,
}
