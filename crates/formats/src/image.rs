//! Device images.

use crate::property::PropertySets;
use std::io;

/// The start of the names of the files that an image passes through in a back end.
pub const FILE_STEM: &str = "syclink-image.";

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

/// The stock tools leave smaller images as they are.
const MIN_COMPRESSED_INPUT: usize = 512;

/// One unit of device code that the runtime builds as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// SPIR-V, or whatever else the target takes.
    pub code: Vec<u8>,
    /// The names of the kernels and exported functions.
    pub entries: Vec<String>,
    /// What the runtime needs to know about the code.
    pub properties: PropertySets,
}

impl Image {
    /// Replaces the code by a zstd frame, unless it is shorter than 512 bytes or is one already.
    pub fn compress(&mut self, level: i32) -> io::Result<()> {
        if self.code.len() >= MIN_COMPRESSED_INPUT && !self.is_compressed() {
            // The runtime needs the frame to state the plain size, which only one-shot compression
            // does.
            self.code = zstd::bulk::compress(&self.code, level)?;
            self.code.shrink_to_fit();
        }
        Ok(())
    }

    /// Whether some set has a property of this name.
    pub fn has_property(&self, name: &str) -> bool {
        self.properties
            .iter()
            .flat_map(|set| &set.properties)
            .any(|(key, _)| key == name)
    }

    pub(crate) fn is_compressed(&self) -> bool {
        self.code.starts_with(&ZSTD_MAGIC)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compressed(length: usize) -> Image {
        let mut image = Image {
            code: vec![7; length],
            ..Image::default()
        };
        image.compress(10).unwrap();
        image
    }

    #[test]
    fn short_code_stays_plain() {
        assert_eq!(compressed(511).code, [7; 511]);
    }

    #[test]
    fn a_frame_states_its_plain_size() {
        let frame = compressed(512).code;
        assert_eq!(
            zstd::zstd_safe::get_frame_content_size(&frame).unwrap(),
            Some(512)
        );
        assert_eq!(zstd::decode_all(&frame[..]).unwrap(), [7; 512]);
    }
}
