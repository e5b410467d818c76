//! The comparison by meaning can fail: it notices one changed opcode in an image of ours.

use crate::emitter::{Pair, pairs};
use crate::meaning::{self, binary};
use crate::split::JIT_OPTIONS;
use crate::support::{CASES, objects};
use crate::tools::{Tally, selected};
use spirv::Op::{self, *};
use std::path::Path;
use std::string::String;
use syclink_formats::fat::FatObject;

const REJECTED: &str = "mutants that are rejected";
const ACCEPTED: &str = "mutants that are accepted";

/// Each of a row may become the next, and the last the first. They take the same operands and
/// compute something else.
const SIBLINGS: &[&[Op]] = &[
    &[IAdd, ISub, IMul],
    &[UDiv, SDiv, UMod, SRem],
    &[BitwiseOr, BitwiseAnd, BitwiseXor],
    &[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic],
    &[LogicalOr, LogicalAnd, LogicalNotEqual, LogicalEqual],
    &[IEqual, INotEqual],
    &[ULessThan, SLessThan, SGreaterThan, UGreaterThan],
    &[
        ULessThanEqual,
        SLessThanEqual,
        SGreaterThanEqual,
        UGreaterThanEqual,
    ],
    &[FAdd, FSub, FMul, FDiv],
    &[
        FOrdEqual,
        FOrdLessThan,
        FOrdGreaterThan,
        FOrdLessThanEqual,
        FOrdGreaterThanEqual,
        FOrdNotEqual,
    ],
    &[
        FUnordEqual,
        FUnordLessThan,
        FUnordGreaterThan,
        FUnordLessThanEqual,
        FUnordGreaterThanEqual,
        FUnordNotEqual,
    ],
    &[Ordered, Unordered],
    &[ConvertFToS, ConvertFToU],
    &[ConvertSToF, ConvertUToF],
    &[SConvert, UConvert],
    &[BitCount, BitReverse, SNegate, Not],
];

/// The position of each opcode that has a sibling, in words, with both.
fn mutations(words: &[u32]) -> Vec<(usize, Op, Op)> {
    const HEADER_WORDS: usize = 5;
    let instructions = binary::instructions(words);
    let definition = |id| {
        instructions
            .iter()
            .find(|instruction| instruction.result == id)
            .unwrap()
    };
    let bits = |ty| match definition(ty) {
        vector if vector.op() == TypeVector => definition(vector.operands[0]).operands[0],
        scalar => scalar.operands[0],
    };
    let mut found = Vec::new();
    let mut position = HEADER_WORDS;
    for instruction in &instructions {
        let op = instruction.op();
        // The two conversions truncate in the same way.
        let truncates =
            op == UConvert && bits(instruction.ty) < bits(definition(instruction.operands[0]).ty);
        for row in SIBLINGS {
            if !truncates && let Some(index) = row.iter().position(|&sibling| sibling == op) {
                found.push((position, op, row[(index + 1) % row.len()]));
            }
        }
        position += words[position] as usize >> 16;
    }
    found
}

fn mutate(Pair { stock, ours }: &Pair, tally: &Tally) -> Result<(), String> {
    meaning::compare(stock, ours, |_| ())?;
    for (position, old, new) in mutations(&binary::words(ours)) {
        let mut mutant = ours.clone();
        mutant[4 * position..][..2].copy_from_slice(&(new as u16).to_le_bytes());
        if meaning::compare(stock, &mutant, |_| ()).is_err() {
            tally.add(REJECTED, 1);
        } else {
            tally.add(ACCEPTED, 1);
            tally.add(&format!("accepted: {new:?} in place of {old:?}"), 1);
        }
    }
    Ok(())
}

#[test]
fn changed_opcodes_are_noticed() {
    let flags = ["-fp-model=precise".into()];
    let object = std::fs::read(
        objects::compiled("main.o", &Path::new(CASES).join("scalars.cpp"), &flags).unwrap(),
    );
    let object = object.unwrap();
    let module = FatObject::read(&object).unwrap().device[0].bytes;
    let images = pairs(module, &format!("{JIT_OPTIONS} -split=kernel")).unwrap();

    let tally = Tally::of(&selected(images.into_iter()), mutate);
    let rejected = tally.get(REJECTED);
    let accepted = tally.get(ACCEPTED);
    assert!(
        rejected > 400 && accepted * 99 <= rejected,
        "{accepted} mutants are accepted, and {rejected} rejected"
    );
}
