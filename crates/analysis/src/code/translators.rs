//! Compares a function from the stock translator with one from syclink.
//!
//! The two write some things in their own ways. `docs/differences.md` gives the reasons, under the
//! keys that are named here.

use super::graph::{Graph, Step};
use super::listing::{Item, Operation, Unreadable};
use super::other_flows::{self, differences, matches};
use super::trial;
use super::verdict::{Obstacle, Verdict};
use spirv::{MemoryAccess, Op};
use std::collections::BTreeSet;

/// The remarks that one side may have alone: `idle-alias-lists`, `contraction` and `annotations`.
const HARMLESS_REMARKS: &str =
    "stock alias lists|ours mode ContractionOff*|stock function UserSemantic[*";

/// For two functions whose digests differ.
pub(super) fn compare(mut stock: Graph, ours: &Graph) -> Result<Verdict, Unreadable> {
    // syclink drops all marks of a function's lifetimes if it cannot trace one, which is safe.
    let is_mark = |item: &Item| {
        matches!(
            item.operation,
            Operation::Core(Op::LifetimeStart | Op::LifetimeStop)
        )
    };
    if !ours.listing.items.iter().any(is_mark) && stock.listing.items.iter().any(is_mark) {
        let mut listing = stock.listing;
        for block in &mut listing.blocks {
            block.placed.retain(|&item| !is_mark(&listing.items[item]));
        }
        stock = Graph::of(listing)?;
    }
    Ok(compare_graphs(&stock, ours))
}

fn compare_graphs(stock: &Graph, ours: &Graph) -> Verdict {
    let remarks = differences(&stock.listing.remarks, &ours.listing.remarks);
    if !remarks
        .iter()
        .all(|remark| matches(HARMLESS_REMARKS, remark))
    {
        return Verdict::Different;
    }
    if let Some(pairs) = differing_operands(stock, ours) {
        if pairs.is_empty() {
            return Verdict::Same;
        }
        if trial::all_agree(stock, ours, &pairs) {
            return Verdict::NotProvable(Obstacle::OtherExpansion);
        }
    }
    match other_flows::explanation(stock, ours) {
        Some(key) => Verdict::NotProvable(Obstacle::OtherFlow(key)),
        None => Verdict::Different,
    }
}

/// The pairs of nodes that must have equal values. `None` if the steps themselves differ.
fn differing_operands(stock: &Graph, ours: &Graph) -> Option<BTreeSet<(usize, usize)>> {
    let place = |step: &'_ Step| (step.block, step.targets.clone(), step.operands.len());
    if stock.steps.len() != ours.steps.len() {
        return None;
    }
    let mut pairs = BTreeSet::new();
    for (theirs, own) in stock.steps.iter().zip(&ours.steps) {
        let their_item = &stock.listing.items[theirs.item];
        if place(theirs) != place(own) || !is_same_step(their_item, &ours.listing.items[own.item]) {
            return None;
        }
        for (&their_node, &own_node) in theirs.operands.iter().zip(&own.operands) {
            if stock.nodes[their_node].hash != ours.nodes[own_node].hash {
                pairs.insert((their_node, own_node));
            }
        }
    }
    Some(pairs)
}

/// Two steps may claim other alignments: `copy-alignment` and `constant-alignment`.
fn is_same_step(stock: &Item, ours: &Item) -> bool {
    const ALIGNED: u32 = MemoryAccess::ALIGNED.bits();
    let has_other_alignment = match (&stock.operation, &stock.literals[..], &ours.literals[..]) {
        (Operation::Core(Op::Load | Op::Store), [ALIGNED, _], []) => true,
        (Operation::Core(Op::CopyMemorySized), theirs, own) => {
            let other_bits = |masks: &[u32]| masks.first().map_or(0, |mask| mask & !ALIGNED);
            other_bits(theirs) == other_bits(own)
        }
        _ => false,
    };
    stock.label == ours.label
        || has_other_alignment && stock.label.split(" [").next() == ours.label.split(" [").next()
}
