//! Reads a plan from the jobs of the old offload model.
//!
//! The jobs of a target come in the order of its pipeline, so each adds to a [`Target`] until the
//! table of its images is complete. A job that wraps images then names the targets of the pipelines
//! before it. Jobs that only carry files from one tool to the next say nothing that syclink needs.

use super::back_end::{BackEndReader, real_path};
use super::sources::Sources;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::num::NonZeroUsize;
use std::path::Path;
use syclink_formats::target::{Architecture, TargetId};
use syclink_host::Scratch;
use syclink_plan::{
    Compiler, DeviceOptions, Error, HostLink, Invocation, Output, Plan, PostLink, Reason, Result,
    Target, WrapperTools,
};

const CARRIERS: [&str; 3] = [
    "spirv-to-ir-wrapper",
    "file-table-tform",
    "clang-offload-deps",
];

/// Puts the images after all other data, where no relocation has to reach across them.
const HUGE_CODE_SCRIPT: &str = "SECTIONS {
  OFFLOAD_DEVICE_CODE ALIGN(CONSTANT(MAXPAGESIZE)) + (. & (CONSTANT(MAXPAGESIZE) - 1)) : {
    *(__CLANG_OFFLOAD_BUNDLE__*)
  }
} INSERT AFTER .bss
";

/// Reads the jobs for a command that was given the object `stub`, and `scratch` for its temporary
/// files.
pub(crate) fn read_jobs(jobs: Vec<Invocation>, stub: &str, scratch: &Scratch) -> Result<Plan> {
    if !jobs
        .iter()
        .any(|job| matches!(job.name(), "clang-offload-wrapper" | "clang-linker-wrapper"))
    {
        return Err(Error::NoDeviceLink);
    }
    // An unsupported target explains a handover better than the first of its unknown jobs.
    let wrappers = jobs
        .iter()
        .filter(|job| job.name() == "clang-offload-wrapper");
    for name in wrappers.flat_map(|job| job.values("-target")) {
        architecture_named(name)?;
    }
    let mut reader = Reader {
        scratch,
        pipeline: Pipeline::default(),
        seen: Seen::default(),
    };
    for job in jobs {
        reader.read(job)?;
    }
    reader.finish(stub)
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

fn architecture_named(name: &str) -> Result<Architecture> {
    Architecture::named(name).ok_or_else(|| Error::unsupported_target(&TargetId::new(name)))
}

fn unknown(job: &Invocation) -> Error {
    Error::unsupported(
        Reason::UnknownJob,
        format_args!("the compiler plans an unknown run of {}", job.name()),
    )
}

fn incomplete() -> Error {
    Error::unsupported(
        Reason::UnknownJob,
        "the compiler's plan has an unknown shape",
    )
}

struct Reader<'a> {
    scratch: &'a Scratch,
    pipeline: Pipeline,
    seen: Seen,
}

/// The jobs that make one table of images.
#[derive(Default)]
struct Pipeline {
    target: Target,
    /// The arguments of the jobs that take device modules in.
    linked_files: BTreeSet<String>,
    back_end: BackEndReader,
}

/// What earlier jobs tell about later ones.
#[derive(Default)]
struct Seen {
    /// The bundle id of each device part of an object that the driver saw.
    device_parts: BTreeMap<String, TargetId>,
    /// The host part of each object that the driver saw, and that object.
    host_parts: Vec<(String, String)>,
    unwrapped: VecDeque<Pipeline>,
    /// Each target, with the linked files of all its pipelines.
    targets: Vec<(Target, BTreeSet<String>)>,
    sources: Sources,
    host_link: Option<Invocation>,
    max_jobs: Option<NonZeroUsize>,
    wrapper_modules: Vec<String>,
    wrapper_objects: Vec<String>,
    finished_objects: Vec<String>,
    merges_modules: bool,
    tools: WrapperTools,
}

impl Reader<'_> {
    fn is_temporary(&self, word: &str) -> bool {
        word.contains(self.scratch.path())
    }

    fn read(&mut self, job: Invocation) -> Result<()> {
        if matches!(job.name(), "spirv-to-ir-wrapper" | "llvm-link") {
            self.pipeline
                .linked_files
                .extend(job.arguments.iter().cloned());
        }
        let names_any = |files: &[String]| files.iter().any(|file| job.has(file));
        match job.name() {
            _ if self.seen.host_link.is_some() => return Err(unknown(&job)),
            "file-table-tform" if job.has("-replace=Code,Code") => {
                self.seen
                    .unwrapped
                    .push_back(std::mem::take(&mut self.pipeline));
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
                self.seen.tools.wrapper_compiler = self.without_files(job);
                self.seen
                    .tools
                    .wrapper_compiler
                    .arguments
                    .retain(|word| *word != object);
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
            files.partition(|file| self.is_temporary(file));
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
            .retain(|word| word != "-o" && !self.is_temporary(word));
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
        self.seen.max_jobs = outer
            .value("--jobs")
            .and_then(|jobs| jobs.parse().ok())
            .or(self.seen.max_jobs);
        let dump_folder = outer
            .value("--out-dir")
            .filter(|folder| !self.is_temporary(folder));
        match inner.name() {
            "llvm-spirv" => {
                self.pipeline.target.dump_folder = dump_folder.map(Into::into);
                self.pipeline.target.translator = Some(self.without_files(inner));
            }
            name if CARRIERS.contains(&name) || matches!(name, "llvm-link" | "sycl-post-link") => {}
            _ => {
                let error = unknown(&inner);
                let Pipeline {
                    target,
                    back_end: reader,
                    ..
                } = &mut self.pipeline;
                let added = reader.add(&outer, inner, target.translator.is_some());
                let mut words = reader
                    .back_end
                    .steps
                    .iter()
                    .flat_map(|step| &step.arguments);
                // The step would read or write a file that is no image.
                if added.is_none()
                    || dump_folder.is_some()
                    || words.any(|word| word.contains(self.scratch.path()))
                {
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
        let (mut name, mut compile_options, mut link_options) = ("", "", "");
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
                    let pipeline = words
                        .next()
                        .and(self.seen.unwrapped.pop_front())
                        .ok_or_else(|| unknown(job))?;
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
        self.seen
            .wrapper_modules
            .extend(job.value("-o").map(Into::into));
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

    fn finish(mut self, stub: &str) -> Result<Plan> {
        let mut targets = std::mem::take(&mut self.seen.targets);
        if targets.is_empty() || !self.seen.unwrapped.is_empty() {
            return Err(incomplete());
        }
        for (target, linked_files) in &mut targets {
            target.id = self
                .seen
                .id_among(linked_files)
                .ok_or_else(incomplete)?
                .clone();
            target.separate_modules = !self.seen.merges_modules;
        }

        let last_object = self.seen.wrapper_objects.last().ok_or_else(incomplete)?;
        let mut plan = match &self.seen.host_link {
            Some(job) => {
                let wrapper_object = self.scratch.fresh("device.o");
                let line = self.linker_line(job, stub, &wrapper_object)?;
                let host_link = HostLink {
                    linker: job.program.clone(),
                    wrapper_object,
                    driver: None,
                };
                Plan::new(Output::Linked(host_link), line)
            }
            None if self.is_temporary(last_object) || !self.seen.finished_objects.is_empty() => {
                return Err(incomplete());
            }
            None => Plan::new(Output::Wrapper(last_object.into()), Vec::new()),
        };
        plan.compilations = self.seen.sources.finish(&targets);
        plan.targets = targets.into_iter().map(|(target, _)| target).collect();
        plan.max_jobs = self.seen.max_jobs;

        let library = plan
            .targets
            .iter()
            .find_map(|target| target.libraries.first());
        let lacks_bfloat16 = |target: &Target| {
            target.architecture.is_jit() && target.post_link.options.bfloat16_folder.is_none()
        };
        plan.compiler = Some(Compiler {
            library_folder: library.and_then(|path| path.parent()).map(Path::to_owned),
            leaves_bfloat16_to_runtime: plan.targets.iter().any(lacks_bfloat16),
            tools: self.seen.tools,
            ..Compiler::default()
        });
        Ok(plan)
    }

    /// The host linker's arguments, with the user's objects and our wrapper object in place of the
    /// driver's files.
    fn linker_line(
        &self,
        job: &Invocation,
        stub: &str,
        wrapper_object: &str,
    ) -> Result<Vec<String>> {
        let Seen {
            host_parts,
            wrapper_objects,
            finished_objects,
            sources,
            ..
        } = &self.seen;
        let mut line = Vec::new();
        for word in &job.arguments {
            match host_parts.iter().find(|(part, _)| part == word) {
                Some((_, object)) if object == stub => {}
                Some((_, object)) => line.push(object.clone()),
                None if wrapper_objects.last() == Some(word) => line.push(wrapper_object.into()),
                None if wrapper_objects.contains(word) || finished_objects.contains(word) => {}
                None if !self.is_temporary(word) || sources.contains(word) => {
                    line.push(word.clone())
                }
                // The driver writes this file for `-flink-huge-device-code`, and has removed it
                // again.
                None if word.ends_with(".ld") => {
                    line.push(self.scratch.write("huge.ld", HUGE_CODE_SCRIPT)?)
                }
                None => return Err(incomplete()),
            }
        }
        Ok(line)
    }
}

impl Seen {
    /// The target of the first device part among some files.
    fn id_among(&self, files: &BTreeSet<String>) -> Option<&TargetId> {
        files.iter().find_map(|file| self.device_parts.get(file))
    }
}

#[cfg(test)]
mod tests;
