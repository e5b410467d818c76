//! Gets the native code of many images: from the cache, from a cluster, or from processes here.

use crate::back_end::NativeCode;
use crate::error::Error;
use crate::job::{AotImage, AotJob, OnFinish, unfinished};
use crate::process::Runner;
use crate::slots::Slot;
use crate::slurm;
use rayon::prelude::*;
use rustix::process::Signal;
use std::collections::{BTreeMap, HashMap};
use std::os::unix::process::ExitStatusExt;
use std::sync::{Mutex, OnceLock};
use syclink_cache::{CacheKey, Digest, EntryKind};

/// The results of compilations.
#[derive(Default)]
pub struct Compiled {
    /// The native code for each, in their order.
    pub code: Vec<Vec<u8>>,
    /// What the back ends said, each text once, with the first compilation that it came from.
    pub messages: Vec<(usize, String)>,
    /// How many jobs ran, here or on the cluster.
    pub jobs: usize,
    /// How many of them each node of the cluster ran.
    pub nodes: BTreeMap<String, usize>,
    /// Why the cluster did not do its part.
    pub cluster_fault: Option<String>,
}

/// Why compilations were given up.
#[derive(Debug)]
pub struct AotFailure {
    /// The position of the one that failed.
    pub compilation: usize,
    /// What happened to it.
    pub error: Error,
}

impl Runner<'_> {
    /// Compiles the images. `progress` is given the number of jobs that are done, and of all that
    /// have to run.
    pub fn compile(
        &self,
        compilations: &[AotImage<'_>],
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Compiled, AotFailure> {
        let (jobs, job_of) = self.jobs(compilations)?;
        self.fetch_cached(&jobs);

        let mut missing = unfinished(&jobs);
        // A large job that starts last would leave the other cores idle.
        missing.sort_by_key(|job| std::cmp::Reverse(job.compilation.image.len()));
        let done = Mutex::new(0);
        let finish = |job: &AotJob<'_>, native| {
            if job.identity.is_some() {
                self.cache.put(job.key, &native);
            }
            _ = job.result.set(native);
            let mut done = done.lock().expect("nothing panics under the lock");
            *done += 1;
            progress(*done, missing.len());
        };
        progress(0, missing.len());
        let mut compiled = Compiled {
            jobs: missing.len(),
            ..Compiled::default()
        };
        // If all jobs can start here at once, the cluster's queue would only delay them.
        if let Some(cluster) = &self.cluster
            && missing.len() > self.slots.most
        {
            let tally = slurm::run(cluster, &missing, self, &finish);
            compiled.nodes = tally.nodes;
            compiled.cluster_fault = tally.fault;
        }
        self.run_here(unfinished(missing.iter().copied()), &finish)?;

        let natives: Vec<_> = jobs
            .iter()
            .map(|job| job.result.get().expect("every job has finished"))
            .collect();
        let mut seen = std::collections::HashSet::new();
        for (job, native) in jobs.iter().zip(&natives) {
            for message in &native.messages {
                if seen.insert(message) {
                    compiled.messages.push((job.first, message.clone()));
                }
            }
        }
        Ok(Compiled {
            code: job_of
                .par_iter()
                .map(|&job| natives[job].code.clone())
                .collect(),
            ..compiled
        })
    }

    /// Gives each job the result that a cache has for it.
    fn fetch_cached(&self, jobs: &[AotJob<'_>]) {
        let cacheable = Vec::from_iter(jobs.iter().filter(|job| job.identity.is_some()));
        let keys = Vec::from_iter(cacheable.iter().map(|job| job.key));
        for (job, native) in cacheable.iter().zip(self.cache.get_all(&keys)) {
            if let Some(native) = native {
                _ = job.result.set(native);
            }
        }
    }

    /// The distinct jobs, and the number of each compilation's.
    fn jobs<'a>(
        &self,
        compilations: &[AotImage<'a>],
    ) -> Result<(Vec<AotJob<'a>>, Vec<usize>), AotFailure> {
        let images: Vec<_> = compilations
            .par_iter()
            .map(|compilation| Digest::of(compilation.image))
            .collect();
        let mut jobs = Vec::new();
        let mut job_of = Vec::new();
        let mut numbers = HashMap::new();
        for run in compilations.chunk_by(|left, right| std::ptr::eq(left.back_end, right.back_end))
        {
            let back_end = run[0].back_end;
            let identity = self.identify(&back_end.steps);
            let identity = identity.map_err(|error| AotFailure {
                compilation: job_of.len(),
                error,
            })?;
            let maker = identity.unwrap_or_else(|| Digest::of_value(back_end));
            for &compilation in run {
                let first = job_of.len();
                let key = CacheKey::new(EntryKind::BackEnd, &(maker, images[first]));
                job_of.push(*numbers.entry(key).or_insert_with(|| {
                    jobs.push(AotJob {
                        compilation,
                        first,
                        identity,
                        key,
                        result: OnceLock::new(),
                    });
                    jobs.len() - 1
                }));
            }
        }
        Ok((jobs, job_of))
    }

    /// Starts the jobs in their order. The first failure ends the others.
    fn run_here(&self, jobs: Vec<&AotJob<'_>>, finish: &OnFinish<'_>) -> Result<(), AotFailure> {
        let failure = OnceLock::new();
        let fail = |job: &AotJob<'_>, error| {
            _ = failure.set(AotFailure {
                compilation: job.first,
                error,
            });
            self.stop();
        };
        std::thread::scope(|scope| {
            for &job in &jobs {
                let Ok(slot) = self.slot(job.compilation.image.len()) else {
                    break;
                };
                scope.spawn(move || match self.run_job(job, &slot) {
                    Ok(native) => finish(job, native),
                    // That is how the kernel ends a process when memory runs out.
                    Err(Error::Failed { status, .. })
                        if status.signal() == Some(Signal::KILL.as_raw()) => {}
                    Err(error) => fail(job, error),
                });
            }
        });
        if let Some(failure) = failure.into_inner() {
            return Err(failure);
        }
        // The jobs that ran out of memory get another try, one at a time.
        for job in unfinished(jobs) {
            let failed = |error| AotFailure {
                compilation: job.first,
                error,
            };
            let slot = self.slot(job.compilation.image.len()).map_err(failed)?;
            let native = self.run_job(job, &slot).map_err(failed)?;
            drop(slot);
            finish(job, native);
        }
        Ok(())
    }

    fn run_job(&self, job: &AotJob<'_>, slot: &Slot<'_>) -> Result<NativeCode, Error> {
        let AotImage { back_end, image } = job.compilation;
        back_end.compile(image, self.environment_for(job.identity), self, slot)
    }
}
