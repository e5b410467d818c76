//! Blocks, branches and phis.
//!
//! SPIR-V wants each block after its dominators (section 2.16.1), so each is written after one of
//! its predecessors, and unreachable ones are left out. Every operand but a phi's is then
//! translated before its use. A phi's operands may need instructions (a cast, a constant
//! expression), which belong at the end of the predecessor; they are patched in at the end.

use smallvec::SmallVec;
use spirv::Op;
use syclink_ir::{self as ir, BlockId, Body, Id, InstructionId, ValueId};

use super::decoration::CACHE_HINTS;
use super::flow::{Phi, successors};
use super::lowering::Lowering;
use crate::builder::{Operands, Ty, number_words, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::Word;

/// The length of an `OpLabel`.
const LABEL_WORDS: usize = 2;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn blocks(&mut self, body: &'a Body<'a>, result: Ty) -> Result<()> {
        self.flow.plan(self.scope, body, self.out)?;
        let has_attachment = |name| {
            let attachments = body
                .instruction_attachments
                .iter()
                .map(|&(_, attachment)| attachment);
            self.scope.find_attachment(attachments, name).is_some()
        };
        self.flow.has_alias_scopes =
            self.options.allows(Feature::Aliasing) && has_attachment("alias.scope");
        self.flow.has_cache_hints = has_attachment(CACHE_HINTS);
        self.check_bundles(body)?;
        self.flow.accessed_matrices = self.accessed_matrices(body);
        let first_instruction = self.out.position() + LABEL_WORDS;
        let order = std::mem::take(&mut self.flow.order);
        for &block in &order {
            self.flow.current = self.flow.blocks[block.index()];
            self.start_block(self.label(block)?);
            if block == BlockId::ENTRY {
                self.describe_function(body)?;
            }
            for id in body.block(block) {
                if let ir::Op::Phi(_) = body.instructions[id].op {
                    self.phi(body, block, id)?;
                    continue;
                }
                self.describe_instruction(body, id);
                if id == body.terminators[block] {
                    self.terminator(body, block, result)?;
                } else {
                    self.instruction(body, id)?;
                }
            }
        }
        self.flow.order = order;
        for phi in &self.flow.phis {
            for (position, &word) in (phi.position..).zip(&phi.incoming) {
                self.out.patch(position, word);
            }
        }
        self.out.place_variables(first_instruction);
        Ok(())
    }

    /// The operand bundles of `llvm.assume` are hints. Any others change what a call does.
    fn check_bundles(&self, body: &Body<'_>) -> Result<()> {
        for bundle in &body.bundles {
            let ir::Op::Call(call) = body.instructions[bundle.call].op else {
                return Err(ill_formed());
            };
            if self.scope.global_name(call.callee) != Some("llvm.assume") {
                return Err(unsupported("a call with an operand bundle"));
            }
        }
        Ok(())
    }

    pub(super) fn label(&self, block: BlockId) -> Result<Word> {
        self.flow.blocks[block.index()].label.ok_or_else(ill_formed)
    }

    pub(super) fn start_block(&mut self, label: Word) {
        self.out.statement(Op::Label, &[label]);
        self.flow.label = Some(label);
    }

    fn phi(&mut self, body: &Body<'_>, block: BlockId, id: InstructionId) -> Result<()> {
        // Some predecessor came earlier, and chose the type.
        let index = *self.flow.phi_of.get(&id).ok_or_else(ill_formed)?;
        // Room for a value and a label for each predecessor.
        let predecessors = self.flow.blocks[block.index()].predecessors;
        let room = Operands::from_elem(Word::Literal(0), 2 * predecessors);
        let value = self.out.op(Op::Phi, self.flow.phis[index].ty, &room);
        self.flow.phis[index].position = self.out.position() - room.len();
        self.bind(body.instructions[id].result.ok_or_else(ill_formed)?, value);
        Ok(())
    }

    /// Gives the phis of `successor` their values for the edge from `block`, which reaches it from
    /// the label `via`.
    fn feed_phis(
        &mut self,
        body: &Body<'_>,
        block: BlockId,
        successor: BlockId,
        via: Word,
    ) -> Result<()> {
        for id in body.block(successor) {
            let ir::Op::Phi(incoming) = body.instructions[id].op else {
                break;
            };
            let edge = body.edges[incoming]
                .iter()
                .find(|&&(_, from)| from == block);
            let &(operand, _) = edge.ok_or_else(ill_formed)?;
            let (index, value) = match self.flow.phi_of.get(&id) {
                Some(&index) => (index, self.value_as(operand, self.flow.phis[index].ty)?),
                None => {
                    let value = self.value(operand)?;
                    self.flow.phi_of.insert(id, self.flow.phis.len());
                    self.flow.phis.push(Phi {
                        ty: value.ty,
                        position: 0,
                        incoming: SmallVec::new(),
                    });
                    (self.flow.phis.len() - 1, value)
                }
            };
            self.flow.phis[index].incoming.extend([value.id, via]);
        }
        Ok(())
    }

    fn terminator(&mut self, body: &Body<'_>, block: BlockId, result: Ty) -> Result<()> {
        let own_label = self.flow.label.ok_or_else(ill_formed)?;
        let funnels = self.funnels(body, block);
        let funnel_to = |target: BlockId| {
            let index = funnels.binary_search_by_key(&target, |&(to, _)| to).ok()?;
            let (_, label) = funnels[index];
            Some(label)
        };
        for successor in successors(body, block) {
            let via = funnel_to(successor).unwrap_or(own_label);
            self.feed_phis(body, block, successor, via)?;
        }
        let (op, operands): (_, &[Word]) = match body.terminator(block) {
            ir::Op::Return(None) => (Op::Return, &[]),
            ir::Op::Return(Some(value)) => {
                (Op::ReturnValue, &words![self.value_as(value, result)?])
            }
            ir::Op::Unreachable => (Op::Unreachable, &[]),
            ir::Op::Jump(target) => (Op::Branch, &[self.label(target)?]),
            ir::Op::Branch {
                then, otherwise, ..
            } if then == otherwise => (Op::Branch, &[self.label(then)?]),
            ir::Op::Branch {
                condition,
                then,
                otherwise,
            } => (
                Op::BranchConditional,
                &words![
                    self.value(condition)?,
                    self.label(then)?,
                    self.label(otherwise)?
                ],
            ),
            ir::Op::Switch {
                value,
                default,
                cases,
            } => (
                Op::Switch,
                &self.switch(value, default, &body.edges[cases], funnel_to)?,
            ),
            _ => return Err(ill_formed()),
        };
        self.loop_control(body, block)?;
        self.out.statement(op, operands);
        for &(target, label) in &funnels {
            self.start_block(label);
            self.out.statement(Op::Branch, &[self.label(target)?]);
        }
        Ok(())
    }

    /// The blocks with phis that several cases of a switch lead to, in order, each with the label
    /// of a new block that gathers those edges.
    ///
    /// SPIR-V gives a phi one value for each predecessor, and LLVM one for each edge. Khronos
    /// readers from before November 2024, which drivers still have, do not make up the difference.
    fn funnels(&mut self, body: &Body<'_>, block: BlockId) -> Vec<(BlockId, Word)> {
        let ir::Op::Switch { default, cases, .. } = body.terminator(block) else {
            return Vec::new();
        };
        let mut targets = vec![default];
        targets.extend(body.edges[cases].iter().map(|&(_, target)| target));
        targets.sort_unstable();
        let is_phi = |id| matches!(body.instructions[id].op, ir::Op::Phi(_));
        let mut funnels = Vec::new();
        for edges in targets.chunk_by(BlockId::eq) {
            let target = edges[0];
            if edges.len() > 1 && body.block(target).next().is_some_and(is_phi) {
                funnels.push((target, self.out.local()));
            }
        }
        funnels
    }

    fn switch(
        &mut self,
        value: ValueId,
        default: BlockId,
        cases: &[(ValueId, BlockId)],
        funnel_to: impl Fn(BlockId) -> Option<Word>,
    ) -> Result<Operands> {
        let label = |lowering: &Self, target| match funnel_to(target) {
            Some(funnel) => Ok(funnel),
            None => lowering.label(target),
        };
        let selector = self.value(value)?;
        let width = self.out.bits(selector.ty).next_power_of_two().max(8);
        let selector = self.out.resize(selector, width);
        let mut operands = Operands::from_slice(&words![selector, label(self, default)?]);
        for &(case, target) in cases {
            let case = match self.scope.integer(case) {
                Some(case) if width <= 64 => case,
                _ => return Err(unsupported("a switch on a wide integer")),
            };
            operands.extend(number_words(case.into(), width));
            operands.push(label(self, target)?);
        }
        Ok(operands)
    }
}
