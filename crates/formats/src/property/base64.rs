//! The base64 of property files. Unlike RFC 4648, it takes bits from the low end of each byte and
//! has no padding.

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub(super) fn encode(bytes: &[u8], text: &mut String) {
    for group in bytes.chunks(3) {
        let number = group
            .iter()
            .rfold(0, |number, &byte| number << 8 | usize::from(byte));
        text.extend(
            (0..=group.len()).map(|digit| char::from(ALPHABET[number >> (6 * digit) & 63])),
        );
    }
}

pub(super) fn decode(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    for group in text.as_bytes().chunks(4) {
        if group.len() == 1 {
            return None;
        }
        let digit = |letter| ALPHABET.iter().position(|known| known == letter);
        let number = group
            .iter()
            .try_rfold(0, |number, letter| Some(number << 6 | digit(letter)?))?;
        bytes.extend(&number.to_le_bytes()[..group.len() - 1]);
    }
    Some(bytes)
}
