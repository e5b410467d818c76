//! Offload bundles: the container of a fat object whose host part is not ELF, as after `-flto`.

use crate::Malformed;
use crate::field::Fields;
use crate::magic::BUNDLE;
use std::io::Read;

/// The largest bundle that is decompressed.
const MAX_PLAIN_SIZE: u64 = 1 << 34;
const METHOD_ZSTD: u64 = 1;

/// The ids and contents of the parts of a plain bundle.
pub(crate) fn parts(bytes: &[u8]) -> Result<Vec<(&str, &[u8])>, Malformed> {
    let fields = Fields::new("offload bundle", bytes);
    let count = fields.number(BUNDLE.len() as u64, 8)?;
    let mut entry = BUNDLE.len() as u64 + 8;
    let mut parts = Vec::new();
    for _ in 0..count {
        let content = fields.range(fields.number(entry, 8)?, fields.number(entry + 8, 8)?)?;
        let id = fields.range(entry + 24, fields.number(entry + 16, 8)?)?;
        let not_text = |_| {
            Malformed::new(format_args!(
                "the bundle id at offset {} is not text",
                entry + 24
            ))
        };
        parts.push((str::from_utf8(id).map_err(not_text)?, content));
        entry += 24 + id.len() as u64;
    }
    Ok(parts)
}

/// Turns a compressed bundle into a plain one.
pub fn decompress(bytes: &[u8]) -> Result<Vec<u8>, Malformed> {
    let fields = Fields::new("compressed bundle", bytes);
    let width = match (fields.number(4, 2)?, fields.number(6, 2)?) {
        (2, METHOD_ZSTD) => 4,
        (3, METHOD_ZSTD) => 8,
        (version, method) => {
            return Err(Malformed::new(format_args!(
                "unknown compressed bundle: version {version}, method {method}"
            )));
        }
    };
    let (file_size, plain_size) = (fields.number(8, width)?, fields.number(8 + width, width)?);
    if plain_size > MAX_PLAIN_SIZE {
        return Err(Malformed::new(format_args!(
            "a bundle of {plain_size} bytes passes the limit, {MAX_PLAIN_SIZE}"
        )));
    }
    let header_size = 16 + 2 * width;
    let frame = fields.range(header_size, file_size.saturating_sub(header_size))?;
    let mut plain = Vec::new();
    zstd::Decoder::with_buffer(frame)
        .and_then(|decoder| decoder.take(plain_size + 1).read_to_end(&mut plain))
        .map_err(|error| Malformed::new(format_args!("damaged compressed bundle ({error})")))?;
    if plain.len() as u64 != plain_size || !plain.starts_with(BUNDLE.as_bytes()) {
        return Err(Malformed::new(format_args!(
            "compressed bundle does not hold a bundle of {plain_size} bytes"
        )));
    }
    Ok(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain() -> Vec<u8> {
        let numbers = [1u64, 60, 4, 4].map(u64::to_le_bytes).concat();
        [BUNDLE.as_bytes(), &numbers, b"host", b"code"].concat()
    }

    fn compressed(version: u8, width: usize) -> Vec<u8> {
        let frame = zstd::encode_all(&plain()[..], 1).unwrap();
        let sizes = [16 + 2 * width + frame.len(), plain().len()]
            .map(|size| size.to_le_bytes()[..width].to_vec());
        [
            b"CCOB",
            &[version, 0, 1, 0][..],
            &sizes.concat(),
            &[0; 8],
            &frame,
        ]
        .concat()
    }

    #[test]
    fn reads_every_version() {
        assert_eq!(parts(&plain()).unwrap(), [("host", &b"code"[..])]);
        assert_eq!(decompress(&compressed(2, 4)).unwrap(), plain());
        assert_eq!(decompress(&compressed(3, 8)).unwrap(), plain());
        assert!(
            decompress(&compressed(4, 8))
                .unwrap_err()
                .to_string()
                .contains("version 4")
        );
    }

    #[test]
    fn rejects_every_cut() {
        let (plain, compressed) = (plain(), compressed(2, 4));
        assert!((0..plain.len()).all(|length| parts(&plain[..length]).is_err()));
        assert!((0..compressed.len()).all(|length| decompress(&compressed[..length]).is_err()));
    }

    #[test]
    fn rejects_a_huge_count() {
        let mut bytes = plain();
        bytes[BUNDLE.len()..][..8].fill(0xff);
        assert!(parts(&bytes).is_err());
    }
}
