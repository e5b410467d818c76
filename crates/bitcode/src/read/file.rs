//! The top level of a bitcode file.

use super::bits::Bits;
use super::record::{Record, not_text};
use super::stream::{Block, Stream};
use crate::codes::{EPOCH, MAGIC, TOP_LEVEL_ID_WIDTH, block, entry, record};
use crate::error::{Error, Result};

/// The modules in `bytes`: several when `ld -r` joined sections. Zero padding may come before,
/// between and after them.
pub fn split_modules(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    let mut modules = Vec::new();
    let mut start = padding(bytes);
    while start < bytes.len() || modules.is_empty() {
        let len = top_level(&bytes[start..], |_| Ok(())).map_err(|error| error.shifted(start))?;
        modules.push(&bytes[start..][..len]);
        start += len + padding(&bytes[start + len..]);
    }
    Ok(modules)
}

/// The parts of a file that holds one module.
pub struct File<'a> {
    pub module: Block,
    /// The names of globals and comdats.
    pub strings: &'a str,
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let stream = Stream::new(bytes);
        let mut module = None;
        let mut strings = None;
        let len = top_level(bytes, |block| match block.id {
            block::IDENTIFICATION => stream.records(Some(block), check_epoch),
            block::MODULE => match module.replace(block) {
                Some(_) => Err(Error::unsupported("several modules share one string table")),
                None => Ok(()),
            },
            block::STRING_TABLE => stream.records(Some(block), |record| {
                strings = Some(str::from_utf8(record.blob).map_err(|_| not_text())?);
                Ok(())
            }),
            _ => Ok(()),
        })?;
        if len + padding(&bytes[len..]) < bytes.len() {
            return Err(Error::damaged("other data follows the module").at(len));
        }
        match (module, strings) {
            (Some(module), Some(strings)) => Ok(Self { module, strings }),
            _ => Err(Error::damaged("the file ends before its string table").at(len)),
        }
    }

    /// Takes the name that a record starts with: its offset and length in the string table.
    pub fn name(&self, record: &mut Record<'_, '_>) -> Result<&'a str> {
        let start = record.narrow::<u32>()? as usize;
        let len = record.narrow::<u32>()? as usize;
        let name = self.strings.get(start..start + len);
        name.ok_or_else(|| Error::damaged("a name lies outside the string table"))
    }
}

fn check_epoch(mut record: Record<'_, '_>) -> Result<()> {
    if record.code == record::EPOCH {
        let epoch = record.optional();
        if epoch != EPOCH {
            return Err(Error::unknown("epoch", epoch));
        }
    }
    Ok(())
}

fn padding(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == 0).count()
}

/// Visits the blocks of the file at the start of `bytes`, and returns that file's length.
fn top_level(bytes: &[u8], mut visit: impl FnMut(Block) -> Result<()>) -> Result<usize> {
    if !bytes.starts_with(&MAGIC) {
        return Err(Error::damaged("the signature of LLVM bitcode is missing").at(0));
    }
    let mut bits = Bits {
        bytes,
        position: MAGIC.len() * 8,
    };
    loop {
        let offset = bits.position / 8;
        // Neither padding nor the next file's signature starts like a block.
        if bits.fixed(TOP_LEVEL_ID_WIDTH) != entry::ENTER_BLOCK {
            return Ok(offset);
        }
        let block = Block::skip(&mut bits, bytes.len() * 8).map_err(|error| error.at(offset))?;
        visit(block).map_err(|error| error.at(offset))?;
    }
}
