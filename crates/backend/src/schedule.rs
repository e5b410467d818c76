//! Gets the native code of many images: from the cache, from a cluster, or from processes here.

use crate::back_end::Native;
use crate::slots::Slot;
use crate::{AotCompiler, Error, Runner};
use rayon::prelude::*;
use rustix::process::Signal;
use std::collections::{BTreeMap, HashMap};
use std::os::unix::process::ExitStatusExt;
use std::sync::{Mutex, OnceLock};
use syclink_cache::{Digest, Key, Kind};

/// An image and the back end that it is for.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct AotImage<'a> {
    pub back_end: &'a AotCompiler,
    pub image: &'a [u8],
}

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

/// The work for all compilations that are equal.
pub(crate) struct Job<'a> {
    pub compilation: AotImage<'a>,
    /// The position of the first of them.
    pub first: usize,
    /// Of the back end, if the result may be kept or be made elsewhere.
    pub identity: Option<Digest>,
    pub key: Key,
    pub result: OnceLock<Native>,
}

/// Is told of each job that has been run.
pub(crate) type Finish<'f> = dyn Fn(&Job<'_>, Native) + Sync + 'f;

impl Runner<'_> {
    /// `progress` is told how many jobs are done, of how many that have to run.
    pub fn compile(
        &self,
        compilations: &[AotImage<'_>],
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Compiled, AotFailure> {
        let (jobs, job_of) = self.jobs(compilations)?;
        let cacheable: Vec<_> = jobs.iter().filter(|job| job.identity.is_some()).collect();
        let found = self
            .cache
            .get_all(&Vec::from_iter(cacheable.iter().map(|job| job.key)));
        cacheable
            .iter()
            .zip(found)
            .for_each(|(job, native)| _ = native.map(|native| job.result.set(native)));

        let mut missing = unfinished(&jobs);
        // A large job that starts last would leave the other cores idle.
        missing.sort_by_key(|job| std::cmp::Reverse(job.compilation.image.len()));
        let done = Mutex::new(0);
        let finish = |job: &Job<'_>, native| {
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
        // What can all start here at once gains nothing from a queue.
        if let Some(cluster) = self
            .cluster
            .as_ref()
            .filter(|_| missing.len() > self.slots.most)
        {
            (compiled.nodes, compiled.cluster_fault) = cluster.run(&missing, self, &finish);
        }
        self.run_here(unfinished(missing.iter().copied()), &finish)?;

        let natives: Vec<_> = jobs
            .iter()
            .map(|job| job.result.get().expect("every job has finished"))
            .collect();
        let mut seen = std::collections::HashSet::new();
        for (job, native) in jobs.iter().zip(&natives) {
            let new = native
                .messages
                .iter()
                .filter(|message| seen.insert(*message));
            compiled
                .messages
                .extend(new.map(|message| (job.first, message.clone())));
        }
        Ok(Compiled {
            code: job_of
                .par_iter()
                .map(|&job| natives[job].code.clone())
                .collect(),
            ..compiled
        })
    }

    /// The distinct jobs, and the number of each compilation's.
    fn jobs<'a>(
        &self,
        compilations: &[AotImage<'a>],
    ) -> Result<(Vec<Job<'a>>, Vec<usize>), AotFailure> {
        let images: Vec<_> = compilations
            .par_iter()
            .map(|compilation| Digest::of(compilation.image))
            .collect();
        let (mut jobs, mut job_of, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
        for run in compilations.chunk_by(|a, b| std::ptr::eq(a.back_end, b.back_end)) {
            let back_end = run[0].back_end;
            let identity = self.identify(&back_end.steps);
            let identity = identity.map_err(|error| AotFailure {
                compilation: job_of.len(),
                error,
            })?;
            let maker = identity.unwrap_or_else(|| Digest::of_value(back_end));
            for &compilation in run {
                let first = job_of.len();
                let key = Key::new(Kind::BackEnd, &(maker, images[first]));
                job_of.push(*numbers.entry(key).or_insert_with(|| {
                    jobs.push(Job {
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
    pub(crate) fn run_here(
        &self,
        jobs: Vec<&Job<'_>>,
        finish: &Finish<'_>,
    ) -> Result<(), AotFailure> {
        let failure = OnceLock::new();
        let fail = |job: &Job<'_>, error| {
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
        failure.into_inner().map_or(Ok(()), Err)?;
        unfinished(jobs).into_iter().try_for_each(|job| {
            let alone = self
                .slot(job.compilation.image.len())
                .and_then(|slot| self.run_job(job, &slot));
            alone
                .map(|native| finish(job, native))
                .map_err(|error| AotFailure {
                    compilation: job.first,
                    error,
                })
        })
    }

    fn run_job(&self, job: &Job<'_>, slot: &Slot<'_>) -> Result<Native, Error> {
        let AotImage { back_end, image } = job.compilation;
        back_end.compile(image, self.environment_for(job.identity), self, slot)
    }
}

pub(crate) fn unfinished<'j, 'a>(jobs: impl IntoIterator<Item = &'j Job<'a>>) -> Vec<&'j Job<'a>> {
    jobs.into_iter()
        .filter(|job| job.result.get().is_none())
        .collect()
}
