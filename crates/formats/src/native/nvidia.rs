//! NVIDIA's cubins, and the fatbins that hold them beside their PTX.

use super::digest::{Digests, unchanged};
use super::elf::{DeviceElf, Extent, Section};
use super::{DeviceCode, NativeImage, NativeKernel, Resources, SpillUnit, Spills, read_elf};
use crate::error::Malformed;
use crate::layout::nvidia::{AttributeHeader, FatbinHeader, PartHeader};
use crate::region::{FileRegion, Located};
use object::read::elf::FileHeader;
use object::{LittleEndian as LE, U32};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::io::Read;

const FATBIN_MAGIC: [u8; 4] = [0x50, 0xED, 0x55, 0xBA];
const CUBIN_PART: u64 = 2;
const LZ4_FLAG: u64 = 0x2000;
const ZSTD_FLAG: u64 = 0x8000;
/// No block of LZ4 stands for more than this many times its size.
const MAX_LZ4_RATIO: u64 = 255;

/// An attribute of this format is followed by its value.
const SIZED_FORMAT: u8 = 4;
/// The values of these three are a function's symbol and a number.
const FRAME_SIZE: u8 = 0x11;
const STACK_SIZE: u8 = 0x12;
const REGISTER_COUNT: u8 = 0x2F;
/// Its value is a list of pairs: what an instruction is for, and its offset.
const ANNOTATIONS: u8 = 0x55;
const SPILL_OR_REFILL: u32 = 1;
/// The size of the stack of a kernel that recurses.
const UNBOUNDED: u32 = u32::MAX;

const WARP_SIZE: u64 = 32;

type Pair = [U32<LE>; 2];

pub(super) fn is_fatbin(bytes: &[u8]) -> bool {
    bytes.starts_with(&FATBIN_MAGIC)
}

pub(super) fn read_fatbin(image: FileRegion<'_>) -> Result<NativeImage, Malformed> {
    let fatbin = image.part("fatbin", image.bytes);
    let header = fatbin.record::<FatbinHeader>(0);
    let mut offset = header.number(|header| &header.header_size)?;
    let parts = fatbin.range(offset, header.number(|header| &header.parts_size)?)?;
    let end = offset + parts.len() as u64;

    let mut native = NativeImage::default();
    while offset < end {
        let part = fatbin.record::<PartHeader>(offset);
        let header_size = part.number(|part| &part.header_size)?;
        if header_size < size_of::<PartHeader>() as u64 {
            return Err(part.expected("a header of at least 64 bytes"));
        }
        let stored = fatbin.range(
            offset + header_size,
            part.number(|part| &part.content_size)?,
        )?;
        offset += header_size + stored.len() as u64;
        if part.number(|part| &part.kind)? != CUBIN_PART {
            native.portable_bytes += stored.len();
            continue;
        }
        let cubin = decompressed(part, stored)?;
        let region = match &cubin {
            Cow::Borrowed(bytes) => fatbin.part("cubin", bytes),
            Cow::Owned(bytes) => FileRegion::new("decompressed cubin", bytes),
        };
        let Some(code) = read_elf(region)? else {
            return Err(region.expected(0, "the ELF header of a cubin"));
        };
        native.devices.push(DeviceCode {
            bytes: stored.len(),
            ..code
        });
    }
    Ok(native)
}

/// `fatbinary` compresses a cubin that has debug information.
fn decompressed<'a>(
    part: Located<'_, PartHeader>,
    stored: &'a [u8],
) -> Result<Cow<'a, [u8]>, Malformed> {
    let flags = part.number(|part| &part.flags)?;
    if flags & (LZ4_FLAG | ZSTD_FLAG) == 0 {
        return Ok(stored.into());
    }
    let plain_size = part.number(|part| &part.plain_size)?;
    let compressed_size = part.number(|part| &part.compressed_size)?;
    let decompress = || {
        let compressed = stored.get(..compressed_size as usize)?;
        if flags & LZ4_FLAG != 0 {
            let capacity = plain_size.min(compressed_size * MAX_LZ4_RATIO);
            return lz4_flex::block::decompress(compressed, capacity as usize).ok();
        }
        let decoder = zstd::Decoder::with_buffer(compressed).ok()?;
        let mut plain = Vec::new();
        let limit = plain_size.min(u32::MAX.into());
        decoder.take(limit).read_to_end(&mut plain).ok()?;
        Some(plain)
    };
    match decompress() {
        Some(plain) if plain.len() as u64 == plain_size => Ok(plain.into()),
        _ => Err(part.expected(format_args!("a compressed cubin of {plain_size} bytes"))),
    }
}

pub(super) fn read_cubin(elf: &DeviceElf<'_>) -> Result<DeviceCode, Malformed> {
    // By symbol and attribute.
    let mut numbers = FxHashMap::default();
    for (attribute, pairs) in attributes(elf.section(".nv.info", ""))? {
        if let [[symbol, number]] = pairs {
            numbers.insert((symbol.get(LE) as usize, attribute), number.get(LE));
        }
    }
    let banks = constant_banks(elf);
    let mut digests = Digests::new(elf, unchanged)?;
    let mut kernels = Vec::new();
    let mut owned = Vec::new();
    for (index, symbol) in elf.symbols.iter().enumerate() {
        // Only a kernel has a bank of constants, in which it gets its arguments.
        let Some(own_banks) = banks.get(symbol.name).filter(|_| symbol.is_function) else {
            continue;
        };
        let name = String::from_utf8_lossy(symbol.name);
        let number = |attribute| numbers.get(&(index, attribute)).copied();
        let Some(registers) = number(REGISTER_COUNT) else {
            return Err(elf.lacks(&format!("the number of registers of {name}")));
        };
        let stack = number(STACK_SIZE).filter(|&size| size != UNBOUNDED);
        let resources = Resources {
            simd_width: WARP_SIZE,
            registers: registers.into(),
            spills: spills(elf.section(".nv.info.", &name))?,
            private_bytes: stack.or(number(FRAME_SIZE)).unwrap_or(0).into(),
            local_bytes: local_bytes(elf, &name),
        };
        let code = elf.text_of(&name)?;
        let code_bytes = code.range.end;
        let own = [&[code][..], own_banks].concat();
        kernels.push(NativeKernel {
            name: name.into(),
            code_bytes,
            digest: digests.of_kernel(&own)?,
            resources: Some(resources),
        });
        owned.extend(own);
    }
    Ok(DeviceCode {
        device: device(elf),
        bytes: elf.file.bytes.len(),
        kernels,
        shared_digest: digests.of_rest(&owned)?,
    })
}

/// From `sm_90` on, a kernel's section starts with the shared memory that the system reserves.
fn local_bytes(elf: &DeviceElf<'_>, kernel: &str) -> u64 {
    const RESERVED_BYTES: u64 = 1024;
    let size = elf.section(".nv.shared.", kernel).map_or(0, Section::size);
    match elf.section(".nv.shared.", "reserved.0") {
        Some(_) => size.saturating_sub(RESERVED_BYTES),
        None => size,
    }
}

/// The flags are those of LLVM's `BinaryFormat/ELF.h`. Version 8 of the ABI has moved the number.
fn device(elf: &DeviceElf<'_>) -> String {
    let flags = elf.header.e_flags(LE).0;
    let shift = if elf.header.e_ident.abi_version < 8 {
        0
    } else {
        8
    };
    format!("sm_{}", flags >> shift & 0xFF)
}

/// The sections `.nv.constantN.KERNEL`, by kernel.
fn constant_banks<'a>(elf: &DeviceElf<'a>) -> FxHashMap<&'a [u8], Vec<Extent>> {
    let mut banks: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (number, section) in elf.sections.iter().enumerate() {
        if let Some(rest) = section.name.strip_prefix(b".nv.constant")
            && let Some(dot) = rest.iter().position(|&byte| byte == b'.')
        {
            let kernel = &rest[dot + 1..];
            banks.entry(kernel).or_default().push(elf.whole(number));
        }
    }
    banks
}

fn spills(description: Option<&Section<'_>>) -> Result<Spills, Malformed> {
    let mut count = 0;
    for (attribute, pairs) in attributes(description)? {
        if attribute == ANNOTATIONS {
            let is_spill = |[purpose, _]: &&Pair| purpose.get(LE) == SPILL_OR_REFILL;
            count += pairs.iter().filter(is_spill).count();
        }
    }
    Ok(Spills {
        amount: count as u64,
        unit: SpillUnit::Instructions,
    })
}

/// The attributes of a section that are followed by a value, which is read as pairs of words.
fn attributes<'a>(section: Option<&Section<'a>>) -> Result<Vec<(u8, &'a [Pair])>, Malformed> {
    let Some(Section { content, .. }) = section else {
        return Ok(Vec::new());
    };
    let region = content.part(".nv.info", content.bytes);
    let mut attributes = Vec::new();
    let mut offset = 0;
    while offset < region.bytes.len() as u64 {
        let place = region.record::<AttributeHeader>(offset);
        let header = place.read()?;
        offset = place.end();
        if header.format == SIZED_FORMAT {
            let value = region.range(offset, header.value.get(LE).into())?;
            offset += value.len() as u64;
            let count = value.len() / size_of::<Pair>();
            let (pairs, _) = object::slice_from_bytes(value, count).expect("that many fit");
            attributes.push((header.attribute, pairs));
        }
    }
    Ok(attributes)
}
