//! Takes out of a listing what only the stock translator writes, and what changes no result.

use crate::code::listing::{Item, Listing, Operation, Role};
use rustc_hash::FxHashSet;
use spirv::Op;

/// For a `memmove`, one copy fills a buffer and the next one empties it. The stock translator marks
/// the lifetime of that buffer.
pub(super) fn drop_marks_of_move_buffers(listing: &mut Listing) {
    let items = &listing.items;
    for block in &mut listing.blocks {
        let mut buffers = FxHashSet::default();
        for pair in block.placed.windows(2) {
            let target = operand(items, pair[0], &[Op::CopyMemorySized], 0);
            if target.is_some() && target == operand(items, pair[1], &[Op::CopyMemorySized], 1) {
                buffers.insert(target);
            }
        }
        let marks = [Op::LifetimeStart, Op::LifetimeStop];
        block
            .placed
            .retain(|&item| !buffers.contains(&operand(items, item, &marks, 0)));
    }
}

/// The stock translator stores a sum and its carry in a variable of their own, and loads them again
/// at once.
pub(super) fn drop_variables_of_carries(listing: &mut Listing) {
    let mut detours = Vec::new();
    let items = &listing.items;
    for pair in listing
        .blocks
        .iter()
        .flat_map(|block| block.placed.windows(2))
    {
        if let Some(value) = operand(items, pair[0], &[Op::Store], 1)
            && is(&items[value], &[Op::IAddCarry, Op::ISubBorrow])
            && let Some(variable) = operand(items, pair[1], &[Op::Load], 0)
            && is(&items[variable], &[Op::Variable])
            && items[pair[0]].operands[0] == variable
            && items[pair[1]].operands[0] == variable
        {
            detours.push([variable, pair[0], pair[1], value]);
        }
    }
    if detours.is_empty() {
        return;
    }
    let mut use_counts = vec![0; items.len()];
    for &used in items.iter().flat_map(|item| &item.operands) {
        use_counts[used] += 1;
    }
    let mut dropped = FxHashSet::default();
    for [variable, store, load, value] in detours {
        if use_counts[variable] == 2 {
            dropped.extend([store, load]);
            listing.items[load].role = Role::Alias;
            listing.items[load].operands = vec![value];
        }
    }
    for block in &mut listing.blocks {
        block.placed.retain(|item| !dropped.contains(item));
    }
}

fn is(item: &Item, ops: &[Op]) -> bool {
    ops.iter().any(|&op| item.operation == Operation::Core(op))
}

/// An operand without its casts, if the item is one of `ops`.
fn operand(items: &[Item], item: usize, ops: &[Op], position: usize) -> Option<usize> {
    const MAX_CASTS: usize = 8;
    if !is(&items[item], ops) {
        return None;
    }
    let mut value = *items[item].operands.get(position)?;
    for _ in 0..MAX_CASTS {
        if items[value].role == Role::Alias {
            value = items[value].operands[0];
        }
    }
    Some(value)
}
