//! Finds the shared libraries of a program where the dynamic loader would, by the rules of
//! ld.so(8).
//!
//! The loader itself is not asked, since it may run code that the program names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use syclink_files::Store;
use syclink_formats::dependencies::Dependencies;
use syclink_formats::host;
use syclink_plan::{InFile, Result};

/// What `$LIB` stands for in the various distributions. Under `/` and `/usr`, these are also the
/// folders that are searched last.
const LIBRARY_FOLDERS: [&str; 3] = ["lib/x86_64-linux-gnu", "lib64", "lib"];

/// A library that the program needs, directly or not.
pub(crate) struct Library {
    /// As it was asked for.
    pub name: String,
    /// `None` if it is not found.
    pub path: Option<PathBuf>,
}

/// A file whose needs are yet to be met.
struct Loaded<'a> {
    folder: PathBuf,
    dependencies: Dependencies<'a>,
    /// The folders of `DT_RPATH` in the files that have led to this one, the nearest first.
    inherited: Vec<PathBuf>,
}

/// In the order in which they are loaded.
pub(crate) fn libraries(program: &Path, store: &Store) -> Result<Vec<Library>> {
    // The `$ORIGIN` of a program is the folder of the file itself, not that of a link to it.
    let program = program.canonicalize().in_file(program.display())?;
    let mut loaded = vec![Loaded::read(&program, Vec::new(), store)?];
    let listed = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let listed = folders(Some(&listed.replace(';', ":")), &loaded[0].folder);
    let cache = system_cache();

    // The loader passes over a library for another machine, but stops at a damaged one.
    let fits = |path: &PathBuf| {
        path.is_file()
            && store
                .read(path)
                .is_ok_and(|bytes| !host::is_for_other_machine(bytes))
    };

    let mut known = HashSet::<_>::from_iter(loaded[0].dependencies.soname);
    let mut libraries = Vec::new();
    let mut next = 0;
    while let Some(user) = loaded.get(next) {
        next += 1;
        let mut found = Vec::new();
        for &name in &user.dependencies.needed {
            if !known.insert(name) {
                continue;
            }
            let path = user
                .candidates(name, &listed, &cache)
                .into_iter()
                .find(fits);
            if let Some(path) = &path {
                let library = Loaded::read(path, user.run_paths_for_others(), store)?;
                known.extend(library.dependencies.soname);
                found.push(library);
            }
            libraries.push(Library {
                name: name.into(),
                path: path.and_then(|path| path.canonicalize().ok()),
            });
        }
        loaded.extend(found);
    }
    Ok(libraries)
}

impl<'a> Loaded<'a> {
    fn read(path: &Path, inherited: Vec<PathBuf>, store: &'a Store) -> Result<Self> {
        Ok(Self {
            folder: path.parent().unwrap_or(path).into(),
            dependencies: Dependencies::read(store.read(path)?).in_file(path.display())?,
            inherited,
        })
    }

    /// Where a library that this file needs may be, in the order of the search.
    fn candidates(
        &self,
        name: &str,
        listed: &[PathBuf],
        cache: &[(String, PathBuf)],
    ) -> Vec<PathBuf> {
        if name.contains('/') {
            return expanded(name, &self.folder);
        }
        let mut searched = Vec::new();
        if self.dependencies.runpath.is_none() {
            searched = self.run_paths_for_others();
        }
        searched.extend_from_slice(listed);
        searched.extend(folders(self.dependencies.runpath, &self.folder));

        let mut candidates = Vec::from_iter(searched.iter().map(|folder| folder.join(name)));
        let cached = cache.iter().filter(|(cached, _)| cached == name);
        candidates.extend(cached.map(|(_, path)| path.clone()));
        for root in ["/", "/usr"] {
            candidates
                .extend(LIBRARY_FOLDERS.map(|folder| Path::new(root).join(folder).join(name)));
        }
        candidates
    }

    /// A file that has `DT_RUNPATH` has its `DT_RPATH` ignored.
    fn run_paths_for_others(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        if self.dependencies.runpath.is_none() {
            paths = folders(self.dependencies.rpath, &self.folder);
        }
        paths.extend_from_slice(&self.inherited);
        paths
    }
}

/// An empty entry of a list is the current folder, but an empty list has no entry.
fn folders(list: Option<&str>, origin: &Path) -> Vec<PathBuf> {
    match list {
        None | Some("") => Vec::new(),
        Some(list) => list
            .split(':')
            .flat_map(|entry| expanded(entry, origin))
            .collect(),
    }
}

/// The paths that an entry with `$ORIGIN`, `$LIB` or `$PLATFORM` may stand for.
fn expanded(entry: &str, origin: &Path) -> Vec<PathBuf> {
    let with = |text: &str, token: &str, value: &str| {
        text.replace(&format!("${{{token}}}"), value)
            .replace(&format!("${token}"), value)
    };
    let entry = with(entry, "PLATFORM", "x86_64");
    let mut paths = Vec::new();
    for folder in LIBRARY_FOLDERS {
        let path = with(
            &with(&entry, "LIB", folder),
            "ORIGIN",
            &origin.to_string_lossy(),
        );
        paths.push(Path::new(".").join(path));
    }
    paths.dedup();
    paths
}

/// The names and paths in the loader's cache. A system without `ldconfig` has none.
fn system_cache() -> Vec<(String, PathBuf)> {
    let listing = Command::new("/sbin/ldconfig").arg("-p").output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    // A line is `libm.so.6 (libc6,x86-64) => /lib/x86_64-linux-gnu/libm.so.6`.
    let entry = |line: &str| {
        let (name, _) = line.trim_start().split_once(' ')?;
        let (_, path) = line.split_once(" => ")?;
        Some((name.into(), path.into()))
    };
    String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(entry)
        .collect()
}
