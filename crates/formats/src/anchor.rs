//! Ties the members of an archive to the wrapper object with their images.
//!
//! Nothing refers to a wrapper object, so no linker would take it from an archive. Here it gets a
//! symbol, its anchor, and each fat object gives up its device code for a reference to that.

use crate::fat::SHT_LLVM_OFFLOADING;
use crate::magic::BUNDLE;
use crate::{Malformed, host};
use object::read::elf::SectionHeader;
use object::{LittleEndian as LE, elf, pod};

const PREFIX: &str = "__syclink_images_";
const HEADER_SIZE: usize = 64;
/// Where the header has the offset of the section headers.
const TABLE_FIELD: usize = 40;
/// Enough for a linker to read any table in place.
const ALIGNMENT: usize = 16;

/// Whether a symbol is an anchor.
pub fn is_anchor(name: &[u8]) -> bool {
    name.starts_with(PREFIX.as_bytes())
}

/// What tells one anchor from another. It ends with the number of members that refer to it.
pub fn id(hash: &str, users: usize) -> String {
    format!("{hash}_{users}")
}

/// How many members referred to an anchor when it was made, if its name says so.
pub fn users(anchor: &[u8]) -> Option<usize> {
    str::from_utf8(anchor)
        .ok()?
        .strip_prefix(PREFIX)?
        .split_once('_')?
        .1
        .parse()
        .ok()
}

/// The anchors that an object defines, or those that it refers to.
pub fn in_object(object: &[u8], are_defined: bool) -> impl Iterator<Item = &[u8]> {
    let symbols = host::symbols(object).ok().flatten().into_iter().flatten();
    symbols
        .filter(move |&(name, role)| is_anchor(name) && are_defined == (role != host::Role::Needs))
        .map(|(name, _)| name)
}

/// The wrapper object with an anchor. `id` tells it from those of other archives.
pub fn define(wrapper: &[u8], id: &str) -> Result<Vec<u8>, Malformed> {
    rewrite(wrapper, id, true)
}

/// A fat object without its device code, and with a reference to an anchor.
pub fn refer(object: &[u8], id: &str) -> Result<Vec<u8>, Malformed> {
    rewrite(object, id, false)
}

/// Sections and symbols keep their numbers, so nothing that names them changes.
fn rewrite(bytes: &[u8], id: &str, defines: bool) -> Result<Vec<u8>, Malformed> {
    let sections = host::sections(bytes)?
        .ok_or_else(|| Malformed::new("its host code is not a 64-bit ELF object"))?;
    let damaged = host::damaged_elf(bytes);
    let symbols = sections
        .symbols(LE, bytes, elf::SHT_SYMTAB)
        .map_err(&damaged)?;
    let names = sections
        .section(symbols.string_section())
        .map_or(0, |names| names.sh_size(LE));
    let name =
        u32::try_from(names).map_err(|_| Malformed::new("its symbols' names take over 4 GiB"))?;
    // Global, hidden, and absolute if it is defined.
    let place: u16 = if defines { 0xFFF1 } else { 0 };
    let symbol = [
        &name.to_le_bytes()[..],
        &[0x10, 2],
        &place.to_le_bytes(),
        &[0; 16],
    ]
    .concat();

    let (mut out, mut headers, mut copied) = (bytes[..HEADER_SIZE].to_vec(), Vec::<u8>::new(), 0);
    for (index, section) in sections.enumerate() {
        let mut header = *section;
        let name = sections.section_name(LE, section).map_err(&damaged)?;
        let is_excluded = section.sh_flags(LE).contains(elf::SHF_EXCLUDE);
        if section.sh_type(LE) == SHT_LLVM_OFFLOADING
            || name == b".tgtsym"
            || is_excluded && name.starts_with(BUNDLE.as_bytes())
        {
            header.sh_name.set(LE, 0);
            header.sh_type.set(LE, elf::SHT_PROGBITS);
            header.sh_flags.set(LE, elf::SHF_EXCLUDE);
            header.sh_offset.set(LE, 0);
            header.sh_size.set(LE, 0);
        } else if index.0 != 0 {
            // `icpx -fsycl` would take finished images under this name for device code.
            if defines && name.starts_with(BUNDLE.as_bytes()) {
                header
                    .sh_name
                    .set(LE, section.sh_name(LE) + BUNDLE.len() as u32);
            }
            let start = out.len().next_multiple_of(ALIGNMENT);
            let data = section.data(LE, bytes).map_err(&damaged)?;
            copied += data.len();
            if copied > bytes.len() {
                return Err(Malformed::new("its sections overlap"));
            }
            out.resize(start, 0);
            out.extend(data);
            match index {
                _ if index == symbols.section() => out.extend(&symbol),
                _ if index == symbols.shndx_section() => out.extend([0; 4]),
                _ if index == symbols.string_section() => {
                    out.extend(format!("{PREFIX}{id}\0").bytes())
                }
                _ => {}
            }
            header.sh_offset.set(LE, start as u64);
            if section.sh_type(LE) != elf::SHT_NOBITS {
                header.sh_size.set(LE, (out.len() - start) as u64);
            }
        }
        headers.extend(pod::bytes_of(&header));
    }
    let table = out.len().next_multiple_of(ALIGNMENT);
    out.resize(table, 0);
    out[TABLE_FIELD..][..8].copy_from_slice(&(table as u64).to_le_bytes());
    out.extend(headers);
    Ok(out)
}
