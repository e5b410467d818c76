//! The data of an ELF file as a process would see it: at its addresses, with pointers relocated.

use super::Error;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};
use rustc_hash::FxHashMap;
use std::ffi::CStr;
use std::ops::Range;

type Sections<'a> = SectionTable<'a, FileHeader64<LE>>;

/// Where the first section of a relocatable object is put, so that no pointer looks null.
const OBJECT_BASE: u64 = 0x1000;

pub(super) struct Memory<'a> {
    /// The data sections, sorted by address.
    regions: Vec<(u64, &'a [u8])>,
    /// The words that relocations overwrite. Packed relocations are not here, as they leave the
    /// value in the file.
    pointers: FxHashMap<u64, u64>,
    /// The addresses of the names of dynamic symbols, if they are among the regions.
    symbol_names: Range<u64>,
}

/// An object or a library registers images only if it calls the runtime to.
pub(super) fn may_register(file: &[u8]) -> Result<bool, Error> {
    let header = FileHeader64::<LE>::parse(file)?;
    let is_object = header.e_type(LE) == elf::ET_REL;
    let sections = header.sections(header.endian()?, file)?;
    let symbols = sections.symbols(
        LE,
        file,
        if is_object {
            elf::SHT_SYMTAB
        } else {
            elf::SHT_DYNSYM
        },
    )?;
    // A program may have the runtime in itself.
    let is_program =
        header.e_type(LE) == elf::ET_EXEC || sections.section_by_name(LE, b".interp").is_some();
    if is_program || !is_object && symbols.is_empty() {
        return Ok(true);
    }
    let mut candidates = symbols
        .iter()
        .filter(|symbol| symbol.is_undefined(LE) || !is_object);
    Ok(candidates.any(|symbol| symbols.symbol_name(LE, symbol) == Ok(b"__sycl_register_lib")))
}

fn relative(relocations: &[elf::Rela64<LE>]) -> impl Iterator<Item = (u64, u64)> {
    let relative = relocations
        .iter()
        .filter(|relocation| relocation.r_type(LE, false) == elf::R_X86_64_RELATIVE);
    relative.map(|relocation| {
        (
            relocation.r_offset(LE),
            relocation.r_addend(LE).cast_unsigned(),
        )
    })
}

impl<'a> Memory<'a> {
    pub(super) fn new(file: &'a [u8]) -> Result<Self, Error> {
        let header = FileHeader64::<LE>::parse(file)?;
        let sections = header.sections(header.endian()?, file)?;
        if sections.is_empty() {
            return Self::of_segments(header, file);
        }
        let relocatable = header.e_type(LE) == elf::ET_REL;

        let mut regions = Vec::new();
        let mut addresses = vec![None; sections.len()];
        let mut next_free = OBJECT_BASE;
        for (index, section) in sections
            .enumerate()
            .filter(|(_, section)| holds_data(section))
        {
            let bytes = section.data(LE, file)?;
            let address = if relocatable {
                next_free
            } else {
                section.sh_addr(LE)
            };
            let end = address
                .checked_add(bytes.len() as u64)
                .ok_or(Error::Record {
                    what: "section",
                    address,
                })?;
            next_free = if relocatable {
                end.next_multiple_of(16)
            } else {
                next_free
            };
            addresses[index.0] = Some(address);
            regions.extend((!bytes.is_empty()).then_some((address, bytes)));
        }
        regions.sort_by_key(|&(address, _)| address);

        let pointers = if relocatable {
            object_pointers(file, &sections, &addresses)?
        } else {
            dynamic_pointers(file, &sections)?
        };
        Ok(Self {
            regions,
            pointers,
            symbol_names: 0..0,
        })
    }

    /// For a file that has lost its section headers.
    fn of_segments(header: &FileHeader64<LE>, file: &'a [u8]) -> Result<Self, Error> {
        let (mut regions, mut tags) = (Vec::new(), FxHashMap::default());
        for segment in header.program_headers(LE, file)? {
            let address = segment.p_vaddr(LE);
            if segment.p_type(LE) == elf::PT_LOAD {
                let bytes = segment
                    .data(LE, file)
                    .ok()
                    .filter(|bytes| address.checked_add(bytes.len() as u64).is_some());
                regions.push((
                    address,
                    bytes.ok_or(Error::Record {
                        what: "segment",
                        address,
                    })?,
                ));
            }
            tags.extend(
                segment
                    .dynamic(LE, file)?
                    .unwrap_or_default()
                    .iter()
                    .map(|it| (it.d_tag(LE), it.d_val(LE))),
            );
        }
        regions.sort_by_key(|&(address, _)| address);
        let span = |start, size| {
            tags.get(&start)
                .zip(tags.get(&size))
                .map_or(0..0, |(&at, &size)| at..at.saturating_add(size))
        };
        let mut memory = Self {
            regions,
            pointers: FxHashMap::default(),
            symbol_names: span(elf::DT_STRTAB, elf::DT_STRSZ),
        };
        let table = span(elf::DT_RELA, elf::DT_RELASZ);
        let relocations = memory
            .range(table.start, table.end)
            .and_then(|it| object::pod::slice_from_all_bytes(it).ok());
        memory
            .pointers
            .extend(relative(relocations.ok_or(Error::Record {
                what: "relocation",
                address: table.start,
            })?));
        Ok(memory)
    }

    /// The data, less the names of dynamic symbols.
    pub(super) fn constants(&self) -> impl Iterator<Item = &'a [u8]> {
        self.regions.iter().flat_map(|&(start, bytes)| {
            let offset =
                |address: u64| address.saturating_sub(start).min(bytes.len() as u64) as usize;
            [
                &bytes[..offset(self.symbol_names.start)],
                &bytes[offset(self.symbol_names.end)..],
            ]
        })
    }

    /// Every aligned word with its address, before relocation.
    pub(super) fn words(&self) -> impl Iterator<Item = (u64, u64)> {
        self.regions.iter().flat_map(|&(address, bytes)| {
            let skipped = address.wrapping_neg() % 8;
            let (words, _) = bytes
                .get(skipped as usize..)
                .unwrap_or_default()
                .as_chunks();
            (0..).zip(words).map(move |(index, word)| {
                (address + skipped + 8 * index, u64::from_le_bytes(*word))
            })
        })
    }

    /// `N` words, relocated.
    pub(super) fn record<const N: usize>(&self, address: u64) -> Option<[u64; N]> {
        let words: &[[u8; 8]; N] = self.rest(address)?.as_chunks().0.first_chunk()?;
        Some(std::array::from_fn(|index| {
            self.pointers
                .get(&(address + 8 * index as u64))
                .copied()
                .unwrap_or(u64::from_le_bytes(words[index]))
        }))
    }

    pub(super) fn range(&self, begin: u64, end: u64) -> Option<&'a [u8]> {
        match usize::try_from(end.checked_sub(begin)?).ok()? {
            0 => Some(&[]),
            length => self.rest(begin)?.get(..length),
        }
    }

    pub(super) fn string(&self, address: u64) -> Option<&'a str> {
        CStr::from_bytes_until_nul(self.rest(address)?)
            .ok()?
            .to_str()
            .ok()
    }

    /// The bytes from an address to the end of its section.
    fn rest(&self, address: u64) -> Option<&'a [u8]> {
        let (start, bytes) = self.regions[self
            .regions
            .partition_point(|&(start, _)| start <= address)
            .checked_sub(1)?];
        bytes.get(usize::try_from(address - start).ok()?..)
    }
}

fn holds_data(section: &SectionHeader64<LE>) -> bool {
    section.sh_type(LE) == elf::SHT_PROGBITS
        && section.sh_flags(LE) & (elf::SHF_ALLOC | elf::SHF_EXECINSTR) == elf::SHF_ALLOC
}

fn dynamic_pointers(file: &[u8], sections: &Sections<'_>) -> Result<FxHashMap<u64, u64>, Error> {
    let mut pointers = FxHashMap::default();
    for section in sections.iter() {
        let Some((relocations, _)) = section.rela(LE, file)? else {
            continue;
        };
        pointers.extend(relative(relocations));
    }
    Ok(pointers)
}

fn object_pointers<'a>(
    file: &'a [u8],
    sections: &Sections<'a>,
    addresses: &[Option<u64>],
) -> Result<FxHashMap<u64, u64>, Error> {
    let address_of = |section: object::SectionIndex| addresses.get(section.0).copied().flatten();
    let symbols = sections.symbols(LE, file, elf::SHT_SYMTAB)?;
    let mut pointers = FxHashMap::default();
    for section in sections.iter() {
        let Some((relocations, _)) = section.rela(LE, file)? else {
            continue;
        };
        let Some(base) = address_of(section.info_link(LE)) else {
            continue;
        };
        for relocation in relocations
            .iter()
            .filter(|relocation| relocation.r_type(LE, false) == elf::R_X86_64_64)
        {
            let Some(index) = relocation.symbol(LE, false) else {
                continue;
            };
            let symbol = symbols.symbol(index)?;
            let Some(start) = symbols
                .symbol_section(LE, symbol, index)?
                .and_then(address_of)
            else {
                continue;
            };
            let target = start
                .wrapping_add(symbol.st_value(LE))
                .wrapping_add_signed(relocation.r_addend(LE));
            pointers.insert(base.wrapping_add(relocation.r_offset(LE)), target);
        }
    }
    Ok(pointers)
}
