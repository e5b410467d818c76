//! Steps through the instructions of a SPIR-V module.
//!
//! The layout is that of section 2.3 of the SPIR-V specification, "Physical Layout of a SPIR-V
//! Module and Instruction".

use crate::error::Malformed;
use crate::region::FileRegion;
use object::{LittleEndian as LE, U32};

pub(super) const FORMAT: &str = "SPIR-V module";
pub(super) const WORD_SIZE: usize = 4;
/// The magic number, the version, the generator, the bound on ids, and a reserved word.
const HEADER_WORDS: usize = 5;
const GENERATOR_WORD: usize = 2;

/// One instruction, whose operands are only borrowed while it is visited.
pub(super) struct RawInstruction<'a, 'w> {
    pub opcode: u32,
    pub operands: &'w [u32],
    bytes: FileRegion<'a>,
}

impl<'a> RawInstruction<'a, '_> {
    /// Where it is in the module.
    pub fn offset(&self) -> usize {
        self.bytes.start
    }

    /// The string that starts at an operand.
    pub fn text(&self, operand: usize) -> Result<&'a str, Malformed> {
        self.bytes.text(((1 + operand) * WORD_SIZE) as u64)
    }
}

/// Gives `visit` each instruction of a module in little-endian order.
pub(super) fn for_each_instruction<'a>(
    bytes: &'a [u8],
    mut visit: impl FnMut(RawInstruction<'a, '_>) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let module = FileRegion::new(FORMAT, bytes);
    let mut position = (HEADER_WORDS * WORD_SIZE) as u64;
    module.range(0, position)?;
    let mut operands = Vec::new();
    while position < bytes.len() as u64 {
        let first_word = module.record::<U32<LE>>(position).read()?.get(LE);
        let word_count = u64::from(first_word >> 16);
        if word_count == 0 {
            return Err(module.expected(position, "an instruction of at least one word"));
        }
        let instruction = module.range(position, word_count * WORD_SIZE as u64)?;
        let (words, _) = instruction.as_chunks();
        operands.clear();
        operands.extend(words[1..].iter().copied().map(u32::from_le_bytes));
        visit(RawInstruction {
            opcode: first_word & 0xFFFF,
            operands: &operands,
            bytes: FileRegion {
                format: FORMAT,
                bytes: instruction,
                start: position as usize,
            },
        })?;
        position += instruction.len() as u64;
    }
    Ok(())
}

/// Whether syclink has written a module. It leaves the generator's number zero, while the stock
/// translator has a number in Khronos's registry.
pub fn is_from_syclink(module: &[u8]) -> bool {
    let (words, _) = module.as_chunks::<WORD_SIZE>();
    words.get(GENERATOR_WORD) == Some(&[0; WORD_SIZE])
}
