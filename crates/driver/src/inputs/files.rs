//! Opens files, each once, and finds the device code in them.

use super::store::{Mapping, Store};
use crate::Target;
use crate::error::{Error, InFile, Result};
use crate::script::{self, Statement};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use syclink_formats::archive::{self, MemberOffset};
use syclink_formats::fat::FatObject;
use syclink_formats::magic::Magic;
use syclink_formats::{bundle, host, offload_binary, syclbin};

/// An archive is scanned in batches of about this size, and its pages are given back after each.
const BATCH_BYTES: usize = 16 << 20;
/// What a member of a thin archive counts for in a batch.
const THIN_MEMBER_BYTES: usize = 256 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Object<'a> {
    pub name: String,
    pub parts: FatObject<'a>,
    /// Whether the file is a bundle, which the host linker cannot read.
    pub is_bundle: bool,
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

impl Archive<'_> {
    pub fn has_device_code(&self) -> bool {
        self.members.iter().any(|member| !member.parts.device.is_empty())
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

/// The files that have been opened.
#[derive(Debug)]
pub struct Files<'a> {
    pub(crate) store: &'a Store,
    opened: Mutex<FxHashMap<PathBuf, File<'a>>>,
}

impl<'a> Files<'a> {
    /// No files yet. Their bytes will be in `store`.
    pub fn new(store: &'a Store) -> Self {
        Self { store, opened: Mutex::default() }
    }

    /// Opens files in parallel. One that fails is reported if [`Files::open`] is asked for it.
    pub(crate) fn preload(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let paths: FxHashSet<PathBuf> = paths.into_iter().collect();
        paths.par_iter().for_each(|path| _ = self.open(path));
    }

    pub(crate) fn open(&self, path: &Path) -> Result<File<'a>> {
        let opened = || self.opened.lock().expect("nothing panics under the lock");
        if let Some(file) = opened().get(path) {
            return Ok(file.clone());
        }
        let file = self.read(path)?;
        opened().insert(path.into(), file.clone());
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
                File::Object(Arc::new(self.object(name, bytes)?))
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
        Ok(Object { parts, name, is_bundle: Magic::of(bytes) == Some(Magic::Bundle) })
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
            let bytes = match member.bytes {
                Some(bytes) => bytes,
                None => self.store.map(&path.with_file_name(OsStr::from_bytes(member.name))).in_file(&name)?.bytes(),
            };
            Ok((member.offset, self.object(format!("{name}({})", String::from_utf8_lossy(member.name)), bytes)?))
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
