//! What a program or a shared library tells the dynamic loader about the libraries that it needs.

use crate::error::{Malformed, damaged};
use crate::region::FileRegion;
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{LittleEndian as LE, elf};

/// The entries of a dynamic section that name other files.
#[derive(Debug, Default)]
pub struct Dependencies<'a> {
    /// The name by which others ask for this file.
    pub soname: Option<&'a str>,
    /// The libraries, in order.
    pub needed: Vec<&'a str>,
    /// `DT_RPATH`, which serves the libraries' own needs too.
    pub rpath: Option<&'a str>,
    /// `DT_RUNPATH`, which does not.
    pub runpath: Option<&'a str>,
}

impl<'a> Dependencies<'a> {
    /// Reads the segments, as the loader does. A file need not have sections.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let damaged = damaged("ELF file");
        let header = elf::FileHeader64::<LE>::parse(bytes).map_err(&damaged)?;
        let segments = header.program_headers(LE, bytes).map_err(&damaged)?;
        let mut entries: &[_] = &[];
        for segment in segments {
            entries = segment
                .dynamic(LE, bytes)
                .map_err(&damaged)?
                .unwrap_or(entries);
        }
        let entries = entries
            .iter()
            .take_while(|entry| entry.d_tag(LE) != elf::DT_NULL);

        let mut dependencies = Self::default();
        let Some(table) = entries
            .clone()
            .find(|entry| entry.d_tag(LE) == elf::DT_STRTAB)
        else {
            return Ok(dependencies);
        };
        let file = FileRegion::new("ELF file", bytes);
        let offset_in = |segment: &elf::ProgramHeader64<LE>| {
            let distance = table.d_val(LE).checked_sub(segment.p_vaddr(LE))?;
            let is_within = segment.p_type(LE) == elf::PT_LOAD && distance < segment.p_filesz(LE);
            is_within.then(|| segment.p_offset(LE).saturating_add(distance))
        };
        let Some(strings) = segments.iter().find_map(offset_in) else {
            return Err(file.expected(header.e_phoff(LE), "a segment with the dynamic strings"));
        };
        for entry in entries {
            let text = || file.text(strings.saturating_add(entry.d_val(LE)));
            match entry.d_tag(LE) {
                elf::DT_SONAME => dependencies.soname = Some(text()?),
                elf::DT_NEEDED => dependencies.needed.push(text()?),
                elf::DT_RPATH => dependencies.rpath = Some(text()?),
                elf::DT_RUNPATH => dependencies.runpath = Some(text()?),
                _ => {}
            }
        }
        Ok(dependencies)
    }
}
