//! Opens files, each once, and finds the device code in them.

use crate::object_file::{InputArchive, InputFile, InputObject};
use crate::script;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use syclink_files::{FileIdentity, Mapping, Store};
use syclink_formats::archive::ArchiveMember;
use syclink_formats::fat::FatObject;
use syclink_formats::magic::Magic;
use syclink_formats::target::TargetId;
use syclink_formats::{Malformed, archive, host, syclbin};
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
    opened: Mutex<FxHashMap<PathBuf, InputFile<'a>>>,
    /// Files that were read early and that nothing has asked for. One may be no input, as the value
    /// of `-soname`.
    preloaded: Mutex<FxHashMap<PathBuf, InputFile<'a>>>,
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
            if let InputFile::SharedLibrary(bytes) = *file {
                libraries.push((path.clone(), bytes));
            }
        }
        libraries.sort_by(|(left, _), (right, _)| left.as_os_str().cmp(right.as_os_str()));
        libraries
    }

    /// Opens files in parallel. One that fails is reported later, if it turns out to be an input.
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
    pub fn used(&self) -> Vec<(&'a Path, FileIdentity)> {
        let preloaded = locked(&self.preloaded);
        self.store
            .files()
            .filter(|(path, _)| !preloaded.contains_key(*path))
            .collect()
    }

    pub(crate) fn open(&self, path: &Path) -> Result<InputFile<'a>> {
        if let Some(file) = locked(&self.opened).get(path) {
            return Ok(file.clone());
        }
        let preloaded = locked(&self.preloaded).remove(path);
        let file = match preloaded {
            Some(file) => file,
            None => self.read(path)?,
        };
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

    fn read(&self, path: &Path) -> Result<InputFile<'a>> {
        let mapping = self.store.map(path)?;
        let name = path.display().to_string();
        let bytes = mapping.bytes();
        Ok(match Magic::of(bytes) {
            Some(Magic::Archive) => InputFile::Archive(Arc::new(self.archive(path, mapping)?)),
            Some(Magic::Elf) if host::is_shared_library(bytes) => InputFile::SharedLibrary(bytes),
            _ if syclbin::is_syclbin(bytes) => InputFile::Syclbin(bytes),
            Some(
                Magic::Elf
                | Magic::Bitcode
                | Magic::Bundle
                | Magic::CompressedBundle
                | Magic::OffloadBinary,
            ) => InputFile::Object(Arc::new(InputObject {
                file: Some((mapping.id, mapping.modified)),
                ..self.object(name, bytes)?
            })),
            None if !bytes.contains(&0) => {
                InputFile::Text(script::parse(&String::from_utf8_lossy(bytes)).map(Into::into))
            }
            _ => {
                return Err(Error::file(
                    name,
                    "not an object, an archive, a shared library or a linker script",
                ));
            }
        })
    }

    fn object(&self, name: String, bytes: &'a [u8]) -> Result<InputObject<'a>> {
        let parts = FatObject::unpack(bytes, |buffer| self.store.keep(buffer)).in_file(&name)?;
        if parts.has_unknown_code {
            let detail = format_args!("{name} embeds device code in an unknown way");
            return Err(Error::unsupported(Reason::LtoObject, detail));
        }
        let is_bundle = matches!(
            Magic::of(bytes),
            Some(Magic::Bundle | Magic::CompressedBundle)
        );
        Ok(InputObject {
            parts,
            name,
            is_bundle,
            ..InputObject::default()
        })
    }

    fn archive(&self, path: &Path, mapping: &'a Mapping) -> Result<InputArchive<'a>> {
        let name = path.display().to_string();
        let file = archive::Archive::read(mapping.bytes()).in_file(&name)?;
        let read_member = |member: Result<ArchiveMember<'a>, Malformed>| match member {
            Ok(member) => Ok((member.offset, self.member(path, &name, member)?)),
            // GNU ar gives the members of a nested archive names that only GNU ld reads.
            Err(cause) if file.is_thin() => Err(Error::unsupported(
                Reason::ThinArchive,
                format_args!("{name}: {cause}"),
            )),
            Err(cause) => Err(Error::file(&name, cause)),
        };
        let mut members = file.members();
        let batches = std::iter::from_fn(|| next_batch(&mut members));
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
        Ok(InputArchive {
            name,
            members,
            offsets,
            file: Some((file, mapping)),
        })
    }

    /// A member of the archive at `path`, which messages call `archive`.
    fn member(
        &self,
        path: &Path,
        archive: &str,
        member: ArchiveMember<'a>,
    ) -> Result<InputObject<'a>> {
        let (bytes, file) = match member.bytes {
            Some(bytes) => (bytes, None),
            None => {
                let own_path = path.with_file_name(OsStr::from_bytes(member.name));
                let own = self.store.map(&own_path).in_file(archive)?;
                (own.bytes(), Some((own.id, own.modified)))
            }
        };
        let name = format!("{archive}({})", String::from_utf8_lossy(member.name));
        Ok(InputObject {
            member_name: member.name,
            file,
            ..self.object(name, bytes)?
        })
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under the lock")
}

/// The next members, of about [`BATCH_BYTES`] together. `None` after the last.
fn next_batch<'a>(
    members: &mut impl Iterator<Item = Result<ArchiveMember<'a>, Malformed>>,
) -> Option<Vec<Result<ArchiveMember<'a>, Malformed>>> {
    let mut batch = Vec::new();
    let mut size = 0;
    while size < BATCH_BYTES
        && let Some(member) = members.next()
    {
        let bytes = member.as_ref().ok().and_then(|member| member.bytes);
        size += bytes.map_or(THIN_MEMBER_BYTES, <[u8]>::len);
        batch.push(member);
    }
    if batch.is_empty() { None } else { Some(batch) }
}
