//! Named metadata: the lists of all sources, joined.

use syclink_ir::NodeId;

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

/// How two module flags with one key combine: the behaviours `Max` and `Min` of LangRef's "Module
/// Flags Metadata".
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
            if *name != COMPILE_UNITS || describes_variable(tables, origin, id) {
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
        for (origin, id) in operands {
            draft.push(Operand::Node(tables.node(origin, id)));
        }
        draft.end(code::NAMED);
    }
    draft
}

/// Whether a compile unit describes a variable of the output. One that describes a function is
/// reached from that function.
fn describes_variable(tables: &Tables<'_>, origin: Origin<'_>, unit: NodeId) -> bool {
    unit_variables(origin.scope, unit).any(|variable| tables.nodes.is_reached(origin, variable))
}

fn concatenate<'s>(selection: &'s Selection<'s>) -> Vec<(&'s str, Operands<'s>)> {
    let mut names = Interner::default();
    let mut lists = Vec::new();
    for source in selection.sources.ids() {
        let origin = Origin::of_source(selection, source);
        for named in &origin.scope.metadata.named {
            let name = named.name.as_str();
            if selection.omits(name) {
                continue;
            }
            let index = names.intern(name) as usize;
            if index == lists.len() {
                lists.push((name, Operands::new()));
            }
            let (_, operands) = &mut lists[index];
            operands.extend(named.operands.iter().map(|&id| (origin, id)));
        }
    }
    lists
}

/// A module flag: `!{behaviour, key, value}`.
struct Flag<'s> {
    behaviour: Option<u64>,
    key: Option<&'s [u8]>,
    value: Option<u64>,
}

impl<'s> Flag<'s> {
    fn read((origin, node): (Origin<'s>, NodeId)) -> Self {
        let scope = origin.scope;
        Self {
            behaviour: scope.node_integer(scope.tuple_operand(node, 0)),
            key: scope.node_text(scope.tuple_operand(node, 1)),
            value: scope.node_integer(scope.tuple_operand(node, 2)),
        }
    }
}

/// The first flag with a key stays, unless a later one asks for the larger or the smaller value.
fn merge_flags<'s>(flags: &Operands<'s>) -> Operands<'s> {
    let mut keys = Interner::default();
    let mut merged = Operands::new();
    for &operand in flags {
        let flag = Flag::read(operand);
        let index = keys.intern(flag.key) as usize;
        let Some(kept) = merged.get_mut(index) else {
            merged.push(operand);
            continue;
        };
        let replaces = match flag.behaviour {
            Some(TAKE_MAXIMUM) => flag.value > Flag::read(*kept).value,
            Some(TAKE_MINIMUM) => flag.value < Flag::read(*kept).value,
            _ => false,
        };
        if replaces {
            *kept = operand;
        }
    }
    merged
}

/// Whether the global that an execution mode or an annotation starts with is in the output.
fn has_function(selection: &Selection<'_>, origin: Origin<'_>, entry: NodeId) -> bool {
    let Some(function) = origin.scope.leading_global(entry) else {
        return false;
    };
    (selection.resolve)(origin.source, function).is_some()
}
