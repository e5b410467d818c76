//! Reading bitcode, one part at a time.

mod abbreviation;
mod attributes;
mod bits;
mod body;
mod constants;

mod file;
mod index;
mod instruction;
mod limits;
mod metadata;
mod module;
mod record;
mod stream;
mod types;
mod values;

use std::sync::OnceLock;

pub use file::split_modules;
use syclink_ir::{Body, GlobalId, Linkage, Metadata, Module, Table};

use self::file::File;
use self::index::BodyIndex;
use self::record::Record;
use self::stream::{Block, Entry, Stream};
use crate::codes::{self, MODULE_VERSION, block};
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

/// One module of bitcode, of which only the symbols have been read.
pub struct Bitcode<'a> {
    file: File<'a>,
    stream: Stream<'a>,
    triple: String,
    symbols: Table<GlobalId, Symbol<'a>>,
    /// The blocks before the bodies, and the first body. No two have the same id.
    blocks: Vec<Block>,
    /// The part of the module that follows the first body.
    after_first_body: Option<Block>,
    body_index: OnceLock<Result<BodyIndex>>,
}

impl<'a> Bitcode<'a> {
    /// Reads the symbols of one module. The bytes may have any alignment, and those of bodies are
    /// not touched.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let file = File::read(bytes)?;
        let stream = Stream::new(bytes);
        let (mut triple, mut symbols, mut blocks) = (String::new(), Table::default(), Vec::new());
        let mut cursor = stream.enter(file.module);
        cursor.visit_while(|entry| {
            match entry {
                Entry::Block(block) => {
                    add_block(&mut blocks, block)?;
                    return Ok(block.id != block::FUNCTION);
                }
                Entry::Record(mut record) => match record.code {
                    codes::module::VERSION => match record.number()? {
                        MODULE_VERSION => {}
                        version => return Err(Error::unknown("module version", version)),
                    },
                    codes::module::TRIPLE => triple = record.text()?,
                    codes::module::VARIABLE | codes::module::FUNCTION | codes::module::ALIAS => {
                        symbols.push(file.symbol(&mut record)?);
                    }
                    _ => {}
                },
            }
            Ok(true)
        })?;
        let after_first_body = find_block(&blocks, block::FUNCTION).map(|_| cursor.rest());
        let stream = match find_block(&blocks, block::BLOCK_INFO) {
            Some(info) => stream.with_block_info(info)?,
            None => stream,
        };
        Ok(Self {
            file,
            stream,
            triple,
            symbols,
            blocks,
            after_first_body,
            body_index: OnceLock::new(),
        })
    }

    /// The target triple.
    pub fn triple(&self) -> &str {
        &self.triple
    }

    /// The globals, with the ids that they have in the [`Module`].
    pub fn symbols(&self) -> &Table<GlobalId, Symbol<'a>> {
        &self.symbols
    }

    /// Reads types, attributes, globals and shared constants.
    pub fn read_module(&self) -> Result<Module<'a>> {
        self.file.module.locate(module::read(self))
    }

    /// Reads the metadata that is not private to a function. `module` is what [`Self::read_module`]
    /// returned.
    pub fn read_metadata(&self, module: &Module<'a>) -> Result<Metadata<'a>> {
        self.block(block::METADATA)
            .unwrap_or(self.file.module)
            .locate(metadata::read(self, module))
    }

    /// Reads the code of a function that the module defines. Many threads may do so at once.
    pub fn read_body(
        &self,
        module: &Module<'a>,
        metadata: &Metadata<'a>,
        function: GlobalId,
    ) -> Result<Body<'a>> {
        let index = self
            .body_index
            .get_or_init(|| self.file.module.locate(BodyIndex::new(self, module)));
        let index = index.as_ref().map_err(Error::clone)?;
        let block = self.file.module.locate(index.body(function))?;
        block.locate(body::read(
            &self.stream,
            block,
            module,
            metadata,
            index,
            function,
        ))
    }

    fn block(&self, id: u32) -> Option<Block> {
        find_block(&self.blocks, id)
    }
}

impl<'a> File<'a> {
    /// Takes the name that a record starts with.
    fn name(&self, record: &mut Record<'_, '_>) -> Result<&'a str> {
        let (start, len) = (
            record.narrow::<u32>()? as usize,
            record.narrow::<u32>()? as usize,
        );
        self.strings
            .get(start..start + len)
            .ok_or_else(|| Error::damaged("a name lies outside the string table"))
    }

    /// Takes the name from the record of a global, and looks at the fields that all three kinds
    /// have in one place.
    fn symbol(&self, record: &mut Record<'_, '_>) -> Result<Symbol<'a>> {
        let name = self.name(record)?;
        let &[_, _, contents, linkage, ..] = record.fields else {
            return Err(record::too_short());
        };
        let is_definition = match record.code {
            codes::module::VARIABLE => contents != 0,
            codes::module::FUNCTION => contents == 0,
            _ => true,
        };
        let is_function = record.code == codes::module::FUNCTION;
        Ok(Symbol {
            name,
            linkage: Linkage::decode(linkage)?,
            is_definition,
            is_function,
        })
    }
}

fn find_block(blocks: &[Block], id: u32) -> Option<Block> {
    blocks.iter().copied().find(|block| block.id == id)
}

/// Blocks with ids that LLVM has not given out are skipped, as LLVM skips them.
fn add_block(blocks: &mut Vec<Block>, block: Block) -> Result<()> {
    if find_block(blocks, block.id).is_some() {
        return Err(Error::unsupported(format!(
            "block {} comes twice",
            block.id
        )));
    }
    if (block.id as usize) < block::COUNT {
        blocks.push(block);
    }
    Ok(())
}
