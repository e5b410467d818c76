//! All that syclink prints: messages and progress on standard error, results on standard output.

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use syclink_backend::Progress;
use syclink_files::{NewFile, Outputs};
use syclink_pipeline::{Reporter, Severity};
use syclink_plan::{Error, Result};

/// Shows what a link has to say.
#[derive(Default)]
pub struct Printer {
    progress: Mutex<Option<ProgressBar>>,
    output_fault: OnceLock<String>,
}

impl Printer {
    /// Fails if a link's output could not be written to standard output.
    pub fn check(&self) -> Result<()> {
        match self.output_fault.get() {
            Some(fault) => Err(Error::message(fault)),
            None => Ok(()),
        }
    }
}

impl Reporter for Printer {
    fn report(&self, severity: Severity, text: &str) {
        message(severity, text);
    }

    fn compiler_messages(&self, text: &str) {
        remark(text);
    }

    fn linker_output(&self, bytes: &[u8]) {
        if let Err(error) = write_out(bytes) {
            _ = self.output_fault.set(error.to_string());
        }
    }

    fn progress(&self, progress: Progress) {
        if progress.total == 0 {
            return;
        }
        let mut bar = self.progress.lock().expect("nothing panics under the lock");
        let bar = bar.get_or_insert_with(|| progress_bar(progress.total));
        bar.set_position(progress.done as u64);
        if let Some(time) = progress.time_left {
            bar.set_message(format!(", about {:#} left", HumanDuration(time)));
        }
    }

    fn end_progress(&self) {
        *self.progress.lock().expect("nothing panics under the lock") = None;
    }
}

/// It is drawn only on a terminal, and goes away when it is dropped.
fn progress_bar(total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "syclink: compiling images {wide_bar} {pos}/{len} {elapsed}{msg}",
    );
    let bar = ProgressBar::new(total as u64).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

/// Prints a note, a warning or an error.
pub fn message(severity: Severity, text: &str) {
    let label = match severity {
        Severity::Note => "note",
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    remark(&format!("syclink: {label}: {}\n", printable(text)));
}

/// Prints text on standard error as it is. If that fails, there is nowhere left to say so.
pub fn remark(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

/// Prints a result on standard output.
pub fn print(text: &str) -> Result<()> {
    write_out(text.as_bytes())
}

fn write_out(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        // A reader that has seen enough, as `head` does, is no failure.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::file("standard output", error))
        }
        _ => Ok(()),
    }
}

/// Prints a report if the path is `-`. Otherwise gives its file, which is yet to be put in place.
pub fn report(path: &Path, text: &str) -> Result<Option<NewFile>> {
    if path == Path::new("-") {
        print(text)?;
        return Ok(None);
    }
    Ok(Some(NewFile::with_content(path, text)?))
}

/// Writes a report on some files to `-o`.
pub fn write_report<'a>(
    path: &Path,
    text: &str,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    if path == Path::new("-") {
        return print(text);
    }
    let mut outputs = Outputs::default();
    outputs.add("-o", path)?;
    outputs.protect(inputs)?;
    Ok(NewFile::with_content(path, text)?.put_in_place()?)
}

/// Names come from the user's files, and must not steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'),
        "\u{fffd}",
    )
}
