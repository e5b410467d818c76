//! Keeps an output from replacing an input or another output.

use crate::error::Error;
use crate::identity::{FileIdentity, resolve};
use std::io;
use std::path::{Path, PathBuf};

/// The regular files that a command is going to write.
#[derive(Clone, Debug, Default)]
pub struct Outputs(Vec<PlannedOutput>);

#[derive(Clone, Debug)]
struct PlannedOutput {
    /// The option that names it, such as `-o`.
    option: &'static str,
    name: PathBuf,
    /// Where its name leads, through any symbolic links.
    place: PathBuf,
    /// The file that is there now.
    earlier: Option<FileIdentity>,
}

impl Outputs {
    /// Adds an output. Fails if its folder is missing, or if another output goes to the same place.
    pub fn add(&mut self, option: &'static str, name: &Path) -> Result<(), Error> {
        let error = |cause| Error {
            path: name.into(),
            cause,
        };
        let Some(place) = resolve(name).map_err(error)? else {
            // A device or a pipe is written to, and never replaced.
            return Ok(());
        };
        if let Some(other) = self.0.iter().find(|other| other.place == place) {
            let cause = format!("both {} and {option} would write it", other.option);
            return Err(error(io::Error::other(cause)));
        }
        self.0.push(PlannedOutput {
            option,
            name: name.into(),
            earlier: FileIdentity::of(&place),
            place,
        });
        Ok(())
    }

    /// Fails if an output is one of these files, which need not exist yet.
    pub fn protect(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Error> {
        let replaces_any = self.0.iter().any(|output| output.earlier.is_some());
        for path in paths {
            let path = path.as_ref();
            if replaces_any && let Some(id) = FileIdentity::of(path) {
                self.protect_open_file(path, id)?;
            }
            for output in &self.0 {
                // Comparing the names first saves resolving each of many inputs.
                if path.file_name() == output.place.file_name()
                    && resolve(path).is_ok_and(|place| place.as_ref() == Some(&output.place))
                {
                    return Err(output.would_replace(path));
                }
            }
        }
        Ok(())
    }

    /// Fails if an output is the file `id`, which was opened as `path`.
    pub fn protect_open_file(&self, path: &Path, id: FileIdentity) -> Result<(), Error> {
        match self.0.iter().find(|output| output.earlier == Some(id)) {
            Some(output) => Err(output.would_replace(path)),
            None => Ok(()),
        }
    }
}

impl PlannedOutput {
    fn would_replace(&self, other: &Path) -> Error {
        let cause = format!(
            "it would replace {}, which the command also uses",
            other.display()
        );
        Error {
            path: format!("{} {}", self.option, self.name.display()).into(),
            cause: io::Error::other(cause),
        }
    }
}
