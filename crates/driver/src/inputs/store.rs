//! Owns the bytes of all inputs, so that everything else can borrow them.

use crate::error::{Error, InFile, Result};
use memmap2::{Mmap, UncheckedAdvice};
use std::path::{Path, PathBuf};

/// A file in memory.
///
/// Both uses of `unsafe` rest on the file not changing during the link, as in every linker that maps its inputs.
/// The mapping is read-only, so pages that are dropped come back from the file with the same content.
#[derive(Debug)]
pub(crate) struct Mapping(Mmap);

#[allow(unsafe_code)]
impl Mapping {
    fn new(file: &std::fs::File) -> std::io::Result<Self> {
        // SAFETY: see the type.
        unsafe { Mmap::map(file) }.map(Self)
    }

    /// Stops the pages that were read from counting as this process's memory.
    pub fn release(&self) {
        // SAFETY: see the type. A failure only leaves the pages where they are.
        _ = unsafe { self.0.unchecked_advise(UncheckedAdvice::DontNeed) };
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Keeps files mapped, and buffers alive, until it is dropped.
#[derive(Debug, Default)]
pub struct Store {
    mappings: boxcar::Vec<Mapping>,
    buffers: boxcar::Vec<Vec<u8>>,
    paths: boxcar::Vec<PathBuf>,
}

impl Store {
    pub(crate) fn map(&self, path: &Path) -> Result<&Mapping> {
        // Opening a pipe could block for ever.
        if !std::fs::metadata(path).in_file(path.display())?.is_file() {
            return Err(Error::file(path.display(), "not a regular file"));
        }
        let mapping = std::fs::File::open(path).and_then(|file| Mapping::new(&file)).in_file(path.display())?;
        self.paths.push(path.into());
        Ok(&self.mappings[self.mappings.push(mapping)])
    }

    /// The bytes of a file.
    pub fn read(&self, path: &Path) -> Result<&[u8]> {
        self.map(path).map(Mapping::bytes)
    }

    /// The files that have been mapped.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(|(_, path)| path.as_path())
    }

    /// Lends out `buffer` for as long as the files.
    pub fn keep(&self, buffer: Vec<u8>) -> &[u8] {
        &self.buffers[self.buffers.push(buffer)]
    }

    /// Gives back the memory of all files. They stay readable.
    pub fn release(&self) {
        self.mappings.iter().for_each(|(_, mapping)| mapping.release());
    }
}
