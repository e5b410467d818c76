//! Instructions with final ids.

use spirv::Op;

/// The length of the longest instruction, since its first word has 16 bits for that.
pub(crate) const MAX_WORDS: usize = u16::MAX as usize;

/// The first word of an instruction: its length above its opcode (section 2.3).
#[inline]
pub(crate) fn first_word(opcode: impl Into<u32>, word_count: usize) -> u32 {
    (word_count as u32) << 16 | opcode.into()
}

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
        let word_count = self.0.len() - start;
        if word_count > MAX_WORDS {
            return None;
        }
        self.0[start] = first_word(self.0[start], word_count);
        Some(())
    }

    /// Writes an instruction whose operands are an id and a string. `None` if it is too long.
    pub fn write_named(&mut self, op: Op, id: u32, text: &[u8]) -> Option<()> {
        self.write(op, std::iter::once(id).chain(string_words(text)))
    }

    /// Writes an instruction that is sure to be short.
    pub fn short<const N: usize>(&mut self, op: Op, operands: [u32; N]) {
        self.0.push(first_word(op, N + 1));
        self.0.extend(operands);
    }
}

/// The words of a string: its bytes and a NUL, padded with NULs.
pub(crate) fn string_words(text: &[u8]) -> impl Iterator<Item = u32> {
    let (whole, rest) = text.as_chunks::<4>();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().copied().chain([last]).map(u32::from_le_bytes)
}
