//! Keeps the results of slow steps by content: in a folder, and behind it on a shared server.
//!
//! No fault of a cache fails a link. It costs a miss, and one warning that [`Cache::finish`] hands
//! over.

pub mod entry;
mod folder;
mod key;
mod stamp;

pub use entry::{seal, unseal};
pub use folder::{Access, Folder, Usage};
pub use key::{Digest, Key, Kind};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use stamp::Stamp;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

/// The caches of one link. The default has none.
#[derive(Default)]
pub struct Cache {
    folder: Option<Folder>,
    shared: Option<Box<dyn Remote>>,
    folder_fault: OnceLock<String>,
    hits: Mutex<BTreeMap<&'static str, usize>>,
    shared_hits: AtomicUsize,
}

/// A store on a server, behind the folder. Its entries are sealed, so that damage shows.
pub trait Remote: Send + Sync {
    /// The entries that the server has, each with the number that its key came with.
    fn fetch(&self, keys: Vec<(usize, Key)>) -> Vec<(usize, Vec<u8>)>;
    /// Starts an upload, and does not wait for it.
    fn send(&self, key: Key, sealed: Vec<u8>);
    /// Records a fault, unless one is on record.
    fn note_fault(&self, fault: &str);
    /// Waits a bounded time for the uploads, and gives the warning if there is one.
    fn finish(&self) -> Option<String>;
}

/// What the caches did for a link.
#[derive(Debug, Default)]
pub struct Report {
    /// The results that were fetched, by the name of their [`Kind`].
    pub hits: BTreeMap<&'static str, usize>,
    /// How many of them came from the server.
    pub shared_hits: usize,
    /// At most one for the folder and one for the server.
    pub warnings: Vec<String>,
}

impl Cache {
    /// Touches neither the folder nor the server before something is asked of them.
    pub fn new(folder: Option<Folder>, shared: Option<Box<dyn Remote>>) -> Self {
        Self {
            folder,
            shared,
            ..Self::default()
        }
    }

    /// Whether keys are worth computing.
    pub fn is_on(&self) -> bool {
        self.folder.is_some() || self.shared.is_some()
    }

    /// The value of a key.
    pub fn get<T: DeserializeOwned + Send>(&self, key: Key) -> Option<T> {
        self.get_all(&[key]).pop().flatten()
    }

    /// The values of many keys. The server is asked for all that the folder lacks at once.
    pub fn get_all<T: DeserializeOwned + Send>(&self, keys: &[Key]) -> Vec<Option<T>> {
        let mut values: Vec<Option<T>> = keys.par_iter().map(|&key| self.read_local(key)).collect();
        if let Some(shared) = &self.shared {
            let wanted = (0..keys.len())
                .filter(|&index| values[index].is_none() && keys[index].kind.is_shared());
            for (index, sealed) in shared.fetch(wanted.map(|index| (index, keys[index])).collect())
            {
                values[index] = unseal(keys[index], &sealed);
                if values[index].is_some() {
                    self.shared_hits.fetch_add(1, Relaxed);
                    self.write_local(keys[index], &sealed);
                } else {
                    shared.note_fault(&format!("its entry {} is damaged", keys[index]));
                }
            }
        }
        keys.iter()
            .zip(&values)
            .filter(|(_, value)| value.is_some())
            .for_each(|(&key, _)| self.count(key));
        values
    }

    /// Keeps a value. It is in the folder when this returns, and on the server after
    /// [`Cache::finish`].
    pub fn put(&self, key: Key, value: &impl Serialize) {
        let Some(sealed) = self.is_on().then(|| seal(key, value)).flatten() else {
            return;
        };
        self.write_local(key, &sealed);
        if let Some(shared) = self.shared.as_ref().filter(|_| key.kind.is_shared()) {
            shared.send(key, sealed);
        }
    }

    /// The value of a key, which `make` gives if no cache has it. Without a key nothing is kept.
    pub fn get_or<T: Serialize + DeserializeOwned + Send, E>(
        &self,
        key: Option<Key>,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(key) = key else { return make() };
        self.get(key)
            .map_or_else(|| make().inspect(|value| self.put(key, value)), Ok)
    }

    /// The digest of a file's content. Compilers are large, so it is remembered for as long as the
    /// file is untouched.
    pub fn digest_of(&self, path: &Path) -> io::Result<Digest> {
        let file = std::fs::File::open(path)?;
        let stamp = Stamp::from(file.metadata()?);
        let key = Key::new(Kind::FileDigest, &stamp);
        if let Some(digest) = self.read_local(key) {
            return Ok(digest);
        }
        let is_settled = stamp.is_settled();
        let digest = Digest::of_stream(&file)?;
        if is_settled && stamp == Stamp::from(file.metadata()?) {
            self.put(key, &digest);
        }
        Ok(digest)
    }

    /// Waits a bounded time for what is on its way to the server.
    pub fn finish(&self) -> Report {
        let mut warnings = Vec::from_iter(self.folder_fault.get().cloned());
        warnings.extend(self.shared.as_ref().and_then(|shared| shared.finish()));
        let hits = self
            .hits
            .lock()
            .expect("nothing panics under the lock")
            .clone();
        Report {
            hits,
            shared_hits: self.shared_hits.load(Relaxed),
            warnings,
        }
    }

    fn count(&self, key: Key) {
        *self
            .hits
            .lock()
            .expect("nothing panics under the lock")
            .entry(key.kind.name())
            .or_default() += 1;
    }

    fn read_local<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let folder = self.folder.as_ref()?;
        let value = unseal(key, &folder.read(key).ok()?);
        if value.is_none() {
            _ = self.folder_fault.set(format!(
                "{} in the cache is damaged, and is made again",
                folder.path(key).display()
            ));
            folder.discard(key);
        }
        value
    }

    fn write_local(&self, key: Key, sealed: &[u8]) {
        let Some(folder) = &self.folder else { return };
        // Sandboxes often have no writable home. That is worth a line only where it costs real
        // time.
        if let (Err(cause), true) = (folder.write(key, sealed), key.kind.is_shared()) {
            _ = self.folder_fault.set(format!(
                "cannot write to the cache in {}: {cause}",
                folder.root().display()
            ));
        }
    }
}

/// Whether a text is meant as a URL, even a mistyped one. As a folder's name it could give a
/// password away.
pub fn is_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else {
        return text.starts_with("http") && text.contains("//");
    };
    text.contains("://") || !scheme.contains('/') && (rest.starts_with('/') || rest.contains('@'))
}
