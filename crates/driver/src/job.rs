//! One run of a program.

use crate::error::{Error, InFile, Result};
use crate::{Scratch, response_file};
use std::path::Path;
use std::process;

/// Arguments longer than this together go through a response file. Linux always allows twice as much.
const MAX_COMMAND_LENGTH: usize = 64 << 10;
/// These stay on the command line even then, since a launcher such as `ccache` finds its compiler among them.
const LEADING_WORDS: usize = 16;

/// A program and its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Job {
    /// The program's path.
    pub program: String,
    /// Its arguments.
    pub arguments: Vec<String>,
}

impl Job {
    pub(crate) fn new(program: impl Into<String>, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { program: program.into(), arguments: arguments.into_iter().map(Into::into).collect() }
    }

    /// The program's name without its folder.
    pub(crate) fn name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or_default()
    }

    /// The path of another program in the same folder.
    pub(crate) fn sibling(&self, name: &str) -> String {
        Path::new(&self.program).with_file_name(name).to_string_lossy().into_owned()
    }

    pub(crate) fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|given| given == argument)
    }

    /// Whether it has `-name=value` or `--name=value`, as LLVM's tools take either.
    pub(crate) fn has_value(&self, name: &str) -> bool {
        let mut options = self.arguments.iter().filter_map(|argument| argument.strip_prefix('-')?.split_once('='));
        options.any(|(given, _)| given.trim_start_matches('-') == name)
    }

    /// The value of each `option=value` or `option value`.
    pub(crate) fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        self.arguments.iter().enumerate().filter_map(move |(index, argument)| match argument.strip_prefix(option)? {
            "" => self.arguments.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
    }

    pub(crate) fn value(&self, option: &str) -> Option<&str> {
        self.values(option).next()
    }

    pub(crate) fn command(&self, scratch: &Scratch) -> Result<process::Command> {
        let mut command = process::Command::new(&self.program);
        if self.arguments.iter().map(|argument| argument.len() + 1).sum::<usize>() > MAX_COMMAND_LENGTH {
            let is_short = |word: &&String| word.len() < MAX_COMMAND_LENGTH / LEADING_WORDS;
            let (first, rest) =
                self.arguments.split_at(self.arguments.iter().take(LEADING_WORDS).take_while(is_short).count());
            command.args(first).arg(format!("@{}", scratch.write("arguments", response_file::join(rest))?));
        } else {
            command.args(&self.arguments);
        }
        Ok(command)
    }

    /// Runs the job. What it prints goes straight to the user.
    pub(crate) fn run(&self, scratch: &Scratch) -> Result<()> {
        let status = self.command(scratch)?.status().in_file(&self.program)?;
        self.check(status)
    }

    pub(crate) fn check(&self, status: process::ExitStatus) -> Result<()> {
        if status.success() { Ok(()) } else { Err(Error::Failed { program: self.name().into(), status }) }
    }
}
