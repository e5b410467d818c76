//! Writes the parts of an ELF object as they come. The tables follow them, and the file's header is
//! filled in last.

use super::elf::{ObjectPart, PartSymbol, SectionInfo};
use object::elf::{self, FileHeader64, Rela64, SectionHeader64, Sym64};
use object::{LittleEndian as LE, U16, U32, U64, pod};
use std::io::{self, BufWriter, Seek, Write};
use std::ops::Range;

const BUFFER_SIZE: usize = 1 << 18;
const MAX_ALIGNMENT: usize = 16;
const TABLE_ALIGNMENT: u64 = 8;

/// A section that is in the file.
#[derive(Default)]
struct WrittenSection {
    description: SectionInfo,
    place: Range<u64>,
    table: TableFields,
}

/// The fields of a section's header that only tables use.
#[derive(Clone, Copy, Default)]
struct TableFields {
    /// `sh_link`: the symbol table of relocations, or the string table of symbols.
    link: u32,
    /// `sh_info`: the section that relocations apply to, or the first symbol that is not local.
    info: u32,
    entry_size: usize,
}

impl WrittenSection {
    fn table(name: String, kind: elf::SectionType, place: Range<u64>, table: TableFields) -> Self {
        let flags = if kind == elf::SHT_RELA {
            elf::SHF_INFO_LINK
        } else {
            elf::SectionFlags(0)
        };
        Self {
            description: SectionInfo {
                name,
                kind,
                flags,
                alignment: TABLE_ALIGNMENT,
            },
            place,
            table,
        }
    }
}

pub(super) struct ObjectWriter<W: Write> {
    out: BufWriter<W>,
    position: u64,
    /// The null section, then those of the parts.
    sections: Vec<WrittenSection>,
    /// The index of a section, and the place of its relocations.
    relocations: Vec<(usize, Range<u64>)>,
}

impl<W: Write + Seek> ObjectWriter<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let out = BufWriter::with_capacity(BUFFER_SIZE, out);
        let mut stream = Self {
            out,
            position: 0,
            sections: vec![WrittenSection::default()],
            relocations: Vec::new(),
        };
        stream.put(&[0; size_of::<FileHeader64<LE>>()], 1)?;
        Ok(stream)
    }

    pub fn write_all(&mut self, parts: Vec<ObjectPart<'_>>) -> io::Result<()> {
        for part in parts {
            self.write(part)?;
        }
        Ok(())
    }

    fn write(&mut self, part: ObjectPart<'_>) -> io::Result<()> {
        for section in part.sections {
            let mut place = self.put(&section.owned, section.description.alignment)?;
            for piece in section.borrowed {
                place.end = self.put(piece, section.description.alignment)?.end;
            }
            if !section.relocations.is_empty() {
                let place = self.put(&section.relocations, TABLE_ALIGNMENT)?;
                self.relocations.push((self.sections.len(), place));
            }
            self.sections.push(WrittenSection {
                description: section.description,
                place,
                ..WrittenSection::default()
            });
        }
        Ok(())
    }

    pub fn finish(mut self, mut last: ObjectPart<'_>) -> io::Result<()> {
        let (locals, imports) = last.take_symbols();
        self.write(last)?;

        // The sections of relocations come next, then the symbols, then the names.
        let symbols_index = (self.sections.len() + self.relocations.len()) as u32;
        let names_index = symbols_index + 1;
        let section_count = names_index + 1;
        if section_count >= elf::SHN_LORESERVE.into() {
            return Err(io::Error::other(
                "too many images or device targets for one object",
            ));
        }
        for (index, place) in std::mem::take(&mut self.relocations) {
            let name = format!(".rela{}", self.sections[index].description.name);
            let table = TableFields {
                link: symbols_index,
                info: index as u32,
                entry_size: size_of::<Rela64<LE>>(),
            };
            self.sections
                .push(WrittenSection::table(name, elf::SHT_RELA, place, table));
        }

        let mut names = StringTable(vec![0]);
        let mut symbols = vec![Sym64::default()];
        for symbol in locals.iter().chain(&imports) {
            symbols.push(symbol_entry(symbol, names.add(&symbol.name)));
        }
        let place = self.put(pod::bytes_of_slice(&symbols), TABLE_ALIGNMENT)?;
        let table = TableFields {
            link: names_index,
            info: 1 + locals.len() as u32,
            entry_size: size_of::<Sym64<LE>>(),
        };
        self.sections.push(WrittenSection::table(
            ".symtab".into(),
            elf::SHT_SYMTAB,
            place,
            table,
        ));
        self.write_headers(names)
    }

    /// Writes the one table of names, for symbols and sections alike, and then all headers.
    fn write_headers(mut self, mut names: StringTable) -> io::Result<()> {
        let mut headers = Vec::new();
        for section in &self.sections {
            headers.push(section_header(
                section,
                names.add(&section.description.name),
            ));
        }
        let own_name = names.add(".strtab");
        let place = self.put(&names.0, TABLE_ALIGNMENT)?;
        let section = WrittenSection::table(
            String::new(),
            elf::SHT_STRTAB,
            place,
            TableFields::default(),
        );
        headers.push(section_header(&section, own_name));

        let place = self.put(pod::bytes_of_slice(&headers), TABLE_ALIGNMENT)?;
        let header = file_header(place.start, headers.len());
        self.out.rewind()?;
        self.out.write_all(pod::bytes_of(&header))?;
        self.out.flush()
    }

    fn put(&mut self, bytes: &[u8], alignment: u64) -> io::Result<Range<u64>> {
        let start = self.position.next_multiple_of(alignment);
        let padding = (start - self.position) as usize;
        self.out.write_all(&[0; MAX_ALIGNMENT][..padding])?;
        self.out.write_all(bytes)?;
        self.position = start + bytes.len() as u64;
        Ok(start..self.position)
    }
}

struct StringTable(Vec<u8>);

impl StringTable {
    fn add(&mut self, name: &str) -> u32 {
        if name.is_empty() {
            return 0;
        }
        let offset = self.0.len() as u32;
        self.0.extend(name.bytes().chain([0]));
        offset
    }
}

/// The last section holds the names.
fn file_header(section_table: u64, section_count: usize) -> FileHeader64<LE> {
    FileHeader64 {
        e_ident: elf::Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            // `SHF_GNU_RETAIN` means nothing under other ABIs.
            os_abi: elf::ELFOSABI_GNU,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(LE, elf::ET_REL),
        e_machine: U16::new(LE, elf::EM_X86_64),
        e_version: U32::new(LE, elf::EV_CURRENT.0.into()),
        e_entry: U64::default(),
        e_phoff: U64::default(),
        e_shoff: U64::new(LE, section_table),
        e_flags: U32::default(),
        e_ehsize: U16::new(LE, size_of::<FileHeader64<LE>>() as u16),
        e_phentsize: U16::default(),
        e_phnum: U16::default(),
        e_shentsize: U16::new(LE, size_of::<SectionHeader64<LE>>() as u16),
        e_shnum: U16::new(LE, section_count as u16),
        e_shstrndx: U16::new(LE, elf::SymbolSection(section_count as u16 - 1)),
    }
}

fn section_header(section: &WrittenSection, name: u32) -> SectionHeader64<LE> {
    let TableFields {
        link,
        info,
        entry_size,
    } = section.table;
    SectionHeader64 {
        sh_name: U32::new(LE, name),
        sh_type: U32::new(LE, section.description.kind),
        sh_flags: U64::new(LE, section.description.flags),
        sh_addr: U64::default(),
        sh_offset: U64::new(LE, section.place.start),
        sh_size: U64::new(LE, section.place.end - section.place.start),
        sh_link: U32::new(LE, link),
        sh_info: U32::new(LE, info),
        sh_addralign: U64::new(LE, section.description.alignment),
        sh_entsize: U64::new(LE, entry_size as u64),
    }
}

fn symbol_entry(symbol: &PartSymbol, name: u32) -> Sym64<LE> {
    let section = symbol
        .address
        .map_or(0, |address| address.section.elf_index() as u16);
    Sym64 {
        st_name: U32::new(LE, name),
        st_info: symbol.info,
        st_other: elf::SymbolOther(0),
        st_shndx: U16::new(LE, elf::SymbolSection(section)),
        st_value: U64::new(LE, symbol.address.map_or(0, |address| address.offset)),
        st_size: U64::new(LE, symbol.size),
    }
}
