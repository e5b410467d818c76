//! One run of the compiler driver with `-###`.

use super::{Disguise, add_options};
use crate::error::{InFile, Result};
use crate::{Job, KeptPlans, Scratch, plan};
use std::collections::BTreeSet;
use std::fs::File;
use std::process::{ExitStatus, Stdio};
use syclink_cache::Key;
use syclink_formats::fat;

pub(super) struct Question<'a> {
    /// The object that stands for all device code.
    pub stub: String,
    job: Job,
    key: Key,
    plans: &'a KeptPlans<'a>,
    scratch: &'a Scratch,
}

pub(super) struct Answer {
    pub listing: String,
    /// The driver's exit status, if it has rejected the command.
    pub failure: Option<ExitStatus>,
    is_remembered: bool,
}

impl<'a> Question<'a> {
    /// What would the compiler do for inputs that have code for `ids`? `overrides` win over the command's own options.
    pub fn new(
        compiler: &str,
        disguise: &Disguise,
        overrides: &[&str],
        ids: &BTreeSet<&str>,
        scratch: &'a Scratch,
        plans: &'a KeptPlans<'a>,
    ) -> Result<Self> {
        let stub = scratch.write("stub.o", fat::stub(ids.iter().copied()))?;
        let mut job = Job::new(compiler, &disguise.visible);
        add_options(&mut job.arguments, ["-###", &stub]);
        let end_of_options = job.arguments.iter().position(|word| word == "--").unwrap_or(job.arguments.len());
        job.arguments.splice(end_of_options..end_of_options, overrides.iter().map(|&option| option.into()));
        let key = KeptPlans::key(&job, ids, scratch);
        Ok(Self { stub, job, key, plans, scratch })
    }

    /// Calls `meanwhile` while the driver runs.
    pub fn answer(&self, meanwhile: impl FnOnce()) -> Result<Answer> {
        let mut command = self.job.command(self.scratch)?;
        command.env("TMPDIR", self.scratch.path()).stdin(Stdio::null()).stdout(Stdio::null());
        if let Some(listing) = self.plans.recall(self.key, self.scratch) {
            let file = format!("{}.listing", self.stub);
            let driver = command.stderr(File::create(&file).in_file(&file)?).spawn().in_file(&self.job.program)?;
            self.plans.confirm_later(listing.clone(), driver, file);
            return Ok(Answer { listing, failure: None, is_remembered: true });
        }
        let driver = command.stderr(Stdio::piped()).spawn().in_file(&self.job.program)?;
        meanwhile();
        let output = driver.wait_with_output().in_file(&self.job.program)?;
        let failure = Some(output.status).filter(|status| !status.success());
        Ok(Answer { listing: String::from_utf8_lossy(&output.stderr).into_owned(), failure, is_remembered: false })
    }

    /// Keeps a good answer for later links.
    pub fn remember(&self, answer: &Answer) {
        if answer.failure.is_none() && !answer.is_remembered {
            self.plans.keep(self.key, &answer.listing, self.scratch);
        }
    }

    /// The jobs alone, for a question whose plan will not be carried out.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let answer = self.answer(|| ())?;
        let (jobs, _) = plan::split_listing(&answer.listing, false);
        if !jobs.iter().any(|job| job.has("-fsycl-is-device")) {
            self.remember(&answer);
        }
        Ok(jobs)
    }
}
