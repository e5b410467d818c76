//! A SPIR-V module whose instructions can be read in any order.

use super::grammar::{self, Operand};
use super::instructions::{FORMAT, WORD_SIZE, for_each_instruction};
use crate::error::Malformed;
use crate::region::FileRegion;
use ::spirv::Op;
use rspirv::grammar::OperandKind;
use rustc_hash::FxHashMap;

/// The words of a module, and where each instruction starts.
pub struct SpirvModule {
    words: Vec<u32>,
    starts: Vec<u32>,
    /// The number of the instruction that defines each id.
    definitions: FxHashMap<u32, u32>,
    has_unknown_opcodes: bool,
}

/// An instruction of a [`SpirvModule`].
#[derive(Clone, Copy, Debug)]
pub struct SpirvInstruction<'a> {
    /// It need not be known.
    pub opcode: u32,
    /// Zero if it has none.
    pub ty: u32,
    /// Zero if it has none.
    pub result: u32,
    /// The words after these two.
    pub operands: &'a [u32],
    /// Where it is in the module, in bytes.
    pub offset: usize,
}

impl SpirvModule {
    /// Reads a module in little-endian order. It checks only that the instructions are whole.
    pub fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let (words, _) = bytes.as_chunks();
        let mut module = Self {
            words: words.iter().copied().map(u32::from_le_bytes).collect(),
            starts: Vec::new(),
            definitions: FxHashMap::default(),
            has_unknown_opcodes: false,
        };
        for_each_instruction(bytes, |instruction| {
            let number = module.starts.len();
            module
                .starts
                .push((instruction.offset() / WORD_SIZE) as u32);
            module.has_unknown_opcodes |= grammar::operands_of(instruction.opcode).is_none();
            match module.instruction(number).result {
                0 => {}
                result => _ = module.definitions.insert(result, number as u32),
            }
            Ok(())
        })?;
        Ok(module)
    }

    /// All instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = SpirvInstruction<'_>> {
        (0..self.starts.len()).map(|number| self.instruction(number))
    }

    /// The instruction at a position among [`Self::instructions`].
    pub fn instruction(&self, number: usize) -> SpirvInstruction<'_> {
        let start = self.starts[number] as usize;
        let first_word = self.words[start];
        let opcode = first_word & 0xFFFF;
        let mut instruction = SpirvInstruction {
            opcode,
            ty: 0,
            result: 0,
            operands: &self.words[start + 1..start + (first_word >> 16) as usize],
            offset: start * WORD_SIZE,
        };
        for operand in grammar::operands_of(opcode).unwrap_or_default() {
            let field = match operand.kind {
                OperandKind::IdResultType => &mut instruction.ty,
                OperandKind::IdResult => &mut instruction.result,
                _ => break,
            };
            *field = instruction.operands.split_off_first().copied().unwrap_or(0);
        }
        instruction
    }

    /// The instruction whose result is `id`.
    pub fn definition(&self, id: u32) -> Option<SpirvInstruction<'_>> {
        Some(self.instruction(*self.definitions.get(&id)? as usize))
    }

    /// Whether some id may have a definition that is not found.
    pub fn has_unknown_opcodes(&self) -> bool {
        self.has_unknown_opcodes
    }
}

impl<'a> SpirvInstruction<'a> {
    /// `Nop` if Khronos has not published the opcode.
    pub fn op(&self) -> Op {
        Op::from_u32(self.opcode).unwrap_or(Op::Nop)
    }

    /// Such as `FAdd`.
    pub fn name(&self) -> String {
        match (
            Op::from_u32(self.opcode),
            grammar::preview_name(self.opcode),
        ) {
            (Some(op), _) => format!("{op:?}"),
            (None, Some(name)) => name.into(),
            (None, None) => format!("opcode {}", self.opcode),
        }
    }

    /// Its operands as ids and literals. `None` if the opcode is not known.
    pub fn classified(&self) -> Option<Vec<Operand>> {
        let operands = grammar::operands_of(self.opcode)?;
        Some(grammar::classify(operands, self.operands))
    }

    /// The string that starts at an operand, and the operands after it.
    pub fn text(&self, operand: usize) -> (String, &'a [u32]) {
        let words = self.operands.get(operand..).unwrap_or_default();
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        let bytes = Vec::from_iter(bytes.take_while(|&byte| byte != 0));
        let rest = words.get(bytes.len() / WORD_SIZE + 1..).unwrap_or_default();
        (String::from_utf8_lossy(&bytes).into(), rest)
    }

    /// Its size in the module.
    pub fn bytes(&self) -> usize {
        let results = usize::from(self.ty != 0) + usize::from(self.result != 0);
        WORD_SIZE * (1 + results + self.operands.len())
    }

    /// The error for an instruction that is not what it should be.
    pub fn expected(&self, what: &str) -> Malformed {
        FileRegion::new(FORMAT, &[]).expected(self.offset as u64, what)
    }
}
