//! Compresses images through the cache.

use serde_bytes::ByteBuf;
use std::io;
use syclink_cache::{Cache, Digest, Key, Kind};
use syclink_formats::image::Image;

/// A smaller image is compressed about as soon as it is fetched.
const MIN_CACHED_BYTES: usize = 64 << 10;

/// Does what [`Image::compress`] does.
pub fn compress(image: &mut Image, level: i32, cache: &Cache) -> io::Result<()> {
    let is_worth_it = cache.is_on() && image.code.len() >= MIN_CACHED_BYTES;
    let key = is_worth_it.then(|| Key::new(Kind::Compression, &(level, Digest::of(&image.code))));
    let code = cache.get_or(key, || {
        image
            .compress(level)
            .map(|()| ByteBuf::from(std::mem::take(&mut image.code)))
    })?;
    image.code = code.into_vec();
    Ok(())
}
