//! Keeps the results of slow steps by content: in a folder, and behind it on a shared server.
//!
//! No fault of a cache fails a link. It costs a miss, and one warning that [`Cache::finish`] hands
//! over.

mod cache;
pub mod entry;
mod folder;
mod key;
mod remote;
mod stamp;

pub use cache::{Cache, CacheReport};
pub use entry::{seal, unseal};
pub use folder::{CacheFolder, FolderAccess, Usage};
pub use key::{CacheKey, Digest, EntryKind};
pub use remote::{Remote, is_url};
