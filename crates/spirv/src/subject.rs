//! What a translation is given.

use syclink_ir::{Global, GlobalId, Module, Scope, SpecCall, SymbolId};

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
