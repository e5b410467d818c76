//! The bytes of an entry: a checksum, then the value.
//!
//! The checksum is keyed by the entry's name, so a whole entry under another name fails it too.

use crate::Key;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Larger entries are neither kept nor fetched.
pub const MAX_BYTES: usize = 2 << 30;

/// The bytes that stand for a value, unless there are too many.
pub fn seal(key: Key, value: &impl Serialize) -> Option<Vec<u8>> {
    let mut sealed = postcard::to_extend(value, vec![0; blake3::OUT_LEN]).ok().filter(|it| it.len() <= MAX_BYTES)?;
    let (checksum, content) = sealed.split_at_mut(blake3::OUT_LEN);
    checksum.copy_from_slice(blake3::keyed_hash(&key.digest.0, content).as_bytes());
    Some(sealed)
}

/// The value, if the bytes are whole and were sealed under this key.
pub fn unseal<T: DeserializeOwned>(key: Key, sealed: &[u8]) -> Option<T> {
    let (checksum, content) = sealed.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    (blake3::keyed_hash(&key.digest.0, content) == *checksum).then(|| postcard::from_bytes(content).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    #[test]
    fn no_damage_goes_unnoticed() {
        let key = Key::new(Kind::BackEnd, &1);
        let sealed = seal(key, &"some code").unwrap();
        assert_eq!(unseal::<String>(key, &sealed).unwrap(), "some code");
        assert_eq!(unseal::<String>(Key::new(Kind::BackEnd, &2), &sealed), None);
        assert_eq!(unseal::<String>(Key::new(Kind::Delegated, &1), &sealed), None);
        assert_eq!(unseal::<String>(key, &[&sealed[..], &[0]].concat()), None);
        for bit in 0..sealed.len() * 8 {
            let mut flipped = sealed.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(unseal::<String>(key, &flipped), None);
            assert_eq!(unseal::<String>(key, &sealed[..bit / 8]), None);
        }
    }
}
