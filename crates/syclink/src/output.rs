//! Writes files so that an earlier one stays whole until the new one is complete.

use crate::failure::Failure;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Writes to standard output. A reader that has seen enough, as `head` does, is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::file("standard output", error)),
        _ => Ok(()),
    }
}

/// Writes a report to a file, or to standard output if the path is `-`.
pub fn write_text(path: &Path, text: &str) -> Result<(), Failure> {
    if path == Path::new("-") {
        return print(text);
    }
    let file = NewFile::write(path, |mut file| file.write_all(text.as_bytes()));
    file.map_err(|error| Failure::file(path.display(), error))?.put_in_place()
}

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
