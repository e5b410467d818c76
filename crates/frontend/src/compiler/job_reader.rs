//! Reads the jobs of the old offload model, one by one.
//!
//! The jobs of a target come in the order of its pipeline, so each adds to a [`Target`] until the
//! table of its images is complete. A job that wraps images then names the targets of the pipelines
//! before it. Jobs that only carry files from one tool to the next say nothing that syclink needs.

use super::back_end::{BackEndReader, real_path};
use super::stock_jobs::{StockJobs, incomplete};
use std::collections::{BTreeSet, VecDeque};
use syclink_formats::target::{Architecture, TargetId};
use syclink_host::Scratch;
use syclink_plan::{DeviceOptions, Error, Invocation, PostLink, Reason, Result, Target};

const CARRIERS: [&str; 3] = [
    "spirv-to-ir-wrapper",
    "file-table-tform",
    "clang-offload-deps",
];

pub(super) struct JobReader<'a> {
    scratch: &'a Scratch,
    /// The pipeline that is being read.
    pipeline: Pipeline,
    /// Those that are complete, and whose target no job has named yet.
    unwrapped: VecDeque<Pipeline>,
    seen: StockJobs,
}

/// The jobs that make one table of images.
#[derive(Default)]
struct Pipeline {
    target: Target,
    /// The arguments of the jobs that take device modules in.
    linked_files: BTreeSet<String>,
    back_end: BackEndReader,
}

impl<'a> JobReader<'a> {
    pub fn new(scratch: &'a Scratch) -> Self {
        Self {
            scratch,
            pipeline: Pipeline::default(),
            unwrapped: VecDeque::new(),
            seen: StockJobs::default(),
        }
    }

    /// Fails unless the jobs have made whole targets.
    pub fn finish(self) -> Result<StockJobs> {
        if self.seen.targets.is_empty() || !self.unwrapped.is_empty() {
            return Err(incomplete());
        }
        Ok(self.seen)
    }

    pub fn read(&mut self, job: Invocation) -> Result<()> {
        if matches!(job.name(), "spirv-to-ir-wrapper" | "llvm-link") {
            self.pipeline
                .linked_files
                .extend(job.arguments.iter().cloned());
        }
        let names_any = |files: &[String]| files.iter().any(|file| job.has(file));
        match job.name() {
            _ if self.seen.host_link.is_some() => return Err(unknown(&job)),
            "file-table-tform" if job.has("-replace=Code,Code") => {
                self.unwrapped.push_back(std::mem::take(&mut self.pipeline));
            }
            name if CARRIERS.contains(&name) => {}
            "clang-offload-bundler" if job.has("-unbundle") => match job.value("-type") {
                Some("o" | "ao" | "aoo") => self.unbundle(&job),
                // Assembly, bitcode and preprocessed sources are bundles too.
                _ => self.seen.sources.add(job, self.scratch),
            },
            "llvm-link" => self.merge(&job),
            "sycl-post-link" => self.split(job)?,
            "llvm-foreach" => self.for_each_file(&job)?,
            "clang-offload-wrapper" => self.wrap(&job)?,
            _ if names_any(&self.seen.wrapper_modules) => {
                let object = job.value("-o").ok_or_else(|| unknown(&job))?.to_owned();
                let mut compiler = self.without_files(job);
                compiler.arguments.retain(|word| *word != object);
                self.seen.tools.wrapper_compiler = compiler;
                self.seen.wrapper_objects.push(object);
            }
            _ if names_any(&self.seen.wrapper_objects) => {
                self.seen.host_link = Some(job);
            }
            // The trial link that finds the members of an archive that could not be hidden.
            _ if job.has("--unresolved-symbols=ignore-all") => {}
            "append-file" | "as" => self.seen.sources.add(job, self.scratch),
            _ if job.has("-cc1") || job.has("-cc1as") || job.has("-c") => {
                self.seen.sources.add(job, self.scratch)
            }
            _ => return Err(unknown(&job)),
        }
        Ok(())
    }

    fn unbundle(&mut self, job: &Invocation) {
        let ids = job.value("-targets").unwrap_or_default();
        if TargetId::new(ids).is_finished()
            && let Some(output) = job.value("-output")
        {
            self.seen.finished_objects.push(output.into());
        }
        if ids.starts_with("host-")
            && let Some(host) = job.value("-output")
            && let Some(input) = job.value("-input")
        {
            self.seen.host_parts.push((host.into(), input.into()));
            let parts = job.values("-output").zip(ids.split(',')).skip(1);
            self.seen
                .device_parts
                .extend(parts.map(|(part, id)| (part.into(), TargetId::new(id))));
        }
    }

    fn merge(&mut self, job: &Invocation) {
        self.seen.tools.linker.clone_from(&job.program);
        let files = job
            .arguments
            .iter()
            .filter(|word| !word.starts_with(['-', '@']));
        let (temporaries, libraries): (Vec<_>, Vec<_>) =
            files.partition(|file| self.scratch.is_named_in(file));
        // One temporary is the output.
        self.seen.merges_modules |=
            temporaries.len() > 1 && !job.has("-only-needed") && !job.has("--only-needed");
        if !libraries.is_empty() {
            self.pipeline.target.libraries = libraries
                .into_iter()
                .map(|path| real_path(path).into())
                .collect();
        }
    }

    fn split(&mut self, job: Invocation) -> Result<()> {
        let output = job
            .value("-o")
            .filter(|output| !output.starts_with(self.scratch.path()));
        self.pipeline.target.device =
            output.and_then(|output| Some(output.split_once(',')?.0.into()));
        let Invocation { program, arguments } = self.without_files(job);
        self.pipeline.target.post_link = PostLink {
            program,
            options: DeviceOptions::parse(arguments)?,
        };
        Ok(())
    }

    fn without_files(&self, mut job: Invocation) -> Invocation {
        job.arguments
            .retain(|word| word != "-o" && !self.scratch.is_named_in(word));
        job
    }

    fn for_each_file(&mut self, job: &Invocation) -> Result<()> {
        let mut words = job
            .arguments
            .iter()
            .skip_while(|word| *word != "--")
            .skip(1);
        let inner = Invocation::new(words.next().ok_or_else(|| unknown(job))?, words);
        let outer = Invocation::new(
            &job.program,
            job.arguments.iter().take_while(|word| *word != "--"),
        );
        if let Some(Ok(jobs)) = outer.value("--jobs").map(str::parse) {
            self.seen.max_jobs = Some(jobs);
        }
        let dump_folder = outer
            .value("--out-dir")
            .filter(|folder| !self.scratch.is_named_in(folder));
        match inner.name() {
            "llvm-spirv" => {
                self.pipeline.target.dump_folder = dump_folder.map(Into::into);
                self.pipeline.target.translator = Some(self.without_files(inner));
            }
            name if CARRIERS.contains(&name) || matches!(name, "llvm-link" | "sycl-post-link") => {}
            _ => {
                let error = unknown(&inner);
                let is_spirv = self.pipeline.target.translator.is_some();
                let reader = &mut self.pipeline.back_end;
                let is_known = reader.add(&outer, inner, is_spirv).is_some();
                // A temporary file that has kept its name is no image.
                let steps = &reader.back_end.steps;
                let mut words = steps.iter().flat_map(|step| &step.arguments);
                let uses_other_file = words.any(|word| self.scratch.is_named_in(word));
                if !is_known || dump_folder.is_some() || uses_other_file {
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// Each `-batch` names the images of one pipeline, and follows their options.
    fn wrap(&mut self, job: &Invocation) -> Result<()> {
        let host = job.value("-host").unwrap_or_default();
        check_host(host)?;
        self.seen.tools.wrapper =
            Invocation::new(&job.program, [format!("-host={host}"), "-kind=sycl".into()]);
        let level = job
            .value("-offload-compression-level")
            .map_or(Ok(Target::DEFAULT_COMPRESSION_LEVEL), str::parse);
        let compression = job
            .has("-offload-compress")
            .then_some(level.map_err(|_| unknown(job))?);
        let mut name = "";
        let mut compile_options = "";
        let mut link_options = "";
        let mut words = job.arguments.iter();
        while let Some(word) = words.next() {
            match word.split_once('=').unwrap_or((word, "")) {
                ("-o" | "-host", "") => _ = words.next(),
                ("-o" | "-host" | "-offload-compress" | "-offload-compression-level", _)
                | ("-kind", "sycl") => {}
                ("-target", value) => name = value,
                ("-compile-opts", value) => compile_options = value,
                ("-link-opts", value) => link_options = value,
                ("-batch", "") => {
                    let _table = words.next().ok_or_else(|| unknown(job))?;
                    let pipeline = self.unwrapped.pop_front().ok_or_else(|| unknown(job))?;
                    let target = Target {
                        architecture: Architecture::named(name).ok_or_else(incomplete)?,
                        back_end: pipeline.back_end.back_end,
                        compile_options: compile_options.into(),
                        link_options: link_options.into(),
                        compression,
                        ..pipeline.target
                    };
                    self.add_target(target, pipeline.linked_files)?;
                }
                _ => return Err(unknown(job)),
            }
        }
        if let Some(module) = job.value("-o") {
            self.seen.wrapper_modules.push(module.into());
        }
        Ok(())
    }

    /// Under `-fno-sycl-rdc` the pipeline of a target is repeated for each input.
    fn add_target(&mut self, target: Target, linked_files: BTreeSet<String>) -> Result<()> {
        let is_jit = target.architecture.is_jit();
        if is_jit && let Some(step) = target.back_end.steps.first() {
            return Err(unknown(step));
        }
        if is_jit == target.is_aot()
            || target.architecture.takes_spirv() != target.translator.is_some()
        {
            return Err(incomplete());
        }
        let id = self.seen.id_among(&linked_files);
        let is_same = |(earlier, files): &(Target, BTreeSet<String>)| {
            let is_same_code = self
                .seen
                .id_among(files)
                .zip(id)
                .is_none_or(|(first, second)| first == second);
            earlier.architecture == target.architecture
                && earlier.back_end == target.back_end
                && is_same_code
        };
        match self.seen.targets.iter().position(is_same) {
            Some(earlier) => self.seen.targets[earlier].1.extend(linked_files),
            None => self.seen.targets.push((target, linked_files)),
        }
        Ok(())
    }
}

/// Accepts the hosts that the wrapper object is written for.
pub(crate) fn check_host(triple: &str) -> Result<()> {
    if triple.starts_with("x86_64-") && triple.contains("-linux") && !triple.ends_with("x32") {
        return Ok(());
    }
    Err(Error::unsupported(
        Reason::Host,
        format_args!("the host is {triple}"),
    ))
}

fn unknown(job: &Invocation) -> Error {
    Error::unsupported(
        Reason::UnknownJob,
        format_args!("the compiler plans an unknown run of {}", job.name()),
    )
}
