//! Gets the native code of many images: from the cache, from a cluster, or from processes here.

use crate::back_end::{AotCompiler, NativeCode};
use crate::error::Error;
use crate::history::{self, Miss};
use crate::job::{AotImage, AotJob, OnFinish, unfinished};
use crate::lock::locked;
use crate::process::Runner;
use crate::queue::{Progress, Queue};
use crate::slots::Slot;
use crate::{device_list, slurm};
use rayon::prelude::*;
use rustix::process::Signal;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::os::unix::process::ExitStatusExt;
use std::sync::{Mutex, OnceLock};
use std::time::Instant;
use syclink_cache::{CacheKey, Digest, EntryKind};
use syclink_formats::fat_binary;

/// The results of compilations.
#[derive(Default)]
pub struct Compiled {
    /// The native code for each, in their order.
    pub code: Vec<Vec<u8>>,
    /// What the back ends said, each text once, with the first compilation that it came from.
    pub messages: Vec<(usize, String)>,
    /// The jobs that ran, here or on the cluster.
    pub jobs: Vec<FinishedJob>,
    /// How many of them each node of the cluster ran.
    pub nodes: BTreeMap<String, usize>,
    /// Why the cluster did not do its part.
    pub cluster_fault: Option<String>,
}

/// One run of a back end.
pub struct FinishedJob {
    /// The position of the first compilation that needed it.
    pub compilation: usize,
    /// What it was for.
    pub device: String,
    /// Why the cache lacked its result.
    pub miss: Miss,
}

/// Why compilations were given up.
#[derive(Debug)]
pub struct AotFailure {
    /// The position of the one that failed.
    pub compilation: usize,
    /// What happened to it.
    pub error: Error,
}

/// The back ends that one of the plan comes to: itself, or one for each device of its list.
struct DeviceBackEnds<'a> {
    compilations: &'a [AotImage<'a>],
    back_ends: Vec<AotCompiler>,
}

impl Runner<'_> {
    /// Compiles the images. Those of one back end must be neighbours.
    pub fn compile(
        &self,
        compilations: &[AotImage<'_>],
        show: &(dyn Fn(Progress) + Sync),
    ) -> Result<Compiled, AotFailure> {
        let mut targets = Vec::new();
        for run in compilations.chunk_by(|left, right| std::ptr::eq(left.back_end, right.back_end))
        {
            let whole = run[0].back_end;
            targets.push(DeviceBackEnds {
                compilations: run,
                back_ends: device_list::one_by_one(whole, self).unwrap_or(vec![whole.clone()]),
            });
        }
        let (jobs, jobs_of) = self.jobs(&targets)?;
        self.fetch_cached(&jobs);
        let mut compiled = self.run_all(&unfinished(&jobs), show)?;

        let native = |job: usize| jobs[job].result.get().expect("every job has finished");
        let mut seen = HashSet::new();
        for (number, job) in jobs.iter().enumerate() {
            for message in &native(number).messages {
                if seen.insert(message) {
                    compiled.messages.push((job.first, message.clone()));
                }
            }
        }
        let assemble = |(compilation, own): (usize, &Vec<usize>)| {
            if let [job] = own[..] {
                return Ok(native(job).code.clone());
            }
            let joined = fat_binary::join(own.iter().map(|&job| &native(job).code[..]));
            joined.map_err(|cause| AotFailure {
                compilation,
                error: Error::file("the output of ocloc", cause),
            })
        };
        let code: Vec<_> = jobs_of.par_iter().enumerate().map(assemble).collect();
        compiled.code = code.into_iter().collect::<Result<_, _>>()?;
        Ok(compiled)
    }

    /// Gives each job its result, from the cluster or from a process here.
    fn run_all<'a>(
        &self,
        jobs: &[&AotJob<'a>],
        show: &(dyn Fn(Progress) + Sync),
    ) -> Result<Compiled, AotFailure> {
        let explain = |job: &&AotJob<'_>| FinishedJob {
            compilation: job.first,
            device: job.compilation.back_end.device.clone(),
            miss: history::explain(job, self.cache),
        };
        let mut compiled = Compiled {
            jobs: jobs.par_iter().map(explain).collect(),
            ..Compiled::default()
        };
        let queue = Mutex::new(Queue::new(jobs, self.cache));
        let finish = |job: &AotJob<'a>, native| {
            if job.identity.is_some() {
                self.cache.put(job.key, &native);
            }
            _ = job.result.set(native);
            let mut queue = locked(&queue);
            queue.mark_done(job);
            show(queue.progress(self.slots.most));
        };
        show(locked(&queue).progress(self.slots.most));

        // If all jobs can start here at once, the cluster's queue would only delay them.
        if let Some(cluster) = &self.cluster
            && jobs.len() > self.slots.most
        {
            let mut by_size = jobs.to_vec();
            by_size.sort_by_key(|job| std::cmp::Reverse(job.compilation.image.len()));
            let tally = slurm::run(cluster, &by_size, self, &finish);
            compiled.nodes = tally.nodes;
            compiled.cluster_fault = tally.fault;
        }
        let result = self.run_here(jobs, &queue, &finish);
        if self.cache.is_on() {
            locked(&queue).save(self.cache);
            history::record(jobs, self.cache);
        }
        result.map(|()| compiled)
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

    /// The distinct jobs, and the numbers of each compilation's.
    fn jobs<'a>(
        &self,
        targets: &'a [DeviceBackEnds<'a>],
    ) -> Result<(Vec<AotJob<'a>>, Vec<Vec<usize>>), AotFailure> {
        let mut jobs = Vec::new();
        let mut jobs_of = Vec::new();
        let mut numbers = HashMap::new();
        for target in targets {
            let identify = |back_end: &AotCompiler| self.identify(&back_end.steps);
            let identities: Result<Vec<_>, _> = target.back_ends.par_iter().map(identify).collect();
            let identities = identities.map_err(|error| AotFailure {
                compilation: jobs_of.len(),
                error,
            })?;
            let images = target.compilations.par_iter();
            let digests: Vec<_> = images.map(|image| Digest::of(image.image)).collect();
            for (&compilation, digest) in target.compilations.iter().zip(digests) {
                let mut own = Vec::new();
                for (back_end, &identity) in target.back_ends.iter().zip(&identities) {
                    let key = match identity {
                        Some(identity) => CacheKey::new(EntryKind::BackEnd, &(identity, digest)),
                        None => CacheKey::new(EntryKind::BackEnd, &(back_end, digest)),
                    };
                    own.push(*numbers.entry(key).or_insert_with(|| {
                        jobs.push(AotJob {
                            compilation: AotImage {
                                back_end,
                                ..compilation
                            },
                            first: jobs_of.len(),
                            identity,
                            digest,
                            key,
                            result: OnceLock::new(),
                        });
                        jobs.len() - 1
                    }));
                }
                jobs_of.push(own);
            }
        }
        Ok((jobs, jobs_of))
    }

    /// Runs the jobs that have no result yet. The first failure ends the others.
    fn run_here<'a>(
        &self,
        jobs: &[&AotJob<'a>],
        queue: &Mutex<Queue<'_, 'a>>,
        finish: &OnFinish<'_, 'a>,
    ) -> Result<(), AotFailure> {
        let failure = OnceLock::new();
        let fail = |job: &AotJob<'_>, error| {
            _ = failure.set(AotFailure {
                compilation: job.first,
                error,
            });
            self.stop();
        };
        std::thread::scope(|scope| {
            let next = || locked(queue).take_longest();
            while let Some((job, demand)) = next() {
                let Ok(slot) = self.slot_for(demand) else {
                    break;
                };
                let start = Instant::now();
                scope.spawn(move || match self.run_job(job, &slot) {
                    Ok(native) => {
                        locked(queue).learn(job, start.elapsed(), slot.peak_bytes());
                        finish(job, native);
                    }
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
        for job in unfinished(jobs.iter().copied()) {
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
        let AotImage {
            back_end, image, ..
        } = job.compilation;
        back_end.compile(image, self.environment_for(job.identity), self, slot)
    }
}
