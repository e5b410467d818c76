//! Which source file each kernel of a finished file came from. Only `syclink inspect` reads this.
//!
//! A wrapper object has a section that is not loaded, with eight bytes of a hash of each kernel's
//! name. A local symbol such as `syclink.source.mmq.cpp` covers the kernels of one source. So the
//! files' names are only in the symbol table, which names the host's sources too, and `strip`
//! removes them.

use crate::host;
use object::LittleEndian as LE;
use object::read::elf::{SectionHeader, Sym};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) const SECTION: &str = ".syclink.kernels";
pub(crate) const SYMBOL_PREFIX: &str = "syclink.source.";

/// Stands for the name of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KernelHash(pub(crate) [u8; 8]);

impl KernelHash {
    /// The start of the name's BLAKE3 hash.
    pub fn of(kernel: &str) -> Self {
        let hash = blake3::hash(kernel.as_bytes());
        Self(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }
}

impl std::fmt::Display for KernelHash {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", u64::from_be_bytes(self.0))
    }
}

/// The kernels of each source, by its path as the compiler was given it.
pub type KernelsBySource = BTreeMap<String, BTreeSet<KernelHash>>;

/// The source of each kernel that a file records. A stripped or damaged record names none.
pub fn read(file: &[u8]) -> FxHashMap<KernelHash, &str> {
    try_to_read(file).unwrap_or_default()
}

fn try_to_read(file: &[u8]) -> Option<FxHashMap<KernelHash, &str>> {
    let sections = host::sections(file).ok()??;
    let (number, section) = sections.section_by_name(LE, SECTION.as_bytes())?;
    let hashes = section.data(LE, file).ok()?;
    let symbols = sections.symbols(LE, file, object::elf::SHT_SYMTAB).ok()?;
    let mut sources = FxHashMap::default();
    for (index, symbol) in symbols.enumerate() {
        if symbols.symbol_section(LE, symbol, index).ok()? != Some(number) {
            continue;
        }
        let name = str::from_utf8(symbols.symbol_name(LE, symbol).ok()?).ok()?;
        let Some(source) = name.strip_prefix(SYMBOL_PREFIX) else {
            continue;
        };
        let start = symbol.st_value(LE).checked_sub(section.sh_addr(LE))?;
        let own = hashes
            .get(start as usize..)?
            .get(..symbol.st_size(LE) as usize)?;
        for &hash in own.as_chunks().0 {
            sources.entry(KernelHash(hash)).or_insert(source);
        }
    }
    Some(sources)
}

/// Each path as its file's name, with as many folders as it takes to tell it from the others.
pub fn short_paths<'a>(paths: &[&'a str]) -> Vec<&'a str> {
    let tails = |path: &'a str| {
        let starts = path.rmatch_indices('/').map(|(slash, _)| slash + 1);
        starts.chain([0]).map(move |start| &path[start..])
    };
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for path in BTreeSet::from_iter(paths.iter().copied()) {
        for tail in tails(path) {
            *counts.entry(tail).or_default() += 1;
        }
    }
    let shortest = |&path: &&'a str| tails(path).find(|tail| counts[tail] == 1).unwrap_or(path);
    paths.iter().map(shortest).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folder_is_kept_only_to_tell_files_apart() {
        let paths = [
            "/src/a/k.cpp",
            "/src/b/k.cpp",
            "/src/a/l.cpp",
            "k.cpp",
            "/src/a/l.cpp",
        ];
        let short = ["a/k.cpp", "b/k.cpp", "l.cpp", "k.cpp", "l.cpp"];
        assert_eq!(super::short_paths(&paths), short);
    }
}
