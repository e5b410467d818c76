//! Jobs for another machine: the files that carry them there and back, and the program that runs
//! them.
//!
//! A batch is a file `N.batch`. The outcome of its job number M appears beside it as `N-M.outcome`.

use crate::back_end::{AotCompiler, NativeCode};
use crate::environment::Environment;
use crate::error::Error;
use crate::identity::{self, Identity};
use crate::job::{AotImage, AotJob};
use crate::process::Runner;
use crate::slots::{Limits, Slot};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io};
use syclink_cache::{Cache, CacheKey, EntryKind, seal, unseal};

/// The subcommand of syclink that calls [`run_batch`].
pub const BATCH_COMMAND: &str = "run-batch";

#[derive(Serialize, Deserialize)]
struct BatchJob {
    back_end: AotCompiler,
    identity: Option<Identity>,
    environment: Environment,
    #[serde(with = "serde_bytes")]
    image: Vec<u8>,
}

impl BatchJob {
    /// Why this machine might not give the code that the sender would.
    fn objection(&self, cache: &Cache) -> Option<String> {
        match identity::of(&self.back_end.steps, &self.environment, cache) {
            Ok(here) if here == self.identity => None,
            Ok(_) => Some("its back end or its processor is not that of this machine".into()),
            Err(error) => Some(error.to_string()),
        }
    }

    fn compile(&self, runner: &Runner<'_>, slot: &Slot<'_>) -> Result<NativeCode, Error> {
        self.back_end
            .compile(&self.image, Some(&self.environment), runner, slot)
    }
}

/// What became of a job on a node.
#[derive(Serialize, Deserialize)]
pub(crate) struct JobOutcome {
    pub node: String,
    /// The error says why the node is unfit. It is empty if the back end failed, which then shows
    /// when it runs here.
    pub native: Result<NativeCode, String>,
}

/// The files are sealed like cache entries, so another version of syclink cannot read them.
fn key(path: &Path) -> CacheKey {
    CacheKey::new(EntryKind::BackEnd, &path.file_name())
}

pub(crate) fn write(
    batch: &Path,
    jobs: &[&AotJob<'_>],
    environment: &Environment,
) -> io::Result<()> {
    let task = |job: &&AotJob<'_>| {
        let AotImage {
            back_end, image, ..
        } = job.compilation;
        BatchJob {
            back_end: back_end.clone(),
            identity: job.identity,
            environment: environment.clone(),
            image: image.into(),
        }
    };
    publish(batch, &Vec::from_iter(jobs.iter().map(task)))
}

pub(crate) fn outcome_path(batch: &Path, job: usize) -> PathBuf {
    batch.with_file_name(format!(
        "{}-{job}.outcome",
        batch.file_stem().unwrap_or_default().display()
    ))
}

pub(crate) fn read_outcome(path: &Path) -> Option<JobOutcome> {
    unseal(key(path), &fs::read(path).ok()?)
}

fn publish(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let sealed = seal(key(path), value).ok_or(io::ErrorKind::FileTooLarge)?;
    let partial = path.with_extension("partial");
    fs::write(&partial, sealed)?;
    fs::rename(partial, path)
}

/// Runs the jobs of a batch on this machine, if it would give the code that the sender's would.
pub fn run_batch(batch: &Path, limits: Limits, interrupted: Arc<AtomicBool>) -> Result<(), Error> {
    let sealed = fs::read(batch).map_err(|cause| Error::file(batch.display(), cause))?;
    let damaged = || {
        Error::file(
            batch.display(),
            "it is damaged, or from another version of syclink",
        )
    };
    let tasks: Vec<BatchJob> = unseal(key(batch), &sealed).ok_or_else(damaged)?;

    let cache = Cache::default();
    let runner = Runner::new(&cache, limits, None, interrupted);
    let node = std::env::var("SLURMD_NODENAME").unwrap_or_default();
    let mut objections = HashMap::new();
    std::thread::scope(|scope| {
        for (number, task) in tasks.iter().enumerate() {
            let objection = objections
                .entry(task.identity)
                .or_insert_with(|| task.objection(&cache))
                .clone();
            let slot = runner.slot(task.image.len())?;
            let runner = &runner;
            let node = node.clone();
            scope.spawn(move || {
                let native = match objection {
                    Some(objection) => Err(objection),
                    None => match task.compile(runner, &slot) {
                        Err(Error::Stopped) => return,
                        Err(Error::Failed { .. }) => Err(String::new()),
                        native => native.map_err(|error| error.to_string()),
                    },
                };
                // An outcome that cannot be written counts as lost.
                _ = publish(&outcome_path(batch, number), &JobOutcome { node, native });
            });
        }
        Ok(())
    })
}
