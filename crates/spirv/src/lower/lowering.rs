//! The state of one translation, to which the other files of this module add methods.

use rustc_hash::FxHashMap;
use syclink_ir::{Body, GlobalId, InstructionId, NodeId, Scope, TypeId, ValueId};

use super::flow::Flow;
use crate::builder::{Builder, Ty, Val};
use crate::error::{Result, ill_formed};
use crate::fragment::Word;
use crate::options::Options;
use crate::subject::{Subject, Target};

/// What has been translated for the fragment at hand.
#[derive(Default)]
pub(super) struct Known {
    /// By the address of the type's module, since a symbol's type may come from any.
    pub types: FxHashMap<(usize, TypeId), Ty>,
    /// The module's constants and globals.
    pub shared_values: FxHashMap<ValueId, Val>,
    /// The body's values, from its first argument on.
    pub local_values: Vec<Option<Val>>,
    /// The casts of pointers, with the label of the block that holds each.
    pub casts: FxHashMap<(Word, Ty), (Word, Word)>,
    pub aliasing: FxHashMap<NodeId, Word>,
}

impl Known {
    pub fn clear(&mut self) {
        self.types.clear();
        self.shared_values.clear();
        self.local_values.clear();
        self.casts.clear();
        self.aliasing.clear();
    }
}

/// The translation of one subject.
pub(super) struct Lowering<'t, 'a> {
    pub out: &'t mut Builder,
    pub known: &'t mut Known,
    pub flow: &'t mut Flow,
    pub subject: &'t Subject<'a>,
    pub scope: Scope<'a>,
    pub options: &'t Options,
    /// The subject's own id.
    pub id: Word,
}

impl<'a> Lowering<'_, 'a> {
    pub fn target(&self, global: GlobalId) -> Result<Target<'a>> {
        (self.subject.resolve)(global).ok_or_else(ill_formed)
    }

    /// The subject, seen as a target.
    pub fn itself(&self) -> Target<'a> {
        let module = self.scope.module;
        Target {
            symbol: self.subject.symbol,
            module,
            global: &module.globals[self.subject.global],
        }
    }

    /// The node that an instruction has attached under a name.
    pub fn attached(&self, body: &Body<'_>, id: InstructionId, name: &str) -> Option<NodeId> {
        self.scope.find_attachment(body.attached_to(id), name)
    }

    /// The numbers in a metadata tuple.
    pub fn numbers(&self, node: NodeId) -> impl Iterator<Item = u32> + use<'a> {
        let scope = self.scope;
        scope
            .tuple(node)
            .iter()
            .filter_map(move |&operand| Some(scope.node_integer(operand)? as u32))
    }
}
