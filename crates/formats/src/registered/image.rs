//! An image that has been read from a file.

use crate::abi::Abi;
use crate::property::PropertySets;
use std::borrow::Cow;
use std::io::{self, Read};

const MAX_PLAIN_BYTES: u64 = 4 << 30;

/// An image as the runtime sees it.
#[derive(Clone, Debug, Default)]
pub struct RegisteredImage<'a> {
    /// The architecture alone, such as `spir64`.
    pub target: &'a str,
    /// What the runtime passes to the device's compiler.
    pub compile_options: &'a str,
    /// What the runtime passes to the device's linker.
    pub link_options: &'a str,
    /// The code as it is stored.
    pub code: &'a [u8],
    /// Whether the code is marked as a zstd frame.
    pub compressed: bool,
    /// The names of the kernels and exported functions.
    pub entries: Vec<&'a str>,
    /// What the runtime needs to know about the code.
    pub properties: PropertySets,
    /// The runtime that it was linked for.
    pub abi: Abi,
    /// Whether its entries are records of the new offload model.
    pub has_new_entries: bool,
}

impl<'a> RegisteredImage<'a> {
    /// The code, decompressed if need be.
    pub fn plain_code(&self) -> io::Result<Cow<'a, [u8]>> {
        if !self.compressed {
            return Ok(self.code.into());
        }
        let Some(size @ ..=MAX_PLAIN_BYTES) = self.plain_size() else {
            return Err(io::Error::other(
                "expected a zstd frame that states a size of at most 4 GiB",
            ));
        };
        // Memory is taken as the data comes, whatever the frame claims.
        let mut plain = Vec::new();
        zstd::Decoder::with_buffer(self.code)?
            .single_frame()
            .take(size)
            .read_to_end(&mut plain)?;
        Ok(plain.into())
    }

    /// The size of the code once it is decompressed. `None` if the frame does not state it.
    pub fn plain_size(&self) -> Option<u64> {
        if self.compressed {
            zstd::zstd_safe::get_frame_content_size(self.code).ok()?
        } else {
            Some(self.code.len() as u64)
        }
    }
}
