//! Writes files so that an earlier one stays whole until the new one is complete.

use crate::failure::Failure;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// A complete file under a temporary name. It is removed unless it is put in place.
pub struct NewFile {
    temporary: Option<TempPath>,
    path: PathBuf,
}

impl NewFile {
    pub fn write(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<Self> {
        // A device such as /dev/null must not be replaced.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            write(&File::create(path)?)?;
            return Ok(Self { temporary: None, path: path.into() });
        }
        let folder = path.parent().unwrap_or(path);
        let temporary = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        write(temporary.as_file())?;
        Ok(Self { temporary: Some(temporary.into_temp_path()), path: path.into() })
    }

    pub fn put_in_place(self) -> Result<(), Failure> {
        let moved = self.temporary.map_or(Ok(()), |temporary| temporary.persist(&self.path));
        moved.map_err(|failure| Failure::file(self.path.display(), failure.error))
    }
}
