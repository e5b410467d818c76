//! What a cache needs of a store on a server.

use crate::key::CacheKey;

/// A store on a server, behind the folder. Its entries are sealed, so that damage shows.
pub trait Remote: Send + Sync {
    /// The entries that the server has, each with the number that its key came with.
    fn fetch(&self, keys: Vec<(usize, CacheKey)>) -> Vec<(usize, Vec<u8>)>;
    /// Starts an upload, and does not wait for it.
    fn send(&self, key: CacheKey, sealed: Vec<u8>);
    /// Records a fault, unless one is on record.
    fn note_fault(&self, fault: &str);
    /// Waits a bounded time for the uploads, and gives the warning if there is one.
    fn finish(&self) -> Option<String>;
}

/// Whether a text is meant as a URL, even a mistyped one. As a folder's name it could give a
/// password away.
pub fn is_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else {
        return text.starts_with("http") && text.contains("//");
    };
    text.contains("://") || !scheme.contains('/') && (rest.starts_with('/') || rest.contains('@'))
}
