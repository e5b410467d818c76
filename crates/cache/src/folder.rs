//! The local cache: one file for each entry, under a limit on their size together.
//!
//! An entry is written under another name and then renamed, so readers take no lock. Writers add to
//! a running total, under a lock, and the one that passes the limit evicts.
//!
//! The user may choose a folder that holds other files. So all of ours are in one folder inside it,
//! the *store*, which is created with a marker file in it. Without that file nothing in it is
//! changed.

use crate::entry;
use crate::key::CacheKey;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const STORE: &str = "syclink-store";
const TOTAL: &str = "size";
/// Its name and its first line also make backup programs leave the folder out
/// (<https://bford.info/cachedir/>).
const MARK: &str = "CACHEDIR.TAG";
const MARK_TEXT: &str =
    "Signature: 8a477f597d28d172789f06886806bc55\n# This is a cache of syclink.\n";
const PRIVATE: u32 = 0o700;
/// What a file keeps of its folder's mode.
const READ_AND_WRITE: u32 = 0o666;
const PARTIAL_PREFIX: &str = "partial-";

/// What a file takes on disk is a multiple of this.
const BLOCK_BYTES: u64 = 4096;
/// A partial file of this age was left by a link that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);
/// A link that is suspended while it holds the lock must not hold up the others.
const LOCK_WAIT: Duration = Duration::from_millis(500);

/// A cache folder, which need not exist yet.
#[derive(Clone, Debug)]
pub struct CacheFolder {
    root: PathBuf,
    limit: u64,
    access: FolderAccess,
}

/// Who may use a cache folder, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FolderAccess {
    /// Only this user.
    Private,
    /// Those whom the folder's own mode lets in. One that does not exist yet becomes private.
    AsFolder,
    /// Nothing is written, removed or marked as used.
    ReadOnly,
}

/// A number of entries and their size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

struct StoredFile {
    used: SystemTime,
    path: PathBuf,
    bytes: u64,
    is_partial: bool,
}

impl CacheFolder {
    /// `limit` is in bytes.
    pub fn new(root: PathBuf, limit: u64, access: FolderAccess) -> Self {
        Self {
            root,
            limit,
            access,
        }
    }

    /// Where the cache is.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What the folder holds.
    pub fn usage(&self) -> io::Result<Usage> {
        let stored = self.list()?;
        let entries = stored.iter().filter(|file| !file.is_partial).count();
        Ok(Usage {
            entries,
            bytes: stored.iter().map(|file| file.bytes).sum(),
        })
    }

    /// Removes what killed links have left, and the entries that were used longest ago until at
    /// most `bytes` remain. Gives what was removed.
    pub fn shrink_to(&self, bytes: u64) -> io::Result<Usage> {
        if self.access == FolderAccess::ReadOnly {
            return Err(io::Error::other("the cache is read-only"));
        }
        if self.has_store()? {
            self.evict(&self.total()?, bytes)
        } else {
            Ok(Usage::default())
        }
    }

    pub(crate) fn path(&self, key: CacheKey) -> PathBuf {
        let name = key.to_string();
        self.store().join(&name[..2]).join(name)
    }

    pub(crate) fn read(&self, key: CacheKey) -> io::Result<Vec<u8>> {
        let file = File::open(self.path(key))?;
        let length = file.metadata()?.len().min(entry::MAX_BYTES as u64);
        let mut sealed = Vec::with_capacity(length as usize);
        (&file).take(length).read_to_end(&mut sealed)?;
        if self.access != FolderAccess::ReadOnly {
            // Another user's entry cannot be touched, and is then evicted sooner.
            _ = file.set_modified(SystemTime::now());
        }
        Ok(sealed)
    }

    pub(crate) fn write(&self, key: CacheKey, sealed: &[u8]) -> io::Result<()> {
        if self.access == FolderAccess::ReadOnly {
            return Ok(());
        }
        if !self.has_store()? {
            self.make_store()?;
        }
        let mode = self.store().metadata()?.permissions().mode();
        let path = self.path(key);
        let folder = path.parent().unwrap_or(&self.root);
        // Modes are set afterwards, since the umask must not shut out those who share the folder.
        if fs::create_dir(folder).is_ok() {
            fs::set_permissions(folder, Permissions::from_mode(mode))?;
        }
        let partial = tempfile::Builder::new()
            .prefix(PARTIAL_PREFIX)
            .tempfile_in(folder)?;
        partial
            .as_file()
            .set_permissions(Permissions::from_mode(mode & READ_AND_WRITE))?;
        partial.as_file().write_all(sealed)?;
        partial.persist(path)?;

        let total = self.total()?;
        let mut field = [0; 8];
        let earlier = total
            .read_exact_at(&mut field, 0)
            .map(|()| u64::from_le_bytes(field));
        match earlier.map(|earlier| earlier.saturating_add(on_disk(sealed.len() as u64))) {
            Ok(bytes) if bytes <= self.limit => total.write_all_at(&bytes.to_le_bytes(), 0),
            // Some room is left, so that the next entries do not evict again.
            _ => self.evict(&total, self.limit - self.limit / 10).map(drop),
        }
    }

    /// Removes an entry that is damaged.
    pub(crate) fn discard(&self, key: CacheKey) {
        if self.access != FolderAccess::ReadOnly && self.has_store().is_ok_and(|is_ours| is_ours) {
            _ = fs::remove_file(self.path(key));
        }
    }

    fn store(&self) -> PathBuf {
        self.root.join(STORE)
    }

    /// Fails if something else has the store's name.
    fn has_store(&self) -> io::Result<bool> {
        if !self.store().try_exists()? {
            return Ok(false);
        }
        match unless_absent(fs::read(self.store().join(MARK)))? {
            Some(mark) if mark == MARK_TEXT.as_bytes() => Ok(true),
            _ => Err(io::Error::other(format!(
                "its {STORE} lacks the {MARK} of syclink, so it is left alone"
            ))),
        }
    }

    fn make_store(&self) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(PRIVATE)
            .create(&self.root)?;
        let mode = if self.access == FolderAccess::AsFolder {
            self.root.metadata()?.permissions().mode()
        } else {
            PRIVATE
        };
        let mut draft = tempfile::Builder::new()
            .prefix(".syclink-")
            .tempdir_in(&self.root)?;
        for (name, content) in [(MARK, MARK_TEXT), (TOTAL, "")] {
            fs::write(draft.path().join(name), content)?;
            fs::set_permissions(
                draft.path().join(name),
                Permissions::from_mode(mode & READ_AND_WRITE),
            )?;
        }
        fs::set_permissions(draft.path(), Permissions::from_mode(mode))?;
        match fs::rename(draft.path(), self.store()) {
            Ok(()) => draft.disable_cleanup(true),
            // Another link was quicker.
            Err(_) if self.has_store()? => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// The file of the running total, locked if that can be had soon. The total is only a hint of
    /// when to evict.
    fn total(&self) -> io::Result<File> {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.store().join(TOTAL))?;
        let start = Instant::now();
        while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock))
            && start.elapsed() < LOCK_WAIT
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(file)
    }

    fn evict(&self, total: &File, allowed: u64) -> io::Result<Usage> {
        let mut stored = self.list()?;
        stored.sort_unstable_by_key(|file| file.used);
        let mut bytes: u64 = stored.iter().map(|file| file.bytes).sum();
        let mut removed = Usage::default();
        for file in stored {
            let must_go = if file.is_partial {
                allowed == 0 || file.used.elapsed().is_ok_and(|age| age > ABANDONED)
            } else {
                bytes > allowed
            };
            if must_go {
                unless_absent(fs::remove_file(&file.path))?;
                bytes -= file.bytes;
                removed.entries += usize::from(!file.is_partial);
                removed.bytes += file.bytes;
            }
        }
        total.write_all_at(&bytes.to_le_bytes(), 0)?;
        Ok(removed)
    }

    /// Only files with names of ours.
    fn list(&self) -> io::Result<Vec<StoredFile>> {
        let is_hex = |name: &str, length| {
            name.len() == length && name.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let mut stored = Vec::new();
        if !self.has_store()? {
            return Ok(stored);
        }
        for folder in fs::read_dir(self.store())? {
            let folder = folder?;
            if !is_hex(&folder.file_name().to_string_lossy(), 2) {
                continue;
            }
            for file in fs::read_dir(folder.path())? {
                let file = file?;
                let name = file.file_name().to_string_lossy().into_owned();
                let is_partial = name.starts_with(PARTIAL_PREFIX);
                let Some(metadata) = unless_absent(file.metadata())? else {
                    continue;
                };
                if is_partial || is_hex(&name, 2 * blake3::OUT_LEN) {
                    stored.push(StoredFile {
                        used: metadata.modified()?,
                        path: file.path(),
                        bytes: on_disk(metadata.len()),
                        is_partial,
                    });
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
mod tests;
