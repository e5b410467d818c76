//! Opens files, each once, and finds the device code in them.

use crate::object_file::{Archive, File, Object};
use crate::script;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use syclink_files::{FileId, Mapping, Store};
use syclink_formats::fat::FatObject;
use syclink_formats::magic::Magic;
use syclink_formats::target::TargetId;
use syclink_formats::{archive, host, syclbin};
use syclink_plan::{Error, InFile, Reason, Result};

/// An archive is scanned in batches of about this size, and its pages are given back after each.
const BATCH_BYTES: usize = 16 << 20;
/// What a member of a thin archive counts for in a batch.
const THIN_MEMBER_BYTES: usize = 256 << 10;

/// The files that have been opened.
#[derive(Debug)]
pub struct Files<'a> {
    /// Owns their bytes.
    pub store: &'a Store,
    opened: Mutex<FxHashMap<PathBuf, File<'a>>>,
    /// Files that were read early and that nothing has asked for. One may be no input, as the value
    /// of `-soname`.
    preloaded: Mutex<FxHashMap<PathBuf, File<'a>>>,
    /// What the host linker is known to read, although its line does not show it.
    pub unpredicted: &'a [PathBuf],
}

impl<'a> Files<'a> {
    /// No files yet. Their bytes will be in `store`. `unpredicted` are inputs that an earlier
    /// attempt has learned of.
    pub fn new(store: &'a Store, unpredicted: &'a [PathBuf]) -> Self {
        Self {
            store,
            opened: Mutex::default(),
            preloaded: Mutex::default(),
            unpredicted,
        }
    }

    /// The shared libraries that have been opened, in the order of their names.
    pub(crate) fn shared_libraries(&self) -> Vec<(PathBuf, &'a [u8])> {
        let mut libraries = Vec::new();
        for (path, file) in locked(&self.opened).iter() {
            if let File::SharedLibrary(bytes) = *file {
                libraries.push((path.clone(), bytes));
            }
        }
        libraries.sort_by(|(left, _), (right, _)| left.as_os_str().cmp(right.as_os_str()));
        libraries
    }

    /// Opens files in parallel. One that fails is reported if [`Files::open`] is asked for it.
    pub fn preload(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let paths: FxHashSet<PathBuf> = paths.into_iter().collect();
        paths.into_par_iter().for_each(|path| {
            let is_known = locked(&self.opened).contains_key(&path)
                || locked(&self.preloaded).contains_key(&path);
            if !is_known && let Ok(file) = self.read(&path) {
                locked(&self.preloaded).insert(path, file);
            }
        });
    }

    /// Every file that the link has read as an input.
    pub fn used(&self) -> Vec<(&'a Path, FileId)> {
        let preloaded = locked(&self.preloaded);
        self.store
            .files()
            .filter(|(path, _)| !preloaded.contains_key(*path))
            .collect()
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
    pub fn device_library(&self, path: &Path, target: &TargetId) -> Result<Option<&'a [u8]>> {
        let bytes = self.store.map(path)?.bytes();
        match Magic::of(bytes) {
            // The compiler uses the one `.bc` for every SPIR target.
            Some(Magic::Bitcode) => Ok(Some(bytes)),
            Some(Magic::Elf | Magic::Bundle | Magic::CompressedBundle) => {
                let device = self.object(path.display().to_string(), bytes)?.parts.device;
                Ok(device
                    .iter()
                    .find(|code| code.id == *target)
                    .map(|code| code.bytes))
            }
            _ => Err(Error::file(
                path.display(),
                "not a device library: neither bitcode nor a fat object",
            )),
        }
    }

    fn read(&self, path: &Path) -> Result<File<'a>> {
        let mapping = self.store.map(path)?;
        let (name, bytes) = (path.display().to_string(), mapping.bytes());
        Ok(match Magic::of(bytes) {
            Some(Magic::Archive) => File::Archive(Arc::new(self.archive(path, mapping)?)),
            Some(Magic::Elf) if host::is_shared_library(bytes) => File::SharedLibrary(bytes),
            _ if syclbin::is_syclbin(bytes) => File::Syclbin(bytes),
            Some(
                Magic::Elf
                | Magic::Bitcode
                | Magic::Bundle
                | Magic::CompressedBundle
                | Magic::OffloadBinary,
            ) => File::Object(Arc::new(Object {
                file: Some((mapping.id, mapping.modified)),
                ..self.object(name, bytes)?
            })),
            None if !bytes.contains(&0) => {
                File::Text(script::parse(&String::from_utf8_lossy(bytes)).map(Into::into))
            }
            _ => {
                return Err(Error::file(
                    name,
                    "not an object, an archive, a shared library or a linker script",
                ));
            }
        })
    }

    fn object(&self, name: String, bytes: &'a [u8]) -> Result<Object<'a>> {
        let parts = FatObject::unpack(bytes, |buffer| self.store.keep(buffer)).in_file(&name)?;
        if parts.has_unknown_code {
            let detail = format_args!("{name} embeds device code in an unknown way");
            return Err(Error::unsupported(Reason::LtoObject, detail));
        }
        let is_bundle = matches!(
            Magic::of(bytes),
            Some(Magic::Bundle | Magic::CompressedBundle)
        );
        Ok(Object {
            parts,
            name,
            is_bundle,
            ..Object::default()
        })
    }

    fn archive(&self, path: &Path, mapping: &'a Mapping) -> Result<Archive<'a>> {
        let name = path.display().to_string();
        let file = archive::Archive::read(mapping.bytes()).in_file(&name)?;
        let read_member = |member: std::result::Result<archive::Member<'a>, _>| {
            let member =
                member.map_err(|cause: syclink_formats::Malformed| match file.is_thin() {
                    // GNU ar gives the members of a nested archive names that only GNU ld reads.
                    true => {
                        Error::unsupported(Reason::ThinArchive, format_args!("{name}: {cause}"))
                    }
                    false => Error::file(&name, cause),
                })?;
            let (bytes, file) = match member.bytes {
                Some(bytes) => (bytes, None),
                None => {
                    let own = self
                        .store
                        .map(&path.with_file_name(OsStr::from_bytes(member.name)))
                        .in_file(&name)?;
                    (own.bytes(), Some((own.id, own.modified)))
                }
            };
            let object = self.object(
                format!("{name}({})", String::from_utf8_lossy(member.name)),
                bytes,
            )?;
            Ok((
                member.offset,
                Object {
                    member_name: member.name,
                    file,
                    ..object
                },
            ))
        };
        let mut members = file.members();
        let batches = std::iter::from_fn(|| {
            let (mut batch, mut size) = (Vec::new(), 0);
            while let Some(member) = (size < BATCH_BYTES).then(|| members.next()).flatten() {
                size += member
                    .as_ref()
                    .ok()
                    .and_then(|member| member.bytes)
                    .map_or(THIN_MEMBER_BYTES, <[u8]>::len);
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
        let (offsets, members) = batches
            .into_iter()
            .flat_map(|(_, objects)| objects)
            .collect::<Result<_>>()?;
        Ok(Archive {
            name,
            members,
            offsets,
            file: Some((file, mapping)),
        })
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under the lock")
}
