//! The container of bitcode: nested blocks of records.

use std::ops::Range;

use super::abbreviation::{Abbreviations, Scalar, Tail};
use super::bits::Bits;
use super::limits::{BLOCK_FIELDS, FIELDS_PER_BIT, MOST_RESERVED};
use super::record::{Record, narrow, too_short};
use crate::codes::{block, entry, record, width};
use crate::error::{Error, Result};

/// Where a block's contents lie. A block can be read at any time, and by any thread.
#[derive(Clone, Copy)]
pub struct Block {
    pub id: u32,
    id_width: u32,
    /// Positions in bits.
    start: usize,
    end: usize,
}

impl Block {
    /// Reads the header that follows [`entry::ENTER_BLOCK`] and moves behind the block, which must
    /// end by `limit`.
    pub fn skip(bits: &mut Bits<'_>, limit: usize) -> Result<Self> {
        let id = narrow(bits.vbr(width::BLOCK_ID))?;
        let id_width = narrow(bits.vbr(width::ID_WIDTH))?;
        bits.align();
        let words = bits.fixed(width::BLOCK_LENGTH) as usize;
        let start = bits.position;
        let end = bits.position + words * 32;
        if !(2..=32).contains(&id_width) {
            return Err(Error::damaged("a block has an impossible header"));
        }
        if end > limit {
            return Err(Error::damaged("a block is cut short"));
        }
        bits.position = end;
        Ok(Self {
            id,
            id_width,
            start,
            end,
        })
    }

    /// How many items to make room for, if each takes about `bits`. Larger tables grow as they
    /// fill.
    pub fn estimate(self, bits: usize) -> usize {
        (self.bit_len() / bits).min(MOST_RESERVED)
    }

    fn bit_len(self) -> usize {
        self.end - self.start
    }

    /// Gives this block's place to an error that has none.
    pub fn locate<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(self.start / 8))
    }
}

pub enum Entry<'r, 'a> {
    Record(Record<'r, 'a>),
    /// A nested block, which the cursor has already passed.
    Block(Block),
}

/// One bitcode file, and the abbreviations that it gives to all blocks of an id.
pub struct Stream<'a> {
    bytes: &'a [u8],
    shared: Vec<Abbreviations>,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            shared: Vec::new(),
        }
    }

    /// This stream with the abbreviations of a `BLOCKINFO` block.
    pub fn with_block_info(&self, info: Block) -> Result<Self> {
        let mut shared = Vec::new();
        shared.resize_with(block::COUNT, Abbreviations::default);
        let mut cursor = self.enter(info);
        let mut target = None;
        loop {
            let mut next_target = None;
            cursor.visit_while(|entry| {
                if let Entry::Record(mut record) = entry
                    && record.code == record::SET_BLOCK_ID
                {
                    next_target = Some(record.narrow::<usize>()?);
                }
                Ok(next_target.is_none())
            })?;
            // The definitions so far belong to the block that was named before them.
            let defined = std::mem::take(&mut cursor.own);
            if let Some(slot) = target.and_then(|id: usize| shared.get_mut(id)) {
                *slot = defined;
            }
            target = next_target;
            if target.is_none() {
                return Ok(Self {
                    bytes: self.bytes,
                    shared,
                });
            }
        }
    }

    pub fn enter(&self, block: Block) -> Cursor<'_, 'a> {
        Cursor {
            bits: Bits {
                bytes: self.bytes,
                position: block.start,
            },
            block,
            shared: self.shared.get(block.id as usize),
            own: Abbreviations::default(),
            fields: Vec::with_capacity(64),
            field_count: 0,
        }
    }

    /// Visits each entry of a block, and gives errors the entry's offset.
    #[inline]
    pub fn entries(
        &self,
        block: Block,
        mut visit: impl FnMut(Entry<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        self.enter(block).visit_while(|entry| {
            visit(entry)?;
            Ok(true)
        })
    }

    /// Visits each record of a block, if there is one.
    #[inline]
    pub fn records(
        &self,
        block: Option<Block>,
        mut visit: impl FnMut(Record<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        let Some(block) = block else { return Ok(()) };
        self.entries(block, |entry| match entry {
            Entry::Record(record) => visit(record),
            Entry::Block(_) => Ok(()),
        })
    }
}

/// Reads the entries of one block.
pub struct Cursor<'s, 'a> {
    bits: Bits<'a>,
    block: Block,
    shared: Option<&'s Abbreviations>,
    own: Abbreviations,
    /// Starts with the code and the fields of the last record.
    fields: Vec<u64>,
    field_count: usize,
}

impl<'a> Cursor<'_, 'a> {
    /// Visits entries until the block ends or `visit` returns false.
    #[inline]
    pub fn visit_while(
        &mut self,
        mut visit: impl FnMut(Entry<'_, 'a>) -> Result<bool>,
    ) -> Result<()> {
        loop {
            let position = self.bits.position;
            match self.step(&mut visit) {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(error) => return Err(error.at(position / 8)),
            }
        }
    }

    /// The rest of the block, for reading later. Only nested blocks and unabbreviated records may
    /// follow.
    pub fn rest(&self) -> Block {
        Block {
            start: self.bits.position.min(self.block.end),
            ..self.block
        }
    }

    /// Reads one entry, and says whether to go on.
    #[inline(always)]
    fn step(&mut self, visit: &mut impl FnMut(Entry<'_, 'a>) -> Result<bool>) -> Result<bool> {
        match self.bits.fixed(self.block.id_width) {
            entry::END_BLOCK => {
                self.bits.align();
                if self.bits.position != self.block.end {
                    return Err(Error::damaged(
                        "a block does not have the length that it states",
                    ));
                }
                Ok(false)
            }
            entry::ENTER_BLOCK => visit(Entry::Block(Block::skip(&mut self.bits, self.block.end)?)),
            entry::DEFINE_ABBREVIATION => {
                self.own.define(&mut self.bits)?;
                Ok(true)
            }
            id => {
                let mut blob = &[][..];
                let len = self.read_fields(id, &mut blob)?;
                let (&code, fields) = self.fields[..len].split_first().ok_or_else(too_short)?;
                visit(Entry::Record(Record {
                    code: narrow(code)?,
                    fields,
                    blob,
                }))
            }
        }
    }

    /// Reads a record into `self.fields`, and returns their number.
    #[inline(never)]
    fn read_fields(&mut self, id: u64, blob: &mut &'a [u8]) -> Result<usize> {
        // A copy stays in registers.
        let mut bits = self.bits;
        let fields = &mut self.fields;
        let end = self.block.end;
        let layout = layout_of(id, self.shared, &self.own);
        let (scalars, tail) = layout.ok_or_else(|| Error::missing("abbreviation", id))?;

        let mut len = scalars.len();
        for (field, scalar) in room(fields, 0..len).iter_mut().zip(scalars) {
            *field = scalar.read(&mut bits);
        }
        match tail {
            Tail::None => {}
            Tail::Array(element) => {
                len += read_count(&mut bits, end)?;
                let elements = room(fields, scalars.len()..len);
                match *element {
                    Scalar::VBR6 => bits.vbr6_run(elements),
                    _ => {
                        for field in elements {
                            *field = element.read(&mut bits);
                        }
                    }
                }
            }
            Tail::Blob => *blob = read_blob(&mut bits, end)?,
        }
        self.bits.position = bits.position;
        self.field_count += len;
        if bits.position > end || self.field_count > self.block.bit_len() * FIELDS_PER_BIT {
            return Err(overrun());
        }
        BLOCK_FIELDS.check(self.field_count as u64)?;
        Ok(len)
    }
}

/// The layout of the records with this entry id. The abbreviations that all blocks of a kind share
/// are numbered before a block's own.
#[inline(always)]
fn layout_of<'s>(
    id: u64,
    shared: Option<&'s Abbreviations>,
    own: &'s Abbreviations,
) -> Option<(&'s [Scalar], &'s Tail)> {
    let Some(index) = id.checked_sub(entry::FIRST_ABBREVIATION) else {
        // A plain record is its code, and then an array of its fields.
        return Some((&[Scalar::VBR6], &Tail::Array(Scalar::VBR6)));
    };
    let index = index as usize;
    match shared {
        Some(shared) if index < shared.len() => shared.get(index),
        Some(shared) => own.get(index - shared.len()),
        None => own.get(index),
    }
}

/// A part of a buffer, which grows as needed and is never cleared.
#[inline(always)]
fn room(buffer: &mut Vec<u64>, range: Range<usize>) -> &mut [u64] {
    if buffer.len() < range.end {
        buffer.resize(range.end, 0);
    }
    &mut buffer[range]
}

/// The length of a list, each item of which takes at least a bit.
#[inline(always)]
fn read_count(bits: &mut Bits<'_>, end: usize) -> Result<usize> {
    let count = bits.vbr(width::PLAIN_NUMBER);
    if count > end.saturating_sub(bits.position) as u64 {
        return Err(overrun());
    }
    Ok(BLOCK_FIELDS.check(count)? as usize)
}

#[inline(always)]
fn read_blob<'a>(bits: &mut Bits<'a>, end: usize) -> Result<&'a [u8]> {
    let len = narrow::<u32>(bits.vbr(width::PLAIN_NUMBER))? as usize;
    bits.align();
    let rest_of_block = bits.bytes.get(bits.position / 8..end / 8);
    let blob = rest_of_block
        .and_then(|rest| rest.get(..len))
        .ok_or_else(overrun)?;
    bits.position += len * 8;
    bits.align();
    Ok(blob)
}

#[cold]
fn overrun() -> Error {
    Error::damaged("a record is larger than its block, or a number than 64 bits")
}
