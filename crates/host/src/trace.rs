//! What a linker prints under `--trace` and `--trace-symbol`.
//! | Linker | A file | A member | A definition |
//! |---|---|---|---|
//! | GNU ld | `a.o` | `(k.a)b.o` | `ld: k.a(b.o): definition of f` |
//! | gold, lld | `a.o` | `k.a(b.o)` | `k.a(b.o): definition of f` |
//! | mold | `trace: a.o` | `trace: k.a(b.o)` | `trace-symbol: k.a(b.o): definition of f` |
//!
//! GNU ld names the member of a thin archive as a file. It and gold print definitions on standard
//! error. mold lists every member, taken or not.

use crate::linker_line::LinkerLine;
use crate::object_file::InputObject;
use crate::scratch::Scratch;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use syclink_files::FileIdentity;
use syclink_formats::host;

/// GNU ld names members only if it is asked twice.
pub const OPTIONS: [&str; 2] = ["--trace"; 2];
const DEFINITION: &[u8] = b": definition of ";
/// Each form of device code has one of these as the name of a section or of a symbol.
const MARKS_OF_DEVICE_CODE: [&str; 3] = [
    "__CLANG_OFFLOAD_BUNDLE__sycl-",
    ".llvm.offloading",
    "llvm.embedded.object",
];

/// A file or a member, as a line names it.
#[derive(Clone, Copy)]
pub(crate) struct TracedFile<'t> {
    path: &'t [u8],
    id: Option<FileIdentity>,
    member: Option<&'t [u8]>,
}

/// What a linker has read.
#[derive(Default)]
pub struct Trace<'t> {
    /// Whether it is mold's, and so names the members that were not taken too. Definitions count in
    /// their place.
    pub(crate) lists_all: bool,
    /// Whether it names archives by themselves, as only GNU ld's does.
    pub(crate) names_archives: bool,
    /// What the linker would have printed without syclink's options.
    pub for_user: Vec<u8>,
    files: Vec<TracedFile<'t>>,
    /// How many lines show that each file, or a member of it with this name, was loaded.
    lines: FxHashMap<(FileIdentity, &'t [u8]), usize>,
}

impl<'t> Trace<'t> {
    /// Reads the standard output of a linker that was given `line` and [`OPTIONS`].
    pub fn read(printed: &'t [u8], line: &LinkerLine) -> Self {
        let mut trace = Self::default();
        let mut ids = IdentityCache::default();
        for whole in printed.split_inclusive(|&byte| byte == b'\n') {
            let text = whole.strip_suffix(b"\n").unwrap_or(whole);
            let is_shown = if let Some(name) = text.strip_prefix(b"trace: ") {
                trace.lists_all = true;
                trace.files.push(ids.named(name));
                line.prints_trace
            } else if let Some(rest) = text.strip_prefix(b"trace-symbol: ") {
                if let Some(end) = memmem::find(rest, DEFINITION) {
                    trace.count(ids.named(&rest[..end]));
                }
                line.prints_symbols
            } else {
                let named = ids.named(text);
                trace.files.push(named);
                trace.count(named);
                trace.names_archives |= named.id.is_some() && text.ends_with(b".a");
                // The objects that a driver or a plugin has made are gone by now.
                let is_of_trace = named.id.is_some()
                    || text.ends_with(b".o") && (text.starts_with(b"/") || !text.contains(&b' '));
                let may_be_of_map = line.prints_map && text.ends_with(b")");
                line.prints_trace || !is_of_trace || may_be_of_map
            };
            if is_shown {
                trace.for_user.extend(whole);
            }
        }
        trace
    }

    fn count(&mut self, named: TracedFile<'t>) {
        if let Some(id) = named.id {
            let member = named.member.map_or(&[][..], base_name);
            *self.lines.entry((id, member)).or_default() += 1;
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.iter().all(|file| file.id.is_none())
    }

    /// The lines for the members of an archive that have this name. Some may be `own_files`, and be
    /// named as such.
    pub(crate) fn lines_for(
        &self,
        archive: Option<FileIdentity>,
        name: &[u8],
        own_files: impl Iterator<Item = FileIdentity>,
    ) -> usize {
        let keys = archive
            .map(|archive| (archive, name))
            .into_iter()
            .chain(own_files.map(|file| (file, &[][..])));
        keys.filter_map(|key| self.lines.get(&key)).sum()
    }

    /// The files that the linker has read, that are neither `known` nor temporary, and that may
    /// hold device code.
    pub fn unpredicted(
        &self,
        mut known: FxHashSet<FileIdentity>,
        scratch: &Scratch,
    ) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for TracedFile { path, id, member } in &self.files {
            let Some(id) = id.filter(|id| !known.contains(id)) else {
                continue;
            };
            // GNU ld names an archive even if it takes nothing from it.
            if member.is_none() && path.ends_with(b".a") {
                continue;
            }
            known.insert(id);
            let path = Path::new(OsStr::from_bytes(path));
            if !path.starts_with(scratch.path()) && may_hold_device_code(path).unwrap_or(true) {
                found.push(path.into());
            }
        }
        found
    }
}

impl TracedFile<'_> {
    /// Whether a linker may use this name for `object`, which is a member of `archive` if it has
    /// one.
    pub fn may_be(&self, archive: Option<FileIdentity>, object: &InputObject<'_>) -> bool {
        let own_file = object.file.map(|(id, _)| id);
        let is_own_file = |path: &Path| own_file.is_some() && FileIdentity::of(path) == own_file;
        let as_path = |bytes| Path::new(OsStr::from_bytes(bytes));
        match self.member {
            Some(_) if self.id != archive => false,
            // Linkers give the path of a thin archive's member from here or from the archive.
            Some(member) if own_file.is_some() => {
                is_own_file(as_path(member))
                    || is_own_file(&as_path(self.path).with_file_name(as_path(member)))
            }
            Some(member) => base_name(member) == base_name(object.member_name),
            None => match self.path.strip_suffix(b" (symbol from plugin)") {
                // GNU ld leaves out the archive of a bitcode member.
                Some(name) if own_file.is_some() => is_own_file(as_path(name)),
                Some(name) => {
                    object.is_bitcode() && base_name(name) == base_name(object.member_name)
                }
                None if self.id.is_none() => false,
                // gold names only the archive of one.
                None => self.id == own_file || self.id == archive && object.is_bitcode(),
            },
        }
    }
}

/// The files that define each symbol, in a report in English.
pub(crate) fn definers(report: &[u8]) -> FxHashMap<&[u8], Vec<TracedFile<'_>>> {
    let mut found: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let mut ids = IdentityCache::default();
    for line in report.split(|&byte| byte == b'\n') {
        let Some(end) = memmem::rfind(line, DEFINITION) else {
            continue;
        };
        let file = &line[..end];
        let symbol = &line[end + DEFINITION.len()..];
        let files = found.entry(symbol).or_default();
        files.push(ids.named(file));
        // The name may come after that of the linker.
        if let Some(colon) = memmem::find(file, b": ") {
            files.push(ids.named(&file[colon + 2..]));
        }
    }
    found
}

pub(crate) fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

/// Asks the file system once for each path.
#[derive(Default)]
struct IdentityCache<'t>(FxHashMap<&'t [u8], Option<FileIdentity>>);

impl<'t> IdentityCache<'t> {
    fn of(&mut self, path: &'t [u8]) -> Option<FileIdentity> {
        *self
            .0
            .entry(path)
            .or_insert_with(|| FileIdentity::of(OsStr::from_bytes(path).as_ref()))
    }

    /// Names may have parentheses of their own, so each is tried.
    fn named(&mut self, text: &'t [u8]) -> TracedFile<'t> {
        let mut readings = Vec::new();
        if let Some(inner) = text.strip_prefix(b"(") {
            for end in memchr::memchr_iter(b')', inner) {
                readings.push((&inner[..end], &inner[end + 1..]));
            }
        }
        if let Some(inner) = text.strip_suffix(b")") {
            for end in memchr::memchr_iter(b'(', inner) {
                readings.push((&inner[..end], &inner[end + 1..]));
            }
        }
        // Each reading is an archive and a member.
        let mut readings = readings.into_iter();
        match readings.find(|&(archive, _)| self.of(archive).is_some()) {
            Some((path, member)) => TracedFile {
                path,
                id: self.of(path),
                member: Some(member),
            },
            None => TracedFile {
                path: text,
                id: self.of(text),
                member: None,
            },
        }
    }
}

/// Searches the bytes of a file, so that this works whatever its form and its size.
fn may_hold_device_code(path: &Path) -> io::Result<bool> {
    const PART_BYTES: u64 = 1 << 20;
    const OVERLAP_BYTES: usize = 64;
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    (&mut file)
        .take(OVERLAP_BYTES as u64)
        .read_to_end(&mut bytes)?;
    if host::is_shared_library(&bytes) {
        return Ok(false);
    }
    // The code of a thin archive is in other files.
    if bytes.starts_with(b"!<thin>") {
        return Ok(true);
    }
    while (&mut file).take(PART_BYTES).read_to_end(&mut bytes)? > 0 {
        let has_mark = |mark: &&str| memmem::find(&bytes, mark.as_bytes()).is_some();
        if MARKS_OF_DEVICE_CODE.iter().any(has_mark) {
            return Ok(true);
        }
        bytes.drain(..bytes.len() - OVERLAP_BYTES);
    }
    Ok(false)
}
