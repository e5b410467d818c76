//! A relocatable x86-64 ELF object whose large sections are borrowed, and streamed when it is written.

use object::elf::{self, FileHeader64, Rela64, SectionHeader64, Sym64};
use object::{I64, LittleEndian as LE, U16, U32, U64, pod};
use std::io::{self, BufWriter, Write};
use std::ops::Add;

const BUFFER_SIZE: usize = 1 << 18;
const MAX_ALIGNMENT: usize = 16;

/// A section's place in the object. ELF counts from 1, and so does the section's own symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct SectionId(usize);

/// An undefined symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct ImportId(usize);

#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    section: SectionId,
    offset: u64,
}

impl Add<u64> for Address {
    type Output = Self;

    fn add(self, distance: u64) -> Self {
        Self { offset: self.offset + distance, ..self }
    }
}

#[derive(Default)]
struct Section<'a> {
    name: String,
    kind: elf::SectionType,
    flags: elf::SectionFlags,
    alignment: u64,
    /// The linked section, the extra information and the size of an entry, for sections that are tables.
    table: (u32, u32, u64),
    size: u64,
    /// A section has either bytes of its own or borrowed pieces, each at its alignment.
    owned: Vec<u8>,
    borrowed: Vec<&'a [u8]>,
    relocations: Vec<u8>,
    /// These wait for the number of local symbols, which come first.
    import_relocations: Vec<(u64, elf::RelocationType, ImportId, i64)>,
}

impl Section<'_> {
    fn table(name: String, kind: elf::SectionType, table: (u32, u32, u64), owned: Vec<u8>) -> Self {
        Self { name, kind, alignment: 8, table, size: owned.len() as u64, owned, ..Self::default() }
    }

    fn relocate(&mut self, offset: u64, kind: elf::RelocationType, symbol: usize, addend: i64) {
        let info = (symbol as u64) << 32 | u64::from(kind.0);
        let entry =
            Rela64 { r_offset: U64::new(LE, offset), r_info: U64::new(LE, info), r_addend: I64::new(LE, addend) };
        self.relocations.extend(pod::bytes_of(&entry));
    }
}

struct Symbol {
    name: &'static str,
    info: elf::SymbolInfo,
    address: Option<Address>,
    size: u64,
}

#[derive(Default)]
pub(super) struct Object<'a> {
    sections: Vec<Section<'a>>,
    locals: Vec<Symbol>,
    imports: Vec<Symbol>,
}

impl<'a> Object<'a> {
    /// Finds or adds the section of this name.
    pub(super) fn section(
        &mut self,
        name: &str,
        kind: elf::SectionType,
        flags: elf::SectionFlags,
        alignment: u64,
    ) -> SectionId {
        SectionId(self.sections.iter().position(|section| section.name == name).unwrap_or_else(|| {
            self.sections.push(Section { name: name.into(), kind, flags, alignment, ..Section::default() });
            self.sections.len() - 1
        }))
    }

    pub(super) fn end(&self, section: SectionId) -> Address {
        Address { section, offset: self.sections[section.0].size }
    }

    pub(super) fn append(&mut self, section: SectionId, bytes: &[u8]) -> Address {
        let address = self.end(section);
        let section = &mut self.sections[section.0];
        section.owned.extend(bytes);
        section.size += bytes.len() as u64;
        address
    }

    pub(super) fn append_borrowed(&mut self, id: SectionId, bytes: &'a [u8]) -> Address {
        let section = &mut self.sections[id.0];
        let offset = section.size.next_multiple_of(section.alignment);
        section.borrowed.push(bytes);
        section.size = offset + bytes.len() as u64;
        Address { section: id, offset }
    }

    pub(super) fn append_pointer(&mut self, section: SectionId, target: Option<Address>) {
        let field = self.append(section, &[0; 8]);
        if let Some(target) = target {
            self.relocate(field, elf::R_X86_64_64, target, 0);
        }
    }

    pub(super) fn relocate(&mut self, field: Address, kind: elf::RelocationType, target: Address, addend: i64) {
        let addend = target.offset.cast_signed() + addend;
        self.sections[field.section.0].relocate(field.offset, kind, target.section.0 + 1, addend);
    }

    pub(super) fn relocate_import(&mut self, field: Address, kind: elf::RelocationType, import: ImportId, addend: i64) {
        self.sections[field.section.0].import_relocations.push((field.offset, kind, import, addend));
    }

    /// Adds a local symbol.
    pub(super) fn define(&mut self, name: &'static str, kind: elf::SymbolType, address: Address, size: u64) {
        self.locals.push(Symbol {
            name,
            info: elf::SymbolInfo::new(elf::STB_LOCAL, kind),
            address: Some(address),
            size,
        });
    }

    pub(super) fn import(&mut self, name: &'static str) -> ImportId {
        let info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE);
        self.imports.push(Symbol { name, info, address: None, size: 0 });
        ImportId(self.imports.len() - 1)
    }

    pub(super) fn write(mut self, out: impl Write) -> io::Result<()> {
        // Each section may gain one for its relocations, and three more follow.
        if 2 * self.sections.len() + 3 >= usize::from(elf::SHN_LORESERVE) {
            return Err(io::Error::other("too many device targets for one object"));
        }
        let mut names = StringTable(vec![0]);
        self.add_tables(&mut names);
        let mut name_offsets: Vec<_> = self.sections.iter().map(|section| names.add(&section.name)).collect();
        name_offsets.push(names.add(".strtab"));
        self.sections.push(Section::table(String::new(), elf::SHT_STRTAB, (0, 0, 0), names.0));

        let mut out = Output { out: BufWriter::with_capacity(BUFFER_SIZE, out), position: 0 };
        out.put(pod::bytes_of(&file_header(self.sections.len() + 1)), 1)?;
        out.put(&[0; size_of::<SectionHeader64<LE>>()], 1)?;
        let mut offset = out.position + (self.sections.len() * size_of::<SectionHeader64<LE>>()) as u64;
        for (section, name) in self.sections.iter().zip(name_offsets) {
            offset = offset.next_multiple_of(section.alignment);
            out.put(pod::bytes_of(&section_header(section, name, offset)), 1)?;
            offset += section.size;
        }
        for section in &self.sections {
            out.put(&section.owned, section.alignment)?;
            section.borrowed.iter().try_for_each(|piece| out.put(piece, section.alignment))?;
        }
        out.out.flush()
    }

    /// Adds the relocation sections and the symbol table. The string table must be the next section.
    fn add_tables(&mut self, names: &mut StringTable) {
        let first_import = 1 + self.sections.len() + self.locals.len();
        let symbols = self.symbol_table(names);
        for section in &mut self.sections {
            for (offset, kind, import, addend) in std::mem::take(&mut section.import_relocations) {
                section.relocate(offset, kind, first_import + import.0, addend);
            }
        }
        let relocated: Vec<_> =
            (0..self.sections.len()).filter(|&i| !self.sections[i].relocations.is_empty()).collect();
        let symbols_index = (1 + self.sections.len() + relocated.len()) as u32;
        for index in relocated {
            let section = &mut self.sections[index];
            let (name, entries) = (format!(".rela{}", section.name), std::mem::take(&mut section.relocations));
            let table = (symbols_index, index as u32 + 1, size_of::<Rela64<LE>>() as u64);
            self.sections
                .push(Section { flags: elf::SHF_INFO_LINK, ..Section::table(name, elf::SHT_RELA, table, entries) });
        }
        let table = (symbols_index + 1, first_import as u32, size_of::<Sym64<LE>>() as u64);
        self.sections.push(Section::table(".symtab".into(), elf::SHT_SYMTAB, table, symbols));
    }

    fn symbol_table(&self, names: &mut StringTable) -> Vec<u8> {
        let info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION);
        let section_symbols: Vec<_> = (0..self.sections.len())
            .map(|index| Symbol {
                name: "",
                info,
                address: Some(Address { section: SectionId(index), offset: 0 }),
                size: 0,
            })
            .collect();
        let mut table = vec![0; size_of::<Sym64<LE>>()];
        for symbol in section_symbols.iter().chain(&self.locals).chain(&self.imports) {
            let section = symbol.address.map_or(0, |address| address.section.0 as u16 + 1);
            table.extend(pod::bytes_of(&Sym64 {
                st_name: U32::new(LE, names.add(symbol.name)),
                st_info: symbol.info,
                st_other: elf::SymbolOther(0),
                st_shndx: U16::new(LE, elf::SymbolSection(section)),
                st_value: U64::new(LE, symbol.address.map_or(0, |address| address.offset)),
                st_size: U64::new(LE, symbol.size),
            }));
        }
        table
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

struct Output<W> {
    out: W,
    position: u64,
}

impl<W: Write> Output<W> {
    fn put(&mut self, bytes: &[u8], alignment: u64) -> io::Result<()> {
        let padding = self.position.next_multiple_of(alignment) - self.position;
        self.out.write_all(&[0; MAX_ALIGNMENT][..padding as usize])?;
        self.position += padding + bytes.len() as u64;
        self.out.write_all(bytes)
    }
}

/// The section headers follow at once, and the last section holds their names.
fn file_header(section_count: usize) -> FileHeader64<LE> {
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
        e_shoff: U64::new(LE, size_of::<FileHeader64<LE>>() as u64),
        e_flags: U32::default(),
        e_ehsize: U16::new(LE, size_of::<FileHeader64<LE>>() as u16),
        e_phentsize: U16::default(),
        e_phnum: U16::default(),
        e_shentsize: U16::new(LE, size_of::<SectionHeader64<LE>>() as u16),
        e_shnum: U16::new(LE, section_count as u16),
        e_shstrndx: U16::new(LE, elf::SymbolSection(section_count as u16 - 1)),
    }
}

fn section_header(section: &Section<'_>, name: u32, offset: u64) -> SectionHeader64<LE> {
    let (link, info, entry_size) = section.table;
    SectionHeader64 {
        sh_name: U32::new(LE, name),
        sh_type: U32::new(LE, section.kind),
        sh_flags: U64::new(LE, section.flags),
        sh_addr: U64::default(),
        sh_offset: U64::new(LE, offset),
        sh_size: U64::new(LE, section.size),
        sh_link: U32::new(LE, link),
        sh_info: U32::new(LE, info),
        sh_addralign: U64::new(LE, section.alignment),
        sh_entsize: U64::new(LE, entry_size),
    }
}
