//! Specialization constants and device globals, as the properties of an image describe them.

use crate::{Error, Image, ImageSet, Result, names};
use std::collections::BTreeMap;
use syclink_formats::property::{self, CONSTANT_DEFAULTS, CONSTANTS, DEVICE_GLOBALS, Meaning};

/// The values that the user has set, by the constant's key.
pub(crate) type Constants = BTreeMap<String, Vec<u8>>;

/// The id, the offset and the size of each part of a constant. Padding has no id.
type Parts = Vec<(Option<u32>, u32, u32)>;

fn layouts(image: &Image) -> impl Iterator<Item = (&str, Parts)> {
    property::in_set(&image.properties, CONSTANTS).map(|(key, value)| {
        match Meaning::of(CONSTANTS, key, value, image.abi) {
            Meaning::Constant(parts) => (key, parts),
            _ => (key, Vec::new()),
        }
    })
}

fn end(parts: impl IntoIterator<Item = (Option<u32>, u32, u32)>) -> usize {
    parts
        .into_iter()
        .map(|(_, offset, size)| offset as usize + size as usize)
        .max()
        .unwrap_or(0)
}

/// The key of the constant that a user calls `name`, if a value of `bytes` suits it.
pub(crate) fn constant_key(images: &ImageSet, name: &str, bytes: usize) -> Result<String> {
    let all = || images.images().flat_map(|image| layouts(image));
    let key = names::find("specialization constant", name, all().map(|(key, _)| key))?;
    for (_, parts) in all().filter(|&(other, _)| other == key) {
        let least = end(parts.iter().copied().filter(|(id, ..)| id.is_some()));
        if bytes != least && bytes != end(parts) {
            return Err(Error::Argument(format!(
                "the specialization constant '{name}' has {least} bytes, not {bytes}"
            )));
        }
    }
    Ok(key.into())
}

/// The id and the bytes of each scalar that is set in a SPIR-V image.
pub(crate) fn native_constants(image: &Image, set: &Constants) -> Vec<(u32, Vec<u8>)> {
    let known = layouts(image)
        .filter(|_| image.is_spirv())
        .filter_map(|(key, parts)| Some((set.get(key)?, parts)));
    let scalar = |value: &[u8], (id, offset, size): (Option<u32>, u32, u32)| {
        Some((
            id?,
            value.get(offset as usize..)?.get(..size as usize)?.to_vec(),
        ))
    };
    known
        .flat_map(|(value, parts)| {
            parts
                .into_iter()
                .filter_map(move |part| scalar(value, part))
        })
        .collect()
}

/// The buffer in which native code finds its constants. `None` if the image has no constants.
pub(crate) fn emulated_constants(image: &Image, set: &Constants) -> Option<Vec<u8>> {
    let (mut buffer, mut start) = (image.property(CONSTANT_DEFAULTS, "all")?.data().to_vec(), 0);
    for (key, parts) in layouts(image) {
        if let Some((value, slot)) = set.get(key).zip(buffer.get_mut(start..)) {
            slot.iter_mut()
                .zip(value)
                .for_each(|(old, new)| *old = *new);
        }
        start += end(parts);
    }
    Some(buffer)
}

/// A device global.
#[derive(Clone, Copy)]
pub(crate) struct Global<'a> {
    pub key: &'a str,
    /// Its name for the driver.
    pub symbol: &'a str,
    pub bytes: usize,
    /// If not, the variable is a pointer to memory that all images share.
    pub has_image_scope: bool,
}

pub(crate) fn globals(image: &Image) -> impl Iterator<Item = Global<'_>> {
    property::in_set(&image.properties, DEVICE_GLOBALS).filter_map(|(key, value)| {
        let Meaning::DeviceGlobal { size, image_scope } =
            Meaning::of(DEVICE_GLOBALS, key, value, image.abi)
        else {
            return None;
        };
        let mapped = image.property("SYCL/program metadata", &format!("{key}@global_id_mapping"));
        let symbol = mapped
            .and_then(|name| str::from_utf8(name.data()).ok())
            .unwrap_or(key);
        Some(Global {
            key,
            symbol,
            bytes: size as usize,
            has_image_scope: image_scope,
        })
    })
}

/// The device global that a user calls `name`.
pub(crate) fn global<'a>(images: &'a ImageSet, name: &str) -> Result<Global<'a>> {
    let all = || images.images().flat_map(|image| globals(image));
    let key = names::find("device global", name, all().map(|global| global.key))?;
    Ok(all()
        .find(|global| global.key == key)
        .expect("the key is one of theirs"))
}
