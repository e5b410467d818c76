//! The user's command as it is, for a link that syclink does not make itself.

use crate::arguments::{DriverArgument, DriverArguments, is_linker};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use syclink_files::NewFile;
use syclink_host::trace::{self, Trace};
use syclink_host::{LinkerLine, OUTER_LINK, Scratch, response_file};
use syclink_plan::{InFile, Result};

/// A program and its arguments, in any encoding.
pub struct Unchanged<'a> {
    words: &'a [OsString],
    /// With those of response files, as far as these can be read.
    arguments: DriverArguments,
}

impl<'a> Unchanged<'a> {
    /// Reads the arguments of a compiler driver or of a linker.
    pub fn new(words: &'a [OsString]) -> Self {
        let expanded = response_file::expanded(words)
            .unwrap_or_else(|_| response_file::lossy(words).collect());
        Self {
            words,
            arguments: DriverArguments::group(expanded),
        }
    }

    /// The file that it writes.
    pub fn output(&self) -> PathBuf {
        let Some(option) = self.arguments.iter().rfind(|given| given.names_output()) else {
            return "a.out".into();
        };
        let name = option
            .short("-o")
            .or(option.value.as_deref())
            .or(option.word.strip_prefix("--output="));
        let name = name.unwrap_or_default();
        self.words
            .iter()
            .find(|word| word.to_string_lossy() == name)
            .map_or(name.into(), PathBuf::from)
    }

    /// The files that a compiler driver is given by themselves, and its response files.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let files = self
            .arguments
            .iter()
            .filter(|given| given.is_file())
            .map(|given| PathBuf::from(&given.word));
        let lists = response_file::lossy(self.words)
            .filter_map(|word| Some(PathBuf::from(word.strip_prefix('@')?)));
        files.chain(lists).collect()
    }

    /// Every part of an argument that could name a file, whether that is read or written.
    pub fn mentioned(&self) -> Vec<PathBuf> {
        let mut paths = self.inputs();
        for word in self.arguments.words() {
            for part in word.split([',', '=']) {
                paths.push(part.strip_prefix("-T").unwrap_or(part).into());
            }
        }
        paths.push(self.output());
        paths
    }

    /// Runs `program` with the arguments.
    pub fn run(&self, program: &Path) -> Result<UnchangedRun> {
        let mut command = Command::new(program);
        command.args(self.words).stdout(Stdio::inherit());
        self.run_guarded(command)
    }

    /// The same with the linker's trace. Also gives the files that it has read and that may hold
    /// device code.
    pub fn run_traced(
        &self,
        program: &Path,
        scratch: &Scratch,
    ) -> Result<(UnchangedRun, Vec<PathBuf>)> {
        let mut command = Command::new(program);
        command.args(self.words);
        if is_linker(&program.file_name().unwrap_or_default().to_string_lossy()) {
            command.args(trace::OPTIONS);
        } else {
            command.args(trace::OPTIONS.map(|option| format!("-Wl,{option}")));
        }
        let mut run = self.run_guarded(command)?;

        let words = self
            .arguments
            .iter()
            .flat_map(DriverArgument::as_for_linker);
        let line = LinkerLine::parse(&Vec::from_iter(words));
        let trace = Trace::read(&run.stdout, &line);
        let files = trace.unpredicted(Default::default(), scratch);
        run.stdout = trace.for_user;
        Ok((run, files))
    }

    /// The program writes its output under the real name, so the earlier file is set aside
    /// meanwhile.
    fn run_guarded(&self, mut command: Command) -> Result<UnchangedRun> {
        let mut file = NewFile::reserve(&self.output())?;
        file.lend_name()?;
        command.env(OUTER_LINK, "1");
        command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
        let Output { status, stdout, .. } =
            command.output().in_file(command.get_program().display())?;
        if !status.success() {
            return Ok(UnchangedRun {
                status,
                stdout,
                output: None,
            });
        }
        file.adopt()?;
        Ok(UnchangedRun {
            status,
            stdout,
            output: Some(file),
        })
    }
}

/// What came of a command that ran unchanged.
pub struct UnchangedRun {
    /// Its exit status.
    pub status: ExitStatus,
    /// What it has printed on standard output and the user has not yet seen.
    pub stdout: Vec<u8>,
    /// If it has succeeded, its output, which is yet to be put in place.
    pub output: Option<NewFile>,
}
