//! Reads a plan from the jobs of the old offload model.
//!
//! The jobs of a target come in the order of its pipeline, so each adds to a [`Target`] until the table of its
//! images is complete.
//! A job that wraps images then names the targets of the pipelines before it. Jobs that only carry files from one tool
//! to the next say nothing that syclink needs.

use super::back_end::real_path;
use super::{Compilation, DEFAULT_COMPRESSION_LEVEL, Plan, Target, check_host, check_target, is_jit};
use crate::error::{Error, Result};
use crate::{Compiler, Job, Scratch, Tools};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use syclink_formats::fat::FINISHED_MARK;

const CARRIERS: [&str; 3] = ["spirv-to-ir-wrapper", "file-table-tform", "clang-offload-deps"];

/// Puts the images after all other data, where no relocation has to reach across them.
const HUGE_CODE_SCRIPT: &str = "SECTIONS {
  OFFLOAD_DEVICE_CODE ALIGN(CONSTANT(MAXPAGESIZE)) + (. & (CONSTANT(MAXPAGESIZE) - 1)) : {
    *(__CLANG_OFFLOAD_BUNDLE__*)
  }
} INSERT AFTER .bss
";

impl Plan {
    /// Reads the jobs for a command that was given the object `stub`, and `scratch` for its temporary files.
    pub(crate) fn from_jobs(jobs: Vec<Job>, stub: &str, scratch: &Scratch) -> Result<Self> {
        if !jobs.iter().any(|job| matches!(job.name(), "clang-offload-wrapper" | "clang-linker-wrapper")) {
            return Err(Error::NoDeviceLink);
        }
        let mut reader =
            Reader { scratch, plan: Self::default(), pipeline: Pipeline::default(), seen: Seen::default() };
        // An unsupported target explains a handover better than the first of its unknown jobs.
        let wrappers = jobs.iter().filter(|job| job.name() == "clang-offload-wrapper");
        wrappers.flat_map(|job| job.values("-target")).try_for_each(check_target)?;
        jobs.into_iter().try_for_each(|job| reader.read(job))?;
        reader.finish(stub)
    }
}

fn unknown(job: &Job) -> Error {
    Error::unsupported("unknown-job", format_args!("the compiler plans an unknown run of {}", job.name()))
}

fn incomplete() -> Error {
    Error::unsupported("unknown-job", "the compiler's plan has an unknown shape")
}

struct Reader<'a> {
    scratch: &'a Scratch,
    plan: Plan,
    pipeline: Pipeline,
    seen: Seen,
}

/// The jobs that make one table of images.
#[derive(Default)]
struct Pipeline {
    target: Target,
    /// The arguments of the jobs that take device modules in.
    linked_files: BTreeSet<String>,
    /// The plan's names for the back end's files.
    lists: Vec<String>,
}

/// What earlier jobs tell about later ones.
#[derive(Default)]
struct Seen {
    /// The bundle id of each device part of an object that the driver saw.
    device_parts: BTreeMap<String, String>,
    /// The host part of each object that the driver saw, and that object.
    host_parts: Vec<(String, String)>,
    unwrapped: VecDeque<Pipeline>,
    /// For each target of the plan, those of all its pipelines.
    linked_files: Vec<BTreeSet<String>>,
    wrapper_modules: Vec<String>,
    wrapper_objects: Vec<String>,
    finished_objects: Vec<String>,
    merges_modules: bool,
    tools: Tools,
}

impl Reader<'_> {
    fn is_temporary(&self, word: &str) -> bool {
        word.contains(self.scratch.path())
    }

    fn read(&mut self, job: Job) -> Result<()> {
        if matches!(job.name(), "spirv-to-ir-wrapper" | "llvm-link") {
            self.pipeline.linked_files.extend(job.arguments.iter().cloned());
        }
        let names_any = |files: &[String]| files.iter().any(|file| job.has(file));
        match job.name() {
            _ if self.plan.links_host() => return Err(unknown(&job)),
            "file-table-tform" if job.has("-replace=Code,Code") => {
                self.seen.unwrapped.push_back(std::mem::take(&mut self.pipeline));
            }
            name if CARRIERS.contains(&name) => {}
            "clang-offload-bundler" if job.has("-unbundle") => match job.value("-type") {
                Some("o" | "ao" | "aoo") => self.unbundle(&job),
                // Assembly, bitcode and preprocessed sources are bundles too.
                _ => self.compile(job),
            },
            "llvm-link" => self.merge(&job),
            "sycl-post-link" => self.split(job),
            "llvm-foreach" => self.for_each_file(&job)?,
            "clang-offload-wrapper" => self.wrap(&job)?,
            _ if names_any(&self.seen.wrapper_modules) => {
                let object = job.value("-o").ok_or_else(|| unknown(&job))?.to_owned();
                self.seen.tools.wrapper_compiler = self.without_files(job);
                self.seen.tools.wrapper_compiler.arguments.retain(|word| *word != object);
                self.seen.wrapper_objects.push(object);
            }
            _ if names_any(&self.seen.wrapper_objects) => {
                (self.plan.linker, self.plan.line) = (Some(job.program), job.arguments);
            }
            // The trial link that finds the members of an archive that could not be hidden.
            _ if job.has("--unresolved-symbols=ignore-all") => {}
            "append-file" | "as" => self.compile(job),
            _ if job.has("-cc1") || job.has("-cc1as") || job.has("-c") => self.compile(job),
            _ => return Err(unknown(&job)),
        }
        Ok(())
    }

    fn unbundle(&mut self, job: &Job) {
        let ids = job.value("-targets").unwrap_or_default();
        if let (true, Some(output)) = (ids.contains(FINISHED_MARK), job.value("-output")) {
            self.seen.finished_objects.push(output.into());
        }
        if let (true, Some(host), Some(input)) = (ids.starts_with("host-"), job.value("-output"), job.value("-input")) {
            self.seen.host_parts.push((host.into(), input.into()));
            let parts = job.values("-output").zip(ids.split(',')).skip(1);
            self.seen.device_parts.extend(parts.map(|(part, id)| (part.into(), id.into())));
        }
    }

    fn merge(&mut self, job: &Job) {
        self.seen.tools.linker.clone_from(&job.program);
        let files = job.arguments.iter().filter(|word| !word.starts_with(['-', '@']));
        let (temporaries, libraries): (Vec<_>, Vec<_>) = files.partition(|file| self.is_temporary(file));
        // One temporary is the output.
        self.seen.merges_modules |= temporaries.len() > 1 && !job.has("-only-needed") && !job.has("--only-needed");
        if !libraries.is_empty() {
            self.pipeline.target.libraries = libraries.into_iter().map(|path| real_path(path).into()).collect();
        }
    }

    fn split(&mut self, job: Job) {
        let output = job.value("-o").filter(|output| !output.starts_with(self.scratch.path()));
        self.pipeline.target.device = output.and_then(|output| Some(output.split_once(',')?.0.into()));
        self.pipeline.target.post_link = self.without_files(job);
    }

    fn without_files(&self, mut job: Job) -> Job {
        job.arguments.retain(|word| word != "-o" && !self.is_temporary(word));
        job
    }

    fn for_each_file(&mut self, job: &Job) -> Result<()> {
        let mut words = job.arguments.iter().skip_while(|word| *word != "--").skip(1);
        let inner = Job::new(words.next().ok_or_else(|| unknown(job))?, words);
        let outer = Job::new(&job.program, job.arguments.iter().take_while(|word| *word != "--"));
        self.plan.most_jobs = outer.value("--jobs").and_then(|jobs| jobs.parse().ok()).or(self.plan.most_jobs);
        let dump_folder = outer.value("--out-dir").filter(|folder| !self.is_temporary(folder));
        match inner.name() {
            "llvm-spirv" => {
                self.pipeline.target.dump_folder = dump_folder.map(Into::into);
                self.pipeline.target.translator = Some(self.without_files(inner));
            }
            name if CARRIERS.contains(&name) || matches!(name, "llvm-link" | "sycl-post-link") => {}
            _ => {
                let (Pipeline { target, lists, .. }, error) = (&mut self.pipeline, unknown(&inner));
                let added = target.back_end.add(&outer, inner, lists, target.translator.is_some());
                let mut words = target.back_end.steps.iter().flat_map(|step| &step.arguments);
                // The step would read or write a file that is no image.
                if added.is_none() || dump_folder.is_some() || words.any(|word| word.contains(self.scratch.path())) {
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// Each `-batch` names the images of one pipeline, and follows their options.
    fn wrap(&mut self, job: &Job) -> Result<()> {
        let host = job.value("-host").unwrap_or_default();
        check_host(host)?;
        self.seen.tools.wrapper = Job::new(&job.program, [format!("-host={host}"), "-kind=sycl".into()]);
        let level = job.value("-offload-compression-level").map_or(Ok(DEFAULT_COMPRESSION_LEVEL), str::parse);
        let compression = job.has("-offload-compress").then_some(level.map_err(|_| unknown(job))?);
        let (mut name, mut compile_options, mut link_options) = ("", "", "");
        let mut words = job.arguments.iter();
        while let Some(word) = words.next() {
            match word.split_once('=').unwrap_or((word, "")) {
                ("-o" | "-host", "") => _ = words.next(),
                ("-o" | "-host" | "-offload-compress" | "-offload-compression-level", _) | ("-kind", "sycl") => {}
                ("-target", value) => name = value,
                ("-compile-opts", value) => compile_options = value,
                ("-link-opts", value) => link_options = value,
                ("-batch", "") => {
                    let pipeline = words.next().and(self.seen.unwrapped.pop_front()).ok_or_else(|| unknown(job))?;
                    let [name, compile_options, link_options] = [name, compile_options, link_options].map(Into::into);
                    let target = Target { name, compile_options, link_options, compression, ..pipeline.target };
                    self.add_target(target, pipeline.linked_files)?;
                }
                _ => return Err(unknown(job)),
            }
        }
        self.seen.wrapper_modules.extend(job.value("-o").map(Into::into));
        Ok(())
    }

    /// Under `-fno-sycl-rdc` the pipeline of a target is repeated for each input.
    fn add_target(&mut self, target: Target, linked_files: BTreeSet<String>) -> Result<()> {
        let is_complete = match target.back_end.steps.first() {
            None => is_jit(&target.name) && target.translator.is_some(),
            Some(step) if is_jit(&target.name) => return Err(unknown(step)),
            Some(_) => target.name.starts_with("spir") == target.translator.is_some(),
        };
        if !is_complete {
            return Err(incomplete());
        }
        let id = |files: &BTreeSet<String>| files.iter().find_map(|file| self.seen.device_parts.get(file));
        let is_same = |(earlier, files): (&Target, _)| {
            let is_same_code = id(files).zip(id(&linked_files)).is_none_or(|(first, second)| first == second);
            earlier.name == target.name && earlier.back_end == target.back_end && is_same_code
        };
        match self.plan.targets.iter().zip(&self.seen.linked_files).position(is_same) {
            Some(earlier) => self.seen.linked_files[earlier].extend(linked_files),
            None => {
                self.plan.targets.push(target);
                self.seen.linked_files.push(linked_files);
            }
        }
        Ok(())
    }

    /// Jobs that share a temporary file compile the same source.
    fn compile(&mut self, job: Job) {
        let words = job.arguments.iter().filter(|word| !word.starts_with("-base-temp-dir="));
        let files: BTreeSet<String> =
            words.filter_map(|word| Some(word[word.find(self.scratch.path())?..].into())).collect();
        let related = self.plan.compilations.extract_if(.., |earlier| !earlier.files.is_disjoint(&files));
        let mut compilation = related.reduce(Compilation::join).unwrap_or_else(|| {
            let source = job.value("-input").or(job.arguments.last().map(String::as_str)).unwrap_or_default().into();
            Compilation { source, ..Compilation::default() }
        });
        // The pipeline that links a module tells its target later.
        let unassigned = |path: &str| (String::new(), path.into());
        if job.has("-fsycl-is-device") && job.has("-emit-llvm-bc") {
            compilation.device.extend(job.value("-o").map(unassigned));
        }
        compilation.device.extend(job.values("-output").map(unassigned));
        compilation.files.extend(files);
        compilation.jobs.push(job);
        self.plan.compilations.push(compilation);
    }

    fn finish(mut self, stub: &str) -> Result<Plan> {
        if self.plan.targets.is_empty() || !self.seen.unwrapped.is_empty() {
            return Err(incomplete());
        }
        for (target, files) in self.plan.targets.iter_mut().zip(&self.seen.linked_files) {
            // With `-fsycl-force-target` the id is that of another target.
            let id = files.iter().find_map(|file| self.seen.device_parts.get(file));
            target.bundle_id = id.ok_or_else(incomplete)?.clone();
            target.separate_modules = !self.seen.merges_modules;
        }
        for compilation in &mut self.plan.compilations {
            let modules = self.plan.targets.iter().zip(&self.seen.linked_files).flat_map(|(target, files)| {
                let linked = compilation.device.iter().filter(|(_, path)| files.contains(path));
                linked.map(|(_, path)| (target.bundle_id.clone(), path.clone()))
            });
            compilation.device = modules.collect();
        }
        let last_object = self.seen.wrapper_objects.last().ok_or_else(incomplete)?;
        self.plan.device_object = match self.plan.links_host() {
            true => self.scratch.fresh("device.o"),
            false if self.is_temporary(last_object) || !self.seen.finished_objects.is_empty() => {
                return Err(incomplete());
            }
            false => last_object.clone(),
        };
        for word in std::mem::take(&mut self.plan.line) {
            let word = match self.seen.host_parts.iter().find(|(part, _)| *part == word) {
                Some((_, object)) if object == stub => continue,
                Some((_, object)) => object.clone(),
                None if word == *last_object => self.plan.device_object.clone(),
                None if self.seen.wrapper_objects.contains(&word) || self.seen.finished_objects.contains(&word) => {
                    continue;
                }
                None if !self.is_temporary(&word) || self.plan.compilation(&word).is_some() => word,
                // The driver writes this file for `-flink-huge-device-code`, and has removed it again.
                None if word.ends_with(".ld") => self.scratch.write("huge.ld", HUGE_CODE_SCRIPT)?,
                None => return Err(incomplete()),
            };
            self.plan.line.push(word);
        }
        let library = self.plan.targets.iter().find_map(|target| target.libraries.first());
        let library_folder = library.and_then(|path| path.parent()).map(Path::to_owned);
        let lacks_bfloat16 = |target: &Target| is_jit(&target.name) && !target.post_link.has_value("device-lib-dir");
        self.plan.compiler = Some(Compiler {
            library_folder,
            leaves_bfloat16_to_runtime: self.plan.targets.iter().any(lacks_bfloat16),
            tools: self.seen.tools,
            ..Compiler::default()
        });
        Ok(self.plan)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::response_file::split;

    const JOBS: &str = "\
        clang-offload-bundler -type=o -targets=host-x,sycl-spir64-u-u -input=stub.o -output=T/host.o -output=T/d -unbundle
        clang -cc1 -triple spir64-u-u -fsycl-is-device -emit-llvm-bc -fsycl-int-header=T/s.h -o T/s.bc s.cpp
        clang -cc1 -include-internal-header T/s.h -o T/s.o s.cpp
        llvm-link T/d T/s.bc -o T/user.bc
        llvm-link -only-needed T/user.bc /lib/crt.bc -o T/all.bc
        /bin/sycl-post-link -O2 -split=auto -o T/table T/all.bc
        llvm-foreach --out-dir=T/ -- /bin/llvm-spirv -o T/out -spirv-max-version=1.5 T/in
        file-table-tform -replace=Code,Code -o T/table T/table T/out
        clang-offload-wrapper -o=T/w.bc -host=x86_64-pc-linux '-compile-opts=-g a=b' -offload-compress \
            -target=spir64 -batch T/table
        clang -c -o T/w.o T/w.bc
        ld -o app T/host.o T/s.o T/w.o -lsycl";

    fn read(jobs: &str, scratch: &Scratch) -> Result<Plan> {
        let jobs = jobs.lines().map(split).map(|words| {
            Job::new(&words[0], words[1..].iter().map(|word| word.replace("T/", &format!("{}/", scratch.path()))))
        });
        Plan::from_jobs(jobs.collect(), "stub.o", scratch)
    }

    #[test]
    fn reads_a_pipeline() {
        let scratch = Scratch::new().unwrap();
        let plan = read(JOBS, &scratch).unwrap();
        let ([target], [compilation]) = (&plan.targets[..], &plan.compilations[..]) else { panic!("{plan:?}") };
        assert_eq!((&*target.bundle_id, &*target.compile_options), ("sycl-spir64-u-u", "-g a=b"));
        assert_eq!((target.compression, target.separate_modules), (Some(10), false));
        assert_eq!(target.libraries, [Path::new("/lib/crt.bc")]);
        assert_eq!(target.post_link, Job::new("/bin/sycl-post-link", ["-O2", "-split=auto"]));
        assert_eq!(target.translator, Some(Job::new("/bin/llvm-spirv", ["-spirv-max-version=1.5"])));
        assert_eq!((&*compilation.source, compilation.jobs.len(), compilation.device.len()), ("s.cpp", 2, 1));
        assert_eq!(plan.line, ["-o", "app", &format!("{}/s.o", scratch.path()), &plan.device_object, "-lsycl"]);
    }

    #[test]
    fn hands_over_what_it_does_not_know() {
        let changes = [
            ("-target=spir64", "-target=native_cpu", "aot"),
            ("-target=spir64", "-target=spir64_gen", "unknown-job"),
            ("/bin/llvm-spirv", "llc", "unknown-job"),
            ("-offload-compress", "-sign", "unknown-job"),
            ("-lsycl", "-lsycl\nstrip app", "unknown-job"),
            ("-lsycl", "T/mystery.o", "unknown-job"),
            ("x86_64-pc", "aarch64-pc", "host"),
        ];
        for (from, to, expected) in changes {
            let result = read(&JOBS.replace(from, to), &Scratch::new().unwrap());
            assert!(matches!(result, Err(Error::Unsupported { reason, .. }) if reason == expected), "{to}: {result:?}");
        }
    }
}
