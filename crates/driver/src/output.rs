//! Undoes a host link that did not end well.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Unless it is told to keep the new output, dropping this puts back what was there before.
///
/// Linkers unlink an earlier output before they know that they will succeed. An open file outlives that, costs
/// nothing, and leaves no litter if the process is killed.
#[derive(Debug)]
pub struct OutputGuard {
    path: Option<PathBuf>,
    earlier: Option<(File, Metadata)>,
}

impl OutputGuard {
    /// Guards a file, unless it is unreadable, a link or a device such as `/dev/null`.
    pub fn new(path: &Path) -> Self {
        let path = Some(path.to_owned());
        let path = path.filter(|path| fs::symlink_metadata(path).ok().is_none_or(|metadata| metadata.is_file()));
        match path.as_ref().map(|path| File::open(path).and_then(|file| file.metadata().map(|about| (file, about)))) {
            Some(Ok(earlier)) => Self { path, earlier: Some(earlier) },
            Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => Self { path, earlier: None },
            _ => Self { path: None, earlier: None },
        }
    }

    /// Accepts the new output.
    pub fn keep(mut self) {
        self.path = None;
    }

    fn restore(&mut self) -> io::Result<()> {
        let Some(path) = self.path.take() else { return Ok(()) };
        // mold writes into the earlier file, and then there is nothing to go back to.
        let is_whole = |(file, before): &(File, Metadata)| {
            file.metadata().is_ok_and(|now| now.modified().ok() == before.modified().ok())
        };
        let Some((mut file, before)) = self.earlier.take().filter(is_whole) else { return fs::remove_file(path) };
        if fs::metadata(&path).is_ok_and(|now| now.ino() == before.ino()) {
            return Ok(());
        }
        _ = fs::remove_file(&path);
        let mut copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        io::copy(&mut file, copy.as_file_mut())?;
        copy.as_file().set_permissions(before.permissions())?;
        // With its old time, a build system still sees it as out of date.
        copy.as_file().set_modified(before.modified()?)?;
        copy.persist(path)?;
        Ok(())
    }
}

impl Drop for OutputGuard {
    fn drop(&mut self) {
        // There is a failure to report already.
        _ = self.restore();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scratch;
    use std::time::{Duration, SystemTime};

    #[test]
    fn restores_content_and_time_unless_kept() {
        let scratch = Scratch::new().unwrap();
        let path = scratch.write("app", "earlier").unwrap();
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
        File::open(&path).unwrap().set_modified(long_ago).unwrap();
        let link = || {
            let guard = OutputGuard::new(path.as_ref());
            _ = fs::remove_file(&path);
            fs::write(&path, "new").unwrap();
            guard
        };

        drop(link());
        assert_eq!(fs::read(&path).unwrap(), b"earlier");
        assert_eq!(fs::metadata(&path).unwrap().modified().unwrap(), long_ago);
        link().keep();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        fs::remove_file(&path).unwrap();
        drop(link());
        assert!(!fs::exists(&path).unwrap());
    }
}
