//! Owns the bytes of all inputs, so that everything else can borrow them.

use crate::error::Error;
use crate::identity::FileIdentity;
use memmap2::{Mmap, UncheckedAdvice};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Linux allows a process 65,530 mappings by default (`vm.max_map_count`). Further files are read.
const MAX_MAPPINGS: usize = 30_000;

/// A file in memory.
///
/// Both uses of `unsafe` rest on the file not changing during the link, as in every linker that
/// maps its inputs. The mapping is read-only, so pages that are dropped come back from the file
/// with the same content.
#[derive(Debug)]
pub struct Mapping {
    content: Content,
    path: PathBuf,
    /// Which file it is.
    pub id: FileIdentity,
    /// When it was last written.
    pub modified: SystemTime,
}

#[derive(Debug)]
enum Content {
    Mapped(Mmap),
    Read(Vec<u8>),
}

#[allow(unsafe_code)]
impl Mapping {
    fn open(path: &Path, is_mapped: bool) -> io::Result<Self> {
        // Opening a pipe could block for ever.
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let mut file = File::open(path)?;
        let content = if is_mapped {
            // SAFETY: see the type.
            Content::Mapped(unsafe { Mmap::map(&file) }?)
        } else {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            Content::Read(bytes)
        };
        Ok(Self {
            content,
            path: path.into(),
            id: FileIdentity::from(&metadata),
            modified: metadata.modified()?,
        })
    }

    /// Stops the pages that were read from counting as this process's memory.
    pub fn release(&self) {
        if let Content::Mapped(pages) = &self.content {
            // SAFETY: see the type. A failure only leaves the pages where they are.
            _ = unsafe { pages.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
    }

    /// The content.
    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Mapped(pages) => pages,
            Content::Read(bytes) => bytes,
        }
    }
}

/// Keeps files mapped, and buffers alive, until it is dropped.
#[derive(Debug, Default)]
pub struct Store {
    mappings: boxcar::Vec<Mapping>,
    buffers: boxcar::Vec<Vec<u8>>,
}

impl Store {
    /// Opens a file.
    pub fn map(&self, path: &Path) -> Result<&Mapping, Error> {
        let is_mapped = self.mappings.count() < MAX_MAPPINGS;
        let mapping = Mapping::open(path, is_mapped).map_err(|cause| Error {
            path: path.into(),
            cause,
        })?;
        Ok(&self.mappings[self.mappings.push(mapping)])
    }

    /// The bytes of a file.
    pub fn read(&self, path: &Path) -> Result<&[u8], Error> {
        self.map(path).map(Mapping::bytes)
    }

    /// The files that have been opened.
    pub fn files(&self) -> impl Iterator<Item = (&Path, FileIdentity)> {
        self.mappings
            .iter()
            .map(|(_, mapping)| (mapping.path.as_path(), mapping.id))
    }

    /// Lends out `buffer` for as long as the files.
    pub fn keep(&self, buffer: Vec<u8>) -> &[u8] {
        &self.buffers[self.buffers.push(buffer)]
    }

    /// Gives back the memory of all files. They stay readable.
    pub fn release(&self) {
        for (_, mapping) in self.mappings.iter() {
            mapping.release();
        }
    }
}
