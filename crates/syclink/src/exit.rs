//! How the command ends: its last message and its exit status.

use crate::printer;
use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::panic::UnwindSafe;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use syclink_pipeline::Severity;
use syclink_plan::{Error, Result};

/// Prints the error, and gives the exit status.
pub fn report(error: Error) -> ExitCode {
    match &error {
        Error::Rejected { status, messages } => {
            printer::remark(messages);
            exit_code(*status)
        }
        Error::Failed {
            status, messages, ..
        } => {
            printer::remark(messages);
            printer::message(Severity::Error, &error.to_string());
            exit_code(*status)
        }
        // It would have been handed over, had the user allowed that.
        Error::Unsupported { reason, detail } => report(Error::delegation_refused(*reason, detail)),
        _ => {
            printer::message(Severity::Error, &error.to_string());
            ExitCode::FAILURE
        }
    }
}

/// Has another program take this one's place. Comes back only if that cannot be started.
pub fn replace_process(program: &Path, arguments: &[OsString]) -> Error {
    let error = Command::new(program).args(arguments).exec();
    Error::file(program.display(), format_args!("cannot run it: {error}"))
}

/// Turns a panic, which has printed its place and has unwound through every guard, into advice.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T> + UnwindSafe) -> Result<T> {
    const ADVICE: &str = concat!(
        "internal error in syclink ",
        env!("CARGO_PKG_VERSION"),
        "; this is a fault of syclink, not of your program\n",
        "  = hint: run the command again with SYCLINK_REPRO=repro.tar, ",
        "and send that file and this message to syclink's issue tracker\n",
        "  = hint: meanwhile, link with icpx -fsycl alone: take syclink off the command, ",
        "or unset CMAKE_CXX_LINKER_LAUNCHER"
    );
    std::panic::catch_unwind(work).unwrap_or_else(|_| Err(Error::message(ADVICE)))
}

/// A child's status as our own. Death by a signal is reported as shells do.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok())
        .map_or(ExitCode::FAILURE, ExitCode::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_says_how_to_report_it_and_how_to_go_on() {
        let result = catching_panics(|| rayon::join(|| Ok(()), || panic!("a broken invariant")).0);
        let Err(Error::Message(advice)) = result else {
            panic!("{result:?}")
        };
        assert!(
            ["SYCLINK_REPRO=", "link with icpx -fsycl alone"]
                .iter()
                .all(|part| advice.contains(part))
        );
    }
}
