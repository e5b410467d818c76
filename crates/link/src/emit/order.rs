//! An order of an image's symbols that does not depend on the order of the link.

use rustc_hash::FxHashSet;
use syclink_ir::{SymbolId, Value, ValueId};

use crate::resolve::program::Program;
use crate::split::closure::Closure;

/// The positions of all symbols: those that are not private by name, then the others in the order
/// of their first use.
pub(super) fn stable_order(program: &Program<'_>, closure: &Closure) -> Vec<usize> {
    let global = |position: usize| program.global(closure.symbols[position].symbol);
    let (private, mut order): (Vec<_>, Vec<_>) =
        (0..closure.symbols.len()).partition(|&position| global(position).linkage.is_local());
    order.sort_by_key(|&position| global(position).name);

    let mut unplaced: FxHashSet<usize> = private.iter().copied().collect();
    let mut next = 0;
    while !unplaced.is_empty()
        && let Some(&user) = order.get(next)
    {
        next += 1;
        for used in uses_in_order(program, closure.symbols[user].symbol) {
            if let Some(position) = closure.position(used)
                && unplaced.remove(&position)
            {
                order.push(position);
            }
        }
    }
    order.extend(
        private
            .into_iter()
            .filter(|position| unplaced.contains(position)),
    );
    order
}

/// What a symbol refers to, as its definition names it. [`Program::references`] has the order of
/// the symbol's module instead.
fn uses_in_order(program: &Program<'_>, user: SymbolId) -> Vec<SymbolId> {
    let scope = program.scope(user);
    let mut values: Vec<ValueId> = Vec::from_iter(program.global(user).initializer_or_target());
    if let Some(body) = scope.body {
        for instruction in body.instructions.iter() {
            scope.for_each_operand(instruction.op, |operand| values.push(operand));
        }
    }
    let mut seen = FxHashSet::default();
    let mut used = Vec::new();
    let mut next = 0;
    while let Some(&value) = values.get(next) {
        next += 1;
        match scope.value(value) {
            Value::Global(global) => used.extend(program.unit(user).bindings[global]),
            Value::Constant(constant, table) if seen.insert(value) => {
                table.for_each_operand(constant.kind, |operand| values.push(operand));
            }
            _ => {}
        }
    }
    used
}
