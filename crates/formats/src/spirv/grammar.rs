//! Which words of an instruction are ids, by the grammar of SPIR-V.

use ::spirv::MemoryAccess;
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// A word of an instruction, after its type and its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operand {
    Id(u32),
    Literal(u32),
    /// The id of a list of alias scopes, which only helps the optimiser.
    AliasList,
}

/// The operands of each opcode. `rspirv`'s own look-up is a linear search.
static OPERANDS: LazyLock<FxHashMap<u32, &[LogicalOperand]>> = LazyLock::new(|| {
    let mut operands = FxHashMap::default();
    for grammar in INSTRUCTION_TABLE.iter() {
        operands.insert(grammar.opcode as u32, grammar.operands);
    }
    for (opcode, _, kinds) in PREVIEWS {
        let list = kinds.iter().map(|&kind| LogicalOperand {
            kind,
            quantifier: OperandQuantifier::One,
        });
        operands.insert(*opcode, Vec::from_iter(list).leak());
    }
    operands
});

/// Instructions of Intel's matrix extensions that Khronos has not published. They are in
/// `lib/SPIRV/libSPIRV/spirv_internal.hpp` of the SPIRV-LLVM-Translator.
#[rustfmt::skip]
const PREVIEWS: &[(u32, &str, &[OperandKind])] = {
    use OperandKind::{IdRef as Id, IdResult, IdResultType, LiteralInteger, MemoryAccess};
    &[
        (6193, "CooperativeMatrixLoadCheckedINTEL",
            &[IdResultType, IdResult, Id, Id, Id, Id, Id, Id, Id, MemoryAccess]),
        (6194, "CooperativeMatrixStoreCheckedINTEL",
            &[Id, Id, Id, Id, Id, Id, Id, Id, MemoryAccess]),
        (6195, "CooperativeMatrixConstructCheckedINTEL",
            &[IdResultType, IdResult, Id, Id, Id, Id, Id]),
        (6440, "CooperativeMatrixGetElementCoordINTEL", &[IdResultType, IdResult, Id, Id]),
        (6449, "CooperativeMatrixPrefetchINTEL", &[Id, Id, Id, LiteralInteger, Id, Id]),
    ]
};

/// `None` for an unknown opcode.
pub(super) fn operands_of(opcode: u32) -> Option<&'static [LogicalOperand]> {
    OPERANDS.get(&opcode).copied()
}

pub(super) fn preview_name(opcode: u32) -> Option<&'static str> {
    let (_, name, _) = PREVIEWS.iter().find(|&&(own, ..)| own == opcode)?;
    Some(name)
}

/// Tells the ids among `words` from the literals. The cases of an `OpSwitch` come as literals,
/// since their width depends on its selector.
pub(super) fn classify(grammar: &[LogicalOperand], words: &[u32]) -> Vec<Operand> {
    let mut operands = Vec::with_capacity(words.len());
    let mut rest = words.iter().copied();
    for operand in grammar {
        if matches!(
            operand.kind,
            OperandKind::IdResultType | OperandKind::IdResult
        ) {
            continue;
        }
        while let Some(word) = rest.next() {
            take_operand(operand.kind, word, &mut rest, &mut operands);
            if operand.quantifier != OperandQuantifier::ZeroOrMore {
                break;
            }
        }
    }
    // These are the further words of a number, or the parameters of a loop's hints.
    operands.extend(rest.map(Operand::Literal));
    operands
}

fn take_operand(
    kind: OperandKind,
    first: u32,
    rest: &mut impl Iterator<Item = u32>,
    operands: &mut Vec<Operand>,
) {
    use OperandKind::{IdMemorySemantics, IdRef, IdScope, PairIdRefIdRef};
    match kind {
        IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef => operands.push(Operand::Id(first)),
        OperandKind::LiteralString => {
            // Only the last word of a string ends with a NUL.
            for word in [first].into_iter().chain(rest) {
                operands.push(Operand::Literal(word));
                if word >> 24 == 0 {
                    break;
                }
            }
        }
        OperandKind::ImageOperands => {
            operands.push(Operand::Literal(first));
            operands.extend(rest.map(Operand::Id));
        }
        OperandKind::MemoryAccess => take_memory_access(first, rest, operands),
        _ => operands.push(Operand::Literal(first)),
    }
}

/// The parameters follow in the order of their bits (SPIR-V, section 3.2.25, "Memory Operands").
fn take_memory_access(
    mask: u32,
    rest: &mut impl Iterator<Item = u32>,
    operands: &mut Vec<Operand>,
) {
    let alias_lists = MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
    let scopes = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
    let access = MemoryAccess::from_bits_retain(mask);
    // No mask and an empty one mean the same.
    if !(access - alias_lists).is_empty() {
        operands.push(Operand::Literal((access - alias_lists).bits()));
    }
    if access.contains(MemoryAccess::ALIGNED) {
        operands.extend(rest.next().map(Operand::Literal));
    }
    for _ in (access & scopes).iter() {
        operands.extend(rest.next().map(Operand::Id));
    }
    for _ in (access & alias_lists).iter() {
        operands.extend(rest.next().map(|_| Operand::AliasList));
    }
}
