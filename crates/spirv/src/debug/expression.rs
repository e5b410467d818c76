//! DWARF expressions, which say how a variable follows from a value.

use smallvec::SmallVec;
use syclink_ir::{NodeId, Scope};

use super::record::{Record, code};

/// `DW_OP_LLVM_fragment`, in SPIR-V's numbering.
pub(super) const FRAGMENT: u32 = 9;

/// An operation in SPIR-V's numbering, followed by its operands.
pub(super) type Operation = SmallVec<[u32; 3]>;

/// SPIR-V's number for a DWARF operation, and how many operands follow it.
fn operation(dwarf: u64) -> Option<(u32, usize)> {
    let from = |first: u64, number: u32| number + (dwarf - first) as u32;
    Some(match dwarf {
        0x06 => (0, 0),                     // deref
        0x10 => (8, 1),                     // constu
        0x11 => (20, 1),                    // consts
        0x12..=0x14 => (from(0x12, 21), 0), // dup, drop, over
        0x16 => (5, 0),                     // swap
        0x17 => (25, 0),                    // rot
        0x18 => (6, 0),                     // xderef
        0x19..=0x1B => (from(0x19, 26), 0), // abs, and, div
        0x1C => (2, 0),                     // minus
        0x1D..=0x21 => (from(0x1D, 29), 0), // mod, mul, neg, not, or
        0x22 => (1, 0),                     // plus
        0x23 => (3, 1),                     // plus_uconst
        0x24..=0x27 => (from(0x24, 34), 0), // shl, shr, shra, xor
        0x29..=0x2E => (from(0x29, 39), 0), // the comparisons
        0x30..=0x4F => (from(0x30, 46), 0), // lit0 to lit31
        0x94 => (146, 1),                   // deref_size
        0x95 => (147, 1),                   // xderef_size
        0x9F => (7, 0),                     // stack_value
        0x1000 => (FRAGMENT, 2),
        0x1001 => (10, 2), // LLVM_convert
        _ => return None,
    })
}

/// The operations of an expression, unless SPIR-V lacks one, or an operand needs more than 32 bits.
pub(super) fn operations(record: Record<'_>) -> Option<SmallVec<[Operation; 4]>> {
    let (mut operations, mut field) = (SmallVec::new(), 1);
    while field < record.fields.len() {
        let (number, count) = operation(record.number(field))?;
        let operands = (1..=count).map(|offset| u32::try_from(record.number(field + offset)).ok());
        operations.push(
            [Some(number)]
                .into_iter()
                .chain(operands)
                .collect::<Option<_>>()?,
        );
        field += 1 + count;
    }
    Some(operations)
}

/// The final operation of an expression, if it selects a part of the variable.
pub(super) fn fragment(record: Record<'_>) -> Option<Operation> {
    let start = record
        .fields
        .len()
        .checked_sub(3)
        .filter(|&start| start > 0 && record.number(start) == 0x1000)?;
    [
        FRAGMENT.into(),
        record.number(start + 1),
        record.number(start + 2),
    ]
    .into_iter()
    .map(|it: u64| it.try_into().ok())
    .collect()
}

/// Whether SPIR-V can say what the expression says.
pub(crate) fn is_translatable(scope: Scope<'_>, expression: NodeId) -> bool {
    Record::at(scope, expression)
        .filter(|record| record.code == code::EXPRESSION)
        .and_then(operations)
        .is_some()
}
