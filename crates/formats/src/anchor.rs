//! Ties the members of an archive to the wrapper object with their images.
//!
//! Nothing refers to a wrapper object, so no linker would take it from an archive. Here it gets a
//! symbol, its anchor, and each fat object gives up its device code for a reference to that.

use crate::error::Malformed;
use crate::fat::{DEVICE_SYMBOLS_SECTION, SHT_LLVM_OFFLOADING};
use crate::host::{self, Role};
use crate::magic::BUNDLE;
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::SectionHeader;
use object::{LittleEndian as LE, U16, U32, pod};

const PREFIX: &str = "__syclink_images_";
/// Enough for a linker to read any table in place.
const ALIGNMENT: usize = 16;

/// Whether a symbol is an anchor.
pub fn is_anchor(name: &[u8]) -> bool {
    name.starts_with(PREFIX.as_bytes())
}

/// The part of an anchor's name that is its own. It ends with the number of members that refer to
/// it.
pub fn id(hash: &str, users: usize) -> String {
    format!("{hash}_{users}")
}

/// How many members referred to an anchor when it was made, if its name says so.
pub fn users(anchor: &[u8]) -> Option<usize> {
    let id = str::from_utf8(anchor).ok()?.strip_prefix(PREFIX)?;
    let (_hash, users) = id.split_once('_')?;
    users.parse().ok()
}

/// The anchors that an object defines.
pub fn defined_in(object: &[u8]) -> impl Iterator<Item = &[u8]> {
    anchors(object)
        .filter(|&(_, role)| role != Role::Needs)
        .map(|(name, _)| name)
}

/// The anchors that an object refers to.
pub fn needed_by(object: &[u8]) -> impl Iterator<Item = &[u8]> {
    anchors(object)
        .filter(|&(_, role)| role == Role::Needs)
        .map(|(name, _)| name)
}

fn anchors(object: &[u8]) -> impl Iterator<Item = (&[u8], Role)> {
    let symbols = host::symbols(object).ok().flatten().unwrap_or_default();
    symbols.into_iter().filter(|&(name, _)| is_anchor(name))
}

/// The wrapper object with an anchor. Each archive has its own `id`.
pub fn define(wrapper: &[u8], id: &str) -> Result<Vec<u8>, Malformed> {
    rewrite(wrapper, id, elf::SHN_ABS)
}

/// A fat object without its device code, and with a reference to an anchor.
pub fn refer(object: &[u8], id: &str) -> Result<Vec<u8>, Malformed> {
    rewrite(object, id, elf::SHN_UNDEF)
}

/// Copies an object without its device code, and adds an anchor in the section `place`.
///
/// Sections and symbols keep their numbers, so nothing that names them changes.
fn rewrite(bytes: &[u8], id: &str, place: elf::SymbolSection) -> Result<Vec<u8>, Malformed> {
    let sections = host::sections(bytes)?
        .ok_or_else(|| Malformed::new("its host code is not a 64-bit ELF object"))?;
    let damaged = host::damaged_elf(bytes);
    let symbols = sections
        .symbols(LE, bytes, elf::SHT_SYMTAB)
        .map_err(&damaged)?;
    let names_size = sections
        .section(symbols.string_section())
        .map_or(0, |names| names.sh_size(LE));
    let anchor = anchor_symbol(names_size, place)?;
    let is_wrapper = place != elf::SHN_UNDEF;

    let mut out = bytes[..size_of::<FileHeader64<LE>>()].to_vec();
    let mut headers = Vec::new();
    let mut copied = 0;
    for (index, section) in sections.enumerate() {
        let mut header = *section;
        let name = sections.section_name(LE, section).map_err(&damaged)?;
        if is_device_section(section, name) {
            make_empty(&mut header);
        } else if index.0 != 0 {
            // `icpx -fsycl` would take finished images under this name for device code.
            if is_wrapper && name.starts_with(BUNDLE.as_bytes()) {
                let after_prefix = section.sh_name(LE) + BUNDLE.len() as u32;
                header.sh_name.set(LE, after_prefix);
            }
            let data = section.data(LE, bytes).map_err(&damaged)?;
            copied += data.len();
            if copied > bytes.len() {
                return Err(Malformed::new("its sections overlap"));
            }
            let start = align(&mut out);
            out.extend(data);
            if index == symbols.section() {
                out.extend(pod::bytes_of(&anchor));
            } else if index == symbols.shndx_section() {
                // `SHT_SYMTAB_SHNDX` has a word for each symbol.
                out.extend(0u32.to_le_bytes());
            } else if index == symbols.string_section() {
                out.extend(format!("{PREFIX}{id}\0").bytes());
            }
            header.sh_offset.set(LE, start as u64);
            if section.sh_type(LE) != elf::SHT_NOBITS {
                header.sh_size.set(LE, (out.len() - start) as u64);
            }
        }
        headers.push(header);
    }

    let table = align(&mut out);
    out.extend(pod::bytes_of_slice(&headers));
    let (file_header, _) =
        pod::from_bytes_mut::<FileHeader64<LE>>(&mut out).expect("it was copied first");
    file_header.e_shoff.set(LE, table as u64);
    Ok(out)
}

/// The symbol whose name is appended to a string table of `names_size` bytes.
fn anchor_symbol(names_size: u64, place: elf::SymbolSection) -> Result<Sym64<LE>, Malformed> {
    let name = u32::try_from(names_size)
        .map_err(|_| Malformed::new("its symbols' names take over 4 GiB"))?;
    Ok(Sym64 {
        st_name: U32::new(LE, name),
        st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE),
        st_other: elf::SymbolOther(0).with_visibility(elf::STV_HIDDEN),
        st_shndx: U16::new(LE, place),
        ..Sym64::default()
    })
}

/// Whether a section has device code that is yet to be linked, or the list of its symbols.
fn is_device_section(section: &SectionHeader64<LE>, name: &[u8]) -> bool {
    let is_bundle =
        section.sh_flags(LE).contains(elf::SHF_EXCLUDE) && name.starts_with(BUNDLE.as_bytes());
    is_bundle || section.sh_type(LE) == SHT_LLVM_OFFLOADING || name == DEVICE_SYMBOLS_SECTION
}

fn make_empty(header: &mut SectionHeader64<LE>) {
    header.sh_name.set(LE, 0);
    header.sh_type.set(LE, elf::SHT_PROGBITS);
    header.sh_flags.set(LE, elf::SHF_EXCLUDE);
    header.sh_offset.set(LE, 0);
    header.sh_size.set(LE, 0);
}

/// Pads the file, and gives its new size.
fn align(out: &mut Vec<u8>) -> usize {
    out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
    out.len()
}
