//! One run of the compiler driver with `-###`.

use super::hidden_inputs::HiddenInputs;
use super::listing::split_listing;
use super::plan_cache::PlanCache;
use crate::arguments::add_options;
use std::collections::BTreeSet;
use std::fs::File;
use std::process::{ExitStatus, Stdio};
use syclink_cache::CacheKey;
use syclink_formats::fat;
use syclink_formats::target::TargetId;
use syclink_host::{Scratch, process};
use syclink_plan::{InFile, Invocation, Result};

/// What it takes to ask the compiler.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    /// The folder for the temporary files that the plan names.
    pub scratch: &'a Scratch,
    /// The compiler's earlier answers.
    pub cache: &'a PlanCache<'a>,
}

pub(super) struct Probe<'a> {
    /// The object that stands for all device code.
    pub stub: String,
    job: Invocation,
    key: CacheKey,
    planner: Planner<'a>,
}

pub(super) struct Answer {
    pub listing: String,
    /// The driver's exit status, if it has rejected the command.
    pub failure: Option<ExitStatus>,
    is_remembered: bool,
}

impl<'a> Probe<'a> {
    /// Asks what the compiler would do for inputs that have code for `ids`. `overrides` win over
    /// the command's own options.
    pub fn new(
        compiler: &str,
        hidden: &HiddenInputs,
        overrides: &[&str],
        ids: &BTreeSet<&TargetId>,
        planner: Planner<'a>,
    ) -> Result<Self> {
        let stub = planner
            .scratch
            .write("stub.o", fat::stub(ids.iter().copied()))?;
        let mut job = Invocation::new(compiler, &hidden.visible);
        add_options(&mut job.arguments, ["-###", &stub]);
        let end_of_options = job
            .arguments
            .iter()
            .position(|word| word == "--")
            .unwrap_or(job.arguments.len());
        job.arguments.splice(
            end_of_options..end_of_options,
            overrides.iter().map(|&option| option.into()),
        );
        let key = PlanCache::key(&job, ids, planner.scratch);
        Ok(Self {
            stub,
            job,
            key,
            planner,
        })
    }

    /// Calls `meanwhile` while the driver runs.
    pub fn answer(&self, meanwhile: impl FnOnce()) -> Result<Answer> {
        let mut command = process::command(&self.job, self.planner.scratch)?;
        command
            .env("TMPDIR", self.planner.scratch.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        if let Some(listing) = self.planner.cache.recall(self.key, self.planner.scratch) {
            let file = format!("{}.listing", self.stub);
            let driver = command
                .stderr(File::create(&file).in_file(&file)?)
                .spawn()
                .in_file(&self.job.program)?;
            self.planner
                .cache
                .confirm_later(listing.clone(), driver, file);
            return Ok(Answer {
                listing,
                failure: None,
                is_remembered: true,
            });
        }
        let driver = command
            .stderr(Stdio::piped())
            .spawn()
            .in_file(&self.job.program)?;
        meanwhile();
        let output = driver.wait_with_output().in_file(&self.job.program)?;
        let failure = Some(output.status).filter(|status| !status.success());
        Ok(Answer {
            listing: String::from_utf8_lossy(&output.stderr).into_owned(),
            failure,
            is_remembered: false,
        })
    }

    /// Keeps a good answer for later links.
    pub fn remember(&self, answer: &Answer) {
        if answer.failure.is_none() && !answer.is_remembered {
            self.planner
                .cache
                .keep(self.key, &answer.listing, self.planner.scratch);
        }
    }

    /// The jobs alone, for a probe whose plan will not be carried out.
    pub fn jobs(&self) -> Result<Vec<Invocation>> {
        let answer = self.answer(|| ())?;
        let (jobs, _) = split_listing(&answer.listing, false);
        if !jobs.iter().any(|job| job.has("-fsycl-is-device")) {
            self.remember(&answer);
        }
        Ok(jobs)
    }
}
