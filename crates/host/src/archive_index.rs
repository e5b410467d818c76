//! The index of an archive, as the prediction of members searches it.
//!
//! Symbols are known by a hash of their name alone. That spares comparing long names, and lets the
//! pages that hold them go. A collision could take a member too many or too few, which the linker's
//! trace then shows.

use crate::object_file::InputArchive;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use syclink_plan::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SymbolHash(u64);

impl SymbolHash {
    pub fn new(name: &[u8]) -> Self {
        Self(FxBuildHasher.hash_one(name))
    }
}

/// What an archive's members define, in the order of its index.
#[derive(Default)]
pub(crate) struct ArchiveIndex {
    pub entries: Vec<IndexSlot>,
    /// The first entry for each symbol.
    first: FxHashMap<SymbolHash, u32>,
}

pub(crate) struct IndexSlot {
    pub symbol: SymbolHash,
    pub member: u32,
    /// The next entry for the same symbol.
    next: Option<u32>,
}

impl ArchiveIndex {
    pub fn read(archive: &InputArchive<'_>) -> Result<Self> {
        let too_many = |_| Error::file(&archive.name, "over 2^32 members or symbols");
        let mut entries = Vec::new();
        u32::try_from(archive.members.len()).map_err(too_many)?;
        archive.for_each_definition(|name, member| {
            entries.push(IndexSlot {
                symbol: SymbolHash::new(name),
                member: member as u32,
                next: None,
            });
        })?;
        archive.release();
        let mut first = FxHashMap::with_capacity_and_hasher(entries.len(), FxBuildHasher);
        let count = u32::try_from(entries.len()).map_err(too_many)?;
        for (position, entry) in (0..count).zip(&mut entries).rev() {
            entry.next = first.insert(entry.symbol, position);
        }
        Ok(Self { entries, first })
    }

    pub fn positions(&self, symbol: SymbolHash) -> impl Iterator<Item = u32> {
        std::iter::successors(self.first.get(&symbol).copied(), |&position| {
            self.entries[position as usize].next
        })
    }
}
