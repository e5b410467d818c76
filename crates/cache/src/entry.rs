//! The bytes of an entry: a header, a checksum, then the value.
//!
//! The header is the entry's length and a hash of that, so a download knows from its first bytes
//! when it has to end. Both hashes are keyed by the entry's name, so a whole entry under another
//! name fails them too.

use crate::key::CacheKey;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Larger entries are neither kept nor fetched.
pub const MAX_BYTES: usize = 2 << 30;
/// The length of the header.
pub const HEADER_BYTES: usize = size_of::<u64>() + blake3::OUT_LEN;

/// The bytes that stand for a value, unless there are too many.
pub fn seal(key: CacheKey, value: &impl Serialize) -> Option<Vec<u8>> {
    let room = vec![0; HEADER_BYTES + blake3::OUT_LEN];
    let mut sealed = postcard::to_extend(value, room)
        .ok()
        .filter(|sealed| sealed.len() <= MAX_BYTES)?;
    let length = (sealed.len() as u64).to_le_bytes();
    let (front, content) = sealed.split_at_mut(HEADER_BYTES + blake3::OUT_LEN);
    let length_hash = hash(key, &length);
    let checksum = hash(key, content);
    front.copy_from_slice(&[&length[..], length_hash.as_bytes(), checksum.as_bytes()].concat());
    Some(sealed)
}

/// The length of the entry that starts with these bytes, if they have a header for this key.
pub fn stated_length(key: CacheKey, start: &[u8]) -> Option<usize> {
    let (length, rest) = start.split_first_chunk()?;
    if hash(key, length) != *rest.first_chunk::<{ blake3::OUT_LEN }>()? {
        return None;
    }
    usize::try_from(u64::from_le_bytes(*length))
        .ok()
        .filter(|&length| length <= MAX_BYTES)
}

/// The value, if the bytes are whole and were sealed under this key.
pub fn unseal<T: DeserializeOwned>(key: CacheKey, sealed: &[u8]) -> Option<T> {
    let length = stated_length(key, sealed)?;
    let (checksum, content) = sealed[HEADER_BYTES..].split_first_chunk::<{ blake3::OUT_LEN }>()?;
    if length != sealed.len() || hash(key, content) != *checksum {
        return None;
    }
    postcard::from_bytes(content).ok()
}

fn hash(key: CacheKey, bytes: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(&key.digest.0, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::EntryKind;

    #[test]
    fn no_damage_goes_unnoticed() {
        let key = CacheKey::new(EntryKind::BackEnd, &1);
        let sealed = seal(key, &"some code").unwrap();
        assert_eq!(unseal::<String>(key, &sealed).unwrap(), "some code");
        assert_eq!(
            unseal::<String>(CacheKey::new(EntryKind::BackEnd, &2), &sealed),
            None
        );
        assert_eq!(
            unseal::<String>(CacheKey::new(EntryKind::Delegated, &1), &sealed),
            None
        );
        assert_eq!(unseal::<String>(key, &[&sealed[..], &[0]].concat()), None);
        for bit in 0..sealed.len() * 8 {
            let mut flipped = sealed.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(unseal::<String>(key, &flipped), None);
            assert_eq!(unseal::<String>(key, &sealed[..bit / 8]), None);
        }
    }
}
