//! Temporary files.

use std::sync::atomic::{AtomicUsize, Ordering};
use syclink_plan::{Error, InFile, Reason, Result};

/// A private folder that is removed, with all in it, when this is dropped.
#[derive(Debug)]
pub struct Scratch {
    _folder: tempfile::TempDir,
    path: String,
    files: AtomicUsize,
}

impl Scratch {
    /// Makes the folder, under `TMPDIR`.
    pub fn new() -> Result<Self> {
        let folder = syclink_files::temporary_folder()?;
        let path = folder
            .path()
            .to_str()
            .ok_or_else(|| Error::unsupported(Reason::Encoding, "TMPDIR is not UTF-8"))?
            .into();
        Ok(Self {
            _folder: folder,
            path,
            files: AtomicUsize::new(0),
        })
    }

    /// The folder.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether an argument names a file in the folder, by itself or as the value of an option.
    pub fn is_named_in(&self, argument: &str) -> bool {
        argument.contains(&self.path)
    }

    /// A path that is not in use, and ends with `name`.
    pub fn fresh(&self, name: &str) -> String {
        format!(
            "{}/{}-{name}",
            self.path,
            self.files.fetch_add(1, Ordering::Relaxed)
        )
    }

    /// Writes a file whose name ends with `name`, and gives its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<String> {
        let path = self.fresh(name);
        std::fs::write(&path, content).in_file(&path)?;
        Ok(path)
    }
}
