//! A file that gets its name only when it is whole.
//!
//! It is made in a private folder beside its place, under its own name, since linkers put that name
//! into their output. One `rename` then replaces the earlier file. Until then no failure, signal or
//! full disk can touch that one.

use crate::error::Error;
use crate::identity::resolve;
use crate::temporary::{private_folder, temporary_folder};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A second name of the earlier file, in the private folder.
const BACKUP: &str = ".syclink-earlier";

const READABLE: u32 = 0o444;
const EXECUTABLE: u32 = 0o111;
const PERMISSIONS: u32 = 0o777;

/// A file in the making. Dropping it leaves all as it was.
#[derive(Debug)]
pub struct NewFile {
    /// As the user has named it.
    name: PathBuf,
    /// Where that name leads, unless it is a stream.
    target: Option<PathBuf>,
    folder: TempDir,
    draft: PathBuf,
    /// What has to be under the name again after another program has run.
    earlier: Option<Earlier>,
}

#[derive(Debug)]
enum Earlier {
    Nothing,
    Link(PathBuf),
    File,
}

impl NewFile {
    /// Makes room for the file, which someone then writes to [`Self::draft`].
    pub fn reserve(name: &Path) -> Result<Self, Error> {
        let fail = |cause| Error {
            path: name.into(),
            cause,
        };
        let target = resolve(name).map_err(fail)?;
        let folder = match target.as_deref().and_then(Path::parent) {
            Some(parent) => private_folder(parent, ".syclink-").map_err(fail)?,
            None => temporary_folder()?,
        };
        let draft = folder.path().join(name.file_name().unwrap_or_default());
        Ok(Self {
            name: name.into(),
            target,
            folder,
            draft,
            earlier: None,
        })
    }

    /// Reserves the file and writes its draft.
    pub fn write(name: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<Self, Error> {
        let new = Self::reserve(name)?;
        File::create(&new.draft)
            .and_then(|file| write(&file))
            .map_err(|cause| new.error(cause))?;
        Ok(new)
    }

    /// The same, for content that is at hand.
    pub fn with_content(name: &Path, content: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::write(name, |mut file| {
            io::Write::write_all(&mut file, content.as_ref())
        })
    }

    /// Where the file is until it is put in place.
    pub fn draft(&self) -> &Path {
        &self.draft
    }

    /// Guards the earlier file against a compiler driver, which removes its output's name when it
    /// fails.
    pub fn guard_name(&mut self) -> Result<(), Error> {
        if self.target.is_none() {
            return Ok(());
        }
        self.earlier = Some(match self.name.read_link() {
            Ok(content) => Earlier::Link(content),
            Err(_) if !self.name.exists() => Earlier::Nothing,
            Err(_) => {
                // Not every file system has hard links, and none allows one to another user's file.
                let kept = fs::hard_link(&self.name, self.backup())
                    .or_else(|_| fs::rename(&self.name, self.backup()));
                kept.map_err(|cause| self.error(cause))?;
                Earlier::File
            }
        });
        Ok(())
    }

    /// Frees the name for a program that writes to it by itself. [`Self::adopt`] takes over what
    /// that has written.
    pub fn lend_name(&mut self) -> Result<(), Error> {
        self.guard_name()?;
        match self.earlier {
            Some(_) => remove_if_present(&self.name).map_err(|cause| self.error(cause)),
            None => Ok(()),
        }
    }

    /// Makes the file under the lent name the draft.
    pub fn adopt(&mut self) -> Result<(), Error> {
        let moved = match self.earlier {
            _ if !self.name.is_file() => Ok(()),
            None => Ok(()),
            // The link may lead to another file system.
            Some(Earlier::Link(_)) => fs::copy(&self.name, &self.draft).map(drop),
            Some(Earlier::Nothing | Earlier::File) => fs::rename(&self.name, &self.draft),
        };
        moved
            .and_then(|()| self.restore_name())
            .map_err(|cause| self.error(cause))
    }

    /// Replaces the earlier file, or writes to the stream. A program that has written no draft
    /// changes nothing.
    pub fn put_in_place(mut self) -> Result<(), Error> {
        self.restore_name()
            .and_then(|()| self.move_draft())
            .map_err(|cause| self.error(cause))
    }

    fn move_draft(&self) -> io::Result<()> {
        if !self.draft.exists() {
            return Ok(());
        }
        let Some(target) = &self.target else {
            let mut stream = File::options().append(true).open(&self.name)?;
            return io::copy(&mut File::open(&self.draft)?, &mut stream).map(drop);
        };
        if let Ok(earlier) = target.metadata() {
            let new_mode = self.draft.metadata()?.permissions().mode();
            let mode = kept_mode(earlier.permissions().mode(), new_mode);
            fs::set_permissions(&self.draft, Permissions::from_mode(mode))?;
        }
        // A linker derives the names of some files from that of its output, as for `-Map=%.map`.
        for file in fs::read_dir(self.folder.path())? {
            let file = file?;
            if file.path() != self.draft && file.file_name() != BACKUP {
                fs::rename(file.path(), target.with_file_name(file.file_name()))?;
            }
        }
        fs::rename(&self.draft, target)
    }

    fn restore_name(&mut self) -> io::Result<()> {
        match self.earlier.take() {
            None => Ok(()),
            Some(Earlier::Nothing) => remove_if_present(&self.name),
            Some(Earlier::File) => fs::rename(self.backup(), &self.name),
            Some(Earlier::Link(content))
                if self.name.read_link().is_ok_and(|now| now == content) =>
            {
                Ok(())
            }
            Some(Earlier::Link(content)) => {
                remove_if_present(&self.name).and_then(|()| symlink(content, &self.name))
            }
        }
    }

    fn backup(&self) -> PathBuf {
        self.folder.path().join(BACKUP)
    }

    fn error(&self, cause: io::Error) -> Error {
        Error {
            path: self.name.clone(),
            cause,
        }
    }
}

impl Drop for NewFile {
    fn drop(&mut self) {
        // If the earlier file cannot get its name back, it must at least not go with the folder.
        if self.restore_name().is_err() {
            self.folder.disable_cleanup(true);
        }
    }
}

/// The earlier file's permissions, except that a program can be run by those who can read it, and
/// other files cannot.
fn kept_mode(earlier: u32, new: u32) -> u32 {
    let earlier = earlier & PERMISSIONS;
    match (earlier & EXECUTABLE != 0, new & EXECUTABLE != 0) {
        (false, true) => earlier | (earlier & READABLE) >> 2,
        (true, false) => earlier & !EXECUTABLE,
        _ => earlier,
    }
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_through_a_link_and_keeps_the_mode() {
        let folder = temporary_folder().unwrap();
        let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
        fs::write(&real, "earlier").unwrap();
        fs::set_permissions(&real, Permissions::from_mode(0o600)).unwrap();
        symlink("real", &link).unwrap();

        drop(NewFile::with_content(&link, "new").unwrap());
        assert_eq!(fs::read(&real).unwrap(), b"earlier");
        NewFile::with_content(&link, "new")
            .unwrap()
            .put_in_place()
            .unwrap();
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(
            real.metadata().unwrap().permissions().mode() & PERMISSIONS,
            0o600
        );
        assert!(link.is_symlink() && fs::read_dir(&folder).unwrap().count() == 2);
    }

    #[test]
    fn a_lent_name_comes_back() {
        let folder = temporary_folder().unwrap();
        let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
        symlink("real", &link).unwrap();
        for name in [&real, &link] {
            fs::write(&real, "earlier").unwrap();
            let lend = || {
                let mut new = NewFile::reserve(name).unwrap();
                new.lend_name().unwrap();
                fs::write(name, "new").unwrap();
                new
            };
            drop(lend());
            assert_eq!(fs::read(name).unwrap(), b"earlier");
            let mut new = lend();
            new.adopt().unwrap();
            new.put_in_place().unwrap();
            assert!(fs::read(&real).unwrap() == b"new" && link.is_symlink());
        }
    }

    #[test]
    fn a_program_that_replaces_a_plain_file_can_be_run() {
        assert_eq!(kept_mode(0o640, 0o755), 0o750);
        assert_eq!(kept_mode(0o4700, 0o755), 0o700);
        assert_eq!(kept_mode(0o750, 0o644), 0o640);
    }
}
