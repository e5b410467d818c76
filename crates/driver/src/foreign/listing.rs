//! Asks a driver for its linker's line.

use super::ForeignLink;
use crate::command::{Arguments, Disguise};
use crate::error::{Error, InFile, Result};
use crate::plan::{Compilation, end_of_job};
use crate::{Job, Plan, Scratch, response_file};
use std::process::Stdio;

impl ForeignLink {
    /// The host link alone.
    pub(super) fn host_plan(&self, scratch: &Scratch) -> Result<Plan> {
        if !self.is_driver {
            return Ok(Plan {
                linker: Some(self.job.program.clone()),
                line: self.job.arguments.clone(),
                ..Plan::default()
            });
        }
        let disguise = Disguise::of(&Arguments::group(self.job.arguments.clone()));
        let mut question = Job::new(&self.job.program, disguise.visible);
        // At the end, it is the driver's whatever launchers and options of theirs come first.
        question.arguments.push("-###".into());
        let mut command = question.command(scratch)?;
        let answer = command.env("TMPDIR", scratch.path()).stdin(Stdio::null()).output().in_file(&self.job.program)?;
        let listing = String::from_utf8_lossy(&answer.stderr);
        // GCC quotes only the words that need it.
        let is_link = |words: &Vec<String>| {
            let name = words.first().and_then(|program| program.rsplit(['/', '-']).next()).unwrap_or_default();
            Self::is_linker(name)
                || ["collect2", "wrapper", "lld", "mold", "wild"].contains(&name)
                || words.iter().any(|it| it == "--eh-frame-hdr")
        };
        let jobs = jobs(&listing);
        // A script may add `-fsycl` by itself.
        if jobs.iter().flatten().any(|word| word == "-kind=sycl" || word.starts_with("-sycl-device-library-location")) {
            return Err(Error::NoDeviceLink);
        }
        let link = jobs.into_iter().rfind(is_link).filter(|_| answer.status.success());
        let Some((linker, line)) = link.as_ref().and_then(|words| words.split_first()) else {
            return Err(Error::Rejected { status: answer.status, messages: listing.into() });
        };
        let chosen = line.iter().rev().find_map(|word| word.strip_prefix("-fuse-ld=")).map(|name| format!("ld.{name}"));
        // The objects of sources are yet to be made.
        let unmade = line.iter().filter(|word| word.starts_with(scratch.path()) && word.ends_with(".o"));
        let compilations = unmade.map(|word| Compilation { source: word.clone(), ..Compilation::default() }).collect();
        let mut plan =
            Plan { linker: chosen.or(Some(linker.clone())), line: line.into(), compilations, ..Plan::default() };
        plan.reveal(&disguise.hidden, &[]).map(|()| plan)
    }
}

/// The lines that start with a space, as words. A quoted word may have line ends in it.
fn jobs(mut listing: &str) -> Vec<Vec<String>> {
    let mut jobs = Vec::new();
    while !listing.is_empty() {
        let is_job = listing.starts_with(' ');
        let end = if is_job { end_of_job(listing) } else { listing.find('\n').map(|newline| newline + 1) };
        let line;
        (line, listing) = listing.split_at(end.unwrap_or(listing.len()));
        if is_job {
            jobs.push(response_file::split(line));
        }
    }
    jobs
}
