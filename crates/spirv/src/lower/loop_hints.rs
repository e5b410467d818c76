//! What a loop's metadata asks of unrolling, and promises of its dependences.

use spirv::{LoopControl, Op};
use syclink_ir::{self as ir, BlockId, Body, Id};

use super::lowering::Lowering;
use crate::builder::Operands;
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::fragment::{Section, Word};

/// The starts of the names of hints that steer LLVM's own passes. SPIR-V has no place for them.
const IGNORED_HINTS: [&str; 17] = [
    "intel.optreport",
    "llvm.loop.align",
    "llvm.loop.disable_nonforced",
    "llvm.loop.distribute.",
    "llvm.loop.estimated_trip_count",
    "llvm.loop.interleave.",
    "llvm.loop.isvectorized",
    "llvm.loop.ivdep.",
    "llvm.loop.licm_versioning.",
    "llvm.loop.mustprogress",
    "llvm.loop.parallel_accesses",
    "llvm.loop.peeled.",
    "llvm.loop.pipeline.",
    "llvm.loop.unroll",
    "llvm.loop.unswitch.",
    "llvm.loop.vectorize.",
    "llvm.licm.",
];

impl Lowering<'_, '_> {
    /// Writes the hints of the loop that starts at `header`, if there is one.
    pub(super) fn loop_control(&mut self, body: &Body<'_>, header: BlockId) -> Result<()> {
        let Some(latch) = self.flow.blocks[header.index()].latch else {
            return Ok(());
        };
        let control = self.loop_hints(body, latch)?;
        // Both instructions below must come just before a branch, which a switch is not.
        if control.is_empty() || matches!(body.terminator(header), ir::Op::Switch { .. }) {
            return Ok(());
        }
        // The block after the loop: where the latch leaves it, or else the header.
        let exit_of = |block: BlockId| {
            let ir::Op::Branch {
                then, otherwise, ..
            } = body.terminator(block)
            else {
                return None;
            };
            let leaves_loop = |&target: &BlockId| target != header && target != latch;
            [otherwise, then].into_iter().find(leaves_loop)
        };
        if let Some(merge) = exit_of(latch).or_else(|| exit_of(header))
            && !self.flow.blocks[merge.index()].is_merge_block
        {
            self.flow.blocks[merge.index()].is_merge_block = true;
            let blocks = [self.label(merge)?, self.label(latch)?];
            self.out
                .write(Section::Code, Op::LoopMerge, &blocks, &control);
        } else if self.use_if_allowed(Feature::UnstructuredLoops) {
            self.out.statement(Op::LoopControlINTEL, &control);
        }
        Ok(())
    }

    /// The loop control mask and its parameters, or nothing if there is no hint.
    fn loop_hints(&mut self, body: &Body<'_>, latch: BlockId) -> Result<Operands> {
        let scope = self.scope;
        let hints = self.attached(body, body.terminators[latch], "llvm.loop");
        let mut mask = LoopControl::NONE;
        let mut safe_distance = None;
        let mut unroll_count = None;
        for &hint in scope.tuple(hints).iter().flatten() {
            let name = scope.node_text(scope.tuple_operand(hint, 0));
            match name.unwrap_or_default() {
                b"llvm.loop.unroll.disable" => mask |= LoopControl::DONT_UNROLL,
                b"llvm.loop.unroll.enable" | b"llvm.loop.unroll.full" => {
                    mask |= LoopControl::UNROLL
                }
                b"llvm.loop.unroll.count" => unroll_count = self.numbers(hint).next(),
                b"llvm.loop.ivdep.enable" if self.use_if_allowed(Feature::Version1_1) => {
                    mask |= LoopControl::DEPENDENCY_INFINITE
                }
                b"llvm.loop.ivdep.safelen" => safe_distance = self.numbers(hint).next(),
                // The node also holds itself, and the loop's place in the source.
                b"" => {}
                name if is_ignored(name) => {}
                name => {
                    let name = name.escape_ascii();
                    return Err(unsupported(format!("the loop hint {name}")));
                }
            }
        }
        if mask.contains(LoopControl::DONT_UNROLL) {
            mask.remove(LoopControl::UNROLL);
            unroll_count = None;
        }
        // The parameters follow the mask in the order of their bits.
        let mut operands = Operands::new();
        if let Some(distance) = safe_distance
            && !mask.contains(LoopControl::DEPENDENCY_INFINITE)
            && self.use_if_allowed(Feature::Version1_1)
        {
            mask |= LoopControl::DEPENDENCY_LENGTH;
            operands.push(Word::Literal(distance));
        }
        if let Some(count) = unroll_count
            && self.use_if_allowed(Feature::Version1_4)
        {
            mask |= LoopControl::PARTIAL_COUNT;
            operands.push(Word::Literal(count));
        }
        if !mask.is_empty() {
            operands.insert(0, Word::Literal(mask.bits()));
        }
        Ok(operands)
    }
}

fn is_ignored(hint: &[u8]) -> bool {
    IGNORED_HINTS
        .iter()
        .any(|prefix| hint.starts_with(prefix.as_bytes()))
}
