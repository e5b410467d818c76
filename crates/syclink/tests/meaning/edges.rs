//! The edges between a function's blocks, without the blocks that only pass control and values on.
//! The stock translator adds such blocks around loops.

use super::binary::Instruction;
use spirv::Op;
use std::collections::{HashMap, HashSet};

pub struct Edges<'f, 'a> {
    pub blocks: HashMap<u32, &'f [Instruction<'a>]>,
    /// The successor of each block that only passes on.
    passes_to: HashMap<u32, u32>,
}

impl<'f, 'a> Edges<'f, 'a> {
    /// `operands` gives the ids that an instruction uses, and `is_placed` whether it matters where
    /// it is.
    pub fn new(
        blocks: &[&'f [Instruction<'a>]],
        operands: impl Fn(&Instruction<'a>) -> Vec<u32>,
        is_placed: impl Fn(&Instruction<'a>) -> bool,
    ) -> Self {
        let mut other_uses = HashSet::new();
        let homes: HashMap<_, _> = blocks
            .iter()
            .flat_map(|block| {
                block
                    .iter()
                    .map(|instruction| (instruction.result, block[0].result))
            })
            .collect();
        for instruction in blocks.iter().copied().flatten() {
            match instruction.op() {
                Op::Phi => {
                    for pair in instruction.operands.chunks(2) {
                        if homes.get(&pair[0]) != Some(&pair[1]) {
                            other_uses.insert(pair[0]);
                        }
                    }
                }
                _ => other_uses.extend(operands(instruction)),
            }
        }
        let passes_on = |block: &&[Instruction<'a>]| {
            let placed = block.iter().filter(|instruction| is_placed(instruction));
            let mut rest = placed.skip_while(|instruction| {
                instruction.op() == Op::Phi && !other_uses.contains(&instruction.result)
            });
            rest.next()
                .filter(|instruction| instruction.op() == Op::Branch)
                .map(|branch| (block[0].result, branch.operands[0]))
        };
        let passes_to = blocks.iter().skip(1).filter_map(passes_on).collect();
        Self {
            blocks: blocks
                .iter()
                .map(|&block| (block[0].result, block))
                .collect(),
            passes_to,
        }
    }

    /// The blocks that control passes through from `label` on, ending with one that does something.
    pub fn path(&self, label: u32) -> Vec<u32> {
        std::iter::successors(Some(label), |label| self.passes_to.get(label).copied())
            .take(self.blocks.len())
            .collect()
    }

    /// The value of a phi at the end of a path that control took from the block `origin`.
    pub fn incoming(&self, phi: u32, origin: u32, path: &[u32]) -> u32 {
        let steps = path.iter().enumerate().rev();
        steps.fold(phi, |value, (index, label)| {
            let predecessor = index.checked_sub(1).map_or(origin, |index| path[index]);
            let phi = self.blocks[label]
                .iter()
                .find(|instruction| instruction.result == value && instruction.op() == Op::Phi);
            phi.map_or(value, |phi| {
                phi.operands
                    .chunks(2)
                    .find(|pair| pair[1] == predecessor)
                    .unwrap()[0]
            })
        })
    }
}
