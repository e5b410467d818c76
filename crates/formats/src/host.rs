//! The host symbols of ELF files, which decide the archive members that a linker takes.

use crate::Malformed;
use crate::field::{Fields, damaged};
use object::read::elf::{Dyn, FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, elf};

type Header = elf::FileHeader64<LE>;

/// What a file does with a non-local symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It needs a definition.
    Needs,
    /// It has a tentative definition, which yields to any other.
    Common,
    /// It has a strong definition of a variable.
    DefinesVariable,
    /// It has another kind of definition.
    Defines,
}

/// A name, and what the file does with it.
pub type Symbol<'a> = (&'a [u8], Role);

/// The sections of a 64-bit little-endian ELF file. `None` for any other file.
pub(crate) fn sections(bytes: &[u8]) -> Result<Option<SectionTable<'_, Header>>, Malformed> {
    if !bytes.starts_with(&elf::ELFMAG) || matches!(bytes.get(4..6), Some([1, _] | [_, 2])) {
        return Ok(None);
    }
    Header::parse(bytes)
        .and_then(|header| header.sections(LE, bytes))
        .map(Some)
        .map_err(damaged_elf(bytes))
}

/// Adds to an error of the `object` crate where the file is damaged, which that does not tell.
pub(crate) fn damaged_elf(bytes: &[u8]) -> impl Fn(object::Error) -> Malformed {
    const HEADER_SIZE: u64 = 64;
    move |error| {
        let file = Fields::new("the file", bytes);
        let place = || {
            let table = file.range(0, HEADER_SIZE).and(file.number(40, 8))?;
            let headers = file.range(table, file.number(60, 2)? * HEADER_SIZE)?;
            for header in headers
                .chunks(HEADER_SIZE as usize)
                .map(|header| Fields::new("the file", header))
            {
                if header.number(4, 4)? != u64::from(elf::SHT_NOBITS.0) {
                    file.range(header.number(24, 8)?, header.number(32, 8)?)?;
                }
            }
            Ok::<_, Malformed>(format!("see its section headers at offset {table}"))
        };
        let place = place().unwrap_or_else(|cut| cut.to_string());
        Malformed::new(format_args!("{}: {place}", damaged("ELF file")(error)))
    }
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
    let is_own = Header::parse(bytes).is_ok_and(|header| header.e_machine(LE) == elf::EM_X86_64);
    bytes.starts_with(&elf::ELFMAG) && bytes.len() >= size_of::<Header>() && !is_own
}

/// Whether the bytes start a shared library.
pub fn is_shared_library(bytes: &[u8]) -> bool {
    Header::parse(bytes).is_ok_and(|header| header.e_type(LE) == elf::ET_DYN)
}

/// The name by which programs ask for a shared library. `None` if the file is none, or states none.
pub fn soname(bytes: &[u8]) -> Option<&str> {
    let sections = sections(bytes).ok()??;
    let (entries, names) = sections.dynamic(LE, bytes).ok()??;
    let entry = entries
        .iter()
        .find(|entry| entry.d_tag(LE) == elf::DT_SONAME)?;
    str::from_utf8(
        entry
            .string(LE, sections.strings(LE, bytes, names).ok()?)
            .ok()?,
    )
    .ok()
}

/// Whether the bytes start a program or a shared library.
pub fn is_linked(bytes: &[u8]) -> bool {
    Header::parse(bytes).is_ok_and(|header| matches!(header.e_type(LE), elf::ET_DYN | elf::ET_EXEC))
}

/// The non-local symbols of an object or shared library, less the weak references, which take no
/// member.
///
/// `None` if the file is of another kind, such as bitcode.
pub fn symbols(bytes: &[u8]) -> Result<Option<Vec<Symbol<'_>>>, Malformed> {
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
        let role = match symbol.is_undefined(LE) {
            true if symbol.is_weak() => continue,
            true => Role::Needs,
            false if symbol.is_common(LE) => Role::Common,
            false if symbol.is_weak() || symbol.st_type() == elf::STT_FUNC => Role::Defines,
            false => Role::DefinesVariable,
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
    sections: &SectionTable<'a, Header>,
    bytes: &'a [u8],
) -> Option<Vec<Symbol<'a>>> {
    const FIELD_BYTES: usize = 1 + 1 + 8 + 4;
    let is_table = |section: &&_| {
        sections
            .section_name(LE, section)
            .is_ok_and(|it| it.starts_with(b".gnu.lto_.symtab"))
    };
    let mut symbols = Vec::new();
    for section in sections.iter().filter(is_table) {
        let mut table = section.data(LE, bytes).ok()?;
        while !table.is_empty() {
            let mut parts = table.splitn(3, |&byte| byte == 0);
            let (name, _comdat, fields) = (parts.next()?, parts.next()?, parts.next()?);
            table = fields.get(FIELD_BYTES..)?;
            match fields[0] {
                0 | 1 => symbols.push((name, Role::Defines)),
                2 => symbols.push((name, Role::Needs)),
                4 => symbols.push((name, Role::Common)),
                _weak_reference => {}
            }
        }
    }
    Some(symbols)
}
