//! What to write: globals chosen from many modules.

use syclink_ir::{
    Body, Comdat, GlobalId, Linkage, Metadata, Module, Replacement, Table, ValueId, Visibility, id,
};

id! {
    /// A module that a [`Selection`] takes globals from.
    pub SourceId
}

id! {
    /// A global of the module to be written.
    pub ItemId
}

/// A module that globals are taken from.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Source<'a> {
    pub module: &'a Module<'a>,
    pub metadata: &'a Metadata<'a>,
}

/// What an [`Item`] is defined as.
pub enum Contents<'a> {
    /// Nothing. The global keeps its attributes; a former definition loses its attachments.
    Declaration,
    /// The variable's own initializer, or the alias's own target.
    Initializer,
    /// The function's code.
    Body(&'a Body<'a>),
    /// An array of these constants, for a variable with appending linkage.
    Appended(Vec<(SourceId, ValueId)>),
}

/// A global of the module to be written. What is not given here is taken from the source's global.
#[allow(missing_docs)]
pub struct Item<'a> {
    pub source: SourceId,
    pub global: GlobalId,
    pub name: &'a str,
    /// A declaration is written as external, unless this is `ExternWeak`.
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub comdat: Option<Comdat<'a>>,
    pub contents: Contents<'a>,
    /// What takes the place of a body's reads of specialization constants, sorted by instruction.
    pub spec_calls: &'a [Replacement],
}

/// The globals that make up one module.
pub struct Selection<'a> {
    /// The first gives the triple, the data layout and the source file name.
    pub sources: Table<SourceId, Source<'a>>,
    /// In output order. Names are unique.
    pub items: Table<ItemId, Item<'a>>,
    /// The item that a source's global stands for. One without an item becomes poison in code, and
    /// null in metadata.
    pub resolve: &'a (dyn Fn(SourceId, GlobalId) -> Option<ItemId> + 'a),
    /// Without this, all is written as it was read.
    pub anonymity: Option<Anonymity<'a>>,
}

/// Keeps out of a module what reveals where its sources were and what else they held. The source
/// file name and the numbers that LLVM appends to the names of structs always go.
#[derive(Clone, Copy)]
pub struct Anonymity<'a> {
    /// The names of attachments and of named metadata to leave out.
    pub omitted: &'a [&'a str],
    /// The keys of attributes whose values only serve as identifiers. Each distinct value becomes a
    /// number.
    pub numbered: &'a [&'a str],
}

impl Selection<'_> {
    pub(super) fn omits(&self, name: &str) -> bool {
        self.anonymity
            .is_some_and(|anonymity| anonymity.omitted.contains(&name))
    }
}
