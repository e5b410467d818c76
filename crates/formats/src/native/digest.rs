//! Hashes of machine code that do not depend on where in its file the code lies.

use super::elf::{DeviceElf, Extent};
use crate::error::Malformed;
use object::read::elf::SectionHeader;
use object::{LittleEndian as LE, elf};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Gives code without what changes although its instructions do not.
pub(super) type Cleaner = fn(&[u8]) -> Cow<'_, [u8]>;

pub(super) struct Digests<'e, 'a> {
    elf: &'e DeviceElf<'a>,
    clean: Cleaner,
    /// For each section, sorted by offset.
    relocations: Vec<Vec<Relocation>>,
    /// The symbols that have a size, sorted by section and start.
    sized: Vec<Extent>,
    pieces: FxHashMap<Extent, Piece>,
}

struct Relocation {
    offset: u64,
    kind: u32,
    symbol: usize,
    addend: i64,
}

/// A function or a variable by itself.
struct Piece {
    hash: u64,
    /// What its relocations lead to, in their order.
    targets: Vec<Extent>,
}

impl<'e, 'a> Digests<'e, 'a> {
    pub fn new(elf: &'e DeviceElf<'a>, clean: Cleaner) -> Result<Self, Malformed> {
        let mut sized = Vec::new();
        for symbol in &elf.symbols {
            if let Some(extent) = &symbol.extent
                && !extent.range.is_empty()
            {
                sized.push(extent.clone());
            }
        }
        sized.sort_by_key(|extent| (extent.section, extent.range.start));
        Ok(Self {
            elf,
            clean,
            relocations: relocations(elf)?,
            sized,
            pieces: FxHashMap::default(),
        })
    }

    /// The hash of a kernel's own parts, and of all that relocations lead to from there.
    pub fn of_kernel(&mut self, own: &[Extent]) -> Result<u64, Malformed> {
        let mut hasher = DefaultHasher::new();
        let mut reached = own.to_vec();
        let mut numbers = FxHashMap::default();
        let mut next = 0;
        while let Some(extent) = reached.get(next).cloned() {
            next += 1;
            let piece = self.piece(&extent)?;
            piece.hash.hash(&mut hasher);
            for target in &piece.targets {
                let number = numbers.entry(target.clone()).or_insert_with(|| {
                    reached.push(target.clone());
                    reached.len()
                });
                number.hash(&mut hasher);
            }
        }
        Ok(hasher.finish())
    }

    /// The hash of the functions and of the loaded data outside of `owned`.
    pub fn of_rest(&mut self, owned: &[Extent]) -> Result<u64, Malformed> {
        let elf = self.elf;
        let owned: FxHashSet<&Extent> = owned.iter().collect();
        let is_owned_section = |section| owned.contains(&elf.whole(section));
        let mut hashes = Vec::new();
        for symbol in elf.symbols.iter().filter(|symbol| symbol.is_function) {
            if let Some(extent) = &symbol.extent
                && !owned.contains(extent)
                && !is_owned_section(extent.section)
            {
                hashes.push(self.piece(extent)?.hash);
            }
        }

        let mut data = FxHashMap::default();
        for (number, section) in elf.sections.iter().enumerate() {
            let is_data = section.header.sh_type(LE) == elf::SHT_PROGBITS
                && section.has_flag(elf::SHF_ALLOC)
                && !section.has_flag(elf::SHF_EXECINSTR);
            if is_data && !is_owned_section(number) {
                data.insert(number, section.content.bytes.to_vec());
            }
        }
        for extent in &owned {
            let range = extent.range.start as usize..extent.range.end as usize;
            if let Some(bytes) = data.get_mut(&extent.section)
                && let Some(bytes) = bytes.get_mut(range)
            {
                bytes.fill(0);
            }
        }
        // A section that held only the kernels' own parts grows with their number.
        data.retain(|_, bytes| bytes.iter().any(|&byte| byte != 0));
        hashes.extend(data.values().map(hash_of));
        hashes.sort_unstable();
        Ok(hash_of(hashes))
    }

    fn piece(&mut self, extent: &Extent) -> Result<&Piece, Malformed> {
        if !self.pieces.contains_key(extent) {
            let piece = self.read_piece(extent)?;
            self.pieces.insert(extent.clone(), piece);
        }
        Ok(&self.pieces[extent])
    }

    fn read_piece(&self, extent: &Extent) -> Result<Piece, Malformed> {
        let section = &self.elf.sections[extent.section];
        let Extent { range, .. } = extent;
        let size = range.end - range.start;
        let mut hasher = DefaultHasher::new();
        size.hash(&mut hasher);
        if section.header.sh_type(LE) != elf::SHT_NOBITS {
            let bytes = section.content.range(range.start, size)?;
            if section.has_flag(elf::SHF_EXECINSTR) {
                (self.clean)(bytes).hash(&mut hasher);
            } else {
                bytes.hash(&mut hasher);
            }
        }

        let relocations = &self.relocations[extent.section];
        let first = relocations.partition_point(|relocation| relocation.offset < range.start);
        let end = relocations.partition_point(|relocation| relocation.offset < range.end);
        let mut targets = Vec::new();
        for relocation in &relocations[first..end] {
            (relocation.offset - range.start, relocation.kind).hash(&mut hasher);
            let symbol = &self.elf.symbols[relocation.symbol];
            match &symbol.extent {
                Some(extent) => {
                    let place = extent.range.start.wrapping_add_signed(relocation.addend);
                    let target = if extent.range.is_empty() {
                        self.around(extent.section, place)
                    } else {
                        extent.clone()
                    };
                    place.wrapping_sub(target.range.start).hash(&mut hasher);
                    targets.push(target);
                }
                None => (symbol.name, relocation.addend).hash(&mut hasher),
            }
        }
        Ok(Piece {
            hash: hasher.finish(),
            targets,
        })
    }

    /// The symbol or the pooled constant at a place, or else its whole section.
    fn around(&self, section: usize, place: u64) -> Extent {
        let after = self
            .sized
            .partition_point(|extent| (extent.section, extent.range.start) <= (section, place));
        if let Some(symbol) = self.sized[..after].last()
            && symbol.section == section
            && symbol.range.contains(&place)
        {
            return symbol.clone();
        }
        let pool = &self.elf.sections[section];
        let end = place.saturating_add(pool.header.sh_entsize(LE));
        if pool.has_flag(elf::SHF_MERGE) && !pool.has_flag(elf::SHF_STRINGS) && end <= pool.size() {
            return Extent {
                section,
                range: place..end,
            };
        }
        self.elf.whole(section)
    }
}

fn relocations(elf: &DeviceElf<'_>) -> Result<Vec<Vec<Relocation>>, Malformed> {
    let mut by_section = Vec::from_iter(elf.sections.iter().map(|_| Vec::new()));
    for section in &elf.sections {
        let has_addends = match section.header.sh_type(LE) {
            elf::SHT_REL => false,
            elf::SHT_RELA => true,
            _ => continue,
        };
        // Those that a loader applies belong to no one section.
        let target = section.header.sh_info(LE) as usize;
        let Some(own) = by_section.get_mut(target).filter(|_| target != 0) else {
            continue;
        };
        let table = section.content;
        let mut offset = 0;
        while offset < section.size() {
            let entry: elf::Rela64<LE> = if has_addends {
                *table.record(offset).read()?
            } else {
                elf::Rela64::from(*table.record::<elf::Rel64<LE>>(offset).read()?)
            };
            let is_mips64el = false;
            let symbol = entry.r_sym(LE, is_mips64el) as usize;
            if symbol >= elf.symbols.len() {
                return Err(table.expected(offset, "a relocation against a symbol of the file"));
            }
            own.push(Relocation {
                offset: entry.r_offset.get(LE),
                kind: entry.r_type(LE, is_mips64el).0,
                symbol,
                addend: entry.r_addend.get(LE),
            });
            offset += if has_addends {
                size_of::<elf::Rela64<LE>>()
            } else {
                size_of::<elf::Rel64<LE>>()
            } as u64;
        }
    }
    for relocations in &mut by_section {
        relocations.sort_by_key(|relocation| relocation.offset);
    }
    Ok(by_section)
}

/// The [`Cleaner`] for code in which a compiler has left nothing of its own.
pub(super) fn unchanged(code: &[u8]) -> Cow<'_, [u8]> {
    code.into()
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
