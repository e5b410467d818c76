//! Named metadata: the lists of all sources, joined.

use syclink_ir::{GlobalId, NodeId, Value};

use super::Selection;
use super::draft::{Draft, Operand};
use super::interner::Interner;
use super::nodes::unit_variables;
use super::tables::{Origin, Tables};
use crate::codes::metadata as code;

const COMPILE_UNITS: &str = "llvm.dbg.cu";
const MODULE_FLAGS: &str = "llvm.module.flags";
const EXECUTION_MODES: &str = "spirv.ExecutionMode";
const NVVM_ANNOTATIONS: &str = "nvvm.annotations";

/// How two module flags with one key combine.
const TAKE_MAXIMUM: u64 = 7;
const TAKE_MINIMUM: u64 = 8;

type Operands<'s> = Vec<(Origin<'s>, NodeId)>;

/// Drafts the named metadata and completes the nodes. It comes last, as what code reaches decides
/// what stays.
pub fn draft<'s>(selection: &'s Selection<'s>, tables: &mut Tables<'s>) -> Draft {
    let mut lists = concatenate(selection);
    for (name, operands) in &mut lists {
        match *name {
            MODULE_FLAGS => *operands = merge_flags(operands),
            EXECUTION_MODES | NVVM_ANNOTATIONS => {
                operands.retain(|&(origin, mode)| has_function(selection, origin, mode))
            }
            _ => {}
        }
        for &(origin, id) in operands.iter() {
            if *name != COMPILE_UNITS
                || unit_variables(origin.scope, id).any(|it| tables.nodes.is_reached(origin, it))
            {
                tables.node(origin, id);
            }
        }
    }
    tables.complete_nodes();

    let mut draft = Draft::default();
    for (name, mut operands) in lists {
        operands.retain(|&(origin, id)| tables.nodes.is_reached(origin, id));
        if operands.is_empty() && matches!(name, COMPILE_UNITS | EXECUTION_MODES | NVVM_ANNOTATIONS)
        {
            continue;
        }
        draft.numbers(name.bytes().map(u64::from));
        draft.end(code::NAME);
        operands
            .into_iter()
            .for_each(|(origin, id)| draft.push(Operand::Node(tables.node(origin, id))));
        draft.end(code::NAMED);
    }
    draft
}

fn concatenate<'s>(selection: &'s Selection<'s>) -> Vec<(&'s str, Operands<'s>)> {
    let mut names = Interner::default();
    let mut lists = Vec::new();
    for origin in selection
        .sources
        .ids()
        .map(|source| Origin::of_source(selection, source))
    {
        for named in origin
            .scope
            .metadata
            .named
            .iter()
            .filter(|named| !selection.omits(&named.name))
        {
            let index = names.intern(named.name.as_str()) as usize;
            if index == lists.len() {
                lists.push((named.name.as_str(), Operands::new()));
            }
            lists[index]
                .1
                .extend(named.operands.iter().map(|&id| (origin, id)));
        }
    }
    lists
}

/// A flag is `!{behaviour, key, value}`. The first with a key stays, unless a later one asks for
/// the larger or smaller.
fn merge_flags<'s>(flags: &Operands<'s>) -> Operands<'s> {
    let operand = |(origin, flag): (Origin<'s>, NodeId), index: usize| {
        *origin.scope.tuple(flag).get(index)?
    };
    let integer =
        |flag: (Origin<'s>, NodeId), index| flag.0.scope.node_integer(operand(flag, index));
    let mut keys = Interner::default();
    let mut merged = Operands::new();
    for &flag in flags {
        let index = keys.intern(flag.0.scope.node_text(operand(flag, 1))) as usize;
        match (merged.get_mut(index), integer(flag, 0)) {
            (None, _) => merged.push(flag),
            (Some(kept), Some(TAKE_MAXIMUM)) if integer(flag, 2) > integer(*kept, 2) => {
                *kept = flag
            }
            (Some(kept), Some(TAKE_MINIMUM)) if integer(flag, 2) < integer(*kept, 2) => {
                *kept = flag
            }
            _ => {}
        }
    }
    merged
}

/// Whether the global that an execution mode or an annotation starts with is in the output.
fn has_function(selection: &Selection<'_>, origin: Origin<'_>, mode: NodeId) -> bool {
    let function = || -> Option<GlobalId> {
        match origin.scope.value(
            origin
                .scope
                .node_value(*origin.scope.tuple(mode).first()?)?,
        ) {
            Value::Global(function) => Some(function),
            _ => None,
        }
    };
    function().is_some_and(|function| (selection.resolve)(origin.source, function).is_some())
}
