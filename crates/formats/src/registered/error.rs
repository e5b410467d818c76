//! Why the images of a file cannot be read.

/// Why the images of a file cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The container is wrong.
    #[error("not a readable 64-bit ELF file: {0}")]
    Elf(#[from] object::Error),
    /// A descriptor leads to something that the runtime could not use.
    #[error("malformed {what} at address {address:#x}")]
    Record {
        /// The kind of record.
        what: &'static str,
        /// Where it is in memory.
        address: u64,
    },
    /// The file was linked for a runtime that is newer than syclink.
    #[error(
        "the image record at address {address:#x} has version {version}, whose layout syclink \
        does not know"
    )]
    Version {
        /// What the record states.
        version: u16,
        /// Where it is in memory.
        address: u64,
    },
}
