//! Blocks, branches and phis.
//!
//! SPIR-V wants each block after its dominator, so each is written after one of its predecessors,
//! and unreachable ones are left out. Every operand but a phi's is then translated before its use.
//! A phi's operands may need instructions (a cast, a constant expression), which belong at the end
//! of the predecessor; they are patched in at the end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;
use spirv::Op;
use syclink_ir::{self as ir, BlockId, Body, Id, InstructionId, Value, ValueId};

use super::Lowering;
use super::debug::Position;
use super::decoration::CACHE_HINTS;
use crate::builder::{Operands, Shape, Ty, Val, number_words, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::Word;

/// The state of the walk over a function's blocks.
#[derive(Default)]
pub(super) struct Flow {
    /// The label of the block being written. There is none in an initializer.
    pub label: Option<Word>,
    entry: Option<Word>,
    blocks: Vec<Block>,
    order: Vec<BlockId>,
    phis: Vec<Phi>,
    /// The index in `phis` of each instruction that is a phi.
    phi_of: rustc_hash::FxHashMap<InstructionId, usize>,
    /// Whether some access belongs to an alias scope. If none does, the lists of scopes to avoid
    /// say nothing.
    pub has_alias_scopes: bool,
    /// Whether some instruction has cache controls attached.
    pub has_cache_hints: bool,
    /// Whether the marks of lifetimes are written. It is decided at the first of them.
    pub keeps_lifetimes: Option<bool>,
    /// The block being written.
    current: Block,
    /// The allocations of matrices, if the function accesses the elements of any.
    pub accessed_matrices: Option<Vec<InstructionId>>,
    pub position: Position,
}

#[derive(Clone, Copy, Default)]
struct Block {
    /// `None` if the block is unreachable.
    label: Option<Word>,
    /// The position in reverse postorder, in which only the edges that close a cycle lead
    /// backwards.
    rank: usize,
    /// The number of distinct reachable predecessors.
    predecessors: usize,
    /// A block whose branch back to this one has loop metadata.
    latch: Option<BlockId>,
    is_merge_block: bool,
    /// Whether it has its place in the order of writing, or waits for one.
    is_queued: bool,
    /// Whether it lies between the two ends of a backward edge, as each block of a cycle does.
    may_repeat: bool,
}

struct Phi {
    ty: Ty,
    /// Where its pairs of value and label start in the code.
    position: usize,
    incoming: SmallVec<[Word; 4]>,
}

impl Flow {
    pub fn clear(&mut self) {
        (self.label, self.entry) = (None, None);
        self.blocks.clear();
        self.order.clear();
        self.phis.clear();
        self.phi_of.clear();
        self.keeps_lifetimes = None;
    }

    /// Keeps the order of the IR as far as it can. Intel's GPU compiler judges the live range of a
    /// private array by the order of the blocks, and keeps the array in memory if the body of a
    /// loop comes long after its header.
    fn order_blocks(&mut self, body: &Body<'_>) {
        self.order.clear();
        let mut ready = BinaryHeap::from([Reverse(BlockId(0))]);
        self.blocks[0].is_queued = true;
        while let Some(Reverse(block)) = ready.pop() {
            self.order.push(block);
            for successor in successors(body, block) {
                if !std::mem::replace(&mut self.blocks[successor.index()].is_queued, true) {
                    ready.push(Reverse(successor));
                }
            }
        }
    }

    /// Whether the block being written may run more than once in a call.
    pub fn is_in_loop(&self) -> bool {
        self.current.may_repeat
    }

    /// Whether what was written in the block with this label can surely be used now.
    pub fn dominates_here(&self, label: Word) -> bool {
        [self.label, self.entry].contains(&Some(label))
    }
}

/// The distinct successors of a block.
fn successors(body: &Body<'_>, block: BlockId) -> SmallVec<[BlockId; 4]> {
    match body.instructions[body.terminators[block]].op {
        ir::Op::Jump(target) => SmallVec::from_slice(&[target]),
        ir::Op::Branch {
            then, otherwise, ..
        } => SmallVec::from_slice(&[then, otherwise][..1 + usize::from(then != otherwise)]),
        ir::Op::Switch { default, cases, .. } => {
            let mut targets: SmallVec<_> = body.edges[cases]
                .iter()
                .map(|&(_, target)| target)
                .chain([default])
                .collect();
            targets.sort_unstable();
            targets.dedup();
            targets
        }
        _ => SmallVec::new(),
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn blocks(&mut self, body: &'a Body<'a>, result: Ty) -> Result<()> {
        self.find_loops(body)?;
        self.flow.order_blocks(body);
        self.flow.has_alias_scopes = self.options.allows(Feature::Aliasing)
            && body
                .instruction_attachments
                .iter()
                .any(|&(_, it)| self.scope.name_of(it) == "alias.scope");
        self.flow.has_cache_hints = body
            .instruction_attachments
            .iter()
            .any(|&(_, it)| self.scope.name_of(it) == CACHE_HINTS);
        self.check_bundles(body)?;
        self.flow.accessed_matrices = self.accessed_matrices(body);
        self.flow.entry = self.flow.blocks[0].label;
        let first_instruction = self.out.position() + 2;
        let order = std::mem::take(&mut self.flow.order);
        for &block in &order {
            self.flow.current = self.flow.blocks[block.index()];
            self.start_block(self.label(block)?);
            if block == BlockId(0) {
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
            (phi.position..)
                .zip(&phi.incoming)
                .for_each(|(position, &word)| self.out.patch(position, word));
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
            match self.scope.value(call.callee) {
                Value::Global(callee)
                    if self.scope.module.globals[callee].name == "llvm.assume" => {}
                _ => return Err(unsupported("a call with an operand bundle")),
            }
        }
        Ok(())
    }

    /// Labels the reachable blocks, and finds the cycles among them.
    fn find_loops(&mut self, body: &Body<'_>) -> Result<()> {
        let Flow { blocks, order, .. } = self.flow;
        blocks.resize(body.terminators.len(), Block::default());
        blocks.first_mut().ok_or_else(ill_formed)?.label = Some(self.out.local());
        let mut path = vec![(BlockId(0), successors(body, BlockId(0)))];
        while let Some((block, pending)) = path.last_mut() {
            let Some(successor) = pending.pop() else {
                order.push(*block);
                path.pop();
                continue;
            };
            let state = &mut blocks[successor.index()];
            state.predecessors += 1;
            if state.label.is_none() {
                state.label = Some(self.out.local());
                path.push((successor, successors(body, successor)));
            }
        }
        order.reverse();
        order
            .iter()
            .enumerate()
            .for_each(|(rank, block)| blocks[block.index()].rank = rank);
        let mut earliest_target = usize::MAX;
        for (rank, &block) in order.iter().enumerate().rev() {
            for successor in successors(body, block) {
                earliest_target = earliest_target.min(blocks[successor.index()].rank);
            }
            blocks[block.index()].may_repeat = earliest_target <= rank;
        }
        for &latch in order.iter() {
            if body
                .attached_to(body.terminators[latch])
                .any(|it| self.scope.name_of(it) == "llvm.loop")
            {
                let rank = |block: &BlockId| blocks[block.index()].rank;
                let headers = successors(body, latch)
                    .into_iter()
                    .filter(|header| rank(header) <= rank(&latch));
                if let Some(header) = headers.max_by_key(rank) {
                    blocks[header.index()].latch = Some(latch);
                }
            }
        }
        Ok(())
    }

    fn label(&self, block: BlockId) -> Result<Word> {
        self.flow.blocks[block.index()].label.ok_or_else(ill_formed)
    }

    fn start_block(&mut self, label: Word) {
        self.out.statement(Op::Label, &[label]);
        self.flow.label = Some(label);
    }

    fn phi(&mut self, body: &Body<'_>, block: BlockId, id: InstructionId) -> Result<()> {
        // Some predecessor came earlier, and chose the type.
        let index = *self.flow.phi_of.get(&id).ok_or_else(ill_formed)?;
        let room = Operands::from_elem(
            Word::Literal(0),
            2 * self.flow.blocks[block.index()].predecessors,
        );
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
            let &(operand, _) = body.edges[incoming]
                .iter()
                .find(|&&(_, from)| from == block)
                .ok_or_else(ill_formed)?;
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
        let (own_label, funnels) = (
            self.flow.label.ok_or_else(ill_formed)?,
            self.funnels(body, block),
        );
        let funnel_to = |target: BlockId| {
            funnels
                .binary_search_by_key(&target, |&(to, _)| to)
                .map(|at| funnels[at].1)
                .ok()
        };
        for successor in successors(body, block) {
            self.feed_phis(
                body,
                block,
                successor,
                funnel_to(successor).unwrap_or(own_label),
            )?;
        }
        let (op, operands): (_, &[Word]) = match body.instructions[body.terminators[block]].op {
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
        let ir::Op::Switch { default, cases, .. } = body.instructions[body.terminators[block]].op
        else {
            return Vec::new();
        };
        let mut targets = Vec::from_iter(
            body.edges[cases]
                .iter()
                .map(|&(_, target)| target)
                .chain([default]),
        );
        targets.sort_unstable();
        let has_phi = |target| {
            body.block(target)
                .next()
                .is_some_and(|id| matches!(body.instructions[id].op, ir::Op::Phi(_)))
        };
        let repeated = targets
            .chunk_by(BlockId::eq)
            .filter(|edges| edges.len() > 1 && has_phi(edges[0]));
        repeated.map(|edges| (edges[0], self.out.local())).collect()
    }

    fn switch(
        &mut self,
        value: ValueId,
        default: BlockId,
        cases: &[(ValueId, BlockId)],
        funnel_to: impl Fn(BlockId) -> Option<Word>,
    ) -> Result<Operands> {
        let label = |this: &Self, target| funnel_to(target).map_or_else(|| this.label(target), Ok);
        let selector = self.value(value)?;
        let width = self.out.bits(selector.ty).next_power_of_two().max(8);
        let selector = self.out.resize(selector, width);
        let mut operands = Operands::from_slice(&words![selector, label(self, default)?]);
        for &(case, target) in cases {
            let case = self
                .scope
                .integer(case)
                .filter(|_| width <= 64)
                .ok_or_else(|| unsupported("a switch on a wide integer"))?;
            operands.extend(number_words(case.into(), width).chain([label(self, target)?]));
        }
        Ok(operands)
    }

    /// Writes the hints of the loop that starts at `header`, if there is one.
    fn loop_control(&mut self, body: &Body<'_>, header: BlockId) -> Result<()> {
        let Some(latch) = self.flow.blocks[header.index()].latch else {
            return Ok(());
        };
        let control = self.loop_hints(body, latch)?;
        if control.is_empty() {
            return Ok(());
        }
        // The block after the loop: where the latch leaves it, or else the header.
        let exit_of = |block: BlockId| match body.instructions[body.terminators[block]].op {
            ir::Op::Branch {
                then, otherwise, ..
            } => [otherwise, then]
                .into_iter()
                .find(|&to| to != header && to != latch),
            _ => None,
        };
        let ends_in_switch = matches!(
            body.instructions[body.terminators[header]].op,
            ir::Op::Switch { .. }
        );
        let merge = exit_of(latch)
            .or_else(|| exit_of(header))
            .filter(|merge| !self.flow.blocks[merge.index()].is_merge_block);
        match merge.filter(|_| !ends_in_switch) {
            Some(merge) => {
                self.flow.blocks[merge.index()].is_merge_block = true;
                let blocks = [self.label(merge)?, self.label(latch)?];
                self.out.write(
                    crate::fragment::Section::Code,
                    Op::LoopMerge,
                    &blocks,
                    &control,
                );
            }
            None if !ends_in_switch && self.use_if_allowed(Feature::UnstructuredLoops) => {
                self.out.statement(Op::LoopControlINTEL, &control);
            }
            None => {}
        }
        Ok(())
    }

    /// Writes a loop that passes a value to `attempt`, which gives the next one and says whether
    /// that is the result.
    pub(super) fn retry(
        &mut self,
        start: Val,
        attempt: impl FnOnce(&mut Self, Val) -> (Val, Val),
    ) -> Result<Val> {
        let (before, [again, after]) = (
            self.flow.label.ok_or_else(ill_formed)?,
            [(); 2].map(|()| self.out.local()),
        );
        self.out.statement(Op::Branch, &[again]);
        self.start_block(again);
        let value = self
            .out
            .op(Op::Phi, start.ty, &words![start, before, start, again]);
        let next_position = self.out.position() - 2;
        let (next, is_done) = attempt(self, value);
        self.out.patch(next_position, next.id);
        self.out
            .statement(Op::BranchConditional, &words![is_done, after, again]);
        self.start_block(after);
        Ok(next)
    }

    /// Writes a loop that runs `body` for each index below `count`.
    pub(super) fn repeat(&mut self, count: Val, body: impl FnOnce(&mut Self, Val)) -> Result<()> {
        let (Some(before), Shape::Int(_)) = (self.flow.label, self.out.shape(count.ty)) else {
            return Err(ill_formed());
        };
        let [head, inside, after] = [(); 3].map(|()| self.out.local());
        let zero = self.out.zero(count.ty);
        self.out.statement(Op::Branch, &[head]);

        self.start_block(head);
        let index = self
            .out
            .op(Op::Phi, count.ty, &words![zero, before, zero, inside]);
        let next_position = self.out.position() - 2;
        let more = self.out.compare(Op::ULessThan, index, count);
        self.out
            .statement(Op::BranchConditional, &words![more, inside, after]);

        self.start_block(inside);
        body(self, index);
        let next = self.out.binary_with(Op::IAdd, index, 1u8);
        self.out.patch(next_position, next.id);
        self.out.statement(Op::Branch, &[head]);
        self.start_block(after);
        Ok(())
    }
}
