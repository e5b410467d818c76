//! The face of the reader: a module whose parts are decoded when they are asked for.

use std::sync::OnceLock;

use syclink_ir::{Body, GlobalId, Metadata, Module, Table};

use super::directory::{Directory, Symbol};
use super::index::BodyIndex;
use super::{body, metadata, module};
use crate::codes::block;
use crate::error::{Error, Result};

/// One module of bitcode, of which only the symbols have been read.
pub struct Bitcode<'a> {
    directory: Directory<'a>,
    body_index: OnceLock<Result<BodyIndex>>,
}

impl<'a> Bitcode<'a> {
    /// Reads the symbols of one module. The bytes may have any alignment, and those of bodies are
    /// not touched.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self {
            directory: Directory::read(bytes)?,
            body_index: OnceLock::new(),
        })
    }

    /// The target triple.
    pub fn triple(&self) -> &str {
        &self.directory.triple
    }

    /// The globals, with the ids that they have in the [`Module`].
    pub fn symbols(&self) -> &Table<GlobalId, Symbol<'a>> {
        &self.directory.symbols
    }

    /// Reads types, attributes, globals and shared constants.
    pub fn read_module(&self) -> Result<Module<'a>> {
        let module_block = self.directory.file.module;
        module_block.locate(module::read(&self.directory))
    }

    /// Reads the metadata that is not private to a function. `module` is what [`Self::read_module`]
    /// returned.
    pub fn read_metadata(&self, module: &Module<'a>) -> Result<Metadata<'a>> {
        let directory = &self.directory;
        let block = directory
            .block(block::METADATA)
            .unwrap_or(directory.file.module);
        block.locate(metadata::read(directory, module))
    }

    /// Reads the code of a function that the module defines. Many threads may do so at once.
    pub fn read_body(
        &self,
        module: &Module<'a>,
        metadata: &Metadata<'a>,
        function: GlobalId,
    ) -> Result<Body<'a>> {
        let directory = &self.directory;
        let module_block = directory.file.module;
        let build_index = || module_block.locate(BodyIndex::new(directory, module));
        let index = self.body_index.get_or_init(build_index);
        let index = index.as_ref().map_err(Error::clone)?;
        let block = module_block.locate(index.body(function))?;
        let body = body::read(&directory.stream, block, module, metadata, index, function);
        block.locate(body)
    }
}
