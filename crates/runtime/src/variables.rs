//! Specialization constants and device globals, as the properties of an image describe them.

use crate::error::{Error, Result};
use crate::image::Image;
use crate::image_set::ImageSet;
use crate::names;
use std::collections::BTreeMap;
use syclink_formats::property::{
    self, CONSTANT_DEFAULTS, CONSTANTS, ConstantPart, DEVICE_GLOBALS, Meaning,
};

/// The values that the user has set, by the constant's key.
pub(crate) type ConstantValues = BTreeMap<String, Vec<u8>>;

fn layouts(image: &Image) -> impl Iterator<Item = (&str, Vec<ConstantPart>)> {
    property::in_set(&image.properties, CONSTANTS).map(|(key, value)| {
        match Meaning::of(CONSTANTS, key, value, image.abi) {
            Meaning::Constant(parts) => (key, parts),
            _ => (key, Vec::new()),
        }
    })
}

fn end(parts: impl IntoIterator<Item = ConstantPart>) -> usize {
    let ends = parts.into_iter().map(|part| part.range().end);
    ends.max().unwrap_or(0)
}

/// The key of the constant that a user calls `name`, if a value of `bytes` suits it.
pub(crate) fn constant_key(images: &ImageSet, name: &str, bytes: usize) -> Result<String> {
    let all = || images.images().flat_map(|image| layouts(image));
    let key = names::find("specialization constant", name, all().map(|(key, _)| key))?;
    for (_, parts) in all().filter(|&(other, _)| other == key) {
        let least = end(parts.iter().copied().filter(|part| part.id.is_some()));
        if bytes != least && bytes != end(parts) {
            return Err(Error::Argument(format!(
                "the specialization constant '{name}' has {least} bytes, not {bytes}"
            )));
        }
    }
    Ok(key.into())
}

/// The id and the bytes of each scalar that is set in a SPIR-V image.
pub(crate) fn native_constants(image: &Image, set: &ConstantValues) -> Vec<(u32, Vec<u8>)> {
    let mut scalars = Vec::new();
    if !image.is_spirv() {
        return scalars;
    }
    for (key, parts) in layouts(image) {
        let Some(value) = set.get(key) else {
            continue;
        };
        for part in parts {
            if let Some(id) = part.id
                && let Some(bytes) = value.get(part.range())
            {
                scalars.push((id, bytes.to_vec()));
            }
        }
    }
    scalars
}

/// The buffer in which native code finds its constants. `None` if the image has no constants.
pub(crate) fn emulated_constants(image: &Image, set: &ConstantValues) -> Option<Vec<u8>> {
    let mut buffer = image.property(CONSTANT_DEFAULTS, "all")?.data().to_vec();
    let mut start = 0;
    for (key, parts) in layouts(image) {
        if let Some(value) = set.get(key)
            && let Some(slot) = buffer.get_mut(start..)
        {
            let length = value.len().min(slot.len());
            slot[..length].copy_from_slice(&value[..length]);
        }
        start += end(parts);
    }
    Some(buffer)
}

/// A device global.
#[derive(Clone, Copy)]
pub(crate) struct DeviceGlobal<'a> {
    pub key: &'a str,
    /// Its name for the driver.
    pub symbol: &'a str,
    pub bytes: usize,
    /// If not, the variable is a pointer to memory that all images share.
    pub has_image_scope: bool,
}

pub(crate) fn globals(image: &Image) -> impl Iterator<Item = DeviceGlobal<'_>> {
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
        Some(DeviceGlobal {
            key,
            symbol,
            bytes: size as usize,
            has_image_scope: image_scope,
        })
    })
}

/// The device global that a user calls `name`.
pub(crate) fn global<'a>(images: &'a ImageSet, name: &str) -> Result<DeviceGlobal<'a>> {
    let all = || images.images().flat_map(|image| globals(image));
    let key = names::find("device global", name, all().map(|global| global.key))?;
    Ok(all()
        .find(|global| global.key == key)
        .expect("the key is one of theirs"))
}
