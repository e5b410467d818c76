//! The tables of the output, which fill as things are used.

use syclink_ir::{Id, NodeId, Scope, ValueId};

use super::attributes::AttributeTable;
use super::constants::ConstantTable;
use super::interner::Interner;
use super::nodes::NodeTable;
use super::spec_calls::{self, Builtin};
use super::types::TypeTable;
use super::{Contents, ItemId, Selection, SourceId};

/// Where an id comes from: a module, or the body of an item.
#[derive(Clone, Copy)]
pub struct Origin<'s> {
    pub source: SourceId,
    body: Option<ItemId>,
    pub scope: Scope<'s>,
}

/// An id that is unique across all sources and bodies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key<I>(SourceId, Option<ItemId>, I);

impl<'s> Origin<'s> {
    pub fn of_source(selection: &Selection<'s>, source: SourceId) -> Self {
        let from = selection.sources[source];
        Self {
            source,
            body: None,
            scope: Scope {
                module: from.module,
                metadata: from.metadata,
                body: None,
            },
        }
    }

    pub fn of_item(selection: &Selection<'s>, id: ItemId) -> Self {
        let mut origin = Self::of_source(selection, selection.items[id].source);
        if let Contents::Body(body) = selection.items[id].contents {
            (origin.body, origin.scope.body) = (Some(id), Some(body));
        }
        origin
    }

    pub fn value_key(self, id: ValueId) -> Key<ValueId> {
        Key(
            self.source,
            self.body
                .filter(|_| id.index() >= self.scope.module.value_count()),
            id,
        )
    }

    pub fn node_key(self, id: NodeId) -> Key<NodeId> {
        Key(
            self.source,
            self.body
                .filter(|_| id.index() >= self.scope.metadata.nodes.table.len()),
            id,
        )
    }
}

/// Each table turns the ids of any source into numbers of the output.
pub struct Tables<'s> {
    pub selection: &'s Selection<'s>,
    pub types: TypeTable<'s>,
    pub attributes: AttributeTable<'s>,
    pub constants: ConstantTable<'s>,
    pub nodes: NodeTable<'s>,
    pub kinds: Interner<&'s str>,
    pub sync_scopes: Interner<&'s str>,
    pub bundle_tags: Interner<&'s str>,
    /// They follow the items.
    pub builtins: Interner<Builtin>,
    item_count: u64,
}

impl<'s> Tables<'s> {
    pub fn new(selection: &'s Selection<'s>) -> Self {
        // LLVM lists attachments by the number of their kind, so they keep the order of the first
        // source.
        let first = selection
            .sources
            .iter()
            .take(usize::from(selection.anonymity.is_none()));
        let kinds = first.flat_map(|first| first.metadata.kinds.iter().map(String::as_str));
        let mut types = TypeTable::new(selection);
        let (item_count, builtins) = (
            selection.items.len() as u64,
            spec_calls::builtins(selection, &mut types),
        );
        Self {
            selection,
            types,
            attributes: AttributeTable::new(
                selection
                    .anonymity
                    .map_or(&[], |anonymity| anonymity.numbered),
            ),
            constants: ConstantTable::new(selection, item_count + builtins.len()),
            nodes: NodeTable::new(selection.anonymity.is_some()),
            kinds: kinds.collect(),
            // LLVM takes these two by number, whatever their names.
            sync_scopes: Interner::from_iter(["singlethread", ""]),
            bundle_tags: Interner::default(),
            builtins,
            item_count,
        }
    }

    /// The value number of one of the builtins.
    pub fn builtin_number(&mut self, builtin: Builtin) -> u64 {
        self.item_count + self.builtins.intern(builtin)
    }
}
