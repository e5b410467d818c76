//! Has Slurm run jobs: one array of batches, whose files lie in a folder that the nodes share.
//!
//! Slurm decides where and when a batch runs, and notices a node that is lost. A batch that has
//! left its queue without all its outcomes is sent once more. Whatever is unfinished after that is
//! left to the caller.

use crate::Runner;
use crate::batch::{self, BATCH_COMMAND};
use crate::schedule::{Finish, Job};
use crate::slots::TICK;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const ATTEMPTS: usize = 2;
/// A batch takes seconds to start, and sites limit the jobs that one user may queue.
const JOBS_PER_BATCH: usize = 4;
const MAX_BATCHES: usize = 64;
/// The controller serves all users, so it is asked ever more rarely.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Its arguments are the command. The log is the only word from a batch that does not start.
const SCRIPT: &str =
    "#!/bin/sh\nexec \"$@\" \"$SLURM_ARRAY_TASK_ID.batch\" > \"$SLURM_ARRAY_TASK_ID.log\" 2>&1\n";

/// How to use Slurm.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// A folder that the nodes see under the same path.
    pub folder: PathBuf,
    /// How long to wait while no batch runs.
    pub patience: Duration,
}

/// The jobs that each node has run, and the first fault.
#[derive(Default)]
struct Tally {
    nodes: BTreeMap<String, usize>,
    fault: Option<String>,
}

/// A job array, which is cancelled when this is dropped.
struct Array {
    id: String,
    /// Job ids are those of one cluster, which `SBATCH_CLUSTERS` may make another than the local
    /// one.
    cluster: Option<String>,
}

impl Cluster {
    /// Gives the number of jobs that each node ran, and why others are left, if that is the
    /// cluster's fault.
    pub(crate) fn run(
        &self,
        jobs: &[&Job<'_>],
        runner: &Runner<'_>,
        finish: &Finish<'_>,
    ) -> (BTreeMap<String, usize>, Option<String>) {
        let _step = tracing::debug_span!("cluster").entered();
        let mut tally = Tally::default();
        let mut lost: Vec<_> = jobs
            .iter()
            .copied()
            .filter(|job| job.identity.is_some())
            .collect();
        for attempt in 1..=ATTEMPTS {
            if lost.is_empty() || runner.is_stopped() {
                break;
            }
            match self.attempt(&lost, runner, finish, &mut tally) {
                Ok((left, log)) => {
                    lost = left;
                    let is_given_up = attempt == ATTEMPTS && !lost.is_empty();
                    tally.fault = tally
                        .fault
                        .or(is_given_up.then(|| format!("a batch was lost twice{log}")));
                }
                Err(fault) => return (tally.nodes, tally.fault.or(Some(fault))),
            }
        }
        (tally.nodes, tally.fault)
    }

    /// Gives the jobs that came to no outcome, and what one of their batches printed.
    fn attempt<'j, 'a>(
        &self,
        jobs: &[&'j Job<'a>],
        runner: &Runner<'_>,
        finish: &Finish<'_>,
        tally: &mut Tally,
    ) -> Result<(Vec<&'j Job<'a>>, String), String> {
        let in_folder = |cause| format!("{}: {cause}", self.folder.display());
        let parent =
            fs::create_dir_all(&self.folder).and_then(|()| std::path::absolute(&self.folder));
        let folder = parent
            .and_then(|parent| syclink_files::private_folder(&parent, "syclink-"))
            .map_err(in_folder)?;
        let count = jobs.len().div_ceil(JOBS_PER_BATCH).min(MAX_BATCHES);
        let mut awaited = BTreeMap::new();
        for number in 0..count {
            // Dealt like cards, so that each batch gets large jobs and small ones.
            let jobs: Vec<_> = jobs.iter().copied().skip(number).step_by(count).collect();
            let path = folder.path().join(format!("{number}.batch"));
            batch::write(&path, &jobs, &runner.environment).map_err(in_folder)?;
            awaited.extend(
                jobs.into_iter()
                    .enumerate()
                    .map(|(job, it)| (batch::outcome_path(&path, job), (number, it))),
            );
        }
        let array = Array::submit(folder.path(), count)?;

        let (mut pause, mut asked, mut alive, mut has_ended) =
            (FIRST_PAUSE, Instant::now(), Instant::now(), false);
        while !runner.is_stopped() {
            // Listing the folder also makes NFS look again for files that were absent.
            let present: HashSet<_> = fs::read_dir(folder.path())
                .map_err(in_folder)?
                .flatten()
                .map(|it| it.path())
                .collect();
            awaited.retain(|path, (_, job)| {
                let Some(outcome) = present
                    .contains(path)
                    .then(|| batch::read_outcome(path))
                    .flatten()
                else {
                    return true;
                };
                tally.add(outcome, job, finish);
                alive = Instant::now();
                false
            });
            if awaited.is_empty() || has_ended {
                break;
            }
            std::thread::sleep(4 * TICK);
            if asked.elapsed() >= pause {
                (pause, asked) = ((pause + pause / 4).min(LONGEST_PAUSE), Instant::now());
                let states = array.states();
                has_ended = states.as_ref().is_ok_and(Vec::is_empty);
                if states.iter().flatten().any(|state| state == "RUNNING") {
                    alive = Instant::now();
                } else if !has_ended && alive.elapsed() >= self.patience {
                    return Err(states
                        .err()
                        .unwrap_or(format!("no batch ran for {} s", self.patience.as_secs())));
                }
            }
        }
        let log = awaited.values().find_map(|(number, _)| {
            let log = fs::read_to_string(folder.path().join(format!("{number}.log"))).ok()?;
            log.lines().last().map(|line| format!(": {line}"))
        });
        let mut lost: Vec<_> = awaited.into_values().map(|(_, job)| job).collect();
        lost.sort_by_key(|job| std::cmp::Reverse(job.compilation.image.len()));
        Ok((lost, log.unwrap_or_default()))
    }
}

impl Tally {
    fn add(&mut self, outcome: batch::Outcome, job: &Job<'_>, finish: &Finish<'_>) {
        match outcome.native {
            Ok(native) => {
                *self.nodes.entry(outcome.node).or_default() += 1;
                finish(job, native);
            }
            Err(cause) if cause.is_empty() => {}
            Err(cause) => {
                _ = self
                    .fault
                    .get_or_insert(format!("node {}: {cause}", outcome.node))
            }
        }
    }
}

impl Array {
    fn submit(folder: &Path, batches: usize) -> Result<Self, String> {
        let script = folder.join("run");
        fs::write(&script, SCRIPT).map_err(|cause| format!("{}: {cause}", script.display()))?;
        let syclink = std::env::current_exe().map_err(|cause| cause.to_string())?;
        let mut sbatch = Command::new("sbatch");
        // A retry is ours to make: Slurm would hold a requeued batch back for minutes.
        sbatch.args([
            "--parsable",
            "--no-requeue",
            "--export=ALL",
            "--job-name=syclink",
            "--output=/dev/null",
        ]);
        sbatch
            .arg(format!("--array=0-{}", batches - 1))
            .arg("--chdir")
            .args([folder, &script, &syclink]);
        // The nodes have temporary folders of their own.
        let answer = output_of(sbatch.arg(BATCH_COMMAND).env_remove("TMPDIR"))?;
        // With `--parsable` it prints `ID` or `ID;CLUSTER`.
        let line = answer.lines().last().unwrap_or_default();
        let (id, cluster) = line.split_once(';').unwrap_or((line, ""));
        if id.parse::<u64>().is_err() {
            return Err(format!("sbatch gave no job id, but {answer:?}"));
        }
        Ok(Self {
            id: id.into(),
            cluster: (!cluster.is_empty()).then(|| cluster.into()),
        })
    }

    /// `squeue` or `scancel`, for the array's own cluster.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        // These would filter the jobs, or choose another cluster.
        let own_prefix = format!("{}_", program.to_uppercase());
        for (name, _) in std::env::vars_os() {
            if name == "SLURM_CLUSTERS"
                || name.as_encoded_bytes().starts_with(own_prefix.as_bytes())
            {
                command.env_remove(name);
            }
        }
        command.args(
            self.cluster
                .iter()
                .map(|cluster| format!("--clusters={cluster}")),
        );
        command
    }

    /// The states of the batches that may yet give an outcome.
    fn states(&self) -> Result<Vec<String>, String> {
        // A batch on a lost node may be completing for as long as the node is away.
        let is_live = |line: &&str| {
            !line.is_empty() && !line.starts_with("CLUSTER:") && *line != "COMPLETING"
        };
        match output_of(self.command("squeue").args([
            "--noheader",
            "--all",
            "--format=%T",
            "--jobs",
            &self.id,
        ])) {
            Ok(states) => Ok(states.lines().filter(is_live).map(Into::into).collect()),
            Err(message) if message.contains("Invalid job id") => Ok(Vec::new()),
            Err(message) => Err(message),
        }
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        _ = output_of(self.command("scancel").args(["--quiet", &self.id]));
    }
}

fn output_of(command: &mut Command) -> Result<String, String> {
    let name = command.get_program().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| format!("cannot run {name}: {cause}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(String::from_utf8_lossy(&output.stderr)
            .lines()
            .last()
            .map_or(format!("{name} failed"), Into::into)),
    }
}
