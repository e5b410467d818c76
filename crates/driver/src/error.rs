//! Why the driver stopped.

use std::fmt::Display;
use std::path::PathBuf;
use std::process::ExitStatus;

/// The result of a step of the driver.
pub type Result<T> = std::result::Result<T, Error>;

/// Why the driver stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is missing, damaged or cannot be written, or a program cannot be started.
    #[error("{name}: {cause}")]
    File {
        /// The file, or `archive(member)`.
        name: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The compiler driver rejected the command.
    #[error("{}", messages.trim_end())]
    Rejected {
        /// The driver's exit status.
        status: ExitStatus,
        /// What it printed.
        messages: String,
    },
    /// A compiler or linker failed, and has printed why.
    #[error("{program} failed ({status})")]
    Failed {
        /// Its name.
        program: String,
        /// Its exit status.
        status: ExitStatus,
    },
    /// The command turns out to link no device code.
    #[error("the command links no device code")]
    NoDeviceLink,
    /// The command is not a SYCL link by its options, and its inputs cannot be searched for device code.
    #[error("{0}")]
    Unsearched(String),
    /// The link has to start again, since the compiler's plan is not the kept one, or the linker has read these files
    /// with device code that the search had not found.
    #[error("the link's inputs or its plan keep changing")]
    StartAgain(Vec<PathBuf>),
    /// The command may be right, but only the stock tools can carry it out.
    #[error("{detail}")]
    Unsupported {
        /// A short key for statistics.
        reason: &'static str,
        /// What was met.
        detail: String,
    },
}

impl Error {
    pub(crate) fn file(name: impl Display, cause: impl Display) -> Self {
        Self::File { name: name.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn unsupported(reason: &'static str, detail: impl Display) -> Self {
        Self::Unsupported { reason, detail: detail.to_string() }
    }
}

impl From<syclink_files::Error> for Error {
    fn from(error: syclink_files::Error) -> Self {
        Self::file(error.path.display(), error.cause)
    }
}

/// Adds the name of a file to a failure.
pub(crate) trait InFile<T> {
    fn in_file(self, name: impl Display) -> Result<T>;
}

impl<T, E: Display> InFile<T> for std::result::Result<T, E> {
    fn in_file(self, name: impl Display) -> Result<T> {
        self.map_err(|cause| Error::file(name, cause))
    }
}
