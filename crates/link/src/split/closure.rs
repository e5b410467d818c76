//! The symbols of one image.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use syclink_ir::{Global, Linkage, SymbolId};

use crate::resolve::program::Program;

/// A symbol in an image.
#[derive(Clone, Copy)]
pub(crate) struct ImageSymbol {
    pub symbol: SymbolId,
    /// The linkage of its definition, or `None` if the image only declares it.
    pub linkage: Option<Linkage>,
}

/// The symbols of one image.
pub(crate) struct Closure {
    /// The entry points, in link order.
    pub entries: Vec<SymbolId>,
    /// All symbols, in link order.
    pub symbols: Vec<ImageSymbol>,
}

impl Closure {
    pub fn position(&self, symbol: SymbolId) -> Option<usize> {
        self.symbols
            .binary_search_by_key(&symbol, |included| included.symbol)
            .ok()
    }

    pub fn defines(&self, symbol: SymbolId) -> bool {
        self.position(symbol)
            .is_some_and(|index| self.symbols[index].linkage.is_some())
    }

    pub fn definitions(&self) -> impl Iterator<Item = SymbolId> {
        self.symbols
            .iter()
            .filter(|included| included.linkage.is_some())
            .map(|included| included.symbol)
    }

    /// The definitions and the declarations.
    pub fn ids(&self) -> impl Iterator<Item = SymbolId> {
        self.symbols.iter().map(|included| included.symbol)
    }

    /// The functions that have their attachments: a definition that became a declaration loses
    /// them.
    pub fn described_functions(&self, program: &Program<'_>) -> impl Iterator<Item = SymbolId> {
        let is_described = |included: &&ImageSymbol| {
            let global = program.global(included.symbol);
            global.is_function() && global.is_definition() == included.linkage.is_some()
        };
        self.symbols
            .iter()
            .filter(is_described)
            .map(|included| included.symbol)
    }

    pub fn declarations(&self) -> impl Iterator<Item = SymbolId> {
        self.symbols
            .iter()
            .filter(|included| included.linkage.is_none())
            .map(|included| included.symbol)
    }

    /// The name of each symbol. A local symbol whose name is taken gets a number after it. That
    /// matters in SPIR-V too, whose consumers take functions of one name for the same.
    pub fn unique_names<'a>(&self, program: &Program<'a>) -> Vec<Cow<'a, str>> {
        let globals = || self.ids().map(|symbol| program.global(symbol));
        let may_clash = |global: &Global<'_>| global.linkage.is_local() && !global.name.is_empty();
        let mut taken = FxHashSet::<Cow<'a, str>>::default();
        if globals().any(may_clash) {
            let shared = globals().filter(|global| !global.linkage.is_local());
            taken.extend(shared.map(|global| global.name.into()));
        }
        // PTX allows no dot in a name. Its code generator would choose another name, which would
        // then differ from the one in the properties.
        let separator = if program.is_for("nvptx") { "" } else { "." };
        let mut suffix = 0;
        let mut names = Vec::with_capacity(self.symbols.len());
        for global in globals() {
            let mut name = Cow::Borrowed(global.name);
            while may_clash(global) && !taken.insert(name.clone()) {
                suffix += 1;
                name = format!("{}{separator}{suffix}", global.name).into();
            }
            names.push(name);
        }
        names
    }
}
