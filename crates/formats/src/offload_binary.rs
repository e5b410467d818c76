//! Offload binaries: the container of device code in the new offload model.

use crate::abi::Abi;
use crate::device_code::DeviceCode;
use crate::error::Malformed;
use crate::layout::offload_binary::{
    BinaryHeader, EntryHeader, KIND_CUDA, KIND_HIP, KIND_OPENMP, KIND_SYCL, OLD_KIND_HIP,
    OLD_KIND_SYCL, StringPairV1, StringPairV2,
};
use crate::layout::span::Span;
use crate::magic::{Magic, OFFLOAD_BINARY};
use crate::region::{FileRegion, Located, array_size};
use crate::target::TargetId;
use memchr::memmem;
use object::{LittleEndian as LE, U16, U32, U64, pod};

const FORMAT: &str = "offload binary";
/// The most keys of one entry. The compiler writes three.
const MAX_STRINGS: u64 = 256;

/// An image with its description.
pub(crate) struct OffloadEntry<'a> {
    /// Where the entry is in its binary.
    pub offset: u64,
    pub image_kind: u16,
    offload_kind: u16,
    strings: Vec<(&'a str, &'a [u8])>,
    pub image: &'a [u8],
}

impl<'a> OffloadEntry<'a> {
    pub fn string(&self, key: &str) -> Option<&'a str> {
        let (_, value) = self.strings.iter().rfind(|(known, _)| *known == key)?;
        str::from_utf8(value).ok()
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
pub(crate) fn entries(bytes: &[u8]) -> Result<(Vec<OffloadEntry<'_>>, usize), Malformed> {
    let all = FileRegion::new(FORMAT, bytes);
    let header = all.record::<BinaryHeader>(0);
    let version = header.number(|header| &header.version)?;
    if Magic::of(bytes) != Some(Magic::OffloadBinary) || !matches!(version, 1 | 2) {
        return Err(header.expected("its magic number, and version 1 or 2"));
    }
    let size = header.number(|header| &header.size)?;

    // From here on nothing may reach past the stated size, not even the rest of the header.
    let binary = FileRegion::new(FORMAT, all.range(0, size)?);
    let header = binary.record::<BinaryHeader>(0);
    let first = header.number(|header| &header.entries_offset)?;
    let count = match version {
        1 => 1,
        _ => header.number(|header| &header.entry_count)?,
    };
    binary.range(first, array_size::<EntryHeader>(count))?;
    let mut entries = Vec::new();
    for entry in binary.records::<EntryHeader>(first, count) {
        let fields = entry.read()?;
        entries.push(OffloadEntry {
            offset: entry.offset(),
            image_kind: fields.image_kind.get(LE),
            offload_kind: fields.offload_kind.get(LE),
            strings: strings(binary, entry, version)?,
            image: binary.span(entry.field(|entry| &entry.image))?,
        });
    }
    Ok((entries, binary.bytes.len()))
}

/// The keys and values of an entry.
fn strings<'a>(
    binary: FileRegion<'a>,
    entry: Located<'a, EntryHeader>,
    version: u64,
) -> Result<Vec<(&'a str, &'a [u8])>, Malformed> {
    let first = entry.number(|entry| &entry.strings_offset)?;
    let count = entry.number(|entry| &entry.string_count)?;
    let size = match version {
        1 => array_size::<StringPairV1>(count),
        _ => array_size::<StringPairV2>(count),
    };
    if count > MAX_STRINGS || count > 0 && binary.range(first, size).is_err() {
        let field = entry.field(|entry| &entry.strings_offset);
        return Err(field.expected(format_args!("the place of at most {MAX_STRINGS} strings")));
    }

    let mut strings = Vec::new();
    if version == 1 {
        for pair in binary.records::<StringPairV1>(first, count) {
            let value = binary.text(pair.number(|pair| &pair.value_offset)?)?;
            let key = binary.text(pair.number(|pair| &pair.key_offset)?)?;
            strings.push((key, value.as_bytes()));
        }
    } else {
        for pair in binary.records::<StringPairV2>(first, count) {
            let value = binary.span(pair.field(|pair| &pair.value))?;
            let key = binary.text(pair.number(|pair| &pair.key_offset)?)?;
            strings.push((key, value));
        }
    }
    Ok(strings)
}

/// All that precedes a SYCLBIN body of `size` bytes, which is a multiple of 8.
pub(crate) fn syclbin_header(size: u64, abi: Abi) -> Vec<u8> {
    // An empty table of strings still has its first NUL, padded to 8 bytes.
    let strings = [0; 8];
    let entry_offset = size_of::<BinaryHeader>() as u64;
    let entry_size = size_of::<EntryHeader>() as u64;
    let strings_offset = entry_offset + entry_size;
    let image_offset = strings_offset + strings.len() as u64;

    let header = BinaryHeader {
        magic: OFFLOAD_BINARY,
        version: U32::new(LE, 1),
        size: U64::new(LE, image_offset + size),
        entries_offset: U64::new(LE, entry_offset),
        entry_count: U64::new(LE, entry_size),
    };
    let entry = EntryHeader {
        image_kind: U16::new(LE, abi.syclbin_kind()),
        offload_kind: U16::new(LE, KIND_SYCL),
        flags: U32::new(LE, 0),
        strings_offset: U64::new(LE, strings_offset),
        string_count: U64::new(LE, 0),
        image: Span::new(image_offset, size),
    };
    [pod::bytes_of(&header), pod::bytes_of(&entry), &strings].concat()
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
        copy_binaries(&shifted, &mut binaries);
    }
    Some(binaries)
}

/// Appends to `out` each binary that starts somewhere in `bytes`.
fn copy_binaries(mut bytes: &[u8], out: &mut Vec<u8>) {
    while let Some(start) = memmem::find(bytes, &OFFLOAD_BINARY) {
        let rest = FileRegion::new(FORMAT, &bytes[start..]);
        let header = rest.record::<BinaryHeader>(0);
        // Four bytes can match by chance.
        if !matches!(header.number(|header| &header.version), Ok(1 | 2)) {
            bytes = &rest.bytes[OFFLOAD_BINARY.len()..];
            continue;
        }
        // A wrong size is reported when the binaries are read, so that field is always copied.
        let least = header.field(|header| &header.size).end();
        let binary = header
            .number(|header| &header.size)
            .and_then(|size| rest.range(0, size.max(least)))
            .unwrap_or(rest.bytes);
        out.extend_from_slice(binary);
        bytes = &rest.bytes[binary.len()..];
    }
}

fn device_code<'a>(entry: &OffloadEntry<'a>) -> DeviceCode<'a> {
    let triple = entry.string("triple").unwrap_or_default();
    let architecture = entry.string("arch").unwrap_or_default();
    let compile_options = entry.string("compile-opts");
    let kind = match entry.offload_kind {
        KIND_OPENMP => "openmp",
        KIND_CUDA => "cuda",
        // HIP has this number today, but only SYCL records options.
        OLD_KIND_SYCL if compile_options.is_some() => "sycl",
        KIND_HIP | OLD_KIND_HIP => "hip",
        KIND_SYCL => "sycl",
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
        compile_options: Some(compile_options.unwrap_or_default().into()),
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
    fn older_sycl_code_is_not_taken_for_hip() {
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
            &OFFLOAD_BINARY[..],
            b"\x02\0\0\0",
            &numbers,
            b"triple\0\0spir64\0\0BC\xc0\xdecode",
        ]
        .concat();
        let host = [
            b"BC\xc0\xde",
            &OFFLOAD_BINARY[..],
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
