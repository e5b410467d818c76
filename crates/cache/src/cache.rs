//! The folder and the server as one cache.

use crate::entry::{seal, unseal};
use crate::folder::CacheFolder;
use crate::key::{CacheKey, Digest, EntryKind};
use crate::remote::Remote;
use crate::stamp::Stamp;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

/// The caches of one link. The default has none.
#[derive(Default)]
pub struct Cache {
    folder: Option<CacheFolder>,
    shared: Option<Box<dyn Remote>>,
    folder_fault: OnceLock<String>,
    hits: Mutex<BTreeMap<&'static str, usize>>,
    shared_hits: AtomicUsize,
}

/// What the caches did for a link.
#[derive(Debug, Default)]
pub struct CacheReport {
    /// The results that were fetched, by the name of their [`EntryKind`].
    pub hits: BTreeMap<&'static str, usize>,
    /// How many of them came from the server.
    pub shared_hits: usize,
    /// At most one for the folder and one for the server.
    pub warnings: Vec<String>,
}

impl Cache {
    /// Touches neither the folder nor the server before something is asked of them.
    pub fn new(folder: Option<CacheFolder>, shared: Option<Box<dyn Remote>>) -> Self {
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
    pub fn get<T: DeserializeOwned + Send>(&self, key: CacheKey) -> Option<T> {
        self.get_all(&[key]).pop().flatten()
    }

    /// The value of a key that is no result, but a note about some. It does not count as a hit.
    pub fn get_note<T: DeserializeOwned>(&self, key: CacheKey) -> Option<T> {
        self.read_local(key)
    }

    /// The values of many keys. The server is asked for all that the folder lacks at once.
    pub fn get_all<T: DeserializeOwned + Send>(&self, keys: &[CacheKey]) -> Vec<Option<T>> {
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
        for (&key, value) in keys.iter().zip(&values) {
            if value.is_some() {
                self.count(key);
            }
        }
        values
    }

    /// Keeps a value. It is in the folder when this returns, and on the server after
    /// [`Cache::finish`].
    pub fn put(&self, key: CacheKey, value: &impl Serialize) {
        if !self.is_on() {
            return;
        }
        let Some(sealed) = seal(key, value) else {
            return;
        };
        self.write_local(key, &sealed);
        if let Some(shared) = &self.shared
            && key.kind.is_shared()
        {
            shared.send(key, sealed);
        }
    }

    /// The value of a key, which `make` gives if no cache has it. Without a key nothing is kept.
    pub fn get_or<T: Serialize + DeserializeOwned + Send, E>(
        &self,
        key: Option<CacheKey>,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(key) = key else { return make() };
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let value = make()?;
        self.put(key, &value);
        Ok(value)
    }

    /// The digest of a file's content. Compilers are large, so it is remembered for as long as the
    /// file is untouched.
    pub fn digest_of(&self, path: &Path) -> io::Result<Digest> {
        let file = std::fs::File::open(path)?;
        let stamp = Stamp::from(file.metadata()?);
        let key = CacheKey::new(EntryKind::FileDigest, &stamp);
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
    pub fn finish(&self) -> CacheReport {
        let mut warnings = Vec::from_iter(self.folder_fault.get().cloned());
        warnings.extend(self.shared.as_ref().and_then(|shared| shared.finish()));
        let hits = self
            .hits
            .lock()
            .expect("nothing panics under the lock")
            .clone();
        CacheReport {
            hits,
            shared_hits: self.shared_hits.load(Relaxed),
            warnings,
        }
    }

    fn count(&self, key: CacheKey) {
        let mut hits = self.hits.lock().expect("nothing panics under the lock");
        *hits.entry(key.kind.name()).or_default() += 1;
    }

    fn read_local<T: DeserializeOwned>(&self, key: CacheKey) -> Option<T> {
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

    fn write_local(&self, key: CacheKey, sealed: &[u8]) {
        let Some(folder) = &self.folder else { return };
        // Sandboxes often have no writable home. That is worth a warning only for results that are
        // slow to make.
        if let Err(cause) = folder.write(key, sealed)
            && key.kind.is_shared()
        {
            _ = self.folder_fault.set(format!(
                "cannot write to the cache in {}: {cause}",
                folder.root().display()
            ));
        }
    }
}
