//! What `ocloc` writes for a list of devices: an `ar` file with a member for each, and then one
//! with the SPIR-V.
//!
//! The rules are those of `ocloc_fatbinary.cpp` and `ar_encoder.cpp` in intel/compute-runtime.

use crate::archive::Archive;
use crate::error::Malformed;
use crate::host;

/// The member with the SPIR-V. It is an ELF file with these two sections.
pub(crate) const GENERIC_IR: &[u8] = b"generic_ir";
pub(crate) const SPIRV_SECTION: &str = "SPIRV Object";
const OPTIONS_SECTION: &str = "BuildOptions";

/// The driver uses a member in place, so a member with this name and a number comes before any that
/// would not be aligned.
const PADDING: &str = "pad_";
const ALIGNMENT: usize = 8;
const HEADER_BYTES: usize = size_of::<object::archive::Header>();

/// The SPIR-V that a fat binary was made from, if it has kept it.
pub fn spirv(binary: &[u8]) -> Option<&[u8]> {
    let archive = Archive::read(binary).ok()?;
    let mut members = archive.members().flatten();
    let generic = members.find(|member| member.name == GENERIC_IR)?;
    host::section(generic.bytes?, SPIRV_SECTION)
}

/// The fat binary for a list of devices, from those that `ocloc` made of one image for each of
/// them.
pub fn join<'a>(binaries: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<u8>, Malformed> {
    let mut writer = Writer::new();
    let mut generic = Vec::new();
    for binary in binaries {
        let archive = Archive::read(binary)?;
        for member in archive.members() {
            let member = member?;
            let bytes = member
                .bytes
                .ok_or_else(|| Malformed::new("a thin archive"))?;
            if member.name == GENERIC_IR {
                generic.push(bytes);
            } else if !member.name.starts_with(PADDING.as_bytes()) {
                writer.add(&String::from_utf8_lossy(member.name), bytes);
            }
        }
    }
    // The SPIR-V is kept with the options of the first device that has any.
    let has_options =
        |elf: &&&[u8]| host::section(elf, OPTIONS_SECTION).is_some_and(|text| !text.is_empty());
    if let Some(bytes) = generic.iter().find(has_options).or(generic.first()) {
        writer.add(&String::from_utf8_lossy(GENERIC_IR), bytes);
    }
    Ok(writer.bytes)
}

struct Writer {
    bytes: Vec<u8>,
    paddings: usize,
}

impl Writer {
    fn new() -> Self {
        Self {
            bytes: object::archive::MAGIC.into(),
            paddings: 0,
        }
    }

    fn add(&mut self, name: &str, content: &[u8]) {
        if !(self.bytes.len() + HEADER_BYTES).is_multiple_of(ALIGNMENT) {
            let length = ALIGNMENT - (self.bytes.len() + 2 * HEADER_BYTES) % ALIGNMENT;
            self.member(
                &format!("{PADDING}{}", self.paddings),
                &[b' '; ALIGNMENT][..length],
            );
            self.paddings += 1;
        }
        self.member(name, content);
    }

    /// The fields of the header are the name, the time, the owner, the group, the mode and the
    /// size.
    fn member(&mut self, name: &str, content: &[u8]) {
        let name = format!("{name}/");
        let header = format!(
            "{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
            0,
            0,
            0,
            644,
            content.len()
        );
        self.bytes.extend(header.as_bytes());
        self.bytes.extend(content);
        self.bytes.resize(self.bytes.len().next_multiple_of(2), 0);
    }
}
