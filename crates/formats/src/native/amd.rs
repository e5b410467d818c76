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
use rmp::decode::{self, MessageLen};
use rustc_hash::FxHashMap;

pub(super) const VECTOR_SPILLS: &str = ".vgpr_spill_count";
const NT_AMDGPU_METADATA: u32 = 32;

struct Reader<'a> {
    note: FileRegion<'a>,
    rest: &'a [u8],
}

struct Described<'a> {
    name: &'a str,
    /// The symbol of the record from which the kernel is launched.
    descriptor: &'a str,
    resources: Resources,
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
    let mut device = "amdgcn";
    let mut described = Vec::new();
    for note in notes {
        let mut reader = Reader {
            note: note.part("AMD metadata", note.bytes),
            rest: note.bytes,
        };
        device = reader.metadata(&mut described)?.unwrap_or(device);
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
        let code = extent_of(kernel.name)?;
        kernels.push(NativeKernel {
            name: kernel.name.into(),
            code_bytes: code.range.end - code.range.start,
            digest: digests.of_kernel(std::slice::from_ref(&code))?,
            resources: Some(kernel.resources),
        });
        owned.extend([code, extent_of(kernel.descriptor)?]);
    }
    Ok(DeviceCode {
        device: device.into(),
        bytes: elf.file.bytes.len(),
        kernels,
        shared_digest: digests.of_rest(&owned)?,
    })
}

impl<'a> Reader<'a> {
    /// Adds the kernels of the note to `kernels`, and gives the name of their device.
    fn metadata(&mut self, kernels: &mut Vec<Described<'a>>) -> Result<Option<&'a str>, Malformed> {
        let mut device = None;
        for _ in 0..self.map_length()? {
            match self.text()? {
                "amdhsa.target" => device = self.text()?.split_once("--").map(|(_, device)| device),
                "amdhsa.kernels" => {
                    for _ in 0..self.array_length()? {
                        kernels.push(self.kernel()?);
                    }
                }
                _ => self.skip_value()?,
            }
        }
        Ok(device)
    }

    fn kernel(&mut self) -> Result<Described<'a>, Malformed> {
        let start = self.rest;
        let mut name = None;
        let mut descriptor = None;
        let mut resources = Resources {
            simd_width: 0,
            registers: 0,
            spills: Spills {
                amount: 0,
                unit: SpillUnit::Registers,
            },
            private_bytes: 0,
            local_bytes: 0,
        };
        for _ in 0..self.map_length()? {
            match self.text()? {
                ".name" => name = Some(self.text()?),
                ".symbol" => descriptor = Some(self.text()?),
                ".wavefront_size" => resources.simd_width = self.number()?,
                ".vgpr_count" => resources.registers = self.number()?,
                VECTOR_SPILLS | ".sgpr_spill_count" => resources.spills.amount += self.number()?,
                ".private_segment_fixed_size" => resources.private_bytes = self.number()?,
                ".group_segment_fixed_size" => resources.local_bytes = self.number()?,
                _ => self.skip_value()?,
            }
        }
        let Some((name, descriptor)) = name.zip(descriptor) else {
            return Err(self.expected(start, "a kernel with a .name and a .symbol"));
        };
        Ok(Described {
            name,
            descriptor,
            resources,
        })
    }

    fn map_length(&mut self) -> Result<u32, Malformed> {
        let start = self.rest;
        decode::read_map_len(&mut self.rest).map_err(|_| self.expected(start, "a map"))
    }

    fn array_length(&mut self) -> Result<u32, Malformed> {
        let start = self.rest;
        decode::read_array_len(&mut self.rest).map_err(|_| self.expected(start, "an array"))
    }

    fn number(&mut self) -> Result<u64, Malformed> {
        let start = self.rest;
        let number: Result<u32, _> = decode::read_int(&mut self.rest);
        number
            .map(u64::from)
            .map_err(|_| self.expected(start, "a number"))
    }

    fn text(&mut self) -> Result<&'a str, Malformed> {
        let start = self.rest;
        let text;
        (text, self.rest) =
            decode::read_str_from_slice(start).map_err(|_| self.expected(start, "a string"))?;
        Ok(text)
    }

    fn skip_value(&mut self) -> Result<(), Malformed> {
        let start = self.rest;
        let rest = MessageLen::len_of(start)
            .ok()
            .and_then(|length| start.get(length..));
        self.rest = rest.ok_or_else(|| self.expected(start, "a value in MessagePack"))?;
        Ok(())
    }

    /// The error for the value with which `rest` starts.
    fn expected(&self, rest: &[u8], what: &str) -> Malformed {
        let offset = self.note.bytes.len() - rest.len();
        self.note.expected(offset as u64, what)
    }
}
