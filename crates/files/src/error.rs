//! The error of every operation on a file.

use std::io;
use std::path::PathBuf;

/// A file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file, as the user has named it.
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}
