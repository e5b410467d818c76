//! The user's command as it is, for a link that syclink does not make itself.

use crate::command::{Argument, Arguments};
use crate::error::{InFile, Result};
use crate::linker_line::LinkerLine;
use crate::trace::{self, Trace};
use crate::{ForeignLink, OUTER_LINK, Scratch, response_file};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use syclink_files::NewFile;

/// A program and its arguments, in any encoding.
pub struct Unchanged<'a> {
    words: &'a [OsString],
    /// With those of response files, as far as these can be read.
    arguments: Arguments,
}

impl<'a> Unchanged<'a> {
    /// Reads the arguments of a compiler driver or of a linker.
    pub fn new(words: &'a [OsString]) -> Self {
        let expanded = response_file::expanded(words).unwrap_or_else(|_| response_file::lossy(words).collect());
        Self { words, arguments: Arguments::group(expanded) }
    }

    /// The file that it writes.
    pub fn output(&self) -> PathBuf {
        let Some(option) = self.arguments.iter().rfind(|given| given.names_output()) else { return "a.out".into() };
        let name = option.short("-o").or(option.value.as_deref()).or(option.word.strip_prefix("--output="));
        let name = name.unwrap_or_default();
        self.words.iter().find(|word| word.to_string_lossy() == name).map_or(name.into(), PathBuf::from)
    }

    /// The files that a compiler driver is given by themselves, and its response files.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let files = self.arguments.iter().filter(|given| given.is_file()).map(|given| PathBuf::from(&given.word));
        let lists = response_file::lossy(self.words).filter_map(|word| Some(PathBuf::from(word.strip_prefix('@')?)));
        files.chain(lists).collect()
    }

    /// Every part of an argument that could name a file, whether that is read or written.
    pub fn mentioned(&self) -> Vec<PathBuf> {
        let mut paths = self.inputs();
        for word in self.arguments.words() {
            paths.extend(word.split([',', '=']).map(|part| part.strip_prefix("-T").unwrap_or(part).into()));
        }
        paths.push(self.output());
        paths
    }

    /// Runs `program`. If it succeeds, its output is given to be put in place; if not, the earlier one is as it was.
    pub fn run(&self, program: &Path) -> Result<(ExitStatus, Option<NewFile>)> {
        self.guarded(|| Command::new(program).args(self.words).status().in_file(program.display()))
    }

    /// The same with the linker's trace. Also gives the files that it has read and that may hold device code.
    pub fn run_traced(&self, program: &Path, scratch: &Scratch) -> Result<(ExitStatus, Option<NewFile>, Vec<PathBuf>)> {
        let is_linker = ForeignLink::is_linker(&program.file_name().unwrap_or_default().to_string_lossy());
        let mut command = Command::new(program);
        command.args(self.words).env(OUTER_LINK, "1").stdin(Stdio::inherit()).stderr(Stdio::inherit());
        command.args(trace::OPTIONS.map(|option| if is_linker { option.into() } else { format!("-Wl,{option}") }));
        let line = LinkerLine::parse(&Vec::from_iter(self.arguments.iter().flat_map(Argument::as_for_linker)));

        let mut holders = Vec::new();
        let (status, file) = self.guarded(|| {
            let output = command.output().in_file(program.display())?;
            let trace = Trace::read(&output.stdout, &line);
            _ = std::io::stdout().write_all(&trace.for_user);
            holders = trace.unforeseen(Default::default(), scratch);
            Ok(output.status)
        })?;
        Ok((status, file, holders))
    }

    fn guarded(&self, run: impl FnOnce() -> Result<ExitStatus>) -> Result<(ExitStatus, Option<NewFile>)> {
        let mut file = NewFile::reserve(&self.output())?;
        file.lend_name()?;
        let status = run()?;
        if !status.success() {
            return Ok((status, None));
        }
        file.adopt()?;
        Ok((status, Some(file)))
    }
}
