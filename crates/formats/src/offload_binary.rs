//! Offload binaries: the container of device code in the new offload model.

use crate::Malformed;
use crate::fat::DeviceCode;
use crate::field::Fields;
use crate::magic::Magic;

const FORMAT: &str = "offload binary";

/// Reads binaries that lie back to back, perhaps with zeros between them.
pub(crate) fn read_all(mut bytes: &[u8]) -> Result<Vec<DeviceCode<'_>>, Malformed> {
    let mut all = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        let rest = Fields { format: FORMAT, bytes: &bytes[start..] };
        if Magic::of(rest.bytes) != Some(Magic::OffloadBinary) || rest.number(4, 4)? != 1 {
            return Err(Malformed::new(format_args!("device code {} is not an {FORMAT} of version 1", all.len())));
        }
        let binary = rest.range(0, rest.number(8, 8)?)?;
        all.push(read(Fields { format: FORMAT, bytes: binary })?);
        bytes = &rest.bytes[binary.len()..];
    }
    Ok(all)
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
    fn rejects_every_cut_and_a_size_of_zero() {
        let mut bytes = binary(b"generic\0");
        assert!((1..bytes.len()).all(|length| read_all(&bytes[..length]).is_err()));
        bytes[8] = 0;
        assert!(read_all(&bytes).is_err());
    }
}
