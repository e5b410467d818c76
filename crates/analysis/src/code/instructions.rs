//! Shows the instructions in which two functions differ.
//!
//! One new instruction renumbers all later values. So lines are first matched without the numbers
//! of their operands, and a matched line counts as changed only if it uses another line than
//! before.

use super::graph::Graph;
use super::listing::{Role, label};
use super::program::{Pair, Program};
use crate::kernel_names::short_name;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use syclink_plan::Result;

/// How many unchanged lines are shown on each side of a change.
const CONTEXT: usize = 2;

struct Line {
    text: String,
    /// The text without the numbers of values and blocks, and without private names.
    key: String,
    /// The lines that it refers to.
    operands: Vec<usize>,
}

/// What stands on a line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Block(usize),
    Node(usize),
}

/// A heading that names a definition, and then the lines in which its two copies differ.
pub(super) fn section(left: &Program<'_>, right: &Program<'_>, pair: Pair) -> Result<String> {
    let Some((before, after)) = left.graph(pair.0)?.zip(right.graph(pair.1)?) else {
        return Ok(String::new());
    };
    let mut changes = difference(&lines(left, &before), &lines(right, &after));
    if changes.is_empty() {
        changes = "  one side uses it in place of two variables\n".into();
    }
    Ok(format!("@ {}\n{changes}", short_name(right.name(pair.1))))
}

/// Lines that start with `-`, `+` or a space, as in a unified diff.
fn difference(old: &[Line], new: &[Line]) -> String {
    let partners = partners(old, new);

    let mut rows = Vec::new();
    let mut next_new = 0;
    for (line, partner) in old.iter().zip(&partners) {
        let Some(partner) = *partner else {
            rows.push(('-', line));
            continue;
        };
        rows.extend(new[next_new..partner].iter().map(|line| ('+', line)));
        rows.push((' ', &new[partner]));
        next_new = partner + 1;
    }
    rows.extend(new[next_new..].iter().map(|line| ('+', line)));

    let mut text = String::new();
    let mut last_shown = None;
    for (number, (sign, line)) in rows.iter().enumerate() {
        let around = &rows[number.saturating_sub(CONTEXT)..rows.len().min(number + CONTEXT + 1)];
        if around.iter().all(|&(sign, _)| sign == ' ') {
            continue;
        }
        if last_shown.is_some_and(|last| last + 1 < number) {
            text += "  ...\n";
        }
        text += &format!("{sign} {}\n", line.text);
        last_shown = Some(number);
    }
    text
}

/// For each old line, the new one that says the same.
fn partners(old: &[Line], new: &[Line]) -> Vec<Option<usize>> {
    let [old_keys, new_keys] =
        [old, new].map(|lines| Vec::from_iter(lines.iter().map(|line| &line.key)));
    let mut alike = vec![None; old.len()];
    let mut is_matched = vec![false; new.len()];
    for operation in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
        if let DiffOp::Equal { .. } = operation {
            for (old_line, new_line) in operation.old_range().zip(operation.new_range()) {
                alike[old_line] = Some(new_line);
                is_matched[new_line] = true;
            }
        }
    }
    // An operand that has changed is shown on its own line.
    let corresponds = |(&old_operand, &new_operand): (&usize, &usize)| match alike[old_operand] {
        Some(partner) => partner == new_operand,
        None => !is_matched[new_operand],
    };
    let partner = |(line, partner): (&Line, &Option<usize>)| {
        partner.filter(|&other| {
            line.operands
                .iter()
                .zip(&new[other].operands)
                .all(corresponds)
        })
    };
    old.iter().zip(&alike).map(partner).collect()
}

/// The remarks, and then each step after the values that it is the first to need.
fn lines(program: &Program<'_>, graph: &Graph) -> Vec<Line> {
    let mut lines = Vec::new();
    for (remark, &count) in &graph.listing.remarks {
        let text = match count {
            1 => format!("; {remark}"),
            _ => format!("; {remark}, {count} times"),
        };
        lines.push(Line {
            key: text.clone(),
            text,
            operands: Vec::new(),
        });
    }

    let mut subjects = Vec::new();
    let mut next_node = graph.steps.len();
    for (number, step) in graph.steps.iter().enumerate() {
        if number > 0 && graph.steps[number - 1].block != step.block {
            subjects.push(Subject::Block(step.block));
        }
        let needed = next_node..step.end_of_nodes;
        next_node = step.end_of_nodes;
        let computed = needed.filter(|&node| {
            !graph.nodes[node].operands.is_empty() || graph.item_of(node).role == Role::Local
        });
        subjects.extend(computed.chain([number]).map(Subject::Node));
    }
    let positions: FxHashMap<Subject, usize> =
        subjects.iter().copied().zip(lines.len()..).collect();
    for subject in subjects {
        lines.push(match subject {
            Subject::Block(block) => Line {
                text: format!("block {block}:"),
                key: "block".into(),
                operands: Vec::new(),
            },
            Subject::Node(node) => instruction(program, graph, node, &positions),
        });
    }
    lines
}

fn instruction(
    program: &Program<'_>,
    graph: &Graph,
    node: usize,
    positions: &FxHashMap<Subject, usize>,
) -> Line {
    let item = graph.item_of(node);
    let (operands, targets) = match graph.steps.get(node) {
        Some(step) => (&step.operands, &step.targets[..]),
        None => (&graph.nodes[node].operands, &[][..]),
    };
    let mut texts = Vec::new();
    let mut key = item.label.clone();
    let mut lines = Vec::new();
    for &operand in operands {
        if let Some(&line) = positions.get(&Subject::Node(operand)) {
            texts.push(format!("%{line}"));
            key += " %";
            lines.push(line);
            continue;
        }
        let leaf = graph.item_of(operand);
        key += &format!(" {}", leaf.label);
        if let Role::Address(definition) = leaf.role {
            // A linker numbers private names, so only the order of use tells these apart.
            match program.name(definition) {
                name if name.is_empty() || name.contains('.') => {
                    key += &graph.nodes[operand].hash.to_string()
                }
                name => key += name,
            }
        }
        texts.push(match leaf.role {
            Role::Callee(definition) | Role::Address(definition) => {
                format!("@{}", short_name(program.name(definition)))
            }
            _ => leaf.label.clone(),
        });
    }
    for &target in targets {
        texts.push(format!("block {target}"));
        key += " block";
        lines.extend(positions.get(&Subject::Block(target)));
    }
    let mut result = String::new();
    if item.has_result {
        result = format!("%{} =", positions[&Subject::Node(node)]);
    }
    let colon = if texts.is_empty() { "" } else { ":" };
    let operation = format!("{}{colon}", item.label);
    Line {
        text: format!("  {}", label(&[&result, &operation, &texts.join(", ")])),
        key,
        operands: lines,
    }
}
