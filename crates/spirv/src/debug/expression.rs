//! DWARF expressions, which say how a variable follows from a value.

use gimli::constants as dw;
use smallvec::{SmallVec, smallvec};
use syclink_ir::debug::Expression;
use syclink_ir::{NodeId, Scope};

use super::set::Operation;

/// LLVM's own operations, which lie beyond the one byte of DWARF's.
const DW_OP_LLVM_FRAGMENT: u64 = 0x1000;
const DW_OP_LLVM_CONVERT: u64 = 0x1001;

/// An operation in SPIR-V's numbering, followed by its operands.
pub(super) type Step = SmallVec<[u32; 3]>;

/// SPIR-V's number for an operation, and how many operands follow it.
fn translate_operation(element: u64) -> Option<(u32, usize)> {
    let dwarf = match element {
        DW_OP_LLVM_FRAGMENT => return Some((Operation::Fragment as u32, 2)),
        DW_OP_LLVM_CONVERT => return Some((Operation::Convert as u32, 2)),
        _ => dw::DwOp(u8::try_from(element).ok()?),
    };
    if (dw::DW_OP_lit0..=dw::DW_OP_lit31).contains(&dwarf) {
        let literal = u32::from(dwarf.0 - dw::DW_OP_lit0.0);
        return Some((Operation::Lit0 as u32 + literal, 0));
    }
    let (operation, operand_count) = match dwarf {
        dw::DW_OP_deref => (Operation::Deref, 0),
        dw::DW_OP_constu => (Operation::Constu, 1),
        dw::DW_OP_consts => (Operation::Consts, 1),
        dw::DW_OP_dup => (Operation::Dup, 0),
        dw::DW_OP_drop => (Operation::Drop, 0),
        dw::DW_OP_over => (Operation::Over, 0),
        dw::DW_OP_swap => (Operation::Swap, 0),
        dw::DW_OP_rot => (Operation::Rot, 0),
        dw::DW_OP_xderef => (Operation::Xderef, 0),
        dw::DW_OP_abs => (Operation::Abs, 0),
        dw::DW_OP_and => (Operation::And, 0),
        dw::DW_OP_div => (Operation::Div, 0),
        dw::DW_OP_minus => (Operation::Minus, 0),
        dw::DW_OP_mod => (Operation::Mod, 0),
        dw::DW_OP_mul => (Operation::Mul, 0),
        dw::DW_OP_neg => (Operation::Neg, 0),
        dw::DW_OP_not => (Operation::Not, 0),
        dw::DW_OP_or => (Operation::Or, 0),
        dw::DW_OP_plus => (Operation::Plus, 0),
        dw::DW_OP_plus_uconst => (Operation::PlusUconst, 1),
        dw::DW_OP_shl => (Operation::Shl, 0),
        dw::DW_OP_shr => (Operation::Shr, 0),
        dw::DW_OP_shra => (Operation::Shra, 0),
        dw::DW_OP_xor => (Operation::Xor, 0),
        dw::DW_OP_eq => (Operation::Eq, 0),
        dw::DW_OP_ge => (Operation::Ge, 0),
        dw::DW_OP_gt => (Operation::Gt, 0),
        dw::DW_OP_le => (Operation::Le, 0),
        dw::DW_OP_lt => (Operation::Lt, 0),
        dw::DW_OP_ne => (Operation::Ne, 0),
        dw::DW_OP_deref_size => (Operation::DerefSize, 1),
        dw::DW_OP_xderef_size => (Operation::XderefSize, 1),
        dw::DW_OP_stack_value => (Operation::StackValue, 0),
        _ => return None,
    };
    Some((operation as u32, operand_count))
}

/// The steps of an expression, unless SPIR-V lacks an operation, or an operand needs more than 32
/// bits.
pub(super) fn steps(expression: Expression<'_>) -> Option<SmallVec<[Step; 4]>> {
    let mut steps = SmallVec::new();
    let mut elements = expression.elements();
    while let Some(element) = elements.next() {
        let (operation, operand_count) = translate_operation(element)?;
        let mut step: Step = smallvec![operation];
        for _ in 0..operand_count {
            let operand = elements.next().unwrap_or(0);
            step.push(u32::try_from(operand).ok()?);
        }
        steps.push(step);
    }
    Some(steps)
}

/// The last step of an expression, if it selects a part of the variable.
pub(super) fn selected_part(expression: Expression<'_>) -> Option<Step> {
    let mut from_end = expression.elements().rev();
    let size = u32::try_from(from_end.next()?).ok()?;
    let offset = u32::try_from(from_end.next()?).ok()?;
    if from_end.next()? != DW_OP_LLVM_FRAGMENT {
        return None;
    }
    Some(smallvec![Operation::Fragment as u32, offset, size])
}

/// Whether SPIR-V can say what the expression says.
pub(crate) fn is_translatable(scope: Scope<'_>, expression: NodeId) -> bool {
    Expression::at(scope, expression).and_then(steps).is_some()
}
