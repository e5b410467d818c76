//! Blocks and records as bits.

use crate::codes::{MAGIC, TOP_LEVEL_ID_WIDTH, entry, form, width};

/// The width of entry ids within blocks. It leaves room for the one abbreviation that a blob needs.
const ID_WIDTH: u32 = 3;

/// Packs numbers into 32-bit words.
#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    pending_len: u32,
}

impl BitWriter {
    /// Appends a value that fits in `width` bits, at most 32.
    #[inline]
    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_len;
        self.pending_len += width;
        if self.pending_len >= 32 {
            self.bytes
                .extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_len -= 32;
        }
    }

    #[inline]
    pub fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_len) % 32);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }
}

/// A bitcode file. Its records are not abbreviated: it is read once, by a tool that runs next.
pub struct StreamWriter {
    bits: BitWriter,
    id_width: u32,
}

impl StreamWriter {
    pub fn new() -> Self {
        Self {
            bits: BitWriter {
                bytes: MAGIC.to_vec(),
                ..BitWriter::default()
            },
            id_width: TOP_LEVEL_ID_WIDTH,
        }
    }

    pub fn block(&mut self, id: u32, contents: impl FnOnce(&mut Self)) {
        self.bits.fixed(entry::ENTER_BLOCK, self.id_width);
        self.bits.vbr(id.into(), width::BLOCK_ID);
        self.bits.vbr(ID_WIDTH.into(), width::ID_WIDTH);
        self.bits.align();
        // The length is filled in when it is known.
        self.bits.fixed(0, width::BLOCK_LENGTH);
        let start = self.bits.bytes.len();
        let outer_width = std::mem::replace(&mut self.id_width, ID_WIDTH);
        contents(self);
        self.bits.fixed(entry::END_BLOCK, ID_WIDTH);
        self.bits.align();
        self.id_width = outer_width;
        let words = u32::try_from((self.bits.bytes.len() - start) / 4)
            .expect("a block is smaller than 16 GiB");
        self.bits.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    /// A block with a part for each item, unless there are none.
    pub fn block_of<T>(&mut self, id: u32, items: &[T], mut write: impl FnMut(&mut Self, u64, &T)) {
        if !items.is_empty() {
            self.block(id, |stream| {
                for (index, item) in (0..).zip(items) {
                    write(stream, index, item);
                }
            });
        }
    }

    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.record_from(code, fields.len(), fields.iter().copied());
    }

    /// A record with a field for each byte.
    pub fn text(&mut self, code: u32, text: impl AsRef<[u8]>) {
        let text = text.as_ref();
        self.record_from(code, text.len(), text.iter().map(|&byte| byte.into()));
    }

    /// A record of `len` fields.
    pub fn record_from(&mut self, code: u32, len: usize, fields: impl Iterator<Item = u64>) {
        self.bits.fixed(entry::PLAIN_RECORD, self.id_width);
        self.bits.vbr(code.into(), width::PLAIN_NUMBER);
        self.bits.vbr(len as u64, width::PLAIN_NUMBER);
        for field in fields {
            self.bits.vbr(field, width::PLAIN_NUMBER);
        }
    }

    /// A record that ends in a blob. A block may have only one.
    pub fn blob(&mut self, code: u32, fields: &[u64], blob: &[u8]) {
        let bits = &mut self.bits;
        // Only an abbreviated record can have a blob. This abbreviation has the code and the fields
        // as literals.
        bits.fixed(entry::DEFINE_ABBREVIATION, self.id_width);
        let part_count = 1 + fields.len() + 1;
        bits.vbr(part_count as u64, width::ABBREVIATION_LENGTH);
        for &literal in [code.into()].iter().chain(fields) {
            bits.fixed(1, width::IS_LITERAL);
            bits.vbr(literal, width::LITERAL);
        }
        bits.fixed(0, width::IS_LITERAL);
        bits.fixed(form::BLOB, width::FORM);

        bits.fixed(entry::FIRST_ABBREVIATION, self.id_width);
        bits.vbr(blob.len() as u64, width::PLAIN_NUMBER);
        bits.align();
        bits.bytes.extend_from_slice(blob);
        bits.bytes.resize(bits.bytes.len().next_multiple_of(4), 0);
    }

    pub fn finish(self) -> Vec<u8> {
        self.bits.finish()
    }
}
