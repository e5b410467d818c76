//! Fat objects: host objects that carry device code, in either offload model.

use crate::error::Malformed;
use crate::magic::{BUNDLE, Magic};
use crate::target::TargetId;
use crate::{bundle, host, offload_binary};
use object::read::elf::SectionHeader;
use object::{LittleEndian as LE, elf};

pub use crate::device_code::DeviceCode;

/// The type of `.llvm.offloading`, the section in which the new model keeps its offload binaries.
pub(crate) const SHT_LLVM_OFFLOADING: elf::SectionType = elf::SectionType(0x6fff_4c0b);
/// The section in which the old model lists what its device code defines.
pub(crate) const DEVICE_SYMBOLS_SECTION: &[u8] = b".tgtsym";
/// The start of the id of a bundle's host part.
const HOST_KIND: &str = "host-";

/// The content of a `.tgtsym` section: the non-local symbols that device code defines.
#[derive(Clone, Debug, Default)]
pub struct DeviceSymbols(String);

impl DeviceSymbols {
    /// The section of a linked file or object, if it has one.
    pub fn read(bytes: &[u8]) -> Result<Option<Self>, Malformed> {
        let Some(sections) = host::sections(bytes)? else {
            return Ok(None);
        };
        // Names are compared last: most sections fail the other tests, and their names are then
        // never paged in.
        let section = sections.iter().rev().find(|section| {
            section.sh_type(LE) == elf::SHT_PROGBITS
                && !section.sh_flags(LE).contains(elf::SHF_ALLOC)
                && sections
                    .section_name(LE, section)
                    .is_ok_and(|name| name == DEVICE_SYMBOLS_SECTION)
        });
        let Some(section) = section else {
            return Ok(None);
        };
        let content = section.data(LE, bytes).map_err(host::damaged_elf(bytes))?;
        Ok(Some(Self(String::from_utf8_lossy(content).into_owned())))
    }

    /// Every entry, in the form `<target id>.<symbol>`.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        self.0.split('\0').filter(|entry| !entry.is_empty())
    }

    /// The symbols of one target's code.
    pub fn names<'a>(&'a self, id: &TargetId) -> impl Iterator<Item = &'a str> {
        self.entries()
            .filter_map(move |entry| entry.strip_prefix(id.as_str())?.strip_prefix('.'))
    }
}

/// An object, taken apart. One that is not fat has no device code.
#[derive(Clone, Debug, Default)]
pub struct FatObject<'a> {
    /// What the host linker reads: the object itself, or the host part of a bundle.
    pub host: &'a [u8],
    /// The device code. Finished images are not among it: they are host data.
    pub device: Vec<DeviceCode<'a>>,
    /// What the bundles of an old-model ELF object define.
    pub symbols: Option<DeviceSymbols>,
    /// Whether it is an `-flto` object that embeds device code in a form that is not known.
    pub has_unknown_code: bool,
}

impl<'a> FatObject<'a> {
    /// Reads a container of any kind. `keep` takes over what has to be decompressed or decoded.
    pub fn unpack(
        mut bytes: &'a [u8],
        keep: impl Fn(Vec<u8>) -> &'a [u8],
    ) -> Result<Self, Malformed> {
        if Magic::of(bytes) == Some(Magic::CompressedBundle) {
            bytes = keep(bundle::decompress(bytes)?);
        }
        let mut object = Self::read(bytes)?;
        if let Some(binaries) = offload_binary::embedded_in(object.host) {
            object
                .device
                .extend(offload_binary::read_all(keep(binaries))?);
            object.has_unknown_code = object.device.is_empty();
        }
        Ok(object)
    }

    /// Reads an object, a plain bundle, or offload binaries with no object around them.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut object = Self {
            host: bytes,
            ..Self::default()
        };
        match Magic::of(bytes) {
            Some(Magic::Elf) => object.read_sections(bytes)?,
            Some(Magic::OffloadBinary) => {
                object.host = &[];
                object.device = offload_binary::read_all(bytes)?;
            }
            Some(Magic::Bundle) => {
                for (id, part) in bundle::parts(bytes)? {
                    if id.starts_with(HOST_KIND) {
                        object.host = part;
                    } else {
                        object.add_bundle(id, part);
                    }
                }
            }
            _ => {}
        }
        Ok(object)
    }

    fn read_sections(&mut self, bytes: &'a [u8]) -> Result<(), Malformed> {
        let Some(sections) = host::sections(bytes)? else {
            return Ok(());
        };
        let damaged = host::damaged_elf(bytes);
        for section in sections.iter() {
            if section.sh_type(LE) == SHT_LLVM_OFFLOADING {
                let binaries = section.data(LE, bytes).map_err(&damaged)?;
                self.device.extend(offload_binary::read_all(binaries)?);
            } else if section.sh_type(LE) == elf::SHT_PROGBITS
                && section.sh_flags(LE).contains(elf::SHF_EXCLUDE)
            {
                let name = sections.section_name(LE, section).map_err(&damaged)?;
                if let Some(id) = String::from_utf8_lossy(name).strip_prefix(BUNDLE)
                    && !id.starts_with(HOST_KIND)
                {
                    self.add_bundle(id, section.data(LE, bytes).map_err(&damaged)?);
                }
            }
        }
        if self.device.iter().any(|code| !code.is_new_model()) {
            // The compiler leaves an empty list out.
            self.symbols = Some(DeviceSymbols::read(bytes)?.unwrap_or_default());
        }
        Ok(())
    }

    fn add_bundle(&mut self, id: &str, bytes: &'a [u8]) {
        if !bytes.is_empty() {
            self.device.push(DeviceCode::new(TargetId::new(id), bytes));
        }
    }
}

/// An object with no code and a placeholder bundle for each id. It makes the compiler driver plan
/// those targets.
pub fn stub<'a>(ids: impl IntoIterator<Item = &'a TargetId>) -> Vec<u8> {
    use object::{Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind};
    let mut stub =
        object::write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    for id in ids {
        let section = stub.add_section(
            Vec::new(),
            format!("{BUNDLE}{id}").into(),
            SectionKind::Other,
        );
        stub.section_mut(section).flags = SectionFlags::Elf {
            sh_type: elf::SHT_PROGBITS,
            sh_flags: elf::SHF_EXCLUDE,
        };
        stub.append_section_data(section, &[0], 1);
    }
    stub.write()
        .expect("an object without symbols or relocations is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_device_bundles_only() {
        let bytes = stub(&["sycl-spir64", "host-x86_64", "sycl-spirv64"].map(TargetId::new));
        let object = FatObject::read(&bytes).unwrap();
        assert_eq!(
            object
                .device
                .iter()
                .map(|code| code.id.as_str())
                .collect::<Vec<_>>(),
            ["sycl-spir64", "sycl-spirv64"]
        );
        assert_eq!(object.symbols.unwrap().entries().count(), 0);
    }

    #[test]
    fn rejects_every_cut() {
        let bytes = stub(&["sycl-spir64"].map(TargetId::new));
        assert!((4..bytes.len()).all(|length| FatObject::read(&bytes[..length]).is_err()));
    }

    #[test]
    fn lists_symbols_by_whole_id() {
        let symbols = DeviceSymbols("sycl-gen.a\0sycl-gen-pvc.b\0sycl-gen.c.1\0".into());
        assert_eq!(
            symbols
                .names(&TargetId::new("sycl-gen"))
                .collect::<Vec<_>>(),
            ["a", "c.1"]
        );
    }
}
