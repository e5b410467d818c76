//! Private folders for temporary files.

use crate::error::Error;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tempfile::TempDir;

/// Where GCC puts temporary files if `TMPDIR` is of no use.
const USUAL_FOLDERS: [&str; 2] = ["/tmp", "/var/tmp"];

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
/// The path is canonical. Tools normalise the paths that they report, and only a normal path is
/// recognised in their reports.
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
