//! The tables of the output, which fill as things are used.

use syclink_ir::{AttributeListId, Id, NodeId, Scope, ValueId};

use super::attributes::AttributeTable;
use super::constants::ConstantTable;
use super::interner::Interner;
use super::nodes::NodeTable;
use super::spec_builtins::{self, Builtin};
use super::types::TypeTable;
use super::{Contents, ItemId, Selection, SourceId};

/// Where an id comes from: a module, or the body of an item.
#[derive(Clone, Copy)]
pub struct Origin<'s> {
    pub source: SourceId,
    body: Option<ItemId>,
    pub scope: Scope<'s>,
}

/// An id that is unique across all sources and bodies: its source, its body if it belongs to one,
/// and the id there.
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
            origin.body = Some(id);
            origin.scope.body = Some(body);
        }
        origin
    }

    pub fn value_key(self, id: ValueId) -> Key<ValueId> {
        let is_shared = id.index() < self.scope.module.value_count();
        Key(self.source, if is_shared { None } else { self.body }, id)
    }

    pub fn node_key(self, id: NodeId) -> Key<NodeId> {
        let is_shared = id.index() < self.scope.metadata.nodes.table.len();
        Key(self.source, if is_shared { None } else { self.body }, id)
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
    /// The functions that the output declares beyond its items. They are numbered after those.
    pub builtins: Interner<Builtin>,
    item_count: u64,
}

impl<'s> Tables<'s> {
    pub fn new(selection: &'s Selection<'s>) -> Self {
        // LLVM lists attachments by the number of their kind, so they keep the order of the first
        // source.
        let mut kinds = Interner::default();
        if selection.anonymity.is_none()
            && let Some(first) = selection.sources.first()
        {
            for name in first.metadata.kinds.iter() {
                kinds.intern(name.as_str());
            }
        }
        let numbered_keys = match selection.anonymity {
            Some(anonymity) => anonymity.numbered,
            None => &[],
        };
        let mut types = TypeTable::new(selection);
        let item_count = selection.items.len() as u64;
        let builtins = spec_builtins::builtins(selection, &mut types);
        Self {
            selection,
            types,
            attributes: AttributeTable::new(numbered_keys),
            constants: ConstantTable::new(selection, item_count + builtins.len()),
            nodes: NodeTable::new(selection.anonymity.is_some()),
            kinds,
            // LLVM takes these two by number, whatever their names.
            sync_scopes: Interner::from_iter(["singlethread", ""]),
            bundle_tags: Interner::default(),
            builtins,
            item_count,
        }
    }

    /// The value number of a global or a constant. Poison, if it needs a global that is not
    /// selected.
    pub fn constant(&mut self, origin: Origin<'_>, id: ValueId) -> u64 {
        self.constants.required(origin, id, &mut self.types)
    }

    /// The number of a list of attributes, or zero for none.
    pub fn attribute_list(&mut self, origin: Origin<'_>, list: Option<AttributeListId>) -> u64 {
        self.attributes.number(origin, list, &mut self.types)
    }

    /// The value number of one of the builtins.
    pub fn builtin_number(&mut self, builtin: Builtin) -> u64 {
        self.item_count + self.builtins.intern(builtin)
    }
}
