//! Remembers what the compiler driver has answered, for as long as nothing has changed that it could have looked at.

use crate::{Job, Scratch};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_cache::{Cache, Key, Kind, Stamp};

/// Stands for the link's temporary folder. No argument can hold it.
const SCRATCH: &str = "\0";
/// Any other program may be a wrapper, with inputs of its own.
const DRIVERS: [&str; 5] = ["icpx", "icx", "dpcpp", "clang++", "dpclang++"];
/// The starts of the names of variables that differ from link to link, and mean nothing to the driver.
const VOLATILE: [&str; 7] = ["SYCLINK_", "MAKE", "MFLAGS", "CARGO_MAKEFLAGS", "OLDPWD", "SHLVL", "TMPDIR"];
/// The starts of options that say where to look for a part of the toolchain.
const PLACES: [&str; 7] = ["-B", "--sysroot", "--gcc-", "--cuda-", "--rocm-", "--hip-", "--ld-path"];

/// The place of one answer in the cache.
pub(crate) struct Memo<'a> {
    cache: &'a Cache,
    scratch: &'a Scratch,
    compiler: PathBuf,
    key: Key,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    listing: String,
    stamps: Vec<(OsString, Option<Stamp>)>,
}

impl<'a> Memo<'a> {
    /// `job` asks the question, with a stub that has code for `ids`. `None` if the answer must not be remembered.
    pub fn new(cache: &'a Cache, job: &Job, ids: &BTreeSet<&str>, scratch: &'a Scratch) -> Option<Self> {
        let has_configuration = job.arguments.iter().any(|word| word.starts_with("--config"));
        if !cache.is_on() || !DRIVERS.contains(&job.name()) || has_configuration {
            return None;
        }
        let mut places = search_path().into_iter().map(|folder| folder.join(&job.program));
        let compiler =
            if job.program.contains('/') { job.program.clone().into() } else { places.find(|it| it.is_file())? };
        let counts = |name: &str| name != "_" && !VOLATILE.iter().any(|start| name.starts_with(start));
        let variables: BTreeMap<_, _> =
            std::env::vars_os().filter(|(name, _)| counts(&name.to_string_lossy())).collect();
        let words: Vec<_> = job.arguments.iter().map(|word| word.replace(scratch.path(), SCRATCH)).collect();
        // Machines may share a home folder, and `-march=native` differs between them.
        let place = (std::fs::read("/proc/sys/kernel/hostname").ok()?, std::env::current_dir().ok()?.into_os_string());
        let key = Key::new(Kind::Plan, &(&job.program, words, ids, variables, place));
        Some(Self { cache, scratch, compiler, key })
    }

    pub fn recall(&self) -> Option<String> {
        let is_current = |answer: &Answer| answer.stamps.iter().all(|(path, stamp)| Stamp::of(path.as_ref()) == *stamp);
        Some(self.cache.get_if(self.key, is_current)?.listing.replace(SCRATCH, self.scratch.path()))
    }

    pub fn keep(&self, job: &Job, listing: &str, jobs: &[Job]) {
        let Some(paths) = self.sources(job, listing, jobs) else { return };
        let stamps: Vec<_> = paths.into_iter().map(|path| (path.clone().into_os_string(), Stamp::of(&path))).collect();
        // A temporary folder whose name needs escapes could not be replaced.
        let is_movable = !self.scratch.path().contains(['"', '\\', '$']);
        if is_movable && stamps.iter().all(|(_, stamp)| stamp.is_none_or(|stamp| stamp.is_settled())) {
            self.cache.put(self.key, &Answer { listing: listing.replace(self.scratch.path(), SCRATCH), stamps });
        }
    }

    /// The files and folders that the answer may have come from. `None` if they cannot all be known.
    fn sources(&self, job: &Job, listing: &str, jobs: &[Job]) -> Option<BTreeSet<PathBuf>> {
        let home = self.compiler.canonicalize().ok()?.parent()?.to_owned();
        let installed = super::installed_folder(listing)?;
        // Otherwise the compiler is a script that runs the real one.
        if !installed.canonicalize().ok()?.starts_with(&home) {
            return None;
        }
        let mut paths =
            BTreeSet::from([self.compiler.clone(), home.clone(), installed.into(), installed.join("clang++")]);

        let beside = [&home, installed].map(std::fs::read_dir).into_iter().flatten().flatten().flatten();
        let beside = beside.map(|file| file.path()).filter(|path| path.extension().is_some_and(|it| it == "cfg"));
        let named = ["ICXCFG", "ICPXCFG"].into_iter().filter_map(std::env::var_os).map(PathBuf::from);
        for file in beside.chain(named) {
            let text = std::fs::read_to_string(&file).unwrap_or_default();
            if text.contains('@') || text.contains("--config") {
                return None;
            }
            paths.insert(file);
        }

        // The driver runs the system's GCC, and looks for its linker and the back ends.
        paths.extend(search_path().iter().flat_map(|folder| ["", "gcc", "g++"].map(|name| folder.join(name))));
        let mut words = job.arguments.iter();
        while let Some(word) = words.next() {
            if let Some(rest) = PLACES.iter().find_map(|option| word.strip_prefix(option)) {
                let joined = rest.split_once('=').map_or(rest, |(_, value)| value);
                paths.insert(if joined.is_empty() { words.next()?.as_str() } else { joined }.into());
            }
        }

        // What the driver found by itself, and the folders in which a newer version would appear.
        let (users_words, folder) = (job.arguments.join(" "), std::env::current_dir().ok()?);
        let words = jobs.iter().flat_map(|job| job.arguments.iter().chain([&job.program]));
        let found = words.filter_map(|word| word.rsplit('=').next()).map(|word| word.trim_start_matches("-L"));
        let found: BTreeSet<_> =
            found.filter(|word| word.starts_with('/') && !word.contains(self.scratch.path())).collect();
        let found = found.into_iter().filter(|word| !users_words.contains(word) && *word != "/dev/null").map(Path::new);
        paths.extend(found.filter(|path| *path != folder).flat_map(|path| path.ancestors().take(3)).map(Into::into));
        // The root changes whenever a container is started.
        paths.remove(Path::new("/"));
        Some(paths)
    }
}

fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}
