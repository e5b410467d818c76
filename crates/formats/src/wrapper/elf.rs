//! The parts of a relocatable x86-64 ELF object. They can be built side by side, and borrow their
//! large sections.

use crate::layout::runtime::Pointer;
use object::elf::{self, Rela64};
use object::{I64, LittleEndian as LE, Pod, U64, pod};
use std::borrow::Cow;
use std::ops::Add;

/// A section's position among those of all parts, counted from 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct SectionId(usize);

impl SectionId {
    /// Its index in the section table, which is also that of its own symbol. Both tables start with
    /// a null entry.
    pub fn elf_index(self) -> usize {
        self.0 + 1
    }
}

/// An undefined symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct ImportId(usize);

#[derive(Clone, Copy, Debug)]
pub(super) struct SectionOffset {
    pub section: SectionId,
    pub offset: u64,
}

impl Add<u64> for SectionOffset {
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
pub(super) struct SectionInfo {
    pub name: String,
    pub kind: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub alignment: u64,
}

#[derive(Default)]
pub(super) struct PartSection<'a> {
    pub description: SectionInfo,
    size: u64,
    /// A section has either bytes of its own or borrowed pieces, each at its alignment.
    pub owned: Vec<u8>,
    pub borrowed: Vec<&'a [u8]>,
    pub relocations: Vec<u8>,
    /// These wait for the number of local symbols, which come first.
    import_relocations: Vec<ImportRelocation>,
}

struct ImportRelocation {
    offset: u64,
    kind: elf::RelocationType,
    import: ImportId,
    addend: i64,
}

impl PartSection<'_> {
    fn relocate(&mut self, offset: u64, kind: elf::RelocationType, symbol: usize, addend: i64) {
        let is_mips64el = false;
        let entry = Rela64 {
            r_offset: U64::new(LE, offset),
            r_info: Rela64::r_info(LE, is_mips64el, symbol as u32, kind),
            r_addend: I64::new(LE, addend),
        };
        self.relocations.extend(pod::bytes_of(&entry));
    }
}

pub(super) struct PartSymbol {
    pub name: Cow<'static, str>,
    pub info: elf::SymbolInfo,
    pub address: Option<SectionOffset>,
    pub size: u64,
}

/// Consecutive sections. Only the last part of an object has symbols.
#[derive(Default)]
pub(super) struct ObjectPart<'a> {
    /// The number of sections in earlier parts.
    first: usize,
    pub sections: Vec<PartSection<'a>>,
    locals: Vec<PartSymbol>,
    imports: Vec<PartSymbol>,
}

impl<'a> ObjectPart<'a> {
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
        let description = SectionInfo {
            name: name.into(),
            kind,
            flags,
            alignment,
        };
        self.sections.push(PartSection {
            description,
            ..PartSection::default()
        });
        SectionId(self.first + self.sections.len() - 1)
    }

    fn at(&mut self, section: SectionId) -> &mut PartSection<'a> {
        &mut self.sections[section.0 - self.first]
    }

    pub(super) fn end(&self, section: SectionId) -> SectionOffset {
        SectionOffset {
            section,
            offset: self.sections[section.0 - self.first].size,
        }
    }

    pub(super) fn append(&mut self, section: SectionId, bytes: &[u8]) -> SectionOffset {
        let address = self.end(section);
        let section = self.at(section);
        section.owned.extend(bytes);
        section.size += bytes.len() as u64;
        address
    }

    pub(super) fn append_borrowed(&mut self, id: SectionId, bytes: &'a [u8]) -> SectionOffset {
        let section = self.at(id);
        let offset = section.size.next_multiple_of(section.description.alignment);
        section.borrowed.push(bytes);
        section.size = offset + bytes.len() as u64;
        SectionOffset {
            section: id,
            offset,
        }
    }

    /// Appends a record whose pointers are null until [`Self::point`] sets them.
    pub(super) fn append_record(&mut self, section: SectionId, record: &impl Pod) -> SectionOffset {
        self.append(section, pod::bytes_of(record))
    }

    pub(super) fn append_pointer(&mut self, section: SectionId, target: SectionOffset) {
        let pointer = self.append_record(section, &Pointer::default());
        self.point(pointer, 0, target);
    }

    /// Has the host linker put the address of `target` into the field at this offset of `record`.
    pub(super) fn point(&mut self, record: SectionOffset, field: usize, target: SectionOffset) {
        self.relocate(record + field as u64, elf::R_X86_64_64, target, 0);
    }

    pub(super) fn relocate(
        &mut self,
        field: SectionOffset,
        kind: elf::RelocationType,
        target: SectionOffset,
        addend: i64,
    ) {
        let addend = target.offset.cast_signed() + addend;
        self.at(field.section)
            .relocate(field.offset, kind, target.section.elf_index(), addend);
    }

    pub(super) fn relocate_import(
        &mut self,
        field: SectionOffset,
        kind: elf::RelocationType,
        import: ImportId,
        addend: i64,
    ) {
        self.at(field.section)
            .import_relocations
            .push(ImportRelocation {
                offset: field.offset,
                kind,
                import,
                addend,
            });
    }

    /// Adds a local symbol.
    pub(super) fn define(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        kind: elf::SymbolType,
        address: SectionOffset,
        size: u64,
    ) {
        self.locals.push(PartSymbol {
            name: name.into(),
            info: elf::SymbolInfo::new(elf::STB_LOCAL, kind),
            address: Some(address),
            size,
        });
    }

    pub(super) fn import(&mut self, name: &'static str) -> ImportId {
        let info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE);
        self.imports.push(PartSymbol {
            name: name.into(),
            info,
            address: None,
            size: 0,
        });
        ImportId(self.imports.len() - 1)
    }

    /// Completes the last part. Returns the object's local symbols, those of all sections first,
    /// and its imports.
    pub(super) fn take_symbols(&mut self) -> (Vec<PartSymbol>, Vec<PartSymbol>) {
        let info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION);
        let mut locals = Vec::new();
        for index in 0..self.first + self.sections.len() {
            let start = SectionOffset {
                section: SectionId(index),
                offset: 0,
            };
            locals.push(PartSymbol {
                name: "".into(),
                info,
                address: Some(start),
                size: 0,
            });
        }
        locals.append(&mut self.locals);

        // The null symbol and the local ones come first.
        let first_import = 1 + locals.len();
        for section in &mut self.sections {
            for relocation in std::mem::take(&mut section.import_relocations) {
                let symbol = first_import + relocation.import.0;
                section.relocate(
                    relocation.offset,
                    relocation.kind,
                    symbol,
                    relocation.addend,
                );
            }
        }
        (locals, std::mem::take(&mut self.imports))
    }
}
