//! The first pass over a module: its symbols, and where its blocks are.

use syclink_ir::{GlobalId, Linkage, Table};

use super::file::File;
use super::record::{Record, too_short};
use super::stream::{Block, Entry, Stream};
use crate::codes::{MODULE_VERSION, block, module as code};
use crate::encoding::Coded;
use crate::error::{Error, Result};

/// What symbol resolution needs to know of a global.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Symbol<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub is_definition: bool,
    pub is_function: bool,
}

impl<'a> Symbol<'a> {
    /// Takes the name from the record of a global, and looks at the fields that functions,
    /// variables and aliases all have in the same place.
    pub(super) fn read(file: &File<'a>, record: &mut Record<'_, '_>) -> Result<Self> {
        let name = file.name(record)?;
        let &[_type, _, contents, linkage, ..] = record.fields else {
            return Err(too_short());
        };
        let is_definition = match record.code {
            // The id of the initializer plus one.
            code::VARIABLE => contents != 0,
            // Whether it is only a prototype.
            code::FUNCTION => contents == 0,
            _ => true,
        };
        Ok(Self {
            name,
            linkage: Linkage::decode(linkage)?,
            is_definition,
            is_function: record.code == code::FUNCTION,
        })
    }
}

/// What the later passes start from.
pub struct Directory<'a> {
    pub file: File<'a>,
    pub stream: Stream<'a>,
    pub triple: String,
    pub symbols: Table<GlobalId, Symbol<'a>>,
    /// The blocks before the bodies, and the first body. No two have the same id.
    blocks: Vec<Block>,
    /// The part of the module that follows the first body.
    pub after_first_body: Option<Block>,
}

impl<'a> Directory<'a> {
    /// Reads up to the first body.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut directory = Self {
            file: File::read(bytes)?,
            stream: Stream::new(bytes),
            triple: String::new(),
            symbols: Table::default(),
            blocks: Vec::new(),
            after_first_body: None,
        };
        let stream = Stream::new(bytes);
        let mut cursor = stream.enter(directory.file.module);
        cursor.visit_while(|entry| match entry {
            Entry::Block(block) => {
                directory.add_block(block)?;
                Ok(block.id != block::FUNCTION)
            }
            Entry::Record(record) => {
                directory.add_record(record)?;
                Ok(true)
            }
        })?;
        if directory.block(block::FUNCTION).is_some() {
            directory.after_first_body = Some(cursor.rest());
        }
        if let Some(info) = directory.block(block::BLOCK_INFO) {
            directory.stream = stream.with_block_info(info)?;
        }
        Ok(directory)
    }

    pub fn block(&self, id: u32) -> Option<Block> {
        self.blocks.iter().copied().find(|block| block.id == id)
    }

    /// Visits each record of the block with this id, if there is one.
    #[inline]
    pub fn records(
        &self,
        block: u32,
        visit: impl FnMut(Record<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        self.stream.records(self.block(block), visit)
    }

    /// Blocks with ids that LLVM has not given out are skipped, as LLVM skips them.
    fn add_block(&mut self, block: Block) -> Result<()> {
        let id = block.id;
        if self.block(id).is_some() {
            return Err(Error::unsupported(format!("block {id} comes twice")));
        }
        if (id as usize) < block::COUNT {
            self.blocks.push(block);
        }
        Ok(())
    }

    #[inline]
    fn add_record(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        match record.code {
            code::VERSION => {
                let version = record.number()?;
                if version != MODULE_VERSION {
                    return Err(Error::unknown("module version", version));
                }
            }
            code::TRIPLE => self.triple = record.text()?,
            code::VARIABLE | code::FUNCTION | code::ALIAS => {
                self.symbols.push(Symbol::read(&self.file, &mut record)?);
            }
            _ => {}
        }
        Ok(())
    }
}
