//! The metadata that the output reaches.

use std::cmp::Reverse;

use gimli::constants::{DW_OP_consts, DW_OP_constu, DwOp};
use rustc_hash::FxHashMap;
use syclink_ir::debug::{self, CompileUnit, Expression, GlobalVariableExpression, Schema};
use syclink_ir::{Attachment, Field, Node, NodeId, Scope};

use super::bits::{BitWriter, StreamWriter};
use super::draft::{Draft, NodeRef, Numbering, Operand};
use super::interner::Interner;
use super::tables::{Key, Origin, Tables};
use crate::codes::{metadata as code, width};

/// A node that has a number, and gets a record when its turn comes. The graph is too deep for
/// recursion.
#[derive(Clone, Copy)]
enum Queued<'s> {
    Copy(Origin<'s>, NodeId),
    Value {
        ty: u64,
        value: u64,
    },
    /// A compile unit's list of variables, less those that are gone.
    Variables(Origin<'s>, NodeId),
}

#[derive(Default)]
pub struct NodeTable<'s> {
    strings: Interner<&'s [u8]>,
    found: FxHashMap<Key<NodeId>, NodeRef>,
    queue: Vec<(Key<NodeId>, Queued<'s>)>,
    /// The records of the first nodes of the queue.
    records: Draft,
    /// Whether the order of the sources' nodes must not show.
    is_anonymous: bool,
}

impl<'s> NodeTable<'s> {
    pub fn new(is_anonymous: bool) -> Self {
        Self {
            is_anonymous,
            ..Self::default()
        }
    }

    pub fn is_reached(&self, origin: Origin<'_>, id: NodeId) -> bool {
        self.found.contains_key(&origin.node_key(id))
    }

    fn enqueue(&mut self, key: Key<NodeId>, node: Queued<'s>) -> NodeRef {
        self.queue.push((key, node));
        NodeRef::Shared(self.queue.len() as u32 - 1)
    }

    /// The final numbers. Nodes keep the order of their sources, which spares LLVM's reader most
    /// forward references.
    pub fn numbering(&self, shared_values: u64) -> Numbering {
        let mut node_places = vec![0; self.queue.len()];
        for (place, index) in (0..).zip(self.order()) {
            node_places[index] = place;
        }
        Numbering {
            shared_values,
            strings: self.strings.len(),
            node_places,
        }
    }

    fn order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.queue.len());
        if self.is_anonymous {
            // Values come first. Any other node is found after one that uses it, so the reverse of
            // that order has few forward references too.
            order.sort_by_key(|&index| {
                let (_, node) = self.queue[index];
                let is_value = matches!(node, Queued::Value { .. });
                (!is_value, Reverse(index))
            });
        } else {
            order.sort_by_key(|&index| self.queue[index].0);
        }
        order
    }

    pub fn write(&self, stream: &mut StreamWriter, numbering: &Numbering) {
        let strings = self.strings.keys();
        if !strings.is_empty() {
            let mut lengths = BitWriter::default();
            for string in &strings {
                lengths.vbr(string.len() as u64, width::STRING_LENGTH);
            }
            let mut blob = lengths.finish();
            let head = [strings.len() as u64, blob.len() as u64];
            for string in &strings {
                blob.extend_from_slice(string);
            }
            stream.blob(code::STRINGS, &head, &blob);
        }
        self.records
            .write(stream, self.order().into_iter(), numbering);
    }
}

impl<'s> Tables<'s> {
    /// A node of the output. None for a value that the output lacks.
    fn optional_node(&mut self, origin: Origin<'s>, id: Option<NodeId>) -> Option<NodeRef> {
        let id = id?;
        let key = origin.node_key(id);
        if let Some(&node) = self.nodes.found.get(&key) {
            return Some(node);
        }
        let node = match origin.scope.node(id).0 {
            Node::String(text) => NodeRef::String(self.nodes.strings.intern(text) as u32),
            Node::Value(wrapped) => {
                let value = self.constants.number(origin, wrapped, &mut self.types)?;
                let ty = self
                    .types
                    .number(origin.source, origin.scope.type_of(wrapped));
                self.nodes.enqueue(key, Queued::Value { ty, value })
            }
            Node::Tuple { .. } | Node::Debug { .. } => {
                self.nodes.enqueue(key, Queued::Copy(origin, id))
            }
        };
        self.nodes.found.insert(key, node);
        Some(node)
    }

    /// A node of the output, for a place where null cannot stand. A value that the output lacks
    /// becomes poison.
    pub fn node(&mut self, origin: Origin<'s>, id: NodeId) -> NodeRef {
        if let Some(node) = self.optional_node(origin, Some(id)) {
            return node;
        }
        let scope = origin.scope;
        let wrapped = scope
            .node_value(Some(id))
            .expect("only values can be lacking");
        let ty = self.types.number(origin.source, scope.type_of(wrapped));
        let value = self.constants.poison(ty);
        self.nodes
            .enqueue(origin.node_key(id), Queued::Value { ty, value })
    }

    /// Adds a record of `start`, then the kind and the node of each attachment, if any is to be
    /// written.
    pub fn attachments(
        &mut self,
        origin: Origin<'s>,
        (code, start): (u32, Option<u64>),
        all: impl Iterator<Item = Attachment>,
        draft: &mut Draft,
    ) {
        let selection = self.selection;
        let mut kept = all
            .filter(|&attachment| !selection.omits(origin.scope.name_of(attachment)))
            .peekable();
        if kept.peek().is_some() {
            draft.numbers(start);
            for attachment in kept {
                draft.numbers([self.kinds.intern(origin.scope.name_of(attachment))]);
                draft.push(Operand::Node(self.node(origin, attachment.node)));
            }
            draft.end(code);
        }
    }

    /// Makes the records of all nodes so far, and of all that they reach.
    pub fn complete_nodes(&mut self) {
        let mut records = std::mem::take(&mut self.nodes.records);
        while let Some(&(_, node)) = self.nodes.queue.get(records.len()) {
            let code = match node {
                Queued::Copy(origin, id) => self.copy_node(origin, id, &mut records),
                Queued::Value { ty, value } => {
                    records.numbers([ty, value]);
                    code::VALUE
                }
                Queued::Variables(origin, list) => {
                    for &variable in origin.scope.tuple(list).iter().flatten() {
                        let stays = self.nodes.is_reached(origin, variable)
                            || has_constant_value(origin.scope, variable);
                        if stays {
                            let node = self.optional_node(origin, Some(variable));
                            records.push(Operand::OptionalNode(node));
                        }
                    }
                    code::TUPLE
                }
            };
            records.end(code);
        }
        self.nodes.records = records;
    }

    fn copy_debug_fields(
        &mut self,
        origin: Origin<'s>,
        code: u32,
        fields: &[Field],
        record: &mut Draft,
    ) {
        let schema = Schema::of(code).expect("the reader accepts only known records");
        let lists_variables = |position| {
            code == CompileUnit::CODE
                && position == debug::position::CompileUnit::global_variables as usize
        };
        for (position, &field) in fields.iter().enumerate() {
            let operand = match field {
                Field::Number(number) => Operand::Number(number),
                Field::Node(Some(list)) if lists_variables(position) => {
                    let pruned = Queued::Variables(origin, list);
                    Operand::OptionalNode(Some(self.nodes.enqueue(origin.node_key(list), pruned)))
                }
                Field::Node(Some(id)) if schema.is_required_node(position) => {
                    Operand::Node(self.node(origin, id))
                }
                Field::Node(id) => Operand::OptionalNode(self.optional_node(origin, id)),
            };
            record.push(operand);
        }
    }

    fn copy_node(&mut self, origin: Origin<'s>, id: NodeId, record: &mut Draft) -> u32 {
        match origin.scope.node(id) {
            (Node::Tuple { distinct, operands }, lists) => {
                for &operand in &lists.operands[operands] {
                    record.push(Operand::OptionalNode(self.optional_node(origin, operand)));
                }
                if distinct {
                    code::DISTINCT_TUPLE
                } else {
                    code::TUPLE
                }
            }
            (Node::Debug { code, fields }, lists) => {
                self.copy_debug_fields(origin, code, &lists.fields[fields], record);
                code
            }
            (Node::String(_) | Node::Value(_), _) => {
                unreachable!("strings and values are not queued for copying")
            }
        }
    }
}

/// The variables that a compile unit describes.
pub fn unit_variables<'s>(
    scope: Scope<'s>,
    unit: NodeId,
) -> impl Iterator<Item = NodeId> + use<'s> {
    let list = CompileUnit::at(scope, unit).and_then(CompileUnit::global_variables);
    scope.tuple(list).iter().flatten().copied()
}

/// Whether a debugger can show a variable that has no storage.
fn has_constant_value(scope: Scope<'_>, variable: NodeId) -> bool {
    let Some(variable) = GlobalVariableExpression::at(scope, variable) else {
        return false;
    };
    let Some(expression) = Expression::at(scope, variable.expression()) else {
        return false;
    };
    let first_operation = expression.elements().next();
    let starts_with = |operation: DwOp| first_operation == Some(operation.0.into());
    starts_with(DW_OP_constu) || starts_with(DW_OP_consts)
}
