//! Shows whether a file has changed, without reading it.

use serde::{Deserialize, Serialize};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

/// The coarsest clock of a file system.
const TICK_SECONDS: i64 = 2;

/// What the file system says of a file. The time of the last change cannot be set back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    place: (u64, u64),
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// Whether a further change would show. Within one tick of the clock it might not.
    pub fn is_settled(&self) -> bool {
        SystemTime::UNIX_EPOCH
            .elapsed()
            .is_ok_and(|now| now.as_secs().cast_signed() > self.changed.0 + TICK_SECONDS)
    }
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        Self {
            place: (file.dev(), file.ino()),
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}
