//! Asks a driver for its linker's line.

use super::ForeignLink;
use crate::command::{Arguments, Disguise, add_options};
use crate::error::{Error, InFile, Result};
use crate::plan::Compilation;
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
        add_options(&mut question.arguments, ["-###"]);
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
        let mut jobs = listing.lines().filter(|line| line.starts_with(' ')).map(response_file::split);
        let link = jobs.rfind(is_link).filter(|_| answer.status.success());
        // A command that the driver rejects gets its message when it runs.
        let Some((linker, line)) = link.as_ref().and_then(|words| words.split_first()) else {
            let rejected = Error::Rejected { status: answer.status, messages: listing.into() };
            return Err(if answer.status.success() { Error::NoDeviceLink } else { rejected });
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
