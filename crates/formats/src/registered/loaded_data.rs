//! The data of an ELF file as a process would see it: at its addresses, with pointers relocated.

use super::error::Error;
use crate::layout::runtime::Pointer;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, Pod, pod};
use rustc_hash::FxHashMap;
use std::ffi::CStr;
use std::ops::Range;

type Sections<'a> = SectionTable<'a, FileHeader64<LE>>;

/// Where the first section of a relocatable object is put, so that no pointer looks null.
const OBJECT_BASE: u64 = 0x1000;
/// The size of a pointer, and so the alignment of the runtime's records.
const WORD_SIZE: usize = size_of::<Pointer>();

pub(super) struct LoadedData<'a> {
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
    let table = if is_object {
        elf::SHT_SYMTAB
    } else {
        elf::SHT_DYNSYM
    };
    let symbols = sections.symbols(LE, file, table)?;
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

/// The address and the value of each pointer that the dynamic loader sets, for a base of zero.
fn relative(relocations: &[elf::Rela64<LE>]) -> impl Iterator<Item = (u64, u64)> {
    relocations
        .iter()
        .filter(|relocation| relocation.r_type(LE, false) == elf::R_X86_64_RELATIVE)
        .map(|relocation| {
            (
                relocation.r_offset(LE),
                relocation.r_addend(LE).cast_unsigned(),
            )
        })
}

impl<'a> LoadedData<'a> {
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
        for (index, section) in sections.enumerate() {
            if !holds_data(section) {
                continue;
            }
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
            if relocatable {
                next_free = end.next_multiple_of(16);
            }
            addresses[index.0] = Some(address);
            if !bytes.is_empty() {
                regions.push((address, bytes));
            }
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
        let mut regions = Vec::new();
        let mut tags = FxHashMap::default();
        for segment in header.program_headers(LE, file)? {
            if segment.p_type(LE) == elf::PT_LOAD {
                let address = segment.p_vaddr(LE);
                match segment.data(LE, file) {
                    Ok(bytes) if address.checked_add(bytes.len() as u64).is_some() => {
                        regions.push((address, bytes))
                    }
                    _ => {
                        return Err(Error::Record {
                            what: "segment",
                            address,
                        });
                    }
                }
            }
            for entry in segment.dynamic(LE, file)?.unwrap_or_default() {
                tags.insert(entry.d_tag(LE), entry.d_val(LE));
            }
        }
        regions.sort_by_key(|&(address, _)| address);

        let table = |start_tag, size_tag| match (tags.get(&start_tag), tags.get(&size_tag)) {
            (Some(&start), Some(&size)) => start..start.saturating_add(size),
            _ => 0..0,
        };
        let mut memory = Self {
            regions,
            pointers: FxHashMap::default(),
            symbol_names: table(elf::DT_STRTAB, elf::DT_STRSZ),
        };
        let addresses = table(elf::DT_RELA, elf::DT_RELASZ);
        let malformed = Error::Record {
            what: "relocation",
            address: addresses.start,
        };
        let relocations = memory
            .range(addresses)
            .and_then(|bytes| pod::slice_from_all_bytes(bytes).ok())
            .ok_or(malformed)?;
        memory.pointers.extend(relative(relocations));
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

    /// Every aligned word with its address, before relocation, as a record of that size.
    pub(super) fn words<R: Pod>(&self) -> impl Iterator<Item = (u64, &'a R)> {
        const { assert!(size_of::<R>() == WORD_SIZE) };
        self.regions.iter().flat_map(|&(start, bytes)| {
            let skipped = start.wrapping_neg() % WORD_SIZE as u64;
            let aligned = bytes.get(skipped as usize..).unwrap_or_default();
            let (words, _) =
                pod::slice_from_bytes::<R>(aligned, aligned.len() / WORD_SIZE).unwrap_or_default();
            words
                .iter()
                .enumerate()
                .map(move |(index, word)| (start + skipped + (index * WORD_SIZE) as u64, word))
        })
    }

    /// A copy of the record at an address, with its pointers relocated.
    pub(super) fn record<R: Pod>(&self, address: u64) -> Option<R> {
        let (stored, _) = pod::from_bytes::<R>(self.rest(address)?).ok()?;
        let mut record = *stored;
        let (words, _) = pod::bytes_of_mut(&mut record).as_chunks_mut::<WORD_SIZE>();
        for (index, word) in words.iter_mut().enumerate() {
            if let Some(target) = self.pointers.get(&(address + (index * WORD_SIZE) as u64)) {
                *word = target.to_le_bytes();
            }
        }
        Some(record)
    }

    pub(super) fn range(&self, Range { start, end }: Range<u64>) -> Option<&'a [u8]> {
        match usize::try_from(end.checked_sub(start)?).ok()? {
            0 => Some(&[]),
            length => self.rest(start)?.get(..length),
        }
    }

    pub(super) fn string(&self, pointer: Pointer) -> Option<&'a str> {
        let bytes = self.rest(pointer.get(LE))?;
        CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()
    }

    /// The bytes from an address to the end of its section.
    fn rest(&self, address: u64) -> Option<&'a [u8]> {
        let after = self.regions.partition_point(|&(start, _)| start <= address);
        let &(start, bytes) = self.regions[..after].last()?;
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
        for relocation in relocations {
            if relocation.r_type(LE, false) != elf::R_X86_64_64 {
                continue;
            }
            let Some(index) = relocation.symbol(LE, false) else {
                continue;
            };
            let symbol = symbols.symbol(index)?;
            let defined_in = symbols.symbol_section(LE, symbol, index)?;
            let Some(start) = defined_in.and_then(address_of) else {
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
