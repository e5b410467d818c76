//! One run of a program.

use crate::error::{Error, Result};
use std::path::Path;
use std::process::ExitStatus;

/// A program and its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    /// The program's path.
    pub program: String,
    /// Its arguments.
    pub arguments: Vec<String>,
}

impl Invocation {
    /// Takes the words in any form.
    pub fn new(
        program: impl Into<String>,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
        }
    }

    /// The program's name without its folder.
    pub fn name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or_default()
    }

    /// The path of another program in the same folder.
    pub fn sibling(&self, name: &str) -> String {
        Path::new(&self.program)
            .with_file_name(name)
            .to_string_lossy()
            .into_owned()
    }

    /// Whether it has exactly this argument.
    pub fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|given| given == argument)
    }

    /// The value of each `option=value` or `option value`.
    pub fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        let indexed = self.arguments.iter().enumerate();
        indexed.filter_map(
            move |(index, argument)| match argument.strip_prefix(option)? {
                "" => self.arguments.get(index + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            },
        )
    }

    /// The first of [`Self::values`].
    pub fn value(&self, option: &str) -> Option<&str> {
        self.values(option).next()
    }

    /// Turns a failing exit status into an error. `stderr` is what the user has not yet seen of its
    /// messages.
    pub fn check(&self, status: ExitStatus, stderr: &[u8]) -> Result<()> {
        if status.success() {
            return Ok(());
        }
        Err(Error::Failed {
            program: self.name().into(),
            status,
            messages: String::from_utf8_lossy(stderr).into(),
        })
    }
}
