//! The base64 of property files. Unlike RFC 4648, it takes bits from the low end of each byte and
//! has no padding.

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub(super) fn encode(bytes: &[u8], text: &mut String) {
    for group in bytes.chunks(3) {
        let mut word = [0; 4];
        word[..group.len()].copy_from_slice(group);
        let number = u32::from_le_bytes(word) as usize;
        for digit in 0..=group.len() {
            text.push(char::from(ALPHABET[number >> (6 * digit) & 63]));
        }
    }
}

pub(super) fn decode(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    for group in text.as_bytes().chunks(4) {
        if group.len() == 1 {
            return None;
        }
        let mut number = 0;
        for letter in group.iter().rev() {
            let digit = ALPHABET.iter().position(|known| known == letter)?;
            number = number << 6 | digit;
        }
        bytes.extend(&number.to_le_bytes()[..group.len() - 1]);
    }
    Some(bytes)
}
