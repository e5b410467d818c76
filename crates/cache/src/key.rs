//! The names of entries.

use serde::{Deserialize, Serialize};
use std::{fmt, io};

/// Raise this when the layout of an entry, or of any value in one, changes. Older entries then
/// miss.
const FORMAT: u32 = 2;

/// A hash of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(pub(crate) [u8; blake3::OUT_LEN]);

impl Digest {
    /// The hash of the bytes themselves.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// The hash of a small value. Its parts cannot run into each other.
    pub fn of_value(value: &impl Serialize) -> Self {
        Self::of(&postcard::to_stdvec(value).expect("keys hold only plain data"))
    }

    pub(crate) fn of_stream(stream: impl io::Read) -> io::Result<Self> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(stream)?;
        Ok(Self(hasher.finalize().into()))
    }
}

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntryKind {
    /// The native code of one image.
    BackEnd,
    /// The images that the stock tools made of one module.
    Delegated,
    /// What a stock tool said of a device, or made of a device library.
    Toolchain,
    /// Whether a toolchain links a small module as syclink does.
    SelfCheck,
    /// A compressed image.
    Compression,
    /// The compiler driver's jobs.
    Plan,
    /// The digest of a file on this machine.
    FileDigest,
    /// That a kernel or an image has been compiled, and how. It explains later misses.
    History,
    /// The time and the memory that a back end took on this machine.
    Cost,
}

impl EntryKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::BackEnd => "back-end",
            Self::Delegated => "delegated",
            Self::Toolchain => "toolchain",
            Self::SelfCheck => "self-check",
            Self::Compression => "compression",
            Self::Plan => "plan",
            Self::FileDigest => "file-digest",
            Self::History => "history",
            Self::Cost => "cost",
        }
    }

    /// Whether it goes to the server too. The other kinds are made faster than a server answers, or
    /// hold for one machine only.
    pub(crate) fn is_shared(self) -> bool {
        matches!(self, Self::BackEnd | Self::Delegated)
    }
}

/// The name of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CacheKey {
    pub(crate) kind: EntryKind,
    pub(crate) digest: Digest,
}

impl CacheKey {
    /// `inputs` is all that the value depends on, with a [`Digest`] in place of anything long.
    pub fn new(kind: EntryKind, inputs: &impl Serialize) -> Self {
        Self {
            kind,
            digest: Digest::of_value(&(FORMAT, env!("CARGO_PKG_VERSION"), kind.name(), inputs)),
        }
    }
}

impl fmt::Display for CacheKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from(self.digest.0).fmt(f)
    }
}
