//! Writes a fragment. This layer knows SPIR-V and nothing of LLVM.

mod arithmetic;
mod code;
mod types;
mod value;

pub(crate) use self::code::Builder;
pub(crate) use self::types::number_words;
pub(crate) use self::value::{Operands, Shape, Ty, Val, words};
