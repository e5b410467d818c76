//! AMD's code objects, and the offload bundles that hold them.
//!
//! The format is that of LLVM's "User Guide for AMDGPU Backend", from code object V4 on. A note in
//! MessagePack describes the kernels.

use super::digest::{Digests, unchanged};
use super::elf::DeviceElf;
use super::{DeviceCode, NativeImage, NativeKernel, Resources, SpillUnit, Spills, read_elf};
use crate::bundle;
use crate::error::Malformed;
use crate::region::FileRegion;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::io::Cursor;

pub(super) const VECTOR_SPILLS: &str = ".vgpr_spill_count";
const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Deserialize)]
struct Metadata {
    /// Such as `amdgcn-amd-amdhsa--gfx90a`.
    #[serde(rename = "amdhsa.target", default)]
    target: String,
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".name")]
    name: String,
    /// The symbol of the record from which the kernel is launched.
    #[serde(rename = ".symbol")]
    descriptor: String,
    #[serde(rename = ".wavefront_size")]
    wavefront_size: u32,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    vector_spills: u32,
    #[serde(rename = ".sgpr_spill_count", default)]
    scalar_spills: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    private_bytes: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    local_bytes: u32,
}

pub(super) fn read_bundle(image: FileRegion<'_>) -> Result<NativeImage, Malformed> {
    let mut devices = Vec::new();
    for (_, bytes) in bundle::parts(image.bytes)? {
        devices.extend(read_elf(image.part("AMD code object", bytes))?);
    }
    Ok(NativeImage {
        devices,
        portable_bytes: 0,
    })
}

pub(super) fn read_code_object(elf: &DeviceElf<'_>) -> Result<DeviceCode, Malformed> {
    // The linker compiles a module in several parts, and each part has its own note.
    let notes = elf.notes(".note", "AMDGPU", NT_AMDGPU_METADATA)?;
    if notes.is_empty() {
        return Err(elf.lacks("a note with the metadata of the kernels"));
    }
    let mut device = "amdgcn".to_owned();
    let mut described = Vec::new();
    for note in notes {
        let metadata = Metadata::read(note)?;
        if let Some((_, name)) = metadata.target.split_once("--") {
            device = name.into();
        }
        described.extend(metadata.kernels);
    }

    let mut extents = FxHashMap::default();
    for symbol in &elf.symbols {
        if let Some(extent) = &symbol.extent {
            extents.insert(symbol.name, extent);
        }
    }
    let extent_of = |name: &str| match extents.get(name.as_bytes()) {
        Some(&extent) => Ok(extent.clone()),
        None => Err(elf.lacks(&format!("the symbol {name}"))),
    };
    let mut digests = Digests::new(elf, unchanged)?;
    let mut kernels = Vec::new();
    let mut owned = Vec::new();
    for kernel in described {
        let code = extent_of(&kernel.name)?;
        kernels.push(NativeKernel {
            code_bytes: code.range.end - code.range.start,
            digest: digests.of_kernel(std::slice::from_ref(&code))?,
            resources: Some(kernel.resources()),
            name: kernel.name,
        });
        owned.extend([code, extent_of(&kernel.descriptor)?]);
    }
    Ok(DeviceCode {
        device,
        bytes: elf.file.bytes.len(),
        kernels,
        shared_digest: digests.of_rest(&owned)?,
    })
}

impl Metadata {
    fn read(note: FileRegion<'_>) -> Result<Self, Malformed> {
        /// A note nests five levels deep, and the reader recurses for each.
        const MAX_DEPTH: usize = 32;
        let mut reader = rmp_serde::Deserializer::new(Cursor::new(note.bytes));
        reader.set_max_depth(MAX_DEPTH);
        Self::deserialize(&mut reader).map_err(|error| {
            note.expected(
                reader.position(),
                format_args!("the kernels' metadata ({error})"),
            )
        })
    }
}

impl KernelMetadata {
    fn resources(&self) -> Resources {
        Resources {
            simd_width: self.wavefront_size.into(),
            registers: self.vector_registers.into(),
            spills: Spills {
                amount: u64::from(self.vector_spills) + u64::from(self.scalar_spills),
                unit: SpillUnit::Registers,
            },
            private_bytes: self.private_bytes.into(),
            local_bytes: self.local_bytes.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_that_the_note_cannot_hold_is_an_error() {
        // The value of the key `x` claims to be a map, a string or an array of 2^32 - 1 items.
        for marker in [0xDF, 0xDB, 0xDD] {
            let note = [0x81, 0xA1, b'x', marker, 0xFF, 0xFF, 0xFF, 0xFF];
            let error = Metadata::read(FileRegion::new("note", &note))
                .err()
                .unwrap();
            assert!(
                error.to_string().starts_with("damaged note: at offset 8, "),
                "{error}"
            );
        }
    }
}
