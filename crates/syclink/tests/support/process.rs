//! Runs the commands of a test.

use super::Result;
use std::fmt;
use std::process::{Command, ExitStatus};

pub struct Outcome {
    command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Result<Outcome> {
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .collect();
    let text = words.join(" ".as_ref()).display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("cannot run `{text}` (try scripts/test): {error}"))?;
    let printed = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(Outcome {
        command: text,
        status: output.status,
        stdout: printed(&output.stdout),
        stderr: printed(&output.stderr),
    })
}

pub fn succeed(command: &mut Command) -> Result<Outcome> {
    let outcome = run(command)?;
    if outcome.status.success() {
        Ok(outcome)
    } else {
        Err(outcome.to_string().into())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` ended with {}\n{}{}",
            self.command, self.status, self.stdout, self.stderr
        )
    }
}
