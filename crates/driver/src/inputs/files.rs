//! Opens files, each once, and finds the device code in them.

use super::store::{Mapping, Store};
use crate::error::{Error, InFile, Result};
use crate::script::{self, Statement};
use crate::{Holder, Target};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;
use syclink_files::FileId;
use syclink_formats::archive::{self, MemberOffset};
use syclink_formats::fat::FatObject;
use syclink_formats::host::Role;
use syclink_formats::magic::Magic;
use syclink_formats::{bundle, host, offload_binary, syclbin};

/// An archive is scanned in batches of about this size, and its pages are given back after each.
const BATCH_BYTES: usize = 16 << 20;
/// What a member of a thin archive counts for in a batch.
const THIN_MEMBER_BYTES: usize = 256 << 10;

/// The name of the member in which `syclink archive` puts the images.
pub(super) const IMAGES_MEMBER: &str = "sycl_images.o";

#[derive(Clone, Debug, Default)]
pub(crate) struct Object<'a> {
    pub name: String,
    /// The name that it has in its archive.
    pub member_name: &'a [u8],
    /// Its own file and that file's time. The member of an ordinary archive has none.
    pub file: Option<(FileId, SystemTime)>,
    pub parts: FatObject<'a>,
    /// Whether the file is a bundle, which the host linker cannot read.
    pub is_bundle: bool,
}

impl Object<'_> {
    pub fn holds_archives_images(&self) -> bool {
        self.member_name == IMAGES_MEMBER.as_bytes()
    }

    /// Whether a device link has to know if the host linker takes it.
    pub fn bears_on_images(&self) -> bool {
        !self.parts.device.is_empty() || self.holds_archives_images()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Archive<'a> {
    pub name: String,
    pub members: Vec<Object<'a>>,
    /// The place of each member, in ascending order.
    pub offsets: Vec<MemberOffset>,
    /// Absent for an object that only acts as an archive.
    pub file: Option<(archive::Archive<'a>, &'a Mapping)>,
}

impl<'a> Archive<'a> {
    pub fn bears_on_images(&self) -> bool {
        self.members.iter().any(Object::bears_on_images)
    }

    pub fn id(&self) -> Option<FileId> {
        match &self.file {
            Some((_, mapping)) => Some(mapping.id),
            None => self.members.first()?.file.map(|(id, _)| id),
        }
    }

    /// Gives `visit` each symbol that a member defines, with the member's position, in the order of the index.
    pub fn for_each_definition(&self, mut visit: impl FnMut(&'a [u8], usize)) -> Result<()> {
        let index = self.file.as_ref().map(|(file, _)| file.index()).transpose().in_file(&self.name)?.flatten();
        let Some(index) = index else {
            for (position, member) in self.members.iter().enumerate() {
                let symbols = host::symbols(member.parts.host).in_file(&member.name)?.unwrap_or_default();
                symbols.iter().filter(|(_, role)| *role != Role::Needs).for_each(|(name, _)| visit(name, position));
            }
            return Ok(());
        };
        let mut position = 0;
        for entry in index {
            let (name, offset) = entry.in_file(&self.name)?;
            if self.offsets.get(position) != Some(&offset) {
                let absent = |_| Error::file(&self.name, "cut short or damaged: its index names an absent member");
                position = self.offsets.binary_search(&offset).map_err(absent)?;
            }
            visit(name, position);
        }
        Ok(())
    }

    pub fn release(&self) {
        self.file.iter().for_each(|(_, mapping)| mapping.release());
    }
}

#[derive(Clone, Debug)]
pub(crate) enum File<'a> {
    Object(Arc<Object<'a>>),
    Archive(Arc<Archive<'a>>),
    SharedLibrary(&'a [u8]),
    Syclbin(&'a [u8]),
    /// The statements, if the text is a linker script.
    Text(Option<Arc<[Statement]>>),
}

impl File<'_> {
    /// A linker that searches for a library passes such a file by.
    pub fn is_for_other_machine(&self) -> bool {
        match self {
            Self::Object(object) => host::is_for_other_machine(object.parts.host),
            Self::Archive(archive) => {
                archive.members.first().is_some_and(|it| host::is_for_other_machine(it.parts.host))
            }
            Self::SharedLibrary(bytes) => host::is_for_other_machine(bytes),
            Self::Syclbin(_) | Self::Text(_) => false,
        }
    }
}

/// The files that have been opened.
#[derive(Debug)]
pub struct Files<'a> {
    pub(crate) store: &'a Store,
    opened: Mutex<FxHashMap<PathBuf, File<'a>>>,
    /// Files that were read early and that nothing has asked for. One may be no input, as the value of `-soname`.
    preloaded: Mutex<FxHashMap<PathBuf, File<'a>>>,
    /// What the host linker is known to read, although its line does not show it.
    pub(crate) unforeseen: &'a [PathBuf],
}

impl<'a> Files<'a> {
    /// No files yet. Their bytes will be in `store`. `unforeseen` are inputs that an earlier attempt has learned of.
    pub fn new(store: &'a Store, unforeseen: &'a [PathBuf]) -> Self {
        Self { store, opened: Mutex::default(), preloaded: Mutex::default(), unforeseen }
    }

    /// The shared libraries that have been opened, in the order of their names.
    pub fn shared_libraries(&self) -> Vec<Holder<'a>> {
        let opened = locked(&self.opened);
        let library = |(path, file): (&PathBuf, &File<'a>)| match *file {
            File::SharedLibrary(bytes) => Some(Holder::of_library(path, bytes)),
            _ => None,
        };
        let mut libraries = Vec::from_iter(opened.iter().filter_map(library));
        libraries.sort_by(|left, right| left.name.cmp(&right.name));
        libraries
    }

    /// Opens files in parallel. One that fails is reported if [`Files::open`] is asked for it.
    pub(crate) fn preload(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let paths: FxHashSet<PathBuf> = paths.into_iter().collect();
        paths.into_par_iter().for_each(|path| {
            let is_known = locked(&self.opened).contains_key(&path) || locked(&self.preloaded).contains_key(&path);
            if !is_known && let Ok(file) = self.read(&path) {
                locked(&self.preloaded).insert(path, file);
            }
        });
    }

    /// Every file that the link has read as an input.
    pub fn used(&self) -> Vec<(&'a Path, FileId)> {
        let preloaded = locked(&self.preloaded);
        self.store.files().filter(|(path, _)| !preloaded.contains_key(*path)).collect()
    }

    pub(crate) fn open(&self, path: &Path) -> Result<File<'a>> {
        if let Some(file) = locked(&self.opened).get(path) {
            return Ok(file.clone());
        }
        let preloaded = locked(&self.preloaded).remove(path);
        let file = preloaded.map_or_else(|| self.read(path), Ok)?;
        locked(&self.opened).insert(path.into(), file.clone());
        Ok(file)
    }

    /// The bitcode for `target` in a device library of any form: `.bc`, `.o` or `.new.o`.
    pub fn device_library(&self, path: &Path, target: &Target) -> Result<Option<&'a [u8]>> {
        let bytes = self.store.map(path)?.bytes();
        match Magic::of(bytes) {
            // The compiler uses the one `.bc` for every SPIR target.
            Some(Magic::Bitcode) => Ok(Some(bytes)),
            Some(Magic::Elf | Magic::Bundle | Magic::CompressedBundle) => {
                let device = self.object(path.display().to_string(), bytes)?.parts.device;
                Ok(device.iter().find(|code| code.id == target.bundle_id).map(|code| code.bytes))
            }
            _ => Err(Error::file(path.display(), "not a device library: neither bitcode nor a fat object")),
        }
    }

    fn read(&self, path: &Path) -> Result<File<'a>> {
        let mapping = self.store.map(path)?;
        let (name, bytes) = (path.display().to_string(), mapping.bytes());
        Ok(match Magic::of(bytes) {
            Some(Magic::Archive) => File::Archive(Arc::new(self.archive(path, mapping)?)),
            Some(Magic::Elf) if host::is_shared_library(bytes) => File::SharedLibrary(bytes),
            _ if syclbin::is_syclbin(bytes) => File::Syclbin(bytes),
            Some(Magic::Elf | Magic::Bitcode | Magic::Bundle | Magic::CompressedBundle | Magic::OffloadBinary) => {
                File::Object(Arc::new(Object {
                    file: Some((mapping.id, mapping.modified)),
                    ..self.object(name, bytes)?
                }))
            }
            None if !bytes.contains(&0) => File::Text(script::parse(&String::from_utf8_lossy(bytes)).map(Into::into)),
            _ => return Err(Error::file(name, "not an object, an archive, a shared library or a linker script")),
        })
    }

    fn object(&self, name: String, mut bytes: &'a [u8]) -> Result<Object<'a>> {
        if Magic::of(bytes) == Some(Magic::CompressedBundle) {
            bytes = self.store.keep(bundle::decompress(bytes).in_file(&name)?);
        }
        let mut parts = FatObject::read(bytes).in_file(&name)?;
        if let Some(binaries) = offload_binary::embedded_in(parts.host) {
            parts.device.extend(offload_binary::read_all(self.store.keep(binaries)).in_file(&name)?);
            if parts.device.is_empty() {
                return Err(Error::unsupported(
                    "lto-object",
                    format_args!("{name} embeds device code in an unknown way"),
                ));
            }
        }
        Ok(Object { parts, name, is_bundle: Magic::of(bytes) == Some(Magic::Bundle), ..Object::default() })
    }

    fn archive(&self, path: &Path, mapping: &'a Mapping) -> Result<Archive<'a>> {
        let name = path.display().to_string();
        let file = archive::Archive::read(mapping.bytes()).in_file(&name)?;
        let read_member = |member: std::result::Result<archive::Member<'a>, _>| {
            let member = member.map_err(|cause: syclink_formats::Malformed| match file.is_thin() {
                // GNU ar gives the members of a nested archive names that only GNU ld reads.
                true => Error::unsupported("thin-archive", format_args!("{name}: {cause}")),
                false => Error::file(&name, cause),
            })?;
            let (bytes, file) = match member.bytes {
                Some(bytes) => (bytes, None),
                None => {
                    let own = self.store.map(&path.with_file_name(OsStr::from_bytes(member.name))).in_file(&name)?;
                    (own.bytes(), Some((own.id, own.modified)))
                }
            };
            let object = self.object(format!("{name}({})", String::from_utf8_lossy(member.name)), bytes)?;
            Ok((member.offset, Object { member_name: member.name, file, ..object }))
        };
        let mut members = file.members();
        let batches = std::iter::from_fn(|| {
            let (mut batch, mut size) = (Vec::new(), 0);
            while let Some(member) = (size < BATCH_BYTES).then(|| members.next()).flatten() {
                size += member.as_ref().ok().and_then(|member| member.bytes).map_or(THIN_MEMBER_BYTES, <[u8]>::len);
                batch.push(member);
            }
            (!batch.is_empty()).then_some(batch)
        });
        let read_batch = |(number, batch): (usize, Vec<_>)| {
            let objects: Vec<Result<_>> = batch.into_iter().map(read_member).collect();
            mapping.release();
            (number, objects)
        };
        let mut batches: Vec<_> = batches.enumerate().par_bridge().map(read_batch).collect();
        batches.sort_unstable_by_key(|&(number, _)| number);
        let (offsets, members) = batches.into_iter().flat_map(|(_, objects)| objects).collect::<Result<_>>()?;
        Ok(Archive { name, members, offsets, file: Some((file, mapping)) })
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under the lock")
}
