//! Translates LLVM IR to SPIR-V for OpenCL and Level Zero.
//!
//! The work is cut as in a compiler and a linker. A [`Translator`] turns one function or variable
//! into a [`Fragment`]: SPIR-V with ids of its own, and a list of the types, constants and symbols
//! that it needs. [`assemble`] joins fragments into a module, which takes only merging those lists
//! and renumbering. So a function that many images hold is translated once, and all cores can work
//! on one large image.
//!
//! Nothing is guessed: whatever has no exact translation here is [`Unsupported`].

mod assemble;
mod builder;
mod debug;
mod feature;
mod fragment;
mod lower;
mod mangling;
mod options;

use std::borrow::Cow;

use syclink_ir::{Global, GlobalId, Module, Scope, SpecCall, SymbolId};

pub use crate::assemble::{Part, assemble};
pub use crate::debug::DebugLevel;
pub use crate::fragment::Fragment;
pub use crate::lower::{Translator, is_open_cl_function};
pub use crate::mangling::base_name;
pub use crate::options::Options;

/// The function or variable to translate.
pub struct Subject<'a> {
    /// Its symbol.
    pub symbol: SymbolId,
    /// Its place in the module of `scope`.
    pub global: GlobalId,
    /// Its module, and its body if it has one.
    pub scope: Scope<'a>,
    /// What the link made of each global that it refers to.
    pub resolve: &'a dyn Fn(GlobalId) -> Option<Target<'a>>,
    /// The replacements for its reads of specialization constants, sorted by call.
    pub spec_calls: &'a [SpecCall],
}

/// The definition or declaration that a reference was bound to.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Target<'a> {
    pub symbol: SymbolId,
    pub module: &'a Module<'a>,
    pub global: &'a Global<'a>,
}

/// A construct that cannot be translated, worded to follow "uses".
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(Box<Cow<'static, str>>);

type Result<T, E = Unsupported> = std::result::Result<T, E>;

#[cold]
fn unsupported(what: impl Into<Cow<'static, str>>) -> Unsupported {
    Unsupported(Box::new(what.into()))
}

/// The error for IR that LLVM's verifier would refuse.
#[cold]
fn ill_formed() -> Unsupported {
    unsupported("an instruction or constant whose operands do not fit it")
}
