//! The comparison by meaning can fail: it notices one changed opcode in an image of ours.

use crate::emitter::{Pair, pairs};
use crate::meaning;
use crate::split::JIT_OPTIONS;
use crate::support::{CASES, objects};
use crate::tools::{Tally, selected};
use spirv::Op::{self, *};
use std::path::Path;
use std::string::String;
use syclink_formats::fat::FatObject;
use syclink_formats::spirv::SpirvModule;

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

/// The offset of each opcode that has a sibling, with both.
fn mutations(module: &SpirvModule) -> Vec<(usize, Op, Op)> {
    let definition = |id| module.definition(id).unwrap();
    let bits = |ty| match definition(ty) {
        vector if vector.op() == TypeVector => definition(vector.operands[0]).operands[0],
        scalar => scalar.operands[0],
    };
    let mut found = Vec::new();
    for instruction in module.instructions() {
        let op = instruction.op();
        // The two conversions truncate in the same way.
        let truncates =
            op == UConvert && bits(instruction.ty) < bits(definition(instruction.operands[0]).ty);
        for row in SIBLINGS {
            if !truncates && let Some(index) = row.iter().position(|&sibling| sibling == op) {
                found.push((instruction.offset, op, row[(index + 1) % row.len()]));
            }
        }
    }
    found
}

fn mutate(Pair { stock, ours }: &Pair, tally: &Tally) -> Result<(), String> {
    meaning::compare(stock, ours, |_| ())?;
    for (offset, old, new) in mutations(&SpirvModule::read(ours).unwrap()) {
        let mut mutant = ours.clone();
        mutant[offset..][..2].copy_from_slice(&(new as u16).to_le_bytes());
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
