//! The order of a function's blocks, its loops, and the state of the walk over them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use syclink_ir::{BlockId, Body, Id, InstructionId, Location, Op, Scope};

use crate::builder::{Builder, Ty};
use crate::error::{Result, ill_formed};
use crate::fragment::Word;

/// The state of the walk over a function's blocks.
#[derive(Default)]
pub(super) struct Flow {
    /// The label of the block being written. There is none in an initializer.
    pub label: Option<Word>,
    entry: Option<Word>,
    pub blocks: Vec<Block>,
    pub order: Vec<BlockId>,
    pub phis: Vec<Phi>,
    /// The index in `phis` of each instruction that is a phi.
    pub phi_of: FxHashMap<InstructionId, usize>,
    /// Whether some access belongs to an alias scope. If none does, the lists of scopes to avoid
    /// say nothing.
    pub has_alias_scopes: bool,
    /// Whether some instruction has cache controls attached.
    pub has_cache_hints: bool,
    /// Whether the marks of lifetimes are written. It is decided at the first of them.
    pub keeps_lifetimes: Option<bool>,
    /// The block being written.
    pub current: Block,
    /// The allocations of matrices, if the function accesses the elements of any.
    pub accessed_matrices: Option<Vec<InstructionId>>,
    pub position: Position,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    /// `None` if the block is unreachable.
    pub label: Option<Word>,
    /// The position in reverse postorder, in which only the edges that close a cycle lead
    /// backwards.
    rank: usize,
    /// The number of distinct reachable predecessors.
    pub predecessors: usize,
    /// A block whose branch back to this one has loop metadata.
    pub latch: Option<BlockId>,
    pub is_merge_block: bool,
    /// Whether it has its place in the order of writing, or waits for one.
    is_queued: bool,
    /// Whether it lies between the two ends of a backward edge, as each block of a cycle does.
    may_repeat: bool,
}

pub(super) struct Phi {
    pub ty: Ty,
    /// Where its pairs of value and label start in the code.
    pub position: usize,
    pub incoming: SmallVec<[Word; 4]>,
}

/// The source position that debug instructions have stated. It holds until the end of their block.
#[derive(Default)]
pub(super) struct Position {
    /// Whether the function has debug information that is to be kept.
    pub is_tracked: bool,
    /// The last location, and the label of its block.
    pub stated: Option<(Location, Option<Word>)>,
}

impl Flow {
    pub fn clear(&mut self) {
        self.label = None;
        self.entry = None;
        self.blocks.clear();
        self.order.clear();
        self.phis.clear();
        self.phi_of.clear();
        self.keeps_lifetimes = None;
    }

    /// Labels the reachable blocks, finds the loops among them, and decides the order of writing.
    pub fn plan(&mut self, scope: Scope<'_>, body: &Body<'_>, out: &mut Builder) -> Result<()> {
        self.label_blocks(body, out)?;
        self.mark_cycles(body);
        self.find_latches(scope, body);
        self.order_blocks(body);
        self.entry = self.blocks[BlockId::ENTRY.index()].label;
        Ok(())
    }

    /// A depth-first search. It leaves the reachable blocks in `order`, in reverse postorder.
    fn label_blocks(&mut self, body: &Body<'_>, out: &mut Builder) -> Result<()> {
        let Self { blocks, order, .. } = self;
        blocks.resize(body.terminators.len(), Block::default());
        blocks.first_mut().ok_or_else(ill_formed)?.label = Some(out.local());
        let mut path = vec![(BlockId::ENTRY, successors(body, BlockId::ENTRY))];
        while let Some((block, pending)) = path.last_mut() {
            let Some(successor) = pending.pop() else {
                order.push(*block);
                path.pop();
                continue;
            };
            let state = &mut blocks[successor.index()];
            state.predecessors += 1;
            if state.label.is_none() {
                state.label = Some(out.local());
                path.push((successor, successors(body, successor)));
            }
        }
        order.reverse();
        for (rank, block) in order.iter().enumerate() {
            blocks[block.index()].rank = rank;
        }
        Ok(())
    }

    fn mark_cycles(&mut self, body: &Body<'_>) {
        let mut earliest_target = usize::MAX;
        for (rank, &block) in self.order.iter().enumerate().rev() {
            for successor in successors(body, block) {
                earliest_target = earliest_target.min(self.blocks[successor.index()].rank);
            }
            self.blocks[block.index()].may_repeat = earliest_target <= rank;
        }
    }

    /// Notes each branch that has loop metadata at the header of its innermost loop.
    fn find_latches(&mut self, scope: Scope<'_>, body: &Body<'_>) {
        for &latch in &self.order {
            let attachments = body.attached_to(body.terminators[latch]);
            if scope.find_attachment(attachments, "llvm.loop").is_none() {
                continue;
            }
            let rank = |block: &BlockId| self.blocks[block.index()].rank;
            let targets = successors(body, latch).into_iter();
            let headers = targets.filter(|target| rank(target) <= rank(&latch));
            if let Some(header) = headers.max_by_key(rank) {
                self.blocks[header.index()].latch = Some(latch);
            }
        }
    }

    /// Keeps the order of the IR as far as it can. Intel's GPU compiler judges the live range of a
    /// private array by the order of the blocks, and keeps the array in memory if the body of a
    /// loop comes long after its header.
    fn order_blocks(&mut self, body: &Body<'_>) {
        self.order.clear();
        let mut ready = BinaryHeap::from([Reverse(BlockId::ENTRY)]);
        self.blocks[0].is_queued = true;
        while let Some(Reverse(block)) = ready.pop() {
            self.order.push(block);
            for successor in successors(body, block) {
                let state = &mut self.blocks[successor.index()];
                if !state.is_queued {
                    state.is_queued = true;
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
pub(super) fn successors(body: &Body<'_>, block: BlockId) -> SmallVec<[BlockId; 4]> {
    match body.terminator(block) {
        Op::Jump(target) => smallvec![target],
        Op::Branch {
            then, otherwise, ..
        } => {
            if then == otherwise {
                smallvec![then]
            } else {
                smallvec![then, otherwise]
            }
        }
        Op::Switch { default, cases, .. } => {
            let mut targets: SmallVec<[BlockId; 4]> = smallvec![default];
            targets.extend(body.edges[cases].iter().map(|&(_, target)| target));
            targets.sort_unstable();
            targets.dedup();
            targets
        }
        _ => SmallVec::new(),
    }
}
