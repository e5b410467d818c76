//! The local cache: one file for each entry, under a limit on their size together.
//!
//! An entry is written under another name and then renamed, so readers take no lock. Writers add to a running total,
//! under a lock, and the one that passes the limit evicts.

use crate::{Key, entry};
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const ENTRIES: &str = "entries";
const TOTAL: &str = "entries.size";
const PARTIAL_PREFIX: &str = "partial-";

/// What a file takes on disk is a multiple of this.
const BLOCK_BYTES: u64 = 4096;
/// A partial file of this age was left by a link that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);
/// A link that is suspended while it holds the lock must not hold up the others.
const LOCK_WAIT: Duration = Duration::from_millis(500);

/// A cache folder, which need not exist yet.
#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
    limit: u64,
}

/// A number of entries and their size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

struct Stored {
    used: SystemTime,
    path: PathBuf,
    bytes: u64,
    is_partial: bool,
}

impl Folder {
    /// `limit` is in bytes.
    pub fn new(root: PathBuf, limit: u64) -> Self {
        Self { root, limit }
    }

    /// Where the cache is.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What the folder holds.
    pub fn usage(&self) -> io::Result<Usage> {
        let stored = self.list()?;
        let entries = stored.iter().filter(|file| !file.is_partial).count();
        Ok(Usage { entries, bytes: stored.iter().map(|file| file.bytes).sum() })
    }

    /// Removes what killed links have left, and the entries that were used longest ago until at most `bytes` remain.
    /// Gives what was removed.
    pub fn shrink_to(&self, bytes: u64) -> io::Result<Usage> {
        if self.root.join(ENTRIES).try_exists()? { self.evict(&self.total()?, bytes) } else { Ok(Usage::default()) }
    }

    pub(crate) fn path(&self, key: Key) -> PathBuf {
        let name = key.to_string();
        self.root.join(ENTRIES).join(&name[..2]).join(name)
    }

    pub(crate) fn read(&self, key: Key) -> io::Result<Vec<u8>> {
        let file = File::open(self.path(key))?;
        let length = file.metadata()?.len().min(entry::MAX_BYTES as u64);
        let mut sealed = Vec::with_capacity(length as usize);
        (&file).take(length).read_to_end(&mut sealed)?;
        // Another user's entry cannot be touched, and is then evicted sooner.
        _ = file.set_modified(SystemTime::now());
        Ok(sealed)
    }

    pub(crate) fn write(&self, key: Key, sealed: &[u8]) -> io::Result<()> {
        let path = self.path(key);
        let folder = path.parent().unwrap_or(&self.root);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let partial = builder.prefix(PARTIAL_PREFIX).permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        partial.as_file().write_all(sealed)?;
        partial.persist(path)?;

        let total = self.total()?;
        let mut field = [0; 8];
        let earlier = total.read_exact_at(&mut field, 0).map(|()| u64::from_le_bytes(field));
        match earlier.map(|earlier| earlier.saturating_add(on_disk(sealed.len() as u64))) {
            Ok(bytes) if bytes <= self.limit => total.write_all_at(&bytes.to_le_bytes(), 0),
            // Some room is left, so that the next entries do not evict again.
            _ => self.evict(&total, self.limit - self.limit / 10).map(drop),
        }
    }

    /// The file of the running total, locked if that can be had soon. The total is only a hint of when to evict.
    fn total(&self) -> io::Result<File> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(self.root.join(TOTAL))?;
        let start = Instant::now();
        while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) && start.elapsed() < LOCK_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(file)
    }

    fn evict(&self, total: &File, allowed: u64) -> io::Result<Usage> {
        let mut stored = self.list()?;
        stored.sort_unstable_by_key(|file| file.used);
        let (mut bytes, mut removed) = (stored.iter().map(|file| file.bytes).sum::<u64>(), Usage::default());
        for file in stored {
            let is_abandoned = || allowed == 0 || file.used.elapsed().is_ok_and(|age| age > ABANDONED);
            if if file.is_partial { is_abandoned() } else { bytes > allowed } {
                unless_absent(fs::remove_file(&file.path))?;
                bytes -= file.bytes;
                removed.entries += usize::from(!file.is_partial);
                removed.bytes += file.bytes;
            }
        }
        total.write_all_at(&bytes.to_le_bytes(), 0)?;
        Ok(removed)
    }

    /// Only files with names of ours, since the user may have chosen a folder that holds others.
    fn list(&self) -> io::Result<Vec<Stored>> {
        let is_hex = |name: &str, length| name.len() == length && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut stored = Vec::new();
        for folder in unless_absent(fs::read_dir(self.root.join(ENTRIES)))?.into_iter().flatten() {
            let folder = folder?;
            if !is_hex(&folder.file_name().to_string_lossy(), 2) {
                continue;
            }
            for file in fs::read_dir(folder.path())? {
                let file = file?;
                let name = file.file_name().to_string_lossy().into_owned();
                let is_partial = name.starts_with(PARTIAL_PREFIX);
                let Some(facts) = unless_absent(file.metadata())? else { continue };
                if is_partial || is_hex(&name, 2 * blake3::OUT_LEN) {
                    let (used, bytes) = (facts.modified()?, on_disk(facts.len()));
                    stored.push(Stored { used, path: file.path(), bytes, is_partial });
                }
            }
        }
        Ok(stored)
    }
}

fn on_disk(length: u64) -> u64 {
    length.next_multiple_of(BLOCK_BYTES)
}

/// Other links add and remove files at any time.
fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    fn key(number: u32) -> Key {
        Key::new(Kind::BackEnd, &number)
    }

    fn age(path: &Path, seconds: u64) {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
    }

    #[test]
    fn evicts_what_was_used_longest_ago() {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::new(root.path().into(), 10 * BLOCK_BYTES);
        for number in 0..10 {
            folder.write(key(number), b"x").unwrap();
            age(&folder.path(key(number)), 100 - u64::from(number));
        }
        folder.read(key(0)).unwrap();
        folder.write(key(10), b"x").unwrap();
        let gone: Vec<_> = (0..=10).filter(|&number| folder.read(key(number)).is_err()).collect();
        assert_eq!(gone, [1, 2]);
    }

    #[test]
    fn removes_only_its_own_files_and_spares_a_write_in_progress() {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::new(root.path().into(), 1 << 20);
        folder.write(key(0), b"x").unwrap();
        let [foreign, fresh, old] =
            ["notes", "partial-a", "partial-b"].map(|it| folder.path(key(0)).with_file_name(it));
        [&foreign, &fresh, &old].iter().for_each(|path| fs::write(path, "x").unwrap());
        age(&old, 2 * ABANDONED.as_secs());
        assert_eq!(folder.shrink_to(1 << 20).unwrap(), Usage { entries: 0, bytes: BLOCK_BYTES });
        assert_eq!([foreign.exists(), fresh.exists(), old.exists()], [true, true, false]);
        assert_eq!(folder.shrink_to(0).unwrap(), Usage { entries: 1, bytes: 2 * BLOCK_BYTES });
        assert!(foreign.exists());
    }
}
