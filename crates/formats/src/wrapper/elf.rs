//! The parts of a relocatable x86-64 ELF object. They can be built side by side, and borrow their
//! large sections.

use object::elf::{self, Rela64};
use object::{I64, LittleEndian as LE, U64, pod};
use std::ops::Add;

/// A section's place in the object. ELF counts from 1, and so does the section's own symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct SectionId(pub usize);

/// An undefined symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct ImportId(usize);

#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub section: SectionId,
    pub offset: u64,
}

impl Add<u64> for Address {
    type Output = Self;

    fn add(self, distance: u64) -> Self {
        Self {
            offset: self.offset + distance,
            ..self
        }
    }
}

/// What a section's header says of it.
#[derive(Default)]
pub(super) struct Description {
    pub name: String,
    pub kind: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub alignment: u64,
}

#[derive(Default)]
pub(super) struct Section<'a> {
    pub description: Description,
    size: u64,
    /// A section has either bytes of its own or borrowed pieces, each at its alignment.
    pub owned: Vec<u8>,
    pub borrowed: Vec<&'a [u8]>,
    pub relocations: Vec<u8>,
    /// These wait for the number of local symbols, which come first.
    import_relocations: Vec<(u64, elf::RelocationType, ImportId, i64)>,
}

impl Section<'_> {
    fn relocate(&mut self, offset: u64, kind: elf::RelocationType, symbol: usize, addend: i64) {
        let info = (symbol as u64) << 32 | u64::from(kind.0);
        let entry = Rela64 {
            r_offset: U64::new(LE, offset),
            r_info: U64::new(LE, info),
            r_addend: I64::new(LE, addend),
        };
        self.relocations.extend(pod::bytes_of(&entry));
    }
}

pub(super) struct Symbol {
    pub name: &'static str,
    pub info: elf::SymbolInfo,
    pub address: Option<Address>,
    pub size: u64,
}

/// Consecutive sections. Only the last part of an object has symbols.
#[derive(Default)]
pub(super) struct Part<'a> {
    /// The number of sections in earlier parts.
    first: usize,
    pub sections: Vec<Section<'a>>,
    locals: Vec<Symbol>,
    imports: Vec<Symbol>,
}

impl<'a> Part<'a> {
    pub(super) fn after(sections: usize) -> Self {
        Self {
            first: sections,
            ..Self::default()
        }
    }

    pub(super) fn section(
        &mut self,
        name: &str,
        kind: elf::SectionType,
        flags: elf::SectionFlags,
        alignment: u64,
    ) -> SectionId {
        let description = Description {
            name: name.into(),
            kind,
            flags,
            alignment,
        };
        self.sections.push(Section {
            description,
            ..Section::default()
        });
        SectionId(self.first + self.sections.len() - 1)
    }

    fn at(&mut self, section: SectionId) -> &mut Section<'a> {
        &mut self.sections[section.0 - self.first]
    }

    pub(super) fn end(&self, section: SectionId) -> Address {
        Address {
            section,
            offset: self.sections[section.0 - self.first].size,
        }
    }

    pub(super) fn append(&mut self, section: SectionId, bytes: &[u8]) -> Address {
        let address = self.end(section);
        let section = self.at(section);
        section.owned.extend(bytes);
        section.size += bytes.len() as u64;
        address
    }

    pub(super) fn append_borrowed(&mut self, id: SectionId, bytes: &'a [u8]) -> Address {
        let section = self.at(id);
        let offset = section.size.next_multiple_of(section.description.alignment);
        section.borrowed.push(bytes);
        section.size = offset + bytes.len() as u64;
        Address {
            section: id,
            offset,
        }
    }

    pub(super) fn append_pointer(&mut self, section: SectionId, target: Option<Address>) {
        let field = self.append(section, &[0; 8]);
        if let Some(target) = target {
            self.relocate(field, elf::R_X86_64_64, target, 0);
        }
    }

    pub(super) fn relocate(
        &mut self,
        field: Address,
        kind: elf::RelocationType,
        target: Address,
        addend: i64,
    ) {
        let addend = target.offset.cast_signed() + addend;
        self.at(field.section)
            .relocate(field.offset, kind, target.section.0 + 1, addend);
    }

    pub(super) fn relocate_import(
        &mut self,
        field: Address,
        kind: elf::RelocationType,
        import: ImportId,
        addend: i64,
    ) {
        self.at(field.section)
            .import_relocations
            .push((field.offset, kind, import, addend));
    }

    /// Adds a local symbol.
    pub(super) fn define(
        &mut self,
        name: &'static str,
        kind: elf::SymbolType,
        address: Address,
        size: u64,
    ) {
        self.locals.push(Symbol {
            name,
            info: elf::SymbolInfo::new(elf::STB_LOCAL, kind),
            address: Some(address),
            size,
        });
    }

    pub(super) fn import(&mut self, name: &'static str) -> ImportId {
        let info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE);
        self.imports.push(Symbol {
            name,
            info,
            address: None,
            size: 0,
        });
        ImportId(self.imports.len() - 1)
    }

    /// Completes the last part. Returns the object's local symbols, those of all sections first,
    /// and its imports.
    pub(super) fn take_symbols(&mut self) -> (Vec<Symbol>, Vec<Symbol>) {
        let info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION);
        let starts = (0..self.first + self.sections.len()).map(|index| Address {
            section: SectionId(index),
            offset: 0,
        });
        let mut locals = Vec::from_iter(starts.map(|start| Symbol {
            name: "",
            info,
            address: Some(start),
            size: 0,
        }));
        locals.append(&mut self.locals);
        for section in &mut self.sections {
            for (offset, kind, import, addend) in std::mem::take(&mut section.import_relocations) {
                section.relocate(offset, kind, 1 + locals.len() + import.0, addend);
            }
        }
        (locals, std::mem::take(&mut self.imports))
    }
}
