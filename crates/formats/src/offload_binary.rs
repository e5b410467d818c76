//! Offload binaries: the container of device code in the new offload model.

use crate::Malformed;
use crate::fat::DeviceCode;
use crate::field::Fields;
use crate::magic::Magic;
use memchr::memmem;

const FORMAT: &str = "offload binary";
/// The magic and the version.
const START: &[u8] = b"\x10\xff\x10\xad\x01\0\0\0";

/// Reads binaries that lie back to back, perhaps with zeros between them.
pub fn read_all(mut bytes: &[u8]) -> Result<Vec<DeviceCode<'_>>, Malformed> {
    let mut all = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        let rest = Fields { format: FORMAT, bytes: &bytes[start..] };
        if !rest.bytes.starts_with(START) {
            return Err(Malformed::new(format_args!("device code {} is not an {FORMAT} of version 1", all.len())));
        }
        let binary = rest.range(0, rest.number(8, 8)?)?;
        all.push(read(Fields { format: FORMAT, bytes: binary })?);
        bytes = &rest.bytes[binary.len()..];
    }
    Ok(all)
}

/// The binaries in host bitcode, back to back. `None` if `host` is not bitcode that has a section for them.
///
/// After `-flto` that section is still an array constant. LLVM writes an array of bytes with 8 bits for each, so the
/// binaries are in the file as they are, but they may start at any bit.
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
        while let Some(start) = memmem::find(rest, START) {
            let fields = Fields { format: FORMAT, bytes: &rest[start..] };
            // A size that is wrong is reported when the binaries are read.
            let binary = fields.number(8, 8).and_then(|size| fields.range(0, size.max(16))).unwrap_or(fields.bytes);
            binaries.extend_from_slice(binary);
            rest = &fields.bytes[binary.len()..];
        }
    }
    Some(binaries)
}

fn read(binary: Fields<'_>) -> Result<DeviceCode<'_>, Malformed> {
    let entry = Fields { format: FORMAT, bytes: binary.range(binary.number(16, 8)?, 40)? };
    let pairs = binary.range(entry.number(8, 8)?, entry.number(16, 8)?.saturating_mul(16))?;
    let (mut triple, mut architecture, mut compile_options) = ("", "", "");
    for pair in pairs.chunks(16).map(|bytes| Fields { format: FORMAT, bytes }) {
        let value = binary.text(pair.number(8, 8)?)?;
        match binary.text(pair.number(0, 8)?)? {
            "triple" => triple = value,
            "arch" => architecture = value,
            "compile-opts" => compile_options = value,
            _ => {}
        }
    }
    let kind = match entry.number(2, 2)? {
        1 => "openmp",
        2 => "cuda",
        4 => "hip",
        8 => "sycl",
        _ => "unknown",
    };
    let id = match architecture {
        "" | "generic" => format!("{kind}-{triple}"),
        // Beside a GPU target, the compiler labels these with its architecture too.
        _ if triple.starts_with("spir") && !triple.starts_with("spir64_gen") => format!("{kind}-{triple}"),
        _ => format!("{kind}-{triple}-{architecture}"),
    };
    let image = binary.range(entry.number(24, 8)?, entry.number(32, 8)?)?;
    Ok(DeviceCode { compile_options: Some(compile_options.into()), ..DeviceCode::new(id, image) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary(architecture: &[u8; 8]) -> Vec<u8> {
        let numbers = [144, 32, 40, 8 << 16 | 2, 72, 2, 136, 8, 104, 112, 120, 128u64].map(u64::to_le_bytes).concat();
        let strings = b"triple\0\0spir64\0\0arch\0\0\0\0";
        [b"\x10\xff\x10\xad\x01\0\0\0", &numbers[..], strings, architecture, b"BC\xc0\xdecode"].concat()
    }

    #[test]
    fn reads_joined_binaries() {
        let bytes = [binary(b"generic\0"), vec![0; 8], binary(b"pvc\0\0\0\0\0")].concat();
        let all = read_all(&bytes).unwrap();
        assert_eq!(all.iter().map(|code| &*code.id).collect::<Vec<_>>(), ["sycl-spir64", "sycl-spir64-pvc"]);
        assert_eq!(all[1].bytes, b"BC\xc0\xdecode");
    }

    #[test]
    fn finds_binaries_at_any_bit_of_host_bitcode() {
        let binary = binary(b"generic\0");
        for bit in 0..8 {
            let padded = [&[0], &binary[..], &[0]].concat();
            let shifted =
                padded.windows(2).map(|pair| (u16::from_le_bytes([pair[0], pair[1]]) << bit).to_le_bytes()[1]);
            let host = [b"BC\xc0\xde", &shifted.collect::<Vec<_>>()[..], b".llvm.offloading"].concat();
            assert_eq!(embedded_in(&host).unwrap(), binary);
            assert_eq!(embedded_in(&host[..host.len() - 1]), None);
        }
    }

    #[test]
    fn rejects_every_cut_and_a_size_of_zero() {
        let mut bytes = binary(b"generic\0");
        assert!((1..bytes.len()).all(|length| read_all(&bytes[..length]).is_err()));
        bytes[8] = 0;
        assert!(read_all(&bytes).is_err());
    }
}
