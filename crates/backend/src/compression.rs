//! Compresses images through the cache.

use serde_bytes::ByteBuf;
use std::io;
use syclink_cache::{Cache, CacheKey, Digest, EntryKind};
use syclink_formats::image::Image;

/// A smaller image takes no longer to compress than to fetch from the cache.
const MIN_CACHED_BYTES: usize = 64 << 10;

/// Does what [`Image::compress`] does.
pub fn compress(image: &mut Image, level: i32, cache: &Cache) -> io::Result<()> {
    if !cache.is_on() || image.code.len() < MIN_CACHED_BYTES {
        return image.compress(level);
    }
    let key = CacheKey::new(EntryKind::Compression, &(level, Digest::of(&image.code)));
    let code = cache.get_or(Some(key), || -> io::Result<_> {
        image.compress(level)?;
        Ok(ByteBuf::from(std::mem::take(&mut image.code)))
    })?;
    image.code = code.into_vec();
    Ok(())
}
