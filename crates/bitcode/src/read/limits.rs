//! Bounds on what a file may ask for.

use crate::error::{Error, Result};

/// A bound that valid bitcode may exceed, though no compiler's output is known to.
#[derive(Clone, Copy)]
pub struct Limit {
    most: u64,
    what: &'static str,
}

/// Bounds every table, since each is filled from one block. The sum of a few such counts still fits
/// an id.
pub const BLOCK_FIELDS: Limit = Limit {
    most: 1 << 28,
    what: "fields in a block",
};
/// Consumers may recurse over types and constants.
pub const TYPE_DEPTH: Limit = Limit {
    most: 1024,
    what: "levels of nested types",
};
pub const CONSTANT_DEPTH: Limit = Limit {
    most: 256,
    what: "levels of nested constants",
};
/// Types share their members, so a short table could otherwise describe a tree that takes years to
/// walk.
pub const TYPE_PARTS: Limit = Limit {
    most: 1 << 22,
    what: "parts in a type",
};
pub const INTEGER_BITS: Limit = Limit {
    most: 1 << 12,
    what: "bits in an integer type",
};
pub const VECTOR_LANES: Limit = Limit {
    most: 1 << 20,
    what: "lanes in a vector",
};

/// Abbreviations can store fields in no bits at all. Real blocks stay far below one field per bit.
pub const FIELDS_PER_BIT: usize = 2;
/// The most items that a table has room for before any is read.
pub const MOST_RESERVED: usize = 1 << 16;

impl Limit {
    #[inline]
    pub fn check(self, count: u64) -> Result<u32> {
        if count <= self.most {
            Ok(count as u32)
        } else {
            Err(self.exceeded())
        }
    }

    #[cold]
    fn exceeded(self) -> Error {
        Error::unsupported(format!("more than {} {}", self.most, self.what))
    }
}

/// The highest id in use, for ids that may come before their definition.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    count: u64,
}

impl Demand {
    /// Notes the use of an id. The result is that id if [`Self::check`] succeeds.
    #[inline]
    pub fn note(&mut self, id: u64) -> u32 {
        self.count = self.count.max(id.saturating_add(1));
        id as u32
    }

    pub fn check(self, defined: usize, what: &str) -> Result<()> {
        if self.count <= defined as u64 {
            Ok(())
        } else {
            Err(Error::missing(what, self.count - 1))
        }
    }
}
