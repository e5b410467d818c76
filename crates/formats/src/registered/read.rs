//! Follows the runtime's records from each descriptor to its images.
//!
//! Symbols may have been stripped, so descriptors are found by their shape.

use super::error::Error;
use super::image::RegisteredImage;
use super::loaded_data::{self, LoadedData};
use crate::abi::Abi;
use crate::layout::runtime::{
    BYTES_TYPE, DESCRIPTOR_VERSION, DescriptorHead, DescriptorRecord, FORMAT_COMPRESSED,
    INTEGER_TYPE, ImageContents, ImageDescription, ImageHead, KIND_SYCL, NewEntryHead,
    NewEntryRecord, OldEntryRecord, Pointer, PointerRange, PropertyRecord, PropertySetRecord,
};
use crate::property::{PropertySet, Value};
use object::LittleEndian as LE;
use std::borrow::Cow;
use std::mem::offset_of;

/// A word with a higher version is taken for other data, not for the image record of a future
/// release.
const MAX_RECORD_VERSION: u16 = 15;

/// Every image of an ELF file, in the order of their descriptors' addresses.
pub fn images(file: &[u8]) -> Result<Vec<RegisteredImage<'_>>, Error> {
    // Most members of a large archive end here, unread.
    if !loaded_data::may_register(file)? {
        return Ok(Vec::new());
    }
    let memory = LoadedData::new(file)?;
    let mut images = Vec::new();
    for array in image_arrays(&memory) {
        let ImageArray { first, count, abi } = array?;
        for index in 0..count {
            images.push(image(&memory, first + index * abi.record_size(), abi)?);
        }
    }
    Ok(images)
}

/// The runtime that the first image of an ELF file was linked for. `None` if the file registers no
/// image.
pub fn abi(file: &[u8]) -> Result<Option<Abi>, Error> {
    if !loaded_data::may_register(file)? {
        return Ok(None);
    }
    let first = image_arrays(&LoadedData::new(file)?).next().transpose()?;
    Ok(first.map(|array| array.abi))
}

/// The image records of one descriptor.
struct ImageArray {
    first: u64,
    count: u64,
    abi: Abi,
}

fn image_arrays(memory: &LoadedData<'_>) -> impl Iterator<Item = Result<ImageArray, Error>> {
    memory
        .words::<DescriptorHead>()
        .filter(|(_, head)| may_open_descriptor(head))
        .filter_map(|(address, head)| image_array(memory, address, head))
}

fn may_open_descriptor(head: &DescriptorHead) -> bool {
    head.version.get(LE) == DESCRIPTOR_VERSION
        && head.image_count.get(LE) != 0
        && head.padding == [0; 4]
}

fn may_open_image(head: &ImageHead) -> bool {
    head.offload_kind == KIND_SYCL
        && head.padding == [0; 4]
        && (1..=MAX_RECORD_VERSION).contains(&head.version.get(LE))
}

/// `None` unless what follows `head` is the rest of a descriptor, and leads to an image.
fn image_array(
    memory: &LoadedData<'_>,
    address: u64,
    head: &DescriptorHead,
) -> Option<Result<ImageArray, Error>> {
    let descriptor: DescriptorRecord = memory.record(address)?;
    if descriptor.host_entries.addresses() != (0..0) {
        return None;
    }
    let first = descriptor.images.get(LE);
    let image: ImageHead = memory.record(first)?;
    if !may_open_image(&image) {
        return None;
    }
    let version = image.version.get(LE);
    let count = head.image_count.get(LE).into();
    Some(match Abi::of_record_version(version) {
        Some(abi) => Ok(ImageArray { first, count, abi }),
        None => Err(Error::Version {
            version,
            address: first,
        }),
    })
}

fn image<'a>(
    memory: &LoadedData<'a>,
    address: u64,
    abi: Abi,
) -> Result<RegisteredImage<'a>, Error> {
    let malformed = |what| Error::Record { what, address };
    let description: ImageDescription = memory.record(address).ok_or(malformed("image"))?;
    let contents: ImageContents = memory
        .record(address + abi.contents_offset())
        .ok_or(malformed("image"))?;
    if !may_open_image(&description.head) {
        return Err(malformed("image"));
    }

    let options = |pointer: Pointer| match pointer.get(LE) {
        0 => Some(""),
        _ => memory.string(pointer),
    };
    let has_new_entries = has_new_entries(memory, contents.entries);
    Ok(RegisteredImage {
        compressed: description.head.format == FORMAT_COMPRESSED,
        target: memory
            .string(description.target)
            .ok_or(malformed("target of the image"))?,
        compile_options: options(description.compile_options)
            .ok_or(malformed("compile options of the image"))?,
        link_options: options(description.link_options)
            .ok_or(malformed("link options of the image"))?,
        code: memory
            .range(contents.code.addresses())
            .ok_or(malformed("code range of the image"))?,
        entries: entry_names(memory, contents.entries, has_new_entries)
            .ok_or(malformed("entries of the image"))?,
        properties: elements(
            memory,
            contents.property_sets,
            size_of::<PropertySetRecord>(),
        )
        .ok_or(malformed("property sets of the image"))?
        .map(|address| property_set(memory, address))
        .collect::<Result<_, _>>()?,
        abi,
        has_new_entries,
    })
}

/// All entries of an image have the form of the first.
fn has_new_entries(memory: &LoadedData<'_>, entries: PointerRange) -> bool {
    let entries = entries.addresses();
    entries.start != entries.end
        && memory
            .record(entries.start)
            .is_some_and(NewEntryHead::is_valid)
}

fn entry_names<'a>(
    memory: &LoadedData<'a>,
    entries: PointerRange,
    are_new: bool,
) -> Option<Vec<&'a str>> {
    let (size, name_field) = if are_new {
        (
            size_of::<NewEntryRecord>(),
            offset_of!(NewEntryRecord, name),
        )
    } else {
        (
            size_of::<OldEntryRecord>(),
            offset_of!(OldEntryRecord, name),
        )
    };
    let mut names = Vec::new();
    for entry in elements(memory, entries, size)? {
        let name: Pointer = memory.record(entry + name_field as u64)?;
        names.push(memory.string(name)?);
    }
    Some(names)
}

fn property_set(memory: &LoadedData<'_>, address: u64) -> Result<PropertySet, Error> {
    let malformed = || Error::Record {
        what: "property set",
        address,
    };
    let set: PropertySetRecord = memory.record(address).ok_or_else(malformed)?;
    let name = memory.string(set.name).ok_or_else(malformed)?;
    let addresses =
        elements(memory, set.properties, size_of::<PropertyRecord>()).ok_or_else(malformed)?;
    let mut properties = Vec::new();
    for address in addresses {
        let what = "property";
        properties.push(property(memory, address).ok_or(Error::Record { what, address })?);
    }
    Ok(PropertySet {
        name: name.to_owned().into(),
        properties,
    })
}

fn property(memory: &LoadedData<'_>, address: u64) -> Option<(Cow<'static, str>, Value)> {
    let property: PropertyRecord = memory.record(address)?;
    if property.padding != [0; 4] {
        return None;
    }
    let size = property.size.get(LE);
    let value = match property.kind.get(LE) {
        INTEGER_TYPE => Value::Integer(size.try_into().ok()?),
        BYTES_TYPE => {
            let start = property.value.get(LE);
            Value::from_counted(memory.range(start..start.checked_add(size)?)?)?
        }
        _ => return None,
    };
    Some((memory.string(property.name)?.to_owned().into(), value))
}

/// The addresses of an array's elements, if the file holds them all.
fn elements(
    memory: &LoadedData<'_>,
    array: PointerRange,
    element_size: usize,
) -> Option<impl Iterator<Item = u64> + use<>> {
    let length = memory.range(array.addresses())?.len();
    if !length.is_multiple_of(element_size) {
        return None;
    }
    Some(array.addresses().step_by(element_size))
}
