//! Intel's zebins, and the fat binaries that hold one for each device.
//!
//! The format is that of `IGC/ZEBinWriter/zebin/spec` in intel/intel-graphics-compiler.

use super::digest::Digests;
use super::elf::DeviceElf;
use super::{DeviceCode, NativeImage, NativeKernel, read_elf, ze_info};
use crate::archive::Archive;
use crate::error::Malformed;
use crate::fat_binary::GENERIC_IR;
use crate::region::FileRegion;
use object::{LittleEndian as LE, U32};
use rayon::prelude::*;
use std::borrow::Cow;

/// The compiler lists the functions that kernels call as one more kernel of this name.
const FUNCTIONS: &str = "Intel_Symbol_Table_Void_Program";

const COMPATIBILITY_SECTION: &str = ".note.intelgt.compat";
const NT_INTELGT_PRODUCT_CONFIG: u32 = 6;

/// What `ocloc` calls each version of the hardware, from `third_party/aot_config_headers` in
/// intel/compute-runtime.
const DEVICES: &str = "\
    12.0.0=tgllp 12.1.0=rkl 12.2.0=adl-s 12.3.0=adl-p 12.4.0=adl-n 12.10.0=dg1 12.55.8=dg2-g10 \
    12.56.5=dg2-g11 12.57.0=dg2-g12 12.60.7=pvc 12.61.7=pvc-vg 12.70.4=mtl-u 12.71.4=mtl-h \
    12.74.4=arl-h 20.1.0=bmg-g21 20.2.0=bmg-g31 20.4.4=lnl-m 30.0.4=ptl-h 30.1.0=ptl-u 30.3.1=wcl";

pub(super) fn read_fat_binary(image: FileRegion<'_>) -> Result<NativeImage, Malformed> {
    let mut portable_bytes = 0;
    let mut members = Vec::new();
    for member in Archive::read(image.bytes)?.members() {
        let member = member?;
        let Some(bytes) = member.bytes else {
            return Err(image.expected(0, "an archive that is not thin"));
        };
        if member.name == GENERIC_IR {
            portable_bytes += bytes.len();
        } else {
            members.push(image.part("zebin", bytes));
        }
    }
    let read: Vec<_> = members.into_par_iter().map(read_elf).collect();
    let mut devices = Vec::new();
    for code in read {
        devices.extend(code?);
    }
    Ok(NativeImage {
        devices,
        portable_bytes,
    })
}

pub(super) fn read_zebin(elf: &DeviceElf<'_>) -> Result<DeviceCode, Malformed> {
    // A library has no kernels, and so no description.
    let mut described = Vec::new();
    if let Some(section) = elf.section(".ze_info", "") {
        described = ze_info::kernels(elf.file.part(".ze_info", section.content.bytes))?;
    }
    let mut digests = Digests::new(elf, without_hash)?;
    let mut kernels = Vec::new();
    let mut owned = Vec::new();
    for (name, resources) in described {
        if name == FUNCTIONS {
            continue;
        }
        let code = elf.text_of(&name)?;
        kernels.push(NativeKernel {
            name,
            code_bytes: code.range.end,
            digest: digests.of_kernel(std::slice::from_ref(&code))?,
            resources,
        });
        owned.push(code);
    }
    Ok(DeviceCode {
        device: device(elf)?,
        bytes: elf.file.bytes.len(),
        kernels,
        shared_digest: digests.of_rest(&owned)?,
    })
}

/// The fields of the version are those of `HardwareIpVersion` in intel/compute-runtime.
fn device(elf: &DeviceElf<'_>) -> Result<String, Malformed> {
    let notes = elf.notes(COMPATIBILITY_SECTION, "IntelGT", NT_INTELGT_PRODUCT_CONFIG)?;
    let Some(note) = notes.first() else {
        return Ok("spir64_gen".into());
    };
    let bits = note.record::<U32<LE>>(0).read()?.get(LE);
    let architecture = bits >> 22;
    let release = bits >> 14 & 0xFF;
    let revision = bits & 0x3F;
    let version = format!("{architecture}.{release}.{revision}");
    let mut known = DEVICES.split(' ').filter_map(|pair| pair.split_once('='));
    match known.find(|&(known, _)| known == version) {
        Some((_, name)) => Ok(name.into()),
        None => Ok(version),
    }
}

/// After a kernel's last instruction, the compiler writes four `mov null, NUMBER`. The numbers hold
/// a hash of the whole image, so they change with any other kernel.
fn without_hash(code: &[u8]) -> Cow<'_, [u8]> {
    const INSTRUCTION_BYTES: usize = 16;
    /// A compacted instruction has half the size.
    const ALIGNMENT: usize = 8;
    const NUMBER: usize = 12;
    const MOVES: usize = 4;
    const MOV: u8 = 0x61;
    /// Bytes 6 to 11 of such a move, which name the null register and no source register.
    const TO_NULL: [u8; 6] = [1, 0, 0, 0, 0, 0];

    let is_idle_move =
        |instruction: &[u8]| instruction[0] == MOV && instruction[6..NUMBER] == TO_NULL;
    let mut cleaned = Cow::from(code);
    let runs = code.windows(MOVES * INSTRUCTION_BYTES).enumerate();
    for (start, run) in runs.step_by(ALIGNMENT) {
        if run.chunks(INSTRUCTION_BYTES).all(is_idle_move) {
            let run = &mut cleaned.to_mut()[start..start + run.len()];
            for instruction in run.chunks_mut(INSTRUCTION_BYTES) {
                instruction[NUMBER..].fill(0);
            }
        }
    }
    cleaned
}
