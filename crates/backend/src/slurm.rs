//! Has Slurm run jobs: one array of batches, whose files lie in a folder that the nodes share.
//!
//! Slurm decides where and when a batch runs, and notices a node that is lost. A batch that has
//! left its queue without all its outcomes is sent once more. Whatever is unfinished after that is
//! left to the caller.

use crate::batch::{self};
use crate::cluster::Cluster;
use crate::job::{AotJob, OnFinish};
use crate::job_array::JobArray;
use crate::process::Runner;
use crate::slots::TICK;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const ATTEMPTS: usize = 2;
/// A batch takes seconds to start, and sites limit the jobs that one user may queue.
const JOBS_PER_BATCH: usize = 4;
const MAX_BATCHES: usize = 64;
/// The controller serves all users, so the pause between two runs of `squeue` grows.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The jobs that each node has run, and the first fault.
#[derive(Default)]
pub(crate) struct Tally {
    pub nodes: BTreeMap<String, usize>,
    pub fault: Option<String>,
}

/// The batch and the job that each outcome's file is awaited from.
type Awaited<'j, 'a> = BTreeMap<PathBuf, (usize, &'j AotJob<'a>)>;

/// Runs what it can of `jobs` on the cluster.
pub(crate) fn run<'a>(
    cluster: &Cluster,
    jobs: &[&AotJob<'a>],
    runner: &Runner<'_>,
    finish: &OnFinish<'_, 'a>,
) -> Tally {
    let _step = tracing::debug_span!("cluster").entered();
    let mut dispatcher = Dispatcher {
        cluster,
        runner,
        finish,
        tally: Tally::default(),
    };
    let mut lost = Vec::from_iter(jobs.iter().copied().filter(|job| job.identity.is_some()));
    for attempt in 1..=ATTEMPTS {
        if lost.is_empty() || runner.is_stopped() {
            break;
        }
        match dispatcher.attempt(&lost) {
            Ok((left, log)) => {
                lost = left;
                if attempt == ATTEMPTS && !lost.is_empty() {
                    dispatcher
                        .tally
                        .note_fault(format!("a batch was lost twice{log}"));
                }
            }
            Err(fault) => {
                dispatcher.tally.note_fault(fault);
                break;
            }
        }
    }
    dispatcher.tally
}

struct Dispatcher<'d, 'a> {
    cluster: &'d Cluster,
    runner: &'d Runner<'d>,
    finish: &'d OnFinish<'d, 'a>,
    tally: Tally,
}

impl<'a> Dispatcher<'_, 'a> {
    /// Gives the jobs that came to no outcome, and what one of their batches printed.
    fn attempt<'j>(
        &mut self,
        jobs: &[&'j AotJob<'a>],
    ) -> Result<(Vec<&'j AotJob<'a>>, String), String> {
        let folder = self
            .private_folder()
            .map_err(|cause| self.folder_fault(cause))?;
        let count = jobs.len().div_ceil(JOBS_PER_BATCH).min(MAX_BATCHES);
        let mut awaited = Awaited::new();
        for number in 0..count {
            // The jobs are sorted by size, so this gives each batch large ones and small ones.
            let jobs = Vec::from_iter(jobs.iter().copied().skip(number).step_by(count));
            let path = folder.path().join(format!("{number}.batch"));
            batch::write(&path, &jobs, &self.runner.environment)
                .map_err(|cause| self.folder_fault(cause))?;
            for (position, job) in jobs.into_iter().enumerate() {
                awaited.insert(batch::outcome_path(&path, position), (number, job));
            }
        }
        let array = JobArray::submit(folder.path(), count)?;
        self.wait(&array, folder.path(), &mut awaited)?;

        let log = awaited.values().find_map(|(number, _)| {
            let log = fs::read_to_string(folder.path().join(format!("{number}.log"))).ok()?;
            log.lines().last().map(|line| format!(": {line}"))
        });
        let mut lost: Vec<_> = awaited.into_values().map(|(_, job)| job).collect();
        lost.sort_by_key(|job| std::cmp::Reverse(job.compilation.image.len()));
        Ok((lost, log.unwrap_or_default()))
    }

    /// Collects outcomes until all have come, the array has left the queue, or the link stops.
    fn wait(
        &mut self,
        array: &JobArray,
        folder: &Path,
        awaited: &mut Awaited<'_, 'a>,
    ) -> Result<(), String> {
        let patience = self.cluster.patience;
        let mut pause = FIRST_PAUSE;
        let mut last_asked = Instant::now();
        let mut last_alive = Instant::now();
        let mut has_ended = false;
        while !self.runner.is_stopped() {
            let missing = awaited.len();
            self.collect(folder, awaited)
                .map_err(|cause| self.folder_fault(cause))?;
            if awaited.len() < missing {
                last_alive = Instant::now();
            }
            if awaited.is_empty() || has_ended {
                break;
            }
            std::thread::sleep(4 * TICK);
            if last_asked.elapsed() < pause {
                continue;
            }
            pause = (pause + pause / 4).min(LONGEST_PAUSE);
            last_asked = Instant::now();
            let states = array.states();
            has_ended = states.as_ref().is_ok_and(Vec::is_empty);
            if states.iter().flatten().any(|state| state == "RUNNING") {
                last_alive = Instant::now();
            } else if !has_ended && last_alive.elapsed() >= patience {
                // A controller that does not answer is the better explanation.
                states?;
                return Err(format!("no batch ran for {} s", patience.as_secs()));
            }
        }
        Ok(())
    }

    /// Takes the outcomes that have appeared out of `awaited`.
    fn collect(&mut self, folder: &Path, awaited: &mut Awaited<'_, 'a>) -> io::Result<()> {
        // Listing the folder also makes NFS look again for files that were absent.
        let present: HashSet<_> = fs::read_dir(folder)?
            .flatten()
            .map(|entry| entry.path())
            .collect();
        awaited.retain(|path, (_, job)| {
            if present.contains(path)
                && let Some(outcome) = batch::read_outcome(path)
            {
                self.tally.add(outcome, job, self.finish);
                return false;
            }
            true
        });
        Ok(())
    }

    fn private_folder(&self) -> io::Result<tempfile::TempDir> {
        fs::create_dir_all(&self.cluster.folder)?;
        syclink_files::private_folder(&std::path::absolute(&self.cluster.folder)?, "syclink-")
    }

    fn folder_fault(&self, cause: io::Error) -> String {
        format!("{}: {cause}", self.cluster.folder.display())
    }
}

impl Tally {
    fn add<'a>(&mut self, outcome: batch::JobOutcome, job: &AotJob<'a>, finish: &OnFinish<'_, 'a>) {
        match outcome.native {
            Ok(native) => {
                *self.nodes.entry(outcome.node).or_default() += 1;
                finish(job, native);
            }
            Err(cause) if cause.is_empty() => {}
            Err(cause) => self.note_fault(format!("node {}: {cause}", outcome.node)),
        }
    }

    fn note_fault(&mut self, fault: String) {
        self.fault.get_or_insert(fault);
    }
}
