//! Sorts the jobs that compile the sources on a link line by their source.

use super::back_end::real_path;
use std::collections::BTreeSet;
use syclink_host::Scratch;
use syclink_plan::{Compilation, Invocation, Target};

/// The compilations that have been read so far.
#[derive(Default)]
pub(super) struct Sources(Vec<SourceJobs>);

#[derive(Default)]
struct SourceJobs {
    compilation: Compilation,
    /// The files that may be modules of device code. Only the pipeline that links one shows its
    /// target.
    device_files: Vec<String>,
}

impl Sources {
    /// Adds a job. Jobs that share a temporary file compile the same source.
    pub fn add(&mut self, mut job: Invocation, scratch: &Scratch) {
        for word in &mut job.arguments {
            *word = real_path(word);
        }
        let mut files = BTreeSet::new();
        for word in &job.arguments {
            if !word.starts_with("-base-temp-dir=")
                && let Some(start) = word.find(scratch.path())
            {
                files.insert(word[start..].to_owned());
            }
        }
        let related = self
            .0
            .extract_if(.., |earlier| !earlier.compilation.files.is_disjoint(&files));
        let mut source = related
            .reduce(SourceJobs::join)
            .unwrap_or_else(|| SourceJobs::starting_with(&job));
        if job.has("-fsycl-is-device") && job.has("-emit-llvm-bc") {
            source
                .device_files
                .extend(job.value("-o").map(String::from));
        }
        source
            .device_files
            .extend(job.values("-output").map(String::from));
        source.compilation.files.extend(files);
        source.compilation.jobs.push(job);
        self.0.push(source);
    }

    /// Whether a word of the linker's line stands for a compilation.
    pub fn contains(&self, word: &str) -> bool {
        self.0.iter().any(|SourceJobs { compilation, .. }| {
            compilation.files.contains(word) || compilation.source == word
        })
    }

    /// Gives each module to the target that links it. Each target comes with the files that it
    /// links.
    pub fn finish(self, targets: &[(Target, BTreeSet<String>)]) -> Vec<Compilation> {
        let mut compilations = Vec::new();
        for SourceJobs {
            mut compilation,
            device_files,
        } in self.0
        {
            for (target, linked_files) in targets {
                for path in &device_files {
                    if linked_files.contains(path) {
                        compilation.modules.push((target.id.clone(), path.clone()));
                    }
                }
            }
            compilations.push(compilation);
        }
        compilations
    }
}

impl SourceJobs {
    fn starting_with(job: &Invocation) -> Self {
        let name = job
            .value("-input")
            .or(job.arguments.last().map(String::as_str))
            .unwrap_or_default();
        Self {
            compilation: Compilation {
                source: name.into(),
                ..Compilation::default()
            },
            ..Self::default()
        }
    }

    fn join(mut self, other: Self) -> Self {
        self.compilation.jobs.extend(other.compilation.jobs);
        self.compilation.files.extend(other.compilation.files);
        self.device_files.extend(other.device_files);
        self
    }
}
