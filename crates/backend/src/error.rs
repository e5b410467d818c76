//! Why a program gave no result.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

/// Why a program gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no room for the tools' files.
    #[error("cannot write a temporary file in {0}")]
    Temporary(#[from] syclink_files::Error),
    /// A tool did not start.
    #[error("cannot run {}: {cause}", program.display())]
    Start {
        /// The tool.
        program: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A tool reported an error, or crashed.
    #[error("{} failed ({status}){}", program.display(), on_next_line(message))]
    Failed {
        /// The tool.
        program: PathBuf,
        /// How it ended.
        status: ExitStatus,
        /// What it printed.
        message: String,
    },
    /// A file that a tool reads or was to write is missing or malformed.
    #[error("cannot read {file}: {cause}")]
    File {
        /// The file.
        file: String,
        /// What is wrong with it.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The user interrupted the link, or another job failed.
    #[error("interrupted")]
    Stopped,
}

impl From<Error> for syclink_plan::Error {
    fn from(error: Error) -> Self {
        Self::message(error)
    }
}

impl Error {
    pub(crate) fn file(
        file: impl ToString,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self::File {
            file: file.to_string(),
            cause: cause.into(),
        }
    }
}

fn on_next_line(message: &str) -> String {
    if message.is_empty() {
        return String::new();
    }
    format!(":\n{message}")
}
