//! The ELF file of one device, with its sections and symbols checked.

use crate::error::Malformed;
use crate::host;
use crate::region::FileRegion;
use object::read::elf::{FileHeader, NoteIterator, SectionHeader, Sym};
use object::{LittleEndian as LE, elf};
use rustc_hash::FxHashMap;
use std::ops::Range;

type ElfHeader = elf::FileHeader64<LE>;

pub(super) struct DeviceElf<'a> {
    pub file: FileRegion<'a>,
    pub header: &'a ElfHeader,
    pub machine: elf::Machine,
    /// By their numbers in the file.
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    section_numbers: FxHashMap<&'a [u8], usize>,
}

pub(super) struct Section<'a> {
    pub name: &'a [u8],
    pub header: &'a elf::SectionHeader64<LE>,
    pub content: FileRegion<'a>,
}

pub(super) struct Symbol<'a> {
    pub name: &'a [u8],
    pub is_function: bool,
    pub is_local: bool,
    /// `None` if it is undefined or absolute.
    pub extent: Option<Extent>,
}

/// Some bytes of a section.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Extent {
    pub section: usize,
    pub range: Range<u64>,
}

impl Section<'_> {
    pub fn has_flag(&self, flag: elf::SectionFlags) -> bool {
        self.header.sh_flags(LE).0 & flag.0 != 0
    }

    /// Also of a section that has no bytes in the file.
    pub fn size(&self) -> u64 {
        self.header.sh_size(LE)
    }
}

impl<'a> DeviceElf<'a> {
    /// `None` unless it is a 64-bit little-endian ELF file.
    pub fn read(file: FileRegion<'a>) -> Result<Option<Self>, Malformed> {
        let bytes = file.bytes;
        if !bytes.starts_with(&elf::ELFMAG) {
            return Ok(None);
        }
        let in_file = |error: Malformed| match file.start {
            0 => error,
            start => Malformed::new(format_args!("in the part at offset {start}: {error}")),
        };
        let damaged = |error| in_file(host::damaged_elf(bytes)(error));
        let header = file.record::<ElfHeader>(0).read()?;
        if !header.is_class_64() || !header.is_little_endian() {
            return Ok(None);
        }
        // The CPU's back end leaves the version zero, which `FileHeader::parse` would refuse.
        let table = header.sections(LE, bytes).map_err(damaged)?;

        let mut sections = Vec::new();
        let mut section_numbers = FxHashMap::default();
        let mut content_bytes = 0;
        for section in table.iter() {
            let name = table.section_name(LE, section).map_err(damaged)?;
            // The CPU's back end gives its sections no type, so that they seem to be empty.
            let content = match section.sh_type(LE) {
                elf::SHT_NOBITS => &[],
                _ => file.range(section.sh_offset(LE), section.sh_size(LE))?,
            };
            // Sections may share bytes, but so many that do would only take time.
            content_bytes += content.len() + name.len();
            if content_bytes > 4 * bytes.len() {
                return Err(file.expected(header.e_shoff(LE), "sections that do not overlap"));
            }
            section_numbers.insert(name, sections.len());
            sections.push(Section {
                name,
                header: section,
                content: file.part(file.format, content),
            });
        }

        let mut symbol_table = table.symbols(LE, bytes, elf::SHT_SYMTAB).map_err(damaged)?;
        if symbol_table.is_empty() {
            symbol_table = table.symbols(LE, bytes, elf::SHT_DYNSYM).map_err(damaged)?;
        }
        let mut symbols = Vec::new();
        for (index, symbol) in symbol_table.enumerate() {
            let section = symbol_table.symbol_section(LE, symbol, index);
            let mut extent = None;
            if let Some(number) = section.map_err(damaged)?
                && let Some(section) = sections.get(number.0)
            {
                let start = symbol.st_value(LE).wrapping_sub(section.header.sh_addr(LE));
                extent = Some(Extent {
                    section: number.0,
                    range: start..start.saturating_add(symbol.st_size(LE)),
                });
            }
            symbols.push(Symbol {
                name: symbol_table.symbol_name(LE, symbol).map_err(damaged)?,
                is_function: symbol.st_type() == elf::STT_FUNC,
                is_local: symbol.is_local(),
                extent,
            });
        }
        Ok(Some(Self {
            file,
            header,
            machine: header.e_machine(LE),
            sections,
            symbols,
            section_numbers,
        }))
    }

    /// The section whose name is `prefix` and then `rest`.
    pub fn section_number(&self, prefix: &str, rest: &str) -> Option<usize> {
        let name = [prefix, rest].concat();
        self.section_numbers.get(name.as_bytes()).copied()
    }

    pub fn section(&self, prefix: &str, rest: &str) -> Option<&Section<'a>> {
        Some(&self.sections[self.section_number(prefix, rest)?])
    }

    /// All bytes of a section.
    pub fn whole(&self, section: usize) -> Extent {
        Extent {
            section,
            range: 0..self.sections[section].size(),
        }
    }

    /// The section `.text.NAME`, in which Intel and NVIDIA keep a kernel.
    pub fn text_of(&self, kernel: &str) -> Result<Extent, Malformed> {
        match self.section_number(".text.", kernel) {
            Some(section) => Ok(self.whole(section)),
            None => Err(self.lacks(&format!("a section with the code of {kernel}"))),
        }
    }

    /// The error for a section or a symbol that the file does not have.
    pub fn lacks(&self, what: &str) -> Malformed {
        self.file.expected(self.header.e_shoff(LE), what)
    }

    /// The content of each note of an owner and a type in the section `name`.
    pub fn notes(
        &self,
        name: &str,
        owner: &str,
        kind: u32,
    ) -> Result<Vec<FileRegion<'a>>, Malformed> {
        const ALIGNMENT: u64 = 4;
        let Some(Section { content, .. }) = self.section(name, "") else {
            return Ok(Vec::new());
        };
        let damaged = |error| content.expected(0, format_args!("ELF notes ({error})"));
        let mut notes =
            NoteIterator::<ElfHeader>::new(LE, ALIGNMENT, content.bytes).map_err(damaged)?;
        let mut found = Vec::new();
        while let Some(note) = notes.next().map_err(damaged)? {
            if note.name() == owner.as_bytes() && note.n_type(LE).0 == kind {
                found.push(content.part(content.format, note.desc()));
            }
        }
        Ok(found)
    }
}
