//! The host symbols of ELF files, which decide the archive members that a linker takes.

use crate::error::{Malformed, damaged};
use crate::region::{FileRegion, array_size};
use object::read::elf::{Dyn, FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, elf};
use std::mem::offset_of;

type ElfHeader = elf::FileHeader64<LE>;

/// What a file does with a non-local symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It needs a definition.
    Needs,
    /// It has a tentative definition, which yields to any other.
    Common,
    /// It has a strong definition of a variable.
    DefinesVariable,
    /// It has a strong definition of a function, or of a symbol whose kind is not known.
    Defines,
    /// It has a definition that others may have too.
    DefinesWeakly,
}

/// A name, and what the file does with it.
pub type HostSymbol<'a> = (&'a [u8], Role);

/// The sections of a 64-bit little-endian ELF file. `None` for any other file.
pub(crate) fn sections(bytes: &[u8]) -> Result<Option<SectionTable<'_, ElfHeader>>, Malformed> {
    if !bytes.starts_with(&elf::ELFMAG) || is_32_bit_or_big_endian(bytes) {
        return Ok(None);
    }
    ElfHeader::parse(bytes)
        .and_then(|header| header.sections(LE, bytes))
        .map(Some)
        .map_err(damaged_elf(bytes))
}

fn is_32_bit_or_big_endian(bytes: &[u8]) -> bool {
    let class = bytes.get(offset_of!(elf::Ident, class));
    let encoding = bytes.get(offset_of!(elf::Ident, data));
    class.zip(encoding).is_some_and(|(&class, &encoding)| {
        class == elf::ELFCLASS32.0 || encoding == elf::ELFDATA2MSB.0
    })
}

/// Adds the place of the damage to an error of the `object` crate, which gives none.
pub(crate) fn damaged_elf(bytes: &[u8]) -> impl Fn(object::Error) -> Malformed {
    move |error| {
        let place = match check_bounds(bytes) {
            Ok(table) => format!("see its section headers at offset {table}"),
            Err(cut_short) => cut_short.to_string(),
        };
        Malformed::new(format_args!("{}: {place}", damaged("ELF file")(error)))
    }
}

/// Checks that the headers and all sections lie in the file. Gives the section headers' offset.
fn check_bounds(bytes: &[u8]) -> Result<u64, Malformed> {
    let file = FileRegion::new("the file", bytes);
    let header = file.record::<ElfHeader>(0).read()?;
    let table = header.e_shoff(LE);
    let count = u64::from(header.e_shnum.get(LE));
    file.range(table, array_size::<elf::SectionHeader64<LE>>(count))?;
    for section in file.records::<elf::SectionHeader64<LE>>(table, count) {
        let section = section.read()?;
        if section.sh_type(LE) != elf::SHT_NOBITS {
            file.range(section.sh_offset(LE), section.sh_size(LE))?;
        }
    }
    Ok(table)
}

/// The content of a section of a 64-bit ELF file.
pub fn section<'a>(bytes: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (_, section) = sections(bytes)
        .ok()??
        .section_by_name(LE, name.as_bytes())?;
    section.data(LE, bytes).ok()
}

/// Whether the bytes start an ELF file that no linker for x86-64 takes.
pub fn is_for_other_machine(bytes: &[u8]) -> bool {
    let is_own = ElfHeader::parse(bytes).is_ok_and(|header| header.e_machine(LE) == elf::EM_X86_64);
    bytes.starts_with(&elf::ELFMAG) && bytes.len() >= size_of::<ElfHeader>() && !is_own
}

/// Whether the bytes start a shared library.
pub fn is_shared_library(bytes: &[u8]) -> bool {
    ElfHeader::parse(bytes).is_ok_and(|header| header.e_type(LE) == elf::ET_DYN)
}

/// The name by which programs ask for a shared library. `None` if the file is none, or states none.
pub fn soname(bytes: &[u8]) -> Option<&str> {
    let sections = sections(bytes).ok()??;
    let (entries, names) = sections.dynamic(LE, bytes).ok()??;
    let entry = entries
        .iter()
        .find(|entry| entry.d_tag(LE) == elf::DT_SONAME)?;
    let names = sections.strings(LE, bytes, names).ok()?;
    str::from_utf8(entry.string(LE, names).ok()?).ok()
}

/// Whether the bytes start a program or a shared library.
pub fn is_linked(bytes: &[u8]) -> bool {
    ElfHeader::parse(bytes)
        .is_ok_and(|header| matches!(header.e_type(LE), elf::ET_DYN | elf::ET_EXEC))
}

/// The non-local symbols of an object or shared library, less the weak references, which take no
/// member.
///
/// `None` if the file is of another kind, such as bitcode.
pub fn symbols(bytes: &[u8]) -> Result<Option<Vec<HostSymbol<'_>>>, Malformed> {
    let Some(sections) = sections(bytes)? else {
        return Ok(None);
    };
    let damaged = damaged("ELF symbol table");
    let kind = if is_shared_library(bytes) {
        elf::SHT_DYNSYM
    } else {
        elf::SHT_SYMTAB
    };
    let table = sections.symbols(LE, bytes, kind).map_err(&damaged)?;
    let mut symbols = Vec::new();
    for symbol in table.iter().filter(|symbol| !symbol.is_local()) {
        let role = if symbol.is_undefined(LE) {
            if symbol.is_weak() {
                continue;
            }
            Role::Needs
        } else if symbol.is_common(LE) {
            Role::Common
        } else if symbol.is_weak() {
            Role::DefinesWeakly
        } else if symbol.st_type() == elf::STT_FUNC {
            Role::Defines
        } else {
            Role::DefinesVariable
        };
        symbols.push((table.symbol_name(LE, symbol).map_err(&damaged)?, role));
    }
    // An object of `g++ -flto` has only this mark, and its real symbols in a table for the linker's
    // plugin.
    if symbols.iter().any(|&(name, _)| name == b"__gnu_lto_slim") {
        return Ok(gcc_lto_symbols(&sections, bytes));
    }
    Ok(Some(symbols))
}

/// Each entry is a name, a comdat's name, a kind, a visibility, a size and a slot (GCC's
/// `lto-plugin/lto-plugin.c`). The kinds are those of `ld_plugin_symbol_kind`.
fn gcc_lto_symbols<'a>(
    sections: &SectionTable<'a, ElfHeader>,
    bytes: &'a [u8],
) -> Option<Vec<HostSymbol<'a>>> {
    const FIELD_BYTES: usize = 1 + 1 + 8 + 4;
    const LDPK_DEF: u8 = 0;
    const LDPK_WEAKDEF: u8 = 1;
    const LDPK_UNDEF: u8 = 2;
    const LDPK_COMMON: u8 = 4;

    let is_table = |section: &&_| {
        sections
            .section_name(LE, section)
            .is_ok_and(|name| name.starts_with(b".gnu.lto_.symtab"))
    };
    let mut symbols = Vec::new();
    for section in sections.iter().filter(is_table) {
        let mut table = section.data(LE, bytes).ok()?;
        while !table.is_empty() {
            let mut parts = table.splitn(3, |&byte| byte == 0);
            let name = parts.next()?;
            let _comdat = parts.next()?;
            let fields = parts.next()?;
            table = fields.get(FIELD_BYTES..)?;
            let kind = fields[0];
            match kind {
                LDPK_DEF => symbols.push((name, Role::Defines)),
                LDPK_WEAKDEF => symbols.push((name, Role::DefinesWeakly)),
                LDPK_UNDEF => symbols.push((name, Role::Needs)),
                LDPK_COMMON => symbols.push((name, Role::Common)),
                _weak_reference => {}
            }
        }
    }
    Some(symbols)
}
