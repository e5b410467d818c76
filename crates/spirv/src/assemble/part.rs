//! What assembly is given.

use syclink_ir::{Linkage, Scope, SymbolId};

use crate::error::{Unsupported, unsupported};
use crate::fragment::Fragment;

/// A symbol that a module may hold.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The symbol, by which other fragments refer to it.
    pub symbol: SymbolId,
    /// Its name.
    pub name: &'a str,
    /// Whether the module gives it a number in place of that name. It must not be visible.
    pub is_anonymous: bool,
    /// The linkage of its definition, or `None` if the fragment is a declaration.
    pub linkage: Option<Linkage>,
    /// Its code, or why it has none. That matters only if it is needed, which builtins and the
    /// names of specialization constants no longer are.
    pub fragment: std::result::Result<&'a Fragment, &'a Unsupported>,
    /// What the fragment was translated from. Debug records are read from it.
    pub scope: Scope<'a>,
}

impl<'a> Part<'a> {
    pub(super) fn translated(&self) -> Result<&'a Fragment> {
        self.fragment.map_err(|cause| (self.symbol, cause.clone()))
    }

    /// Whether the module offers it to others.
    pub(super) fn is_visible(&self) -> bool {
        self.linkage
            .is_some_and(|linkage| !linkage.is_local() && linkage != Linkage::AvailableExternally)
    }
}

/// A failure, and the symbol to blame.
pub(super) type Result<T> = std::result::Result<T, (SymbolId, Unsupported)>;

pub(super) fn blame(part: Part<'_>, what: &'static str) -> (SymbolId, Unsupported) {
    (part.symbol, unsupported(what))
}
