//! The known ways in which the stock translator and syclink give a function other steps.
//!
//! Such functions can only be compared by how often each operation occurs. `docs/differences.md`
//! gives the reasons, under the keys that are named here.

use super::graph::Graph;
use super::listing::{Counts, Operation, Role, Shape};
use spirv::Op;

/// Its patterns match an operation that one side has more often than the other, after the name of
/// that side. Bars part alternatives, and `*` stands for anything.
struct OtherFlow {
    key: &'static str,
    /// It applies if each of these matches.
    signs: &'static [&'static str],
    /// It then explains these too.
    effects: &'static str,
}

/// Which operations without effects are counted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Counted {
    All,
    /// Only the arithmetic on floats, and what carries a hint.
    ApartFromIntegers,
}

/// Stands for the loop with which syclink moves bytes between ranges that may overlap.
const MOVE_LOOP: &str = "move loop";

const LOOP_OF_STORES: &str = "ours Branch*|ours Phi i64|ours Store [2, 1]|ours Store [3, 1]|\
    ours IAdd i64|ours ULessThan *|ours InBoundsPtrAccessChain i8 *|ours UConvert i64";
const LOOPS_OF_MOVES: &str = "* Branch*|* Phi i*|* Load i8 *|* Store [2, 1]|* Store [3, 1]|\
    * CopyMemorySized|* Variable Array(i8, *|stock Lifetime*";

/// These show that the two have expanded an intrinsic or a move in their own ways. Then the
/// operations on integers may differ in any way.
const EXPANSIONS: &str = "ours move loop|stock Load i8 *|stock IAddCarry *|stock ISubBorrow *|\
    stock FunctionCall *llvm_* *|stock UGreaterThan *|\
    stock ULessThanEqual *|stock SLessThanEqual *";

const OTHER_FLOWS: &[OtherFlow] = &[
    OtherFlow {
        key: "annotations",
        signs: &["stock * UserSemantic[*"],
        effects: "ours Variable *|ours PtrCastToGeneric *",
    },
    OtherFlow {
        key: "prefetch-hints",
        signs: &["ours copy * CacheControlLoadINTEL[*"],
        effects: "stock * CacheControlLoadINTEL[*|ours FunctionParameter *|ours Load *|\
            * PtrCast*|ours InBoundsPtrAccessChain *",
    },
    OtherFlow {
        key: "fills",
        signs: &["stock FunctionCall spirv.llvm_memset*"],
        effects: LOOP_OF_STORES,
    },
    OtherFlow {
        key: "fills",
        signs: &["stock CopyMemorySized", "ours Phi i64"],
        effects: LOOP_OF_STORES,
    },
    OtherFlow {
        key: "long-moves",
        signs: &["ours move loop"],
        effects: LOOPS_OF_MOVES,
    },
    OtherFlow {
        key: "long-moves",
        signs: &["ours CopyMemorySized", "stock Load i8 *"],
        effects: LOOPS_OF_MOVES,
    },
    OtherFlow {
        key: "late-allocas",
        signs: &["ours VariableLengthArrayINTEL *", "stock Variable *"],
        effects: "",
    },
    OtherFlow {
        key: "matrix-length",
        signs: &["ours CooperativeMatrixLengthKHR i32*"],
        effects: "stock CooperativeMatrixLengthKHR *|ours UConvert *",
    },
    OtherFlow {
        key: "matrix-layouts",
        signs: &["ours Variable i32 ptr(private)*"],
        effects: "ours Load i32 *|ours Store [2, 4]|ours PtrCastToGeneric *",
    },
];

/// The key of a known difference, if those that apply explain all.
pub(super) fn explanation(stock: &Graph, ours: &Graph) -> Option<&'static str> {
    let differences_in = |counted| {
        let mut found = differences(&operations(stock, counted), &operations(ours, counted));
        if (0..ours.nodes.len()).any(|node| is_index_of_move(ours, node)) {
            found.push(format!("ours {MOVE_LOOP}"));
        }
        found
    };
    let all = differences_in(Counted::All);
    if all.iter().any(|text| matches(EXPANSIONS, text)) {
        return explain(&differences_in(Counted::ApartFromIntegers));
    }
    explain(&all)
}

fn explain(differences: &[String]) -> Option<&'static str> {
    let is_there = |sign: &&str| differences.iter().any(|text| matches(sign, text));
    let flows = Vec::from_iter(
        OTHER_FLOWS
            .iter()
            .filter(|flow| flow.signs.iter().all(is_there)),
    );
    for text in differences {
        let explains = |flow: &&OtherFlow| {
            flow.signs.iter().any(|sign| matches(sign, text)) || matches(flow.effects, text)
        };
        if !flows.iter().any(explains) {
            return None;
        }
    }
    Some(flows.first()?.key)
}

/// How often each label occurs, apart from those of constants.
fn operations(graph: &Graph, counted: Counted) -> Counts {
    let mut counts = Counts::new();
    for node in &graph.nodes {
        let item = &graph.listing.items[node.item];
        let is_float = matches!(item.shape.part(0).unwrap_or(&item.shape), Shape::Float(_));
        let only_moves_bits = matches!(
            item.operation,
            Operation::Core(
                Op::Bitcast
                    | Op::Select
                    | Op::ConstantComposite
                    | Op::CompositeConstruct
                    | Op::CompositeExtract
                    | Op::CompositeInsert
            )
        );
        let has_hint = item.label.contains("CacheControl") || item.label.contains("UserSemantic");
        let is_computed =
            item.role == Role::Pure && !node.operands.is_empty() && item.label != "composite";
        let is_counted = counted == Counted::All || is_float && !only_moves_bits || has_hint;
        let is_step = item.is_placed() || item.role == Role::Local;
        if is_step || is_computed && is_counted {
            // The two claim other alignments for a copy.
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

/// Whether a node is `target < source ? step : last - step`.
fn is_index_of_move(graph: &Graph, node: usize) -> bool {
    let operands = |node: usize, op| {
        let is_op = graph.item_of(node).operation == Operation::Core(op);
        if is_op {
            &graph.nodes[node].operands[..]
        } else {
            &[]
        }
    };
    let &[forwards, step, backwards] = operands(node, Op::Select) else {
        return false;
    };
    let &[target, _] = operands(forwards, Op::ULessThan) else {
        return false;
    };
    operands(backwards, Op::ISub).last() == Some(&step)
        && !operands(target, Op::ConvertPtrToU).is_empty()
}

/// What one side has more of than the other, after the name of that side.
pub(super) fn differences(stock: &Counts, ours: &Counts) -> Vec<String> {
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

pub(super) fn matches(patterns: &str, text: &str) -> bool {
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
