//! The device code in a file of any kind.

use crate::item::{AnyError, CodeFormat, DeviceItem};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use syclink_files::Store;
use syclink_formats::archive::{Archive, ArchiveMember};
use syclink_formats::fat::FatObject;
use syclink_formats::host;
use syclink_formats::kernel_sources::{self, KernelHash};
use syclink_formats::magic::Magic;
use syclink_formats::native::{self, NativeImage};
use syclink_formats::registered::{self};
use syclink_formats::syclbin::{self, BundleState, Syclbin};
use syclink_plan::{Error, InFile, Result};

/// The device code in a file.
pub struct FileContents<'a> {
    /// The file's name in messages.
    pub name: String,
    /// The whole file.
    pub bytes: &'a [u8],
    /// What kind of file it is.
    pub kind: FileKind,
    /// Its images and modules.
    pub items: Vec<DeviceItem<'a>>,
}

/// The kinds of file that can hold device code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FileKind {
    Object,
    Archive,
    /// A program or a shared library.
    Linked,
    Syclbin {
        version: u32,
        state: Option<BundleState>,
    },
    Spirv,
    Bitcode,
    /// Machine code without a host file around it.
    Native,
}

impl FileKind {
    /// Its name in the JSON schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Archive => "archive",
            Self::Linked => "linked",
            Self::Syclbin { .. } => "syclbin",
            Self::Spirv => "spirv",
            Self::Bitcode => "bitcode",
            Self::Native => "native",
        }
    }
}

impl<'a> FileContents<'a> {
    /// Reads a file of any kind.
    pub fn read(path: &Path, store: &'a Store) -> Result<Self> {
        Self::of(path, store.read(path)?, store)
    }

    /// The same, for a file whose bytes are at hand.
    pub fn of(path: &Path, bytes: &'a [u8], store: &'a Store) -> Result<Self> {
        let name = path.display().to_string();
        let (kind, items) = match Magic::of(bytes) {
            _ if syclbin::is_syclbin(bytes) => {
                let file = Syclbin::read(bytes).in_file(&name)?;
                let kind = FileKind::Syclbin {
                    version: file.version,
                    state: file.state(),
                };
                (
                    kind,
                    file.images().into_iter().map(DeviceItem::linked).collect(),
                )
            }
            _ if native::is_image(bytes) => {
                let item = DeviceItem::machine_code(bytes, store).in_file(&name)?;
                (FileKind::Native, vec![item])
            }
            Some(Magic::Archive) => (FileKind::Archive, members(path, bytes, store)?),
            Some(magic) => {
                let items = items(bytes, store).in_file(&name)?;
                // Other bitcode is an object from `-flto`.
                let is_module = items
                    .first()
                    .is_some_and(|item| item.image.code.len() == bytes.len());
                let kind = match magic {
                    Magic::SpirV => FileKind::Spirv,
                    Magic::Bitcode if is_module => FileKind::Bitcode,
                    Magic::Elf if host::is_linked(bytes) => FileKind::Linked,
                    _ => FileKind::Object,
                };
                (kind, items)
            }
            None => {
                let cause = "at offset 0, expected the start of an ELF file, an archive, SYCLBIN, \
                    SPIR-V or bitcode";
                return Err(Error::file(name, cause));
            }
        };
        Ok(Self {
            name,
            bytes,
            kind,
            items,
        })
    }

    /// For each item, its machine code. That of other items is empty.
    pub fn native_images(&self) -> Result<Vec<NativeImage>> {
        let read = |(number, item): (usize, &DeviceItem<'_>)| {
            if item.format() != CodeFormat::Native {
                return Ok(NativeImage::default());
            }
            let place = self.place_of_item(number);
            NativeImage::read(&item.image.plain_code().in_file(&place)?).in_file(&place)
        };
        let natives: Vec<_> = self.items.par_iter().enumerate().map(read).collect();
        natives.into_iter().collect()
    }

    /// The source file of each kernel, as far as the file knows it.
    pub fn kernel_sources(&self) -> FxHashMap<KernelHash, &str> {
        let mut sources = FxHashMap::default();
        for items in self
            .items
            .chunk_by(|one, next| std::ptr::eq(one.host_file, next.host_file))
        {
            if items.iter().any(|item| item.is_linked) {
                sources.extend(kernel_sources::read(items[0].host_file));
            }
        }
        let mut kernels = Vec::new();
        let mut paths = Vec::new();
        for item in &self.items {
            for (kernel, path) in item.kernels.iter().zip(&item.sources) {
                kernels.push(KernelHash::of(kernel));
                paths.push(path.as_str());
            }
        }
        for (kernel, path) in kernels.into_iter().zip(kernel_sources::short_paths(&paths)) {
            sources.entry(kernel).or_insert(path);
        }
        sources
    }

    /// An object that registers images may also hold the modules that they were made from, which
    /// then mean nothing.
    pub fn is_finished(&self) -> bool {
        self.kind != FileKind::Archive && self.items.iter().any(|item| item.is_linked)
    }

    /// Names an item in a message that gives an offset in its code. The number is that of
    /// `extract`.
    pub fn place_of_item(&self, number: usize) -> String {
        let item = &self.items[number];
        let noun = if item.is_linked { "image" } else { "module" };
        let offset = item
            .image
            .code
            .as_ptr()
            .addr()
            .wrapping_sub(self.bytes.as_ptr().addr());
        let place = self.place(item);
        match offset {
            0 => place,
            _ if offset < self.bytes.len() => {
                format!("{place}: {noun} {number}, which starts at offset {offset}")
            }
            _ => format!("{place}: {noun} {number}"),
        }
    }

    /// Names an item in a message.
    pub fn place(&self, item: &DeviceItem<'_>) -> String {
        match &item.member {
            Some(member) => format!("{}({member})", self.name),
            None => self.name.clone(),
        }
    }
}

fn members<'a>(path: &Path, bytes: &'a [u8], store: &'a Store) -> Result<Vec<DeviceItem<'a>>> {
    let archive = Archive::read(bytes).in_file(path.display())?;
    let members: Result<Vec<_>, _> = archive.members().collect();
    let members = members.in_file(path.display())?;
    let read: Vec<_> = members
        .par_iter()
        .map(|member| member_items(path, member, store))
        .collect();
    let mut all = Vec::new();
    for items in read {
        all.extend(items?);
    }
    Ok(all)
}

fn member_items<'a>(
    archive: &Path,
    member: &ArchiveMember<'a>,
    store: &'a Store,
) -> Result<Vec<DeviceItem<'a>>> {
    let name = String::from_utf8_lossy(member.name);
    let bytes = match member.bytes {
        Some(bytes) => bytes,
        None => store.read(&archive.with_file_name(OsStr::from_bytes(member.name)))?,
    };
    let mut items = items(bytes, store).in_file(format_args!("{}({name})", archive.display()))?;
    for item in &mut items {
        item.member = Some(name.to_string());
    }
    Ok(items)
}

fn items<'a>(bytes: &'a [u8], store: &'a Store) -> Result<Vec<DeviceItem<'a>>, AnyError> {
    let object = FatObject::unpack(bytes, |buffer| store.keep(buffer))?;
    let images = |bytes| {
        Ok::<_, AnyError>(Vec::from_iter(
            registered::images(bytes)?
                .into_iter()
                .map(DeviceItem::linked),
        ))
    };
    let mut items = match Magic::of(bytes) {
        Some(Magic::Elf) => images(bytes)?,
        Some(Magic::SpirV | Magic::Bitcode) if object.device.is_empty() => {
            Vec::from_iter(DeviceItem::module(None, bytes, store)?)
        }
        _ => Vec::new(),
    };
    for code in &object.device {
        if code.id.is_finished() {
            items.extend(images(code.bytes)?);
        } else {
            items.extend(DeviceItem::module(Some(&code.id), code.bytes, store).in_file(&code.id)?);
        }
    }
    for item in &mut items {
        item.host_file = bytes;
    }
    Ok(items)
}
