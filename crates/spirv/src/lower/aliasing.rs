//! Alias scopes, which are what `restrict` leaves behind after inlining.

use spirv::Op;
use syclink_ir::{Body, InstructionId, NodeId};

use super::lowering::Lowering;
use crate::builder::Operands;
use crate::feature::Feature;
use crate::fragment::{Section, Word};

impl Lowering<'_, '_> {
    /// The list of scopes that an access belongs to, and the list of those that it does not touch.
    pub(super) fn alias_lists(
        &mut self,
        body: &Body<'_>,
        access: InstructionId,
    ) -> [Option<Word>; 2] {
        let mut lists = [None; 2];
        if self.flow.has_alias_scopes {
            for attachment in body.attached_to(access) {
                match self.scope.name_of(attachment) {
                    "alias.scope" => lists[0] = self.alias_list(attachment.node),
                    "noalias" => lists[1] = self.alias_list(attachment.node),
                    _ => {}
                }
            }
        }
        lists
    }

    fn alias_list(&mut self, list: NodeId) -> Option<Word> {
        self.alias_declaration(Op::AliasScopeListDeclINTEL, list, |lowering| {
            let mut scopes = Operands::new();
            for &scope in lowering.scope.tuple(list) {
                scopes.push(lowering.alias_scope(scope?)?);
            }
            if scopes.is_empty() {
                None
            } else {
                Some(scopes)
            }
        })
    }

    fn alias_scope(&mut self, scope: NodeId) -> Option<Word> {
        self.alias_declaration(Op::AliasScopeDeclINTEL, scope, |lowering| {
            // A scope is a tuple of its name and its domain.
            let domain = lowering.scope.tuple_operand(scope, 1)?;
            let domain = lowering
                .alias_declaration(Op::AliasDomainDeclINTEL, domain, |_| Some(Operands::new()))?;
            Some(Operands::from_slice(&[domain]))
        })
    }

    fn alias_declaration(
        &mut self,
        op: Op,
        node: NodeId,
        operands: impl FnOnce(&mut Self) -> Option<Operands>,
    ) -> Option<Word> {
        if let Some(&id) = self.known.aliasing.get(&node) {
            return Some(id);
        }
        let operands = operands(self)?;
        let id = self.out.local();
        self.out.need(Feature::Aliasing);
        self.out.write(Section::Aliasing, op, &[id], &operands);
        self.known.aliasing.insert(node, id);
        Some(id)
    }
}
