//! What a translation is given.

use syclink_ir::{Global, GlobalId, Module, Replacement, Scope, SymbolId};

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
    /// What takes the place of some of its instructions, sorted by instruction.
    pub replacements: &'a [Replacement],
}

/// The definition or declaration that a reference was bound to.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Target<'a> {
    pub symbol: SymbolId,
    pub module: &'a Module<'a>,
    pub global: &'a Global<'a>,
}
