//! Offload binaries: the container of device code in the new offload model.

use crate::Malformed;
use crate::abi::Abi;
use crate::fat::DeviceCode;
use crate::field::Fields;
use crate::magic::Magic;
use crate::target::TargetId;
use memchr::memmem;

const FORMAT: &str = "offload binary";
const MAGIC: &[u8] = b"\x10\xff\x10\xad";

const SYCL: u64 = 8;
const HEADER_SIZE: u64 = 32;
const ENTRY_SIZE: u64 = 40;
const MAX_STRINGS: u64 = 256;

/// An image with its description.
pub(crate) struct Entry<'a> {
    /// Where the entry is in its binary.
    pub offset: u64,
    pub image_kind: u64,
    offload_kind: u64,
    strings: Vec<(&'a str, &'a [u8])>,
    pub image: &'a [u8],
}

impl<'a> Entry<'a> {
    pub fn string(&self, key: &str) -> Option<&'a str> {
        str::from_utf8(self.strings.iter().rfind(|(known, _)| *known == key)?.1).ok()
    }
}

/// Reads binaries that lie back to back, perhaps with zeros between them.
pub fn read_all(mut bytes: &[u8]) -> Result<Vec<DeviceCode<'_>>, Malformed> {
    let mut all = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        let (entries, length) = entries(&bytes[start..])?;
        all.extend(entries.iter().map(device_code));
        bytes = &bytes[start + length..];
    }
    Ok(all)
}

/// The entries and the length of the binary that `bytes` start with. Version 1 has one entry, and
/// version 2 any number.
pub(crate) fn entries(bytes: &[u8]) -> Result<(Vec<Entry<'_>>, usize), Malformed> {
    let all = Fields::new(FORMAT, bytes);
    let version = all.number(4, 4)?;
    if Magic::of(bytes) != Some(Magic::OffloadBinary) || !matches!(version, 1 | 2) {
        return Err(all.expected(0, "its magic number, and version 1 or 2"));
    }
    let binary = Fields::new(FORMAT, all.range(0, all.number(8, 8)?)?);
    let (first, count) = (
        binary.number(16, 8)?,
        if version == 1 {
            1
        } else {
            binary.number(24, 8)?
        },
    );
    binary.range(first, count.saturating_mul(ENTRY_SIZE))?;
    let pair_size = if version == 1 { 16 } else { 24 };
    let entry = |offset: u64| {
        let (pairs, count) = (
            binary.number(offset + 8, 8)?,
            binary.number(offset + 16, 8)?,
        );
        if count > MAX_STRINGS || count > 0 && binary.range(pairs, count * pair_size).is_err() {
            return Err(binary.expected(
                offset + 8,
                format_args!("the place of at most {MAX_STRINGS} strings"),
            ));
        }
        let string = |pair: u64| {
            let value = match version {
                1 => binary.text(binary.number(pair + 8, 8)?)?.as_bytes(),
                _ => binary.range_at(binary, pair + 8)?,
            };
            Ok((binary.text(binary.number(pair, 8)?)?, value))
        };
        Ok(Entry {
            offset,
            image_kind: binary.number(offset, 2)?,
            offload_kind: binary.number(offset + 2, 2)?,
            strings: (0..count)
                .map(|index| string(pairs + index * pair_size))
                .collect::<Result<_, Malformed>>()?,
            image: binary.range_at(binary, offset + 24)?,
        })
    };
    let entries = (0..count)
        .map(|index| entry(first + index * ENTRY_SIZE))
        .collect::<Result<_, _>>()?;
    Ok((entries, binary.bytes.len()))
}

/// All that precedes a SYCLBIN body of `size` bytes, which is a multiple of 8.
pub(crate) fn syclbin_header(size: u64, abi: Abi) -> Vec<u8> {
    // An empty table of strings still has its first NUL, padded to 8 bytes.
    let (strings, image) = (HEADER_SIZE + ENTRY_SIZE, HEADER_SIZE + ENTRY_SIZE + 8);
    let (version, kinds) = (1u32, SYCL << 16 | abi.syclbin_kind());
    let fields = [
        image + size,
        HEADER_SIZE,
        ENTRY_SIZE,
        kinds,
        strings,
        0,
        image,
        size,
        0,
    ];
    [
        MAGIC,
        &version.to_le_bytes(),
        fields.map(u64::to_le_bytes).as_flattened(),
    ]
    .concat()
}

/// The binaries in host bitcode, back to back. `None` if `host` is not bitcode that has a section
/// for them.
///
/// After `-flto` that section is still an array constant. LLVM writes an array of bytes with 8 bits
/// for each, so the binaries are in the file as they are, but they may start at any bit.
pub fn embedded_in(host: &[u8]) -> Option<Vec<u8>> {
    if Magic::of(host) != Some(Magic::Bitcode) {
        return None;
    }
    // The symbol table spells the names of sections in plain bytes.
    memmem::find(host, b".llvm.offloading")?;
    let mut binaries = Vec::new();
    for bit in 0..8 {
        let shift = |pair: &[u8]| (u16::from_le_bytes([pair[0], pair[1]]) >> bit).to_le_bytes()[0];
        let shifted: Vec<u8> = host.windows(2).map(shift).collect();
        let mut rest = &shifted[..];
        while let Some(start) = memmem::find(rest, MAGIC) {
            let fields = Fields::new(FORMAT, &rest[start..]);
            // Four bytes can match by chance.
            if !matches!(fields.number(4, 4), Ok(1 | 2)) {
                rest = &fields.bytes[MAGIC.len()..];
                continue;
            }
            // A size that is wrong is reported when the binaries are read.
            let binary = fields
                .number(8, 8)
                .and_then(|size| fields.range(0, size.max(16)))
                .unwrap_or(fields.bytes);
            binaries.extend_from_slice(binary);
            rest = &fields.bytes[binary.len()..];
        }
    }
    Some(binaries)
}

fn device_code<'a>(entry: &Entry<'a>) -> DeviceCode<'a> {
    let [triple, architecture, compile_options] =
        ["triple", "arch", "compile-opts"].map(|key| entry.string(key).unwrap_or_default());
    let kind = match entry.offload_kind {
        1 => "openmp",
        2 => "cuda",
        // Before DPC++ 2025.3 the kinds are counted, not bits. Only SYCL records options.
        4 if entry.string("compile-opts").is_some() => "sycl",
        3 | 4 => "hip",
        SYCL => "sycl",
        _ => "unknown",
    };
    let id = match architecture {
        "" | "generic" => format!("{kind}-{triple}"),
        // Beside a GPU target, the compiler labels these with its architecture too.
        _ if triple.starts_with("spir") && !triple.starts_with("spir64_gen") => {
            format!("{kind}-{triple}")
        }
        _ => format!("{kind}-{triple}-{architecture}"),
    };
    DeviceCode {
        compile_options: Some(compile_options.into()),
        ..DeviceCode::new(TargetId::new(id), entry.image)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary(architecture: &[u8; 8]) -> Vec<u8> {
        let numbers = [
            144,
            32,
            40,
            8 << 16 | 2,
            72,
            2,
            136,
            8,
            104,
            112,
            120,
            128u64,
        ]
        .map(u64::to_le_bytes)
        .concat();
        let strings = b"triple\0\0nvptx64\0arch\0\0\0\0";
        [
            b"\x10\xff\x10\xad\x01\0\0\0",
            &numbers[..],
            strings,
            architecture,
            b"BC\xc0\xdecode",
        ]
        .concat()
    }

    #[test]
    fn reads_joined_binaries() {
        let bytes = [binary(b"generic\0"), vec![0; 8], binary(b"sm_80\0\0\0")].concat();
        let all = read_all(&bytes).unwrap();
        assert_eq!(
            all.iter().map(|code| code.id.as_str()).collect::<Vec<_>>(),
            ["sycl-nvptx64", "sycl-nvptx64-sm_80"]
        );
        assert_eq!(all[1].bytes, b"BC\xc0\xdecode");
    }

    #[test]
    fn tells_older_sycl_code_from_hip() {
        let mut bytes = binary(b"generic\0");
        bytes[34] = 4;
        assert_eq!(read_all(&bytes).unwrap()[0].id.as_str(), "hip-nvptx64");
        bytes[120..133].copy_from_slice(b"compile-opts\0");
        assert_eq!(read_all(&bytes).unwrap()[0].id.as_str(), "sycl-nvptx64");
    }

    #[test]
    fn finds_binaries_at_any_bit_of_host_bitcode() {
        let binary = binary(b"generic\0");
        for bit in 0..8 {
            let padded = [&[0], &binary[..], &[0]].concat();
            let shifted = padded
                .windows(2)
                .map(|pair| (u16::from_le_bytes([pair[0], pair[1]]) << bit).to_le_bytes()[1]);
            let host = [
                b"BC\xc0\xde",
                &shifted.collect::<Vec<_>>()[..],
                b".llvm.offloading",
            ]
            .concat();
            assert_eq!(embedded_in(&host).unwrap(), binary);
            assert_eq!(embedded_in(&host[..host.len() - 1]), None);
        }
    }

    #[test]
    fn finds_a_binary_of_version_2_in_host_bitcode() {
        // One entry, whose one string has its size in a third field.
        let numbers = [120, 32, 1, 8 << 16 | 2, 72, 1, 112, 8, 96, 104, 6u64]
            .map(u64::to_le_bytes)
            .concat();
        let binary = [
            MAGIC,
            b"\x02\0\0\0",
            &numbers,
            b"triple\0\0spir64\0\0BC\xc0\xdecode",
        ]
        .concat();
        let host = [
            b"BC\xc0\xde",
            MAGIC,
            b"chance",
            &binary,
            b".llvm.offloading",
        ]
        .concat();
        assert_eq!(
            read_all(&embedded_in(&host).unwrap()).unwrap()[0]
                .id
                .as_str(),
            "sycl-spir64"
        );
    }

    #[test]
    fn rejects_every_cut_and_a_size_of_zero() {
        let mut bytes = binary(b"generic\0");
        assert!((1..bytes.len()).all(|length| read_all(&bytes[..length]).is_err()));
        bytes[8] = 0;
        assert!(read_all(&bytes).is_err());
    }
}
