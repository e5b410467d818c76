//! Submits, watches and cancels one job array, through Slurm's commands.

use crate::batch::BATCH_COMMAND;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

/// Its arguments are the command. The log is all that is left of a batch that does not start.
const SCRIPT: &str =
    "#!/bin/sh\nexec \"$@\" \"$SLURM_ARRAY_TASK_ID.batch\" > \"$SLURM_ARRAY_TASK_ID.log\" 2>&1\n";

/// A job array, which is cancelled when this is dropped.
pub(crate) struct JobArray {
    id: String,
    /// Job ids are those of one cluster, which `SBATCH_CLUSTERS` may make another than the local
    /// one.
    cluster: Option<String>,
}

impl JobArray {
    pub fn submit(folder: &Path, batches: usize) -> Result<Self, String> {
        let script = folder.join("run");
        fs::write(&script, SCRIPT).map_err(|cause| format!("{}: {cause}", script.display()))?;
        let syclink = std::env::current_exe().map_err(|cause| cause.to_string())?;
        let mut sbatch = Command::new("sbatch");
        // syclink retries by itself, since Slurm would hold a requeued batch back for minutes.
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
        if let Some(cluster) = &self.cluster {
            command.arg(format!("--clusters={cluster}"));
        }
        command
    }

    /// The states of the batches that may yet give an outcome.
    pub fn states(&self) -> Result<Vec<String>, String> {
        // A batch on a lost node may be completing for as long as the node is away.
        let is_live = |line: &&str| {
            !line.is_empty() && !line.starts_with("CLUSTER:") && *line != "COMPLETING"
        };
        let mut squeue = self.command("squeue");
        squeue.args(["--noheader", "--all", "--format=%T", "--jobs", &self.id]);
        match output_of(&mut squeue) {
            Ok(states) => Ok(states.lines().filter(is_live).map(Into::into).collect()),
            Err(message) if message.contains("Invalid job id") => Ok(Vec::new()),
            Err(message) => Err(message),
        }
    }
}

impl Drop for JobArray {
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
    if !output.status.success() {
        let messages = String::from_utf8_lossy(&output.stderr);
        let last = messages.lines().last();
        return Err(last.map_or(format!("{name} failed"), Into::into));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
