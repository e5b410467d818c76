//! Why a link stopped.

use crate::reason::Reason;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitStatus;
use syclink_formats::target::TargetId;

/// The result of a step of a link.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a link stopped. The last four cases are no failures: they say how the command is to go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A fault that needs no other treatment than to be shown.
    #[error("{0}")]
    Message(String),
    /// The compiler driver rejected the command.
    #[error("{}", messages.trim_end())]
    Rejected {
        /// The driver's exit status.
        status: ExitStatus,
        /// What it printed.
        messages: String,
    },
    /// A compiler or a linker failed.
    #[error("{program} failed ({status})")]
    Failed {
        /// Its name.
        program: String,
        /// Its exit status.
        status: ExitStatus,
        /// What it printed, unless the user has seen that already.
        messages: String,
    },
    /// The command links no device code, and is to run unchanged.
    #[error("the command links no device code")]
    NoDeviceLink,
    /// The inputs cannot be searched, so only the linker knows whether they hold device code.
    #[error("{0}")]
    Unsearched(String),
    /// The link has to start again. Either the cached plan was outdated, or the host linker has
    /// read these files with device code, which the search had not found.
    #[error("the link's inputs or its plan keep changing")]
    StartAgain(Vec<PathBuf>),
    /// The command may be right, but only the stock tools can carry it out.
    #[error("{detail}")]
    Unsupported {
        /// The kind of obstacle.
        reason: Reason,
        /// What was met, and where.
        detail: String,
    },
}

impl Error {
    /// A fault that is described by `text`.
    pub fn message(text: impl Display) -> Self {
        Self::Message(text.to_string())
    }

    /// A fault of one file, or of `archive(member)`.
    pub fn file(name: impl Display, cause: impl Display) -> Self {
        Self::Message(format!("{name}: {cause}"))
    }

    /// Work for the stock tools.
    pub fn unsupported(reason: Reason, detail: impl Display) -> Self {
        Self::Unsupported {
            reason,
            detail: detail.to_string(),
        }
    }

    /// Code for a target that syclink cannot link.
    pub fn unsupported_target(id: &TargetId) -> Self {
        let reason = if id.is_openmp() {
            Reason::OpenmpOffload
        } else {
            Reason::Aot
        };
        Self::unsupported(reason, format_args!("the link is for the target {id}"))
    }

    /// Work that needs the stock tools, when the user has ruled them out.
    pub fn delegation_refused(reason: Reason, detail: &str) -> Self {
        Self::message(format_args!(
            "{detail}; this needs the stock tools ({reason}), and delegation is set to never"
        ))
    }

    /// The same error for a command that has no stock link to be handed over to.
    pub fn without_stock_link(self) -> Self {
        match self {
            Self::Unsupported { detail, .. } => Self::message(format_args!(
                "{detail}; only the compiler's own link can do that"
            )),
            other => other,
        }
    }
}

impl From<syclink_files::Error> for Error {
    fn from(error: syclink_files::Error) -> Self {
        // The stock tools need less room, as they read one file at a time.
        if error.cause.kind() == ErrorKind::OutOfMemory {
            let path = error.path.display();
            let detail = format_args!("{path} does not fit into the address space (see ulimit -v)");
            return Self::unsupported(Reason::AddressSpace, detail);
        }
        Self::message(error)
    }
}

/// Adds the name of a file to a failure.
pub trait InFile<T> {
    /// The same result, with `name` before the message of its error.
    fn in_file(self, name: impl Display) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, name: impl Display) -> Result<T> {
        self.map_err(|cause| Error::file(name, cause))
    }
}
