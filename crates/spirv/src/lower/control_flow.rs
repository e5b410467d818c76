//! Blocks, branches and phis.
//!
//! SPIR-V wants each block after its dominator, so blocks are written in reverse postorder and unreachable ones are
//! left out. Every operand but a phi's is then translated before its use. A phi's operands may need instructions (a
//! cast, a constant expression), which belong at the end of the predecessor; they are patched in at the end.

use smallvec::SmallVec;
use spirv::{LoopControl, Op};
use syclink_ir::{self as ir, BlockId, Body, Id, InstructionId, ValueId};

use super::Lowering;
use super::debug::Position;
use crate::builder::{Operands, Shape, Ty, Val, number_words, words};
use crate::feature::Feature;
use crate::fragment::Word;
use crate::{Result, ill_formed, unsupported};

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
    /// Whether some access belongs to an alias scope. If none does, the lists of scopes to avoid say nothing.
    pub has_alias_scopes: bool,
    /// The allocations of matrices, if the function accesses the elements of any.
    pub accessed_matrices: Option<Vec<InstructionId>>,
    pub position: Position,
}

#[derive(Clone, Copy, Default)]
struct Block {
    /// `None` if the block is unreachable.
    label: Option<Word>,
    /// The position in the order of writing.
    rank: usize,
    /// The number of distinct reachable predecessors.
    predecessors: usize,
    /// A block whose branch back to this one has loop metadata.
    latch: Option<BlockId>,
    is_merge_block: bool,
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
        ir::Op::Branch { then, otherwise, .. } => {
            SmallVec::from_slice(&[then, otherwise][..1 + usize::from(then != otherwise)])
        }
        ir::Op::Switch { default, cases, .. } => {
            let mut targets: SmallVec<_> =
                body.edges[cases].iter().map(|&(_, target)| target).chain([default]).collect();
            targets.sort_unstable();
            targets.dedup();
            targets
        }
        _ => SmallVec::new(),
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn blocks(&mut self, body: &'a Body<'a>, result: Ty) -> Result<()> {
        self.order_blocks(body)?;
        self.flow.has_alias_scopes = self.options.allows(Feature::Aliasing)
            && body.instruction_attachments.iter().any(|&(_, it)| self.scope.name_of(it) == "alias.scope");
        self.flow.accessed_matrices = self.accessed_matrices(body);
        self.flow.entry = self.flow.blocks[0].label;
        let first_instruction = self.out.position() + 2;
        let order = std::mem::take(&mut self.flow.order);
        for &block in &order {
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
            (phi.position..).zip(&phi.incoming).for_each(|(position, &word)| self.out.patch(position, word));
        }
        self.out.place_variables(first_instruction);
        Ok(())
    }

    fn order_blocks(&mut self, body: &Body<'_>) -> Result<()> {
        let Flow { blocks, order, .. } = self.flow;
        blocks.resize(body.terminators.len(), Block::default());
        blocks.first_mut().ok_or_else(ill_formed)?.label = Some(self.out.local());
        let mut path = vec![(BlockId(0), successors(body, BlockId(0)))];
        while let Some((block, pending)) = path.last_mut() {
            // The last successor is finished first, and so comes last: close to the order of the source.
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
        order.iter().enumerate().for_each(|(rank, block)| blocks[block.index()].rank = rank);
        for &latch in order.iter() {
            if body.attached_to(body.terminators[latch]).any(|it| self.scope.name_of(it) == "llvm.loop") {
                let rank = |block: &BlockId| blocks[block.index()].rank;
                let headers = successors(body, latch).into_iter().filter(|header| rank(header) <= rank(&latch));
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
        let room = Operands::from_elem(Word::Literal(0), 2 * self.flow.blocks[block.index()].predecessors);
        let value = self.out.op(Op::Phi, self.flow.phis[index].ty, &room);
        self.flow.phis[index].position = self.out.position() - room.len();
        self.bind(body.instructions[id].result.ok_or_else(ill_formed)?, value);
        Ok(())
    }

    /// Gives the phis of `successor` their values for the edge from `block`.
    fn feed_phis(&mut self, body: &Body<'_>, block: BlockId, successor: BlockId) -> Result<()> {
        for id in body.block(successor) {
            let ir::Op::Phi(incoming) = body.instructions[id].op else { break };
            let &(operand, _) = body.edges[incoming].iter().find(|&&(_, from)| from == block).ok_or_else(ill_formed)?;
            let (index, value) = match self.flow.phi_of.get(&id) {
                Some(&index) => (index, self.value_as(operand, self.flow.phis[index].ty)?),
                None => {
                    let value = self.value(operand)?;
                    self.flow.phi_of.insert(id, self.flow.phis.len());
                    self.flow.phis.push(Phi { ty: value.ty, position: 0, incoming: SmallVec::new() });
                    (self.flow.phis.len() - 1, value)
                }
            };
            self.flow.phis[index].incoming.extend([value.id, self.flow.label.ok_or_else(ill_formed)?]);
        }
        Ok(())
    }

    fn terminator(&mut self, body: &Body<'_>, block: BlockId, result: Ty) -> Result<()> {
        for successor in successors(body, block) {
            self.feed_phis(body, block, successor)?;
        }
        let (op, operands): (_, &[Word]) = match body.instructions[body.terminators[block]].op {
            ir::Op::Return(None) => (Op::Return, &[]),
            ir::Op::Return(Some(value)) => (Op::ReturnValue, &words![self.value_as(value, result)?]),
            ir::Op::Unreachable => (Op::Unreachable, &[]),
            ir::Op::Jump(target) => (Op::Branch, &[self.label(target)?]),
            ir::Op::Branch { then, otherwise, .. } if then == otherwise => (Op::Branch, &[self.label(then)?]),
            ir::Op::Branch { condition, then, otherwise } => {
                (Op::BranchConditional, &words![self.value(condition)?, self.label(then)?, self.label(otherwise)?])
            }
            ir::Op::Switch { value, default, cases } => (Op::Switch, &self.switch(value, default, &body.edges[cases])?),
            _ => return Err(ill_formed()),
        };
        self.loop_control(body, block)?;
        self.out.statement(op, operands);
        Ok(())
    }

    fn switch(&mut self, value: ValueId, default: BlockId, cases: &[(ValueId, BlockId)]) -> Result<Operands> {
        let selector = self.value(value)?;
        let width = self.out.bits(selector.ty).next_power_of_two().max(8);
        let selector = self.out.resize(selector, width);
        let mut operands = Operands::from_slice(&words![selector, self.label(default)?]);
        for &(case, target) in cases {
            let case = self
                .scope
                .integer(case)
                .filter(|_| width <= 64)
                .ok_or_else(|| unsupported("a switch on a wide integer"))?;
            operands.extend(number_words(case.into(), width).chain([self.label(target)?]));
        }
        Ok(operands)
    }

    /// Writes the hints of the loop that starts at `header`, if there is one.
    fn loop_control(&mut self, body: &Body<'_>, header: BlockId) -> Result<()> {
        let Some(latch) = self.flow.blocks[header.index()].latch else { return Ok(()) };
        let control = self.loop_hints(body, latch);
        if control.is_empty() {
            return Ok(());
        }
        // The block after the loop: where the latch leaves it, or else the header.
        let exit_of = |block: BlockId| match body.instructions[body.terminators[block]].op {
            ir::Op::Branch { then, otherwise, .. } => {
                [otherwise, then].into_iter().find(|&to| to != header && to != latch)
            }
            _ => None,
        };
        let ends_in_switch = matches!(body.instructions[body.terminators[header]].op, ir::Op::Switch { .. });
        let merge =
            exit_of(latch).or_else(|| exit_of(header)).filter(|merge| !self.flow.blocks[merge.index()].is_merge_block);
        match merge.filter(|_| !ends_in_switch) {
            Some(merge) => {
                self.flow.blocks[merge.index()].is_merge_block = true;
                let blocks = [self.label(merge)?, self.label(latch)?];
                self.out.write(crate::fragment::Section::Code, Op::LoopMerge, &blocks, &control);
            }
            None if !ends_in_switch && self.use_if_allowed(Feature::UnstructuredLoops) => {
                self.out.statement(Op::LoopControlINTEL, &control);
            }
            None => {}
        }
        Ok(())
    }

    /// The loop control mask and its parameters, or nothing if there is no hint.
    fn loop_hints(&mut self, body: &Body<'_>, latch: BlockId) -> Operands {
        let scope = self.scope;
        let node = body.attached_to(body.terminators[latch]).find(|&it| scope.name_of(it) == "llvm.loop");
        let (mut mask, mut distance, mut count) = (LoopControl::NONE, None, None);
        for &hint in node.iter().flat_map(|it| scope.tuple(it.node)).flatten() {
            match scope.tuple(hint).first().and_then(|&name| scope.node_text(name)).unwrap_or_default() {
                b"llvm.loop.unroll.disable" => mask |= LoopControl::DONT_UNROLL,
                b"llvm.loop.unroll.enable" | b"llvm.loop.unroll.full" => mask |= LoopControl::UNROLL,
                b"llvm.loop.unroll.count" => count = self.numbers(hint).next(),
                b"llvm.loop.ivdep.enable" if self.use_if_allowed(Feature::Version1_1) => {
                    mask |= LoopControl::DEPENDENCY_INFINITE
                }
                b"llvm.loop.ivdep.safelen" => distance = self.numbers(hint).next(),
                _ => {}
            }
        }
        if mask.contains(LoopControl::DONT_UNROLL) {
            (mask, count) = (mask - LoopControl::UNROLL, None);
        }
        let distance = distance
            .filter(|_| !mask.contains(LoopControl::DEPENDENCY_INFINITE) && self.use_if_allowed(Feature::Version1_1));
        let count = count.filter(|_| self.use_if_allowed(Feature::Version1_4));
        mask.set(LoopControl::DEPENDENCY_LENGTH, distance.is_some());
        mask.set(LoopControl::PARTIAL_COUNT, count.is_some());
        let mask = (!mask.is_empty()).then_some(mask.bits());
        [mask, distance, count].into_iter().flatten().map(Word::from).collect()
    }

    /// Writes a loop that passes a value to `attempt`, which gives the next one and says whether that is the result.
    pub(super) fn retry(&mut self, start: Val, attempt: impl FnOnce(&mut Self, Val) -> (Val, Val)) -> Result<Val> {
        let (before, [again, after]) = (self.flow.label.ok_or_else(ill_formed)?, [(); 2].map(|()| self.out.local()));
        self.out.statement(Op::Branch, &[again]);
        self.start_block(again);
        let value = self.out.op(Op::Phi, start.ty, &words![start, before, start, again]);
        let next_position = self.out.position() - 2;
        let (next, is_done) = attempt(self, value);
        self.out.patch(next_position, next.id);
        self.out.statement(Op::BranchConditional, &words![is_done, after, again]);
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
        let index = self.out.op(Op::Phi, count.ty, &words![zero, before, zero, inside]);
        let next_position = self.out.position() - 2;
        let more = self.out.compare(Op::ULessThan, index, count);
        self.out.statement(Op::BranchConditional, &words![more, inside, after]);

        self.start_block(inside);
        body(self, index);
        let next = self.out.binary_with(Op::IAdd, index, 1u8);
        self.out.patch(next_position, next.id);
        self.out.statement(Op::Branch, &[head]);
        self.start_block(after);
        Ok(())
    }
}
