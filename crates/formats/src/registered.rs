//! Finds the images that a program, a shared library or a wrapper object registers with the SYCL
//! runtime.
//!
//! Symbols may have been stripped, so descriptors are found by their shape.

mod memory;

use crate::abi::Abi;
use crate::property::{BYTES_TYPE, INTEGER_TYPE, PropertySet, PropertySets, Value};
use crate::wrapper::{DESCRIPTOR_SIZE, DESCRIPTOR_VERSION, FORMAT_COMPRESSED, KIND_SYCL};
use memory::Memory;
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Read};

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
        let size = self.plain_size().filter(|&size| size <= MAX_PLAIN_BYTES);
        let size = size.ok_or_else(|| {
            io::Error::other("expected a zstd frame that states a size of at most 4 GiB")
        })?;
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

/// Why the images of a file cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The container is wrong.
    #[error("not a readable 64-bit ELF file: {0}")]
    Elf(#[from] object::Error),
    /// A descriptor leads to something that the runtime could not use.
    #[error("malformed {what} at address {address:#x}")]
    Record {
        /// The kind of record.
        what: &'static str,
        /// Where it is in memory.
        address: u64,
    },
    /// The file was linked for a runtime that is newer than syclink.
    #[error(
        "the image record at address {address:#x} has version {version}, whose layout syclink does not know"
    )]
    Version {
        /// What the record states.
        version: u16,
        /// Where it is in memory.
        address: u64,
    },
}

const MAX_PLAIN_BYTES: u64 = 4 << 30;
/// A word with a higher version is taken for other data, not for the image record of a future
/// release.
const MAX_RECORD_VERSION: u16 = 15;
const SET_SIZE: u64 = 24;
const PROPERTY_SIZE: u64 = 32;
/// The second word of an entry of the new offload model: version 1, kind 8. The old model has the
/// name there.
const NEW_ENTRY_MARK: u64 = 0x0008_0001;

/// Every image of an ELF file, in the order of their descriptors' addresses.
pub fn images(file: &[u8]) -> Result<Vec<RegisteredImage<'_>>, Error> {
    // Most members of a large archive end here, unread.
    if !memory::may_register(file)? {
        return Ok(Vec::new());
    }
    let memory = Memory::new(file)?;
    let mut images = Vec::new();
    for descriptor in descriptors(&memory) {
        let Descriptor { first, count, abi } = descriptor?;
        for index in 0..count {
            images.push(image(&memory, first + index * abi.record_size(), abi)?);
        }
    }
    Ok(images)
}

/// The runtime that the first image of an ELF file was linked for. `None` if the file registers no
/// image.
pub fn abi(file: &[u8]) -> Result<Option<Abi>, Error> {
    if !memory::may_register(file)? {
        return Ok(None);
    }
    let first = descriptors(&Memory::new(file)?).next().transpose()?;
    Ok(first.map(|descriptor| descriptor.abi))
}

/// The names of the kernels that the host code of a linked file can launch, and that are not among
/// its `images`.
///
/// The compiler stores each as a string that starts like the symbol of a type's name. No other
/// string of a program does.
pub fn kernels_named<'a>(
    file: &'a [u8],
    images: &[RegisteredImage<'a>],
) -> Result<BTreeSet<&'a str>, Error> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let mut code: Vec<_> = images
        .iter()
        .map(|image| image.code.as_ptr_range())
        .collect();
    code.sort_unstable_by_key(|range| range.start);
    let keys = images
        .iter()
        .flat_map(|image| &image.properties)
        .flat_map(|set| &set.properties)
        .map(|(key, _)| &**key);
    let mut own: FxHashSet<&str> = keys
        .chain(
            images
                .iter()
                .flat_map(|image| image.entries.iter().copied()),
        )
        .collect();
    // The sets of virtual functions are named after types too.
    for (_, value) in images
        .iter()
        .flat_map(|image| &image.properties)
        .flat_map(|set| &set.properties)
    {
        if let Value::Bytes { data, .. } = value {
            own.extend(
                str::from_utf8(data)
                    .unwrap_or_default()
                    .trim_end_matches('\0')
                    .split(','),
            );
        }
    }
    let mut names = BTreeSet::new();
    for data in Memory::new(file)?.constants() {
        for start in memchr::memmem::find_iter(data, b"_ZTS")
            .filter(|&start| !data[..start].last().is_some_and(is_letter))
        {
            let (name, rest) = data[start..].split_at(
                data[start..]
                    .iter()
                    .take_while(|byte| is_letter(byte))
                    .count(),
            );
            let in_image =
                code[..code.partition_point(|range| range.start <= name.as_ptr())].last();
            if rest.first() == Some(&0)
                && name.len() > 4
                && !in_image.is_some_and(|range| range.contains(&name.as_ptr()))
            {
                names.extend(str::from_utf8(name).ok().filter(|name| !own.contains(name)));
            }
        }
    }
    Ok(names)
}

/// An array of image records.
struct Descriptor {
    first: u64,
    count: u64,
    abi: Abi,
}

/// The first word of an image record.
struct Head {
    version: u16,
    format: u8,
}

impl Head {
    fn read(word: u64) -> Option<Self> {
        let [version_low, version_high, KIND_SYCL, format, 0, 0, 0, 0] = word.to_le_bytes() else {
            return None;
        };
        let version = u16::from_le_bytes([version_low, version_high]);
        (1..=MAX_RECORD_VERSION)
            .contains(&version)
            .then_some(Self { version, format })
    }
}

fn descriptors(memory: &Memory<'_>) -> impl Iterator<Item = Result<Descriptor, Error>> {
    memory
        .words()
        .filter_map(|(address, word)| descriptor(memory, address, word))
}

/// `None` unless this word opens a descriptor.
fn descriptor(memory: &Memory<'_>, address: u64, word: u64) -> Option<Result<Descriptor, Error>> {
    let count = word >> 16;
    if word & 0xFFFF != u64::from(DESCRIPTOR_VERSION) || !(1..=u64::from(u16::MAX)).contains(&count)
    {
        return None;
    }
    let [_, first, 0, 0] = memory.record::<{ DESCRIPTOR_SIZE as usize / 8 }>(address)? else {
        return None;
    };
    let [head] = memory.record(first)?;
    let Head { version, .. } = Head::read(head)?;
    Some(match Abi::of_record_version(version) {
        Some(abi) => Ok(Descriptor { first, count, abi }),
        None => Err(Error::Version {
            version,
            address: first,
        }),
    })
}

fn image<'a>(memory: &Memory<'a>, address: u64, abi: Abi) -> Result<RegisteredImage<'a>, Error> {
    /// Both layouts end with the ranges of the code, the entries and the property sets.
    const RANGES_SIZE: u64 = 48;
    let malformed = |what| Error::Record { what, address };
    let [head, target, compile_options, link_options] =
        memory.record(address).ok_or(malformed("image"))?;
    let ranges = memory.record(address + abi.record_size() - RANGES_SIZE);
    let [code, code_end, entries, entries_end, sets, sets_end] =
        ranges.ok_or(malformed("image"))?;
    let has_new_entries =
        entries != entries_end && memory.record(entries) == Some([0, NEW_ENTRY_MARK]);
    let options = |address| {
        if address == 0 {
            Some("")
        } else {
            memory.string(address)
        }
    };
    Ok(RegisteredImage {
        compressed: Head::read(head).ok_or(malformed("image"))?.format == FORMAT_COMPRESSED,
        target: memory
            .string(target)
            .ok_or(malformed("target of the image"))?,
        compile_options: options(compile_options)
            .ok_or(malformed("compile options of the image"))?,
        link_options: options(link_options).ok_or(malformed("link options of the image"))?,
        code: memory
            .range(code, code_end)
            .ok_or(malformed("code range of the image"))?,
        entries: entry_names(memory, entries, entries_end, has_new_entries)
            .ok_or(malformed("entries of the image"))?,
        properties: array(memory, sets, sets_end, SET_SIZE)
            .ok_or(malformed("property sets of the image"))?
            .map(|address| property_set(memory, address))
            .collect::<Result<_, _>>()?,
        abi,
        has_new_entries,
    })
}

fn entry_names<'a>(
    memory: &Memory<'a>,
    begin: u64,
    end: u64,
    is_new: bool,
) -> Option<Vec<&'a str>> {
    let (size, name_field) = if is_new { (56, 24) } else { (32, 8) };
    let name = |entry| {
        memory
            .record(entry + name_field)
            .and_then(|[name]| memory.string(name))
    };
    array(memory, begin, end, size)?.map(name).collect()
}

fn property_set(memory: &Memory<'_>, address: u64) -> Result<PropertySet, Error> {
    let malformed = || Error::Record {
        what: "property set",
        address,
    };
    let [name, begin, end] = memory.record(address).ok_or_else(malformed)?;
    Ok(PropertySet {
        name: memory.string(name).ok_or_else(malformed)?.to_owned().into(),
        properties: array(memory, begin, end, PROPERTY_SIZE)
            .ok_or_else(malformed)?
            .map(|address| {
                property(memory, address).ok_or(Error::Record {
                    what: "property",
                    address,
                })
            })
            .collect::<Result<_, _>>()?,
    })
}

fn property(memory: &Memory<'_>, address: u64) -> Option<(Cow<'static, str>, Value)> {
    let [key, value, kind, size] = memory.record(address)?;
    let value = match u32::try_from(kind).ok()? {
        INTEGER_TYPE => Value::Integer(size.try_into().ok()?),
        BYTES_TYPE => Value::from_counted(memory.range(value, value.checked_add(size)?)?)?,
        _ => return None,
    };
    Some((memory.string(key)?.to_owned().into(), value))
}

/// The addresses of an array's elements, if the file holds them all.
fn array(
    memory: &Memory<'_>,
    begin: u64,
    end: u64,
    size: u64,
) -> Option<impl Iterator<Item = u64> + use<>> {
    let length = memory.range(begin, end)?.len() as u64;
    length
        .is_multiple_of(size)
        .then(|| (0..length / size).map(move |index| begin + index * size))
}
