//! Starts compilers and linkers, whose arguments may be too long for a command line.

use crate::response_file;
use crate::scratch::Scratch;
use std::process::Command;
use syclink_plan::{InFile, Invocation, Result};

/// The variable by which a syclink that stands in for a linker or a compiler knows that another has
/// started it, and so has taken care of the device code.
pub const OUTER_LINK: &str = "SYCLINK_HAS_LINKED";

/// Arguments longer than this together go through a response file. Linux always allows twice as
/// much (`execve(2)`, "Limits on size of arguments and environment").
const MAX_COMMAND_LENGTH: usize = 64 << 10;
/// These stay on the command line even then, since a launcher such as `ccache` finds its compiler
/// among them.
const LEADING_WORDS: usize = 16;

/// The command that starts `invocation`.
pub fn command(invocation: &Invocation, scratch: &Scratch) -> Result<Command> {
    let Invocation { program, arguments } = invocation;
    let mut command = Command::new(program);
    command.env(OUTER_LINK, "1");
    let length: usize = arguments.iter().map(|argument| argument.len() + 1).sum();
    if length <= MAX_COMMAND_LENGTH {
        command.args(arguments);
        return Ok(command);
    }
    let is_short = |word: &&String| word.len() < MAX_COMMAND_LENGTH / LEADING_WORDS;
    let leading = arguments
        .iter()
        .take(LEADING_WORDS)
        .take_while(is_short)
        .count();
    let file = scratch.write("arguments", response_file::join(&arguments[leading..]))?;
    command.args(&arguments[..leading]).arg(format!("@{file}"));
    Ok(command)
}

/// Runs `invocation` to its end. What it prints goes straight to the user.
pub fn run(invocation: &Invocation, scratch: &Scratch) -> Result<()> {
    let status = command(invocation, scratch)?
        .status()
        .in_file(&invocation.program)?;
    invocation.check(status, b"")
}
