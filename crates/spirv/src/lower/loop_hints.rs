//! What a loop's metadata asks of unrolling, and promises of its dependences.

use spirv::LoopControl;
use syclink_ir::{BlockId, Body};

use super::Lowering;
use crate::builder::Operands;
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::fragment::Word;

/// The starts of the names of hints that steer LLVM's own passes. SPIR-V has no place for them.
const IDLE_LOOP_HINTS: [&str; 17] = [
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
    /// The loop control mask and its parameters, or nothing if there is no hint.
    pub(super) fn loop_hints(&mut self, body: &Body<'_>, latch: BlockId) -> Result<Operands> {
        let scope = self.scope;
        let node = body
            .attached_to(body.terminators[latch])
            .find(|&it| scope.name_of(it) == "llvm.loop");
        let (mut mask, mut distance, mut count) = (LoopControl::NONE, None, None);
        for &hint in node.iter().flat_map(|it| scope.tuple(it.node)).flatten() {
            match scope
                .tuple(hint)
                .first()
                .and_then(|&name| scope.node_text(name))
                .unwrap_or_default()
            {
                b"llvm.loop.unroll.disable" => mask |= LoopControl::DONT_UNROLL,
                b"llvm.loop.unroll.enable" | b"llvm.loop.unroll.full" => {
                    mask |= LoopControl::UNROLL
                }
                b"llvm.loop.unroll.count" => count = self.numbers(hint).next(),
                b"llvm.loop.ivdep.enable" if self.use_if_allowed(Feature::Version1_1) => {
                    mask |= LoopControl::DEPENDENCY_INFINITE
                }
                b"llvm.loop.ivdep.safelen" => distance = self.numbers(hint).next(),
                // The node also holds itself, and the loop's place in the source.
                b"" => {}
                name if IDLE_LOOP_HINTS
                    .iter()
                    .any(|idle| name.starts_with(idle.as_bytes())) => {}
                name => {
                    return Err(unsupported(format!(
                        "the loop hint {}",
                        name.escape_ascii()
                    )));
                }
            }
        }
        if mask.contains(LoopControl::DONT_UNROLL) {
            (mask, count) = (mask - LoopControl::UNROLL, None);
        }
        let distance = distance.filter(|_| {
            !mask.contains(LoopControl::DEPENDENCY_INFINITE)
                && self.use_if_allowed(Feature::Version1_1)
        });
        let count = count.filter(|_| self.use_if_allowed(Feature::Version1_4));
        mask.set(LoopControl::DEPENDENCY_LENGTH, distance.is_some());
        mask.set(LoopControl::PARTIAL_COUNT, count.is_some());
        let mask = (!mask.is_empty()).then_some(mask.bits());
        Ok([mask, distance, count]
            .into_iter()
            .flatten()
            .map(Word::from)
            .collect())
    }
}
