//! The fields of one debug record, by position.

use crate::{Field, Node, NodeId, Scope};

/// A field that is missing, or of another kind than is asked for, reads as zero or null. Older
/// versions of LLVM write fewer fields.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    scope: Scope<'a>,
    fields: &'a [Field],
}

impl<'a> Fields<'a> {
    /// The record code and the fields of a node, if it is a debug record.
    #[inline]
    pub fn at(scope: Scope<'a>, node: NodeId) -> Option<(u32, Self)> {
        let (Node::Debug { code, fields }, nodes) = scope.node(node) else {
            return None;
        };
        let fields = &nodes.fields[fields];
        Some((code, Self { scope, fields }))
    }

    #[inline]
    pub fn len(self) -> usize {
        self.fields.len()
    }

    #[inline]
    pub fn node(self, position: usize) -> Option<NodeId> {
        match *self.fields.get(position)? {
            Field::Node(node) => node,
            Field::Number(_) => None,
        }
    }

    /// A number, or the integer constant that a node wraps.
    #[inline]
    pub fn number(self, position: usize) -> u64 {
        match self.fields.get(position) {
            Some(&Field::Number(number)) => number,
            Some(&Field::Node(node)) => self.scope.node_integer(node).unwrap_or(0),
            None => 0,
        }
    }
}
