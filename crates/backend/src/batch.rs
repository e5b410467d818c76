//! Jobs for another machine: the files that carry them there and back, and the program that runs
//! them.
//!
//! A batch is a file `N.batch`. The outcome of its job number M appears beside it as `N-M.outcome`.

use crate::back_end::Native;
use crate::environment::Environment;
use crate::schedule::Job;
use crate::{AotCompiler, AotImage, Error, Limits, Runner, identity};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io};
use syclink_cache::{Cache, Digest, Key, Kind, seal, unseal};

/// The subcommand of syclink that calls [`run_batch`].
pub const BATCH_COMMAND: &str = "run-batch";

#[derive(Serialize, Deserialize)]
struct Task {
    back_end: AotCompiler,
    identity: Option<Digest>,
    environment: Environment,
    #[serde(with = "serde_bytes")]
    image: Vec<u8>,
}

/// What became of a job on a node.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub node: String,
    /// The error says why the node is unfit. It is empty if the back end failed, which then shows
    /// when it runs here.
    pub native: Result<Native, String>,
}

/// The files are sealed like cache entries, which also tells another version of syclink from this
/// one.
fn key(path: &Path) -> Key {
    Key::new(Kind::BackEnd, &path.file_name())
}

pub(crate) fn write(batch: &Path, jobs: &[&Job<'_>], environment: &Environment) -> io::Result<()> {
    let task = |job: &&Job<'_>| {
        let AotImage { back_end, image } = job.compilation;
        Task {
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

pub(crate) fn read_outcome(path: &Path) -> Option<Outcome> {
    unseal(key(path), &fs::read(path).ok()?)
}

fn publish(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let partial = path.with_extension("partial");
    fs::write(
        &partial,
        seal(key(path), value).ok_or(io::ErrorKind::FileTooLarge)?,
    )?;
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
    let tasks: Vec<Task> = unseal(key(batch), &sealed).ok_or_else(damaged)?;

    let cache = Cache::default();
    let runner = Runner::new(&cache, limits, None, interrupted);
    let node = std::env::var("SLURMD_NODENAME").unwrap_or_default();
    let mut identities = HashMap::new();
    std::thread::scope(|scope| {
        for (
            number,
            Task {
                back_end,
                identity,
                environment,
                image,
            },
        ) in tasks.iter().enumerate()
        {
            let unfit = identities.entry(identity).or_insert_with(|| {
                match identity::of(&back_end.steps, environment, &cache) {
                    Ok(here) if here == *identity => None,
                    Ok(_) => {
                        Some("its back end or its processor is not that of this machine".into())
                    }
                    Err(error) => Some(error.to_string()),
                }
            });
            let (unfit, slot, runner, node) = (
                unfit.clone(),
                runner.slot(image.len())?,
                &runner,
                node.clone(),
            );
            scope.spawn(move || {
                let native = match unfit.map_or_else(
                    || Ok(back_end.compile(image, Some(environment), runner, &slot)),
                    Err,
                ) {
                    Ok(Err(Error::Stopped)) => return,
                    Ok(Err(Error::Failed { .. })) => Err(String::new()),
                    Ok(native) => native.map_err(|error| error.to_string()),
                    Err(unfit) => Err(unfit),
                };
                // An outcome that cannot be written counts as lost.
                _ = publish(&outcome_path(batch, number), &Outcome { node, native });
            });
        }
        Ok(())
    })
}
