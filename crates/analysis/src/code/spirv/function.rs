//! Turns a function of SPIR-V into the blocks of a listing.

use super::detours;
use super::values::ListingBuilder;
use crate::code::listing::{Block, Item, Role, Unreadable, label};
use rustc_hash::FxHashMap;
use spirv::{FunctionControl, Op};
use syclink_formats::spirv::SpirvInstruction;

/// The position of the block that each label starts.
type BlockNumbers = FxHashMap<u32, usize>;

impl<'r> ListingBuilder<'r> {
    /// `code` starts with the `OpFunction`.
    pub fn function(&mut self, code: &[SpirvInstruction<'r>]) -> Result<(), Unreadable> {
        let head = code[0];
        let code = &code[1..];
        let labels = code
            .iter()
            .filter(|instruction| instruction.op() == Op::Label);
        let blocks: BlockNumbers = labels.map(|label| label.result).zip(0..).collect();
        if blocks.is_empty() {
            let name = self.reader.name(head.result);
            self.listing.declare(label(&["import", name]), Vec::new());
            return Ok(());
        }
        if let Some(&control @ 1..) = head.operands.first() {
            let control = FunctionControl::from_bits_retain(control);
            self.listing.remark(format!("{control:?}"));
        }
        for decoration in self.reader.decorations(head.result).split_inclusive("] ") {
            self.listing
                .remark(format!("function {}", decoration.trim_end()));
        }

        // A phi may use a later result, so each instruction has its item from the start.
        for instruction in code {
            let item = self.listing.add(Item::default());
            if instruction.result != 0 && instruction.op() != Op::Label {
                self.items.insert(instruction.result, item);
            }
        }
        self.listing
            .blocks
            .resize_with(blocks.len(), Block::default);
        let mut current = 0;
        let mut loops = Vec::new();
        for (position, &instruction) in code.iter().enumerate() {
            let item = match (instruction.op(), instruction.operands) {
                (Op::Label, _) => {
                    current = self.block(instruction.result, &blocks, instruction)?;
                    continue;
                }
                (Op::LoopMerge, &[_, latch, ref hints @ ..]) => {
                    loops.push((self.block(latch, &blocks, instruction)?, hints));
                    continue;
                }
                (Op::LoopControlINTEL, hints) => {
                    loops.push((current, hints));
                    continue;
                }
                (Op::Phi, _) => self.phi(instruction, &blocks)?,
                (Op::Branch | Op::BranchConditional | Op::Switch, _) => {
                    let (item, successors) = self.branch(instruction, &blocks)?;
                    let block = &mut self.listing.blocks[current];
                    block.ends_with_jump = instruction.op() == Op::Branch;
                    block.successors = successors;
                    item
                }
                // Its one operand is its storage class, so it has no initial value.
                (Op::Variable, [_]) if current == 0 => Item {
                    role: Role::Local,
                    ..self.instruction(instruction)?
                },
                _ => self.instruction(instruction)?,
            };
            if item.is_placed() {
                self.listing.blocks[current].placed.push(position);
            }
            self.listing.items[position] = item;
        }
        self.note_hints(&loops);
        detours::drop_marks_of_move_buffers(&mut self.listing);
        detours::drop_variables_of_carries(&mut self.listing);
        Ok(())
    }

    /// Each loop comes with one of its blocks. If that never runs, there is no loop.
    fn note_hints(&mut self, loops: &[(usize, &[u32])]) {
        let mut is_reached = vec![false; self.listing.blocks.len()];
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(&self.listing.blocks[block].successors);
            }
        }
        for &(block, hints) in loops {
            if is_reached[block] && hints.first() != Some(&0) {
                self.listing.remark(format!("loop hints {hints:?}"));
            }
        }
    }

    fn block(
        &self,
        label: u32,
        blocks: &BlockNumbers,
        user: SpirvInstruction<'r>,
    ) -> Result<usize, Unreadable> {
        match blocks.get(&label) {
            Some(&block) if block < self.listing.blocks.len() => Ok(block),
            _ => Err(self.fault(user, "the label of one block of this function")),
        }
    }

    fn phi(
        &mut self,
        phi: SpirvInstruction<'r>,
        blocks: &BlockNumbers,
    ) -> Result<Item, Unreadable> {
        let mut operands = Vec::new();
        let mut predecessors = Vec::new();
        for &[value, predecessor] in phi.operands.as_chunks().0 {
            operands.push(self.value(value, phi)?);
            predecessors.push(self.block(predecessor, blocks, phi)?);
        }
        let ty = self.ty(phi.ty, phi)?;
        let text = label(&["Phi", &ty.text, self.reader.decorations(phi.result)]);
        Ok(Item {
            operands,
            shape: ty.shape.clone(),
            ..Item::leaf(text, Role::Phi(predecessors))
        })
    }

    /// The item of an instruction that leads to other blocks, and those blocks.
    fn branch(
        &mut self,
        branch: SpirvInstruction<'r>,
        blocks: &BlockNumbers,
    ) -> Result<(Item, Vec<usize>), Unreadable> {
        let mut item = Item {
            label: branch.name(),
            role: Role::Effect,
            ..Item::default()
        };
        let mut labels = Vec::new();
        match (branch.op(), branch.operands) {
            (Op::Branch, &[target]) => labels.push(target),
            // Weights may follow, which are only hints.
            (Op::BranchConditional, &[condition, then, otherwise, ..]) => {
                item.operands.push(self.value(condition, branch)?);
                labels.extend([then, otherwise]);
            }
            (Op::Switch, &[selector, default, ref cases @ ..]) => {
                item.operands.push(self.value(selector, branch)?);
                labels.push(default);
                let bits = self.type_of(selector).map_or(32, |ty| ty.shape.bits());
                let value_words = bits.div_ceil(32) as usize;
                for case in cases.chunks_exact(value_words + 1) {
                    item.label += &format!(" {:?}", &case[..value_words]);
                    labels.push(case[value_words]);
                }
            }
            _ => return Err(self.fault(branch, "the targets of a branch")),
        }
        let mut successors = Vec::new();
        for label in labels {
            successors.push(self.block(label, blocks, branch)?);
        }
        Ok((item, successors))
    }
}
