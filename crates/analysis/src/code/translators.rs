//! Compares a function from the stock translator with one from syclink.
//!
//! The two write some things in their own ways. `docs/differences.md` gives the reasons, under the
//! keys that are named here.

use super::graph::{Graph, Step};
use super::listing::{Counts, Item, Operation, Role};
use super::trial;
use super::verdict::{Obstacle, Verdict};
use spirv::{MemoryAccess, Op};
use std::collections::BTreeSet;

/// The remarks that one side may have alone: `idle-alias-lists`, `contraction` and `annotations`.
/// Here and below, bars part the patterns, and `*` stands for anything.
const HARMLESS_REMARKS: &str =
    "stock alias lists|ours mode ContractionOff*|stock function UserSemantic[*";

/// A difference that gives a function other steps. Then only the number of each operation can be
/// compared.
struct OtherFlow {
    key: &'static str,
    /// It applies if one of these operations is on one side more often than on the other.
    signs: &'static str,
    /// It then explains these too.
    effects: &'static str,
}

const OTHER_FLOWS: &[OtherFlow] = &[
    OtherFlow {
        key: "annotations",
        signs: "stock * UserSemantic[*",
        effects: "ours PtrCastToGeneric *|ours Variable *",
    },
    OtherFlow {
        key: "prefetch-hints",
        signs: "ours copy * CacheControlLoadINTEL[*",
        effects: "stock * CacheControlLoadINTEL[*|ours FunctionParameter *|ours Load *|\
            * PtrCast*|ours InBoundsPtrAccessChain *",
    },
    OtherFlow {
        key: "fills",
        signs: "stock FunctionCall spirv.llvm_memset*",
        effects: "ours Branch*|ours Phi *|ours IAdd i64|ours ULessThan *|\
            ours InBoundsPtrAccessChain i8 *|ours Store [2, 1]|ours UConvert i64",
    },
    OtherFlow {
        key: "matrix-length",
        signs: "ours CooperativeMatrixLengthKHR i32*",
        effects: "stock CooperativeMatrixLengthKHR *|ours UConvert *",
    },
    OtherFlow {
        key: "matrix-layouts",
        signs: "ours Variable i32 ptr(private)*",
        effects: "ours Load i32 *|ours Store [2, 4]|ours PtrCastToGeneric *",
    },
];

/// For two functions whose digests differ.
pub(super) fn compare(stock: &Graph, ours: &Graph) -> Verdict {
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
    match other_flow(&differences(&operations(stock), &operations(ours))) {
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
        (Operation::Core(Op::CopyMemorySized), [their_mask, ..], [own_mask, ..]) => {
            their_mask == own_mask
        }
        _ => false,
    };
    stock.label == ours.label
        || has_other_alignment && stock.label.split(" [").next() == ours.label.split(" [").next()
}

/// How often each label occurs, apart from those of constants.
fn operations(graph: &Graph) -> Counts {
    let mut counts = Counts::new();
    for node in &graph.nodes {
        let item = &graph.listing.items[node.item];
        let is_constant = node.operands.is_empty() || item.label == "composite";
        if item.is_placed() || item.role == Role::Pure && !is_constant {
            let is_copy = item.operation == Operation::Core(Op::CopyMemorySized);
            let label = if is_copy {
                "CopyMemorySized"
            } else {
                &item.label
            };
            *counts.entry(label.into()).or_default() += 1;
        }
    }
    counts
}

/// What one side has more of than the other, after the name of that side.
fn differences(stock: &Counts, ours: &Counts) -> Vec<String> {
    let mut differences = Vec::new();
    for (side, these, those) in [("stock", stock, ours), ("ours", ours, stock)] {
        for (what, count) in these {
            if those.get(what).is_none_or(|other| other < count) {
                differences.push(format!("{side} {what}"));
            }
        }
    }
    differences
}

/// The key of a known difference, if those that apply explain all.
fn other_flow(differences: &[String]) -> Option<&'static str> {
    let applies = |flow: &&OtherFlow| differences.iter().any(|text| matches(flow.signs, text));
    let flows = Vec::from_iter(OTHER_FLOWS.iter().filter(applies));
    for text in differences {
        let explains = |flow: &&OtherFlow| matches(flow.signs, text) || matches(flow.effects, text);
        if !flows.iter().any(explains) {
            return None;
        }
    }
    Some(flows.first()?.key)
}

fn matches(patterns: &str, text: &str) -> bool {
    let fits = |pattern: &str| {
        let mut pieces = pattern.split('*');
        let mut rest = text.strip_prefix(pieces.next()?)?;
        for piece in pieces {
            (_, rest) = rest.split_once(piece)?;
        }
        Some(rest.is_empty() || pattern.ends_with('*'))
    };
    patterns
        .split('|')
        .any(|pattern| fits(pattern) == Some(true))
}
