//! How syclink reads and writes files: mapped inputs, outputs that appear only when they are whole,
//! and private folders.

mod identity;
mod new_file;
mod outputs;
mod store;

pub use identity::{FileId, resolve};
pub use new_file::NewFile;
pub use outputs::Outputs;
pub use store::{Mapping, Store};

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Where GCC puts temporary files if `TMPDIR` is of no use.
const USUAL_FOLDERS: [&str; 2] = ["/tmp", "/var/tmp"];

/// A file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file, as the user has named it.
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

/// A folder in `parent` that no other user can enter. It is removed when it is dropped.
pub fn private_folder(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)
}

/// A private folder in `TMPDIR`. As for a compiler, a `TMPDIR` that is empty, missing or read-only
/// does not count.
///
/// The path is canonical. Tools tidy the paths that they report, and a tidy one is recognised in
/// their reports.
pub fn temporary_folder() -> Result<TempDir, Error> {
    let make = |parent: &Path| private_folder(&parent.canonicalize()?, "syclink-");
    let named = std::env::temp_dir();
    make(&named).or_else(|cause| {
        let usual = USUAL_FOLDERS
            .iter()
            .find_map(|parent| make(parent.as_ref()).ok());
        usual.ok_or(Error { path: named, cause })
    })
}
