//! What a command writes: to standard output, or to files, none of which may be an input or another output.

use crate::cli::Settings;
use crate::failure::Failure;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use syclink_driver::Files;
use syclink_files::{FileId, NewFile};

/// Writes to standard output. A reader that has seen enough, as `head` does, is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::file("standard output", error)),
        _ => Ok(()),
    }
}

/// Prints a report if the path is `-`. Otherwise gives its file, which is yet to be put in place.
pub fn report(path: &Path, text: &str) -> Result<Option<NewFile>, Failure> {
    if path == Path::new("-") {
        return print(text).map(|()| None);
    }
    Ok(Some(NewFile::with_content(path, text)?))
}

/// Writes a report on some files to `-o`.
pub fn write_report<'a>(path: &Path, text: &str, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    let mut outputs = Outputs::default();
    outputs.add_report("-o", path)?;
    outputs.spare(inputs)?;
    Ok(report(path, text)?.map_or(Ok(()), NewFile::put_in_place)?)
}

/// The regular files that a command is going to write.
#[derive(Default)]
pub struct Outputs(Vec<Output>);

struct Output {
    option: &'static str,
    name: PathBuf,
    place: PathBuf,
    earlier: Option<FileId>,
}

impl Outputs {
    pub fn of_reports(settings: &Settings) -> Result<Self, Failure> {
        let Settings { stats, trace, map, repro, .. } = settings;
        let mut outputs = Self::default();
        for (option, path) in [("--stats", stats), ("--trace", trace), ("--map", map), ("--repro", repro)] {
            path.iter().try_for_each(|path| outputs.add_report(option, path))?;
        }
        Ok(outputs)
    }

    fn add_report(&mut self, option: &'static str, name: &Path) -> Result<(), Failure> {
        if name == Path::new("-") { Ok(()) } else { self.add(option, name) }
    }

    /// Fails if the file's folder is missing, or if another output goes there.
    pub fn add(&mut self, option: &'static str, name: &Path) -> Result<(), Failure> {
        let Some(place) = syclink_files::resolve(name).map_err(|cause| Failure::file(name.display(), cause))? else {
            return Ok(());
        };
        if let Some(other) = self.0.iter().find(|other| other.place == place) {
            return Err(Failure::file(
                name.display(),
                format_args!("both {} and {option} would write it", other.option),
            ));
        }
        self.0.push(Output { option, name: name.into(), earlier: FileId::of(&place), place });
        Ok(())
    }

    /// Fails if an output is one of these files, which need not exist yet.
    pub fn spare(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Failure> {
        let replaces_any = self.0.iter().any(|output| output.earlier.is_some());
        for path in paths {
            let path = path.as_ref();
            let id = if replaces_any { FileId::of(path) } else { None };
            let is_same = |output: &&Output| {
                id.is_some() && id == output.earlier
                    || path.file_name() == output.place.file_name()
                        && syclink_files::resolve(path).is_ok_and(|place| place.as_ref() == Some(&output.place))
            };
            self.0.iter().find(is_same).map_or(Ok(()), |output| Err(output.refusal(path)))?;
        }
        Ok(())
    }

    /// Fails if an output is a file that has been read.
    pub fn spare_opened(&self, files: &Files<'_>) -> Result<(), Failure> {
        for (path, id) in files.used() {
            self.0
                .iter()
                .find(|output| output.earlier == Some(id))
                .map_or(Ok(()), |output| Err(output.refusal(path)))?;
        }
        Ok(())
    }
}

impl Output {
    fn refusal(&self, other: &Path) -> Failure {
        let cause = format_args!("it would replace {}, which the command also uses", other.display());
        Failure::file(format_args!("{} {}", self.option, self.name.display()), cause)
    }
}
