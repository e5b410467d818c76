//! Offload bundles: the container of a fat object whose host part is not ELF, as after `-flto`.

use crate::error::Malformed;
use crate::layout::bundle::{
    BundleHeader, CompressedHeader, CompressedHeaderV2, CompressedHeaderV3, METHOD_ZSTD, PartHeader,
};
use crate::magic::BUNDLE;
use crate::region::FileRegion;
use std::io::Read;

/// The largest bundle that is decompressed.
const MAX_PLAIN_SIZE: u64 = 1 << 34;

/// The ids and contents of the parts of a plain bundle.
pub(crate) fn parts(bytes: &[u8]) -> Result<Vec<(&str, &[u8])>, Malformed> {
    let bundle = FileRegion::new("offload bundle", bytes);
    let header = bundle.record::<BundleHeader>(0);
    let mut position = header.end();
    let mut parts = Vec::new();
    for _ in 0..header.number(|header| &header.part_count)? {
        let part = bundle.record::<PartHeader>(position);
        let offset = part.number(|part| &part.content.offset)?;
        let size = part.number(|part| &part.content.size)?;
        let content = bundle.range(offset, size)?;

        let id_offset = part.end();
        let id = bundle.range(id_offset, part.number(|part| &part.id_length)?)?;
        let id = str::from_utf8(id).map_err(|_| {
            Malformed::new(format_args!(
                "the bundle id at offset {id_offset} is not text"
            ))
        })?;
        parts.push((id, content));
        position = id_offset + id.len() as u64;
    }
    Ok(parts)
}

/// Turns a compressed bundle into a plain one.
pub fn decompress(bytes: &[u8]) -> Result<Vec<u8>, Malformed> {
    let bundle = FileRegion::new("compressed bundle", bytes);
    let CompressedSizes {
        header_size,
        file_size,
        plain_size,
    } = CompressedSizes::read(bundle)?;
    if plain_size > MAX_PLAIN_SIZE {
        return Err(Malformed::new(format_args!(
            "a bundle of {plain_size} bytes passes the limit, {MAX_PLAIN_SIZE}"
        )));
    }
    let frame = bundle.range(header_size, file_size.saturating_sub(header_size))?;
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

/// What the header of a compressed bundle says, in any version.
struct CompressedSizes {
    header_size: u64,
    file_size: u64,
    plain_size: u64,
}

impl CompressedSizes {
    fn read(bundle: FileRegion<'_>) -> Result<Self, Malformed> {
        let common = bundle.record::<CompressedHeader>(0);
        let version = common.number(|common| &common.version)?;
        let method = common.number(|common| &common.method)?;
        match (version, method) {
            (2, METHOD_ZSTD) => {
                let header = bundle.record::<CompressedHeaderV2>(0);
                Ok(Self {
                    header_size: header.end(),
                    file_size: header.number(|header| &header.file_size)?,
                    plain_size: header.number(|header| &header.plain_size)?,
                })
            }
            (3, METHOD_ZSTD) => {
                let header = bundle.record::<CompressedHeaderV3>(0);
                Ok(Self {
                    header_size: header.end(),
                    file_size: header.number(|header| &header.file_size)?,
                    plain_size: header.number(|header| &header.plain_size)?,
                })
            }
            _ => Err(Malformed::new(format_args!(
                "unknown compressed bundle: version {version}, method {method}"
            ))),
        }
    }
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
        let plain = plain();
        let compressed = compressed(2, 4);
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
