//! Why a link stopped, and how the user is told.

use std::fmt::{self, Display};
use std::os::unix::process::ExitStatusExt;
use std::panic::UnwindSafe;
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};
use syclink_driver as driver;

#[derive(Debug)]
pub enum Failure {
    /// The command is to run unchanged, without a word.
    NoDeviceLink,
    /// Its inputs could not be searched, so only its linker can tell whether they hold device code.
    Unsearched(String),
    /// The link has to start again, with these inputs added.
    StartAgain(Vec<PathBuf>),
    /// The command is to run unchanged, because only the stock tools can carry it out.
    Unsupported {
        reason: &'static str,
        detail: String,
    },
    /// The compiler or the linker failed, and `messages` are the last to print.
    Tool {
        status: ExitStatus,
        messages: String,
    },
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Failure {
    /// A failure that concerns one file.
    pub fn file(name: impl Display, cause: impl Display) -> Self {
        Self::Other(format!("{name}: {cause}").into())
    }

    /// For work that cannot be handed over.
    pub fn without_stock_tools(self) -> Self {
        match self {
            Self::Unsupported { detail, .. } => {
                Self::Other(format!("{detail}; only the compiler's own link can do that").into())
            }
            other => other,
        }
    }

    /// Prints the failure and gives the exit status.
    pub fn report(self) -> ExitCode {
        match self {
            Self::Tool { status, messages } => {
                eprint!("{messages}");
                return exit_code(status);
            }
            Self::Unsupported { reason, detail } => eprintln!("syclink: error: {}", refusal(reason, &detail)),
            other => eprintln!("syclink: error: {other}"),
        }
        ExitCode::FAILURE
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDeviceLink => driver::Error::NoDeviceLink.fmt(f),
            Self::StartAgain(files) => driver::Error::StartAgain(files.clone()).fmt(f),
            Self::Unsearched(text) | Self::Unsupported { detail: text, .. } => f.write_str(text),
            Self::Tool { messages, .. } => f.write_str(messages.trim_end()),
            Self::Other(error) => error.fmt(f),
        }
    }
}

/// Turns a panic, which has printed its place and has unwound through every guard, into advice.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T, Failure> + UnwindSafe) -> Result<T, Failure> {
    const ADVICE: &str = concat!(
        "internal error in syclink ",
        env!("CARGO_PKG_VERSION"),
        "; this is a fault of syclink, not of your program
  = hint: run the command again with SYCLINK_REPRO=repro.tar, and send that file and this message to syclink's issue tracker
  = hint: meanwhile, link with icpx -fsycl alone: take syclink off the command, or unset CMAKE_CXX_LINKER_LAUNCHER"
    );
    std::panic::catch_unwind(work).unwrap_or_else(|_| Err(Failure::Other(ADVICE.into())))
}

/// The message for work that needs the stock tools when they may not be used.
pub fn refusal(reason: &str, detail: &str) -> String {
    format!("{detail}; this needs the stock tools ({reason}), and delegation is set to never")
}

/// A child's status as our own. Death by a signal is reported as shells do.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

impl From<driver::Error> for Failure {
    fn from(error: driver::Error) -> Self {
        match error {
            driver::Error::NoDeviceLink => Self::NoDeviceLink,
            driver::Error::Unsearched(cause) => Self::Unsearched(cause),
            driver::Error::StartAgain(files) => Self::StartAgain(files),
            driver::Error::Unsupported { reason, detail } => Self::Unsupported { reason, detail },
            driver::Error::Rejected { status, messages } => Self::Tool { status, messages },
            driver::Error::Failed { status, .. } => {
                Self::Tool { status, messages: format!("syclink: error: {error}\n") }
            }
            driver::Error::File { .. } => Self::Other(error.into()),
        }
    }
}

impl From<syclink_link::Error> for Failure {
    fn from(error: syclink_link::Error) -> Self {
        match error {
            syclink_link::Error::Unsupported { reason, detail } => Self::Unsupported { reason, detail },
            _ => Self::Other(error.into()),
        }
    }
}

impl From<syclink_backend::Error> for Failure {
    fn from(error: syclink_backend::Error) -> Self {
        Self::Other(error.into())
    }
}

impl From<syclink_files::Error> for Failure {
    fn from(error: syclink_files::Error) -> Self {
        Self::Other(error.into())
    }
}

impl From<syclink_runtime::Error> for Failure {
    fn from(error: syclink_runtime::Error) -> Self {
        Self::Other(error.into())
    }
}

impl From<syclink_link::OptionError> for Failure {
    fn from(error: syclink_link::OptionError) -> Self {
        Self::Unsupported { reason: "unknown-option", detail: error.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_says_how_to_report_it_and_how_to_go_on() {
        let result = catching_panics(|| rayon::join(|| Ok(()), || panic!("a broken invariant")).0);
        let Err(Failure::Other(advice)) = result else { panic!("{result:?}") };
        assert!(["SYCLINK_REPRO=", "link with icpx -fsycl alone"].iter().all(|it| advice.to_string().contains(it)));
    }
}
