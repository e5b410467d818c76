//! One run of the compiler driver with `-###`, or the answer that the cache has kept of it.

use super::{Disguise, add_options};
use crate::error::{InFile, Result};
use crate::plan::{self, Memo};
use crate::{Job, Scratch};
use std::collections::BTreeSet;
use std::process::{ExitStatus, Stdio};
use syclink_cache::Cache;
use syclink_formats::fat;

pub(super) struct Question<'a> {
    /// The object that stands for all device code.
    pub stub: String,
    job: Job,
    memo: Option<Memo<'a>>,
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
        cache: &'a Cache,
    ) -> Result<Self> {
        let stub = scratch.write("stub.o", fat::stub(ids.iter().copied()))?;
        let mut job = Job::new(compiler, &disguise.visible);
        add_options(&mut job.arguments, ["-###", &stub]);
        let end_of_options = job.arguments.iter().position(|word| word == "--").unwrap_or(job.arguments.len());
        job.arguments.splice(end_of_options..end_of_options, overrides.iter().map(|&option| option.into()));
        let memo = Memo::new(cache, &job, ids, scratch);
        Ok(Self { stub, job, memo, scratch })
    }

    /// Calls `meanwhile` while the driver runs.
    pub fn answer(&self, meanwhile: impl FnOnce()) -> Result<Answer> {
        if let Some(listing) = self.memo.as_ref().and_then(Memo::recall) {
            return Ok(Answer { listing, failure: None, is_remembered: true });
        }
        let mut command = self.job.command(self.scratch)?;
        command.env("TMPDIR", self.scratch.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let driver = command.spawn().in_file(&self.job.program)?;
        meanwhile();
        let output = driver.wait_with_output().in_file(&self.job.program)?;
        let failure = Some(output.status).filter(|status| !status.success());
        Ok(Answer { listing: String::from_utf8_lossy(&output.stderr).into_owned(), failure, is_remembered: false })
    }

    /// Keeps a good answer, whose jobs are `jobs`, for later links.
    pub fn remember(&self, answer: &Answer, jobs: &[Job]) {
        if let Some(memo) = &self.memo
            && answer.failure.is_none()
            && !answer.is_remembered
        {
            memo.keep(&self.job, &answer.listing, jobs);
        }
    }

    /// The jobs alone, for a question whose plan will not be carried out.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let answer = self.answer(|| ())?;
        let (jobs, _) = plan::split_listing(&answer.listing, false);
        self.remember(&answer, &jobs);
        Ok(jobs)
    }
}
