//! A program with its options, and the private folder in which it runs.

use crate::environment::{self, Environment};
use crate::error::Error;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use syclink_formats::image::FILE_STEM;
use syclink_plan::Invocation;

/// A program of the toolchain and how the compiler driver would call it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub(crate) program: PathBuf,
    pub(crate) options: Vec<String>,
}

impl Tool {
    /// Makes the paths absolute, because the tool runs in another folder.
    pub fn new(
        program: impl AsRef<Path>,
        options: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let program = program.as_ref();
        let found = if program.components().count() > 1 {
            Some(program.into())
        } else {
            which::which(program).ok()
        };
        let anchor = |option: String| {
            if let Some((start, path)) = split_path(&option)
                && let Ok(path) = std::path::absolute(path)
            {
                return format!("{start}{}", path.display());
            }
            option
        };
        Self {
            program: found
                .and_then(|path| std::path::absolute(path).ok())
                .unwrap_or(program.into()),
            options: options
                .into_iter()
                .map(|option| anchor(option.into()))
                .collect(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.program
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }

    /// With an `environment`, the tool sees that and nothing else of the user's.
    pub(crate) fn command(
        &self,
        folder: &WorkFolder,
        environment: Option<&Environment>,
    ) -> Command {
        let mut command = Command::new(&self.program);
        if let Some(environment) = environment {
            command
                .env_clear()
                .envs(environment::places())
                .envs(&environment.variables);
        }
        // With `TMPDIR` in the folder, the files of a tool that is killed are removed too.
        command
            .args(&self.options)
            .current_dir(folder.path())
            .env("TMPDIR", folder.path());
        command
    }
}

impl From<&Invocation> for Tool {
    fn from(invocation: &Invocation) -> Self {
        Self::new(&invocation.program, &invocation.arguments)
    }
}

/// The text before a path in an option, and that path if it exists. A bare word such as `cpu` is
/// never taken for one.
pub(crate) fn split_path(option: &str) -> Option<(&str, &Path)> {
    let start = if option.starts_with('-') {
        option.find('=')? + 1
    } else {
        usize::from(option.starts_with('@'))
    };
    let (start, text) = option.split_at(start);
    let path = Path::new(text);
    let has_suffix = text
        .rsplit_once('.')
        .is_some_and(|(_, suffix)| suffix.starts_with(char::is_alphabetic));
    let is_path = text.contains('/') || start == "@" || has_suffix && !text.starts_with(FILE_STEM);
    (is_path && path.exists()).then_some((start, path))
}

/// A job's own folder, in which its files have fixed names. Tools put names into their output, and
/// give commas and bars in them a meaning.
pub(crate) struct WorkFolder(tempfile::TempDir);

impl WorkFolder {
    pub fn new() -> Result<Self, Error> {
        Ok(Self(syclink_files::temporary_folder()?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: &[u8]) -> Result<(), Error> {
        let path = self.path();
        fs::write(path.join(name), content).map_err(|cause| {
            Error::Temporary(syclink_files::Error {
                path: path.into(),
                cause,
            })
        })
    }

    pub fn read(&self, name: &str, writer: &Tool) -> Result<Vec<u8>, Error> {
        fs::read(self.path().join(name)).map_err(|cause| writer.bad_output(name, cause))
    }
}

impl Tool {
    pub(crate) fn bad_output(
        &self,
        name: &str,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Error {
        Error::file(
            format_args!("{name}, an output of {}", self.program.display()),
            cause,
        )
    }
}
