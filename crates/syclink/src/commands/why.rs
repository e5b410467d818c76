//! `syclink why`: shows the path from a kernel to a function, to an input, or to what needs an
//! aspect.

use crate::printer::{print, printable};
use crate::session;
use crate::settings::Settings;
use clap::Args;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_analysis::FileContents;
use syclink_files::Store;
use syclink_formats::property::is_aspect;
use syclink_frontend::Request;
use syclink_link::Question;
use syclink_pipeline::Outcome;
use syclink_plan::{Error, Result};

#[derive(Debug, Args)]
pub struct WhyOptions {
    /// An aspect, a function, a variable, a source file, an object or an archive member
    subject: String,
    /// A program, a library, or any other file with device code
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    file: Option<PathBuf>,
    /// List all kernels, not only the first few
    #[arg(long)]
    all: bool,
    /// In place of a file, a link command, which is not carried out
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

pub fn run(options: &WhyOptions, settings: &Settings) -> Result<()> {
    let question = Question {
        subject: &options.subject,
        lists_all: options.all,
    };
    match &options.file {
        Some(file) => in_file(question, file),
        None => in_link(question, &options.command, settings),
    }
}

fn in_file(question: Question<'_>, file: &Path) -> Result<()> {
    let store = Store::default();
    let contents = FileContents::read(file, &store)?;
    let answer = syclink_analysis::why(&contents, &store, question.subject, question.lists_all)?;
    print(&printable(&answer))
}

fn in_link(question: Question<'_>, command: &[OsString], settings: &Settings) -> Result<()> {
    let subject = question.subject;
    let result = session::run(settings, |context| {
        let request = Request::of_command(command[0].as_ref(), &command[1..])?;
        let mut answers = syclink_pipeline::explain(&request, question, context)?;
        if answers.is_empty() {
            if !is_aspect(subject) {
                let cause = "this is no aspect, and the link has no function or input of this name";
                return Err(Error::file(subject, cause));
            }
            answers.push(format!("No kernel needs {subject}."));
        }
        print(&printable(&(answers.join("\n\n") + "\n")))?;
        Ok(Outcome::default())
    });
    result.map(drop).map_err(Error::without_stock_link)
}
