//! Instructions with final ids.

use spirv::Op;

/// The length of the longest instruction.
pub(crate) const MAX_WORDS: usize = u16::MAX as usize;

/// A run of instructions.
#[derive(Default)]
pub(crate) struct Words(pub Vec<u32>);

impl Words {
    pub fn with_capacity(words: usize) -> Self {
        Self(Vec::with_capacity(words))
    }

    /// Writes an instruction. `None` if it is too long.
    pub fn write(
        &mut self,
        opcode: impl Into<u32>,
        operands: impl IntoIterator<Item = u32>,
    ) -> Option<()> {
        let start = self.0.len();
        self.0.push(opcode.into());
        self.0.extend(operands);
        self.0[start] |= u32::from(u16::try_from(self.0.len() - start).ok()?) << 16;
        Some(())
    }

    /// Writes an instruction that is sure to be short.
    pub fn short<const N: usize>(&mut self, op: Op, operands: [u32; N]) {
        self.0.push((N as u32 + 1) << 16 | op as u32);
        self.0.extend(operands);
    }
}
