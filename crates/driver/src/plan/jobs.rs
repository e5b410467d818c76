//! Reads a plan from the jobs of the old offload model.
//!
//! The jobs of a target come in the order of its pipeline, so each adds to a [`Target`] until the translator ends it.
//! A job that wraps images then names the targets of the pipelines before it. Jobs that only carry files from one tool
//! to the next say nothing that syclink needs.

use super::{Compilation, DEFAULT_COMPRESSION_LEVEL, Plan, Target, check_host, check_target};
use crate::error::{Error, Result};
use crate::{Job, Scratch};
use std::collections::{BTreeSet, VecDeque};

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
        let mut reader = Reader { scratch, plan: Self::default(), target: Target::default(), seen: Seen::default() };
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

struct Reader<'a> {
    scratch: &'a Scratch,
    plan: Plan,
    target: Target,
    seen: Seen,
}

/// What earlier jobs tell about later ones.
#[derive(Default)]
struct Seen {
    bundle_ids: Vec<String>,
    /// The host part of each object that the driver saw, and that object.
    host_parts: Vec<(String, String)>,
    unwrapped: VecDeque<Target>,
    /// The arguments of the jobs that take device modules in.
    linked_files: BTreeSet<String>,
    wrapper_modules: Vec<String>,
    wrapper_objects: Vec<String>,
    merges_modules: bool,
}

impl Reader<'_> {
    fn is_temporary(&self, word: &str) -> bool {
        word.contains(self.scratch.path())
    }

    fn read(&mut self, job: Job) -> Result<()> {
        if matches!(job.name(), "spirv-to-ir-wrapper" | "llvm-link") {
            self.seen.linked_files.extend(job.arguments.iter().cloned());
        }
        let names_any = |files: &[String]| files.iter().any(|file| job.has(file));
        match job.name() {
            _ if self.plan.links_host() => return Err(unknown(&job)),
            name if CARRIERS.contains(&name) => {}
            "clang-offload-bundler" if job.has("-unbundle") => match job.value("-type") {
                Some("o" | "ao" | "aoo") => self.unbundle(&job),
                // Assembly, bitcode and preprocessed sources are bundles too.
                _ => self.compile(job),
            },
            "llvm-link" => self.merge(&job),
            "sycl-post-link" => self.target.post_link = self.without_files(job),
            "llvm-foreach" => self.for_each_file(&job)?,
            "clang-offload-wrapper" => self.wrap(&job)?,
            _ if names_any(&self.seen.wrapper_modules) => {
                self.seen.wrapper_objects.push(job.value("-o").ok_or_else(|| unknown(&job))?.into());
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
        if let (true, Some(host), Some(input)) = (ids.starts_with("host-"), job.value("-output"), job.value("-input")) {
            self.seen.host_parts.push((host.into(), input.into()));
            self.seen.bundle_ids = ids.split(',').skip(1).map(Into::into).collect();
        }
    }

    fn merge(&mut self, job: &Job) {
        let files = job.arguments.iter().filter(|word| !word.starts_with(['-', '@']));
        let (temporaries, libraries): (Vec<_>, Vec<_>) = files.partition(|file| self.is_temporary(file));
        // One temporary is the output.
        self.seen.merges_modules |= temporaries.len() > 1 && !job.has("-only-needed") && !job.has("--only-needed");
        if !libraries.is_empty() {
            self.target.libraries = libraries.into_iter().map(Into::into).collect();
        }
    }

    fn without_files(&self, mut job: Job) -> Job {
        job.arguments.retain(|word| word != "-o" && !self.is_temporary(word));
        job
    }

    fn for_each_file(&mut self, job: &Job) -> Result<()> {
        let mut words = job.arguments.iter().skip_while(|word| *word != "--").skip(1);
        let inner = Job::new(words.next().ok_or_else(|| unknown(job))?, words);
        match inner.name() {
            "llvm-spirv" => {
                self.target.dump_folder = job.value("--out-dir").filter(|dir| !self.is_temporary(dir)).map(Into::into);
                self.target.translator = self.without_files(inner);
                self.seen.unwrapped.push_back(std::mem::take(&mut self.target));
            }
            name if CARRIERS.contains(&name) || matches!(name, "llvm-link" | "sycl-post-link") => {}
            _ => return Err(unknown(&inner)),
        }
        Ok(())
    }

    /// Each `-batch` names the images of one pipeline, and follows their options.
    fn wrap(&mut self, job: &Job) -> Result<()> {
        check_host(job.value("-host").unwrap_or_default())?;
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
                    // Under `-fno-sycl-rdc` the pipeline is repeated for each input.
                    if self.plan.targets.iter().all(|earlier| earlier.name != name) {
                        let [name, compile_options, link_options] =
                            [name, compile_options, link_options].map(Into::into);
                        self.plan.targets.push(Target { name, compile_options, link_options, compression, ..pipeline });
                    }
                }
                _ => return Err(unknown(job)),
            }
        }
        self.seen.wrapper_modules.extend(job.value("-o").map(Into::into));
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
        if job.has("-fsycl-is-device") && job.has("-emit-llvm-bc") {
            let made = job.value("-triple").zip(job.value("-o"));
            compilation.device.extend(made.map(|(triple, path)| (format!("sycl-{triple}"), path.into())));
        }
        let unbundled = job.values("-targets").flat_map(|ids| ids.split(',')).zip(job.values("-output"));
        compilation.device.extend(unbundled.map(|(id, path)| (id.into(), path.into())));
        compilation.files.extend(files);
        compilation.jobs.push(job);
        self.plan.compilations.push(compilation);
    }

    fn finish(mut self, stub: &str) -> Result<Plan> {
        let incomplete = || Error::unsupported("unknown-job", "the compiler's plan has an unknown shape");
        if self.plan.targets.is_empty() || !self.seen.unwrapped.is_empty() {
            return Err(incomplete());
        }
        for compilation in &mut self.plan.compilations {
            compilation.device.retain(|(_, path)| self.seen.linked_files.contains(path));
        }
        for target in &mut self.plan.targets {
            let ids = &self.seen.bundle_ids;
            // With `-fsycl-force-target` the only id is that of another target.
            let id = ids.iter().find(|id| ids.len() == 1 || id.split('-').nth(1) == Some(&target.name));
            target.bundle_id = id.ok_or_else(incomplete)?.clone();
            target.separate_modules = !self.seen.merges_modules;
        }
        let last_object = self.seen.wrapper_objects.last().ok_or_else(incomplete)?;
        self.plan.device_object = match self.plan.links_host() {
            true => self.scratch.fresh("device.o"),
            false if self.is_temporary(last_object) => return Err(incomplete()),
            false => last_object.clone(),
        };
        for word in std::mem::take(&mut self.plan.line) {
            let word = match self.seen.host_parts.iter().find(|(part, _)| *part == word) {
                Some((_, object)) if object == stub => continue,
                Some((_, object)) => object.clone(),
                None if word == *last_object => self.plan.device_object.clone(),
                None if self.seen.wrapper_objects.contains(&word) => continue,
                None if !self.is_temporary(&word) || self.plan.compilation(&word).is_some() => word,
                // The driver writes this file for `-flink-huge-device-code`, and has removed it again.
                None if word.ends_with(".ld") => self.scratch.write("huge.ld", HUGE_CODE_SCRIPT)?,
                None => return Err(incomplete()),
            };
            self.plan.line.push(word);
        }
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
        assert_eq!(target.libraries, [std::path::Path::new("/lib/crt.bc")]);
        assert_eq!(target.post_link, Job::new("/bin/sycl-post-link", ["-O2", "-split=auto"]));
        assert_eq!(target.translator, Job::new("/bin/llvm-spirv", ["-spirv-max-version=1.5"]));
        assert_eq!((&*compilation.source, compilation.jobs.len(), compilation.device.len()), ("s.cpp", 2, 1));
        assert_eq!(plan.line, ["-o", "app", &format!("{}/s.o", scratch.path()), &plan.device_object, "-lsycl"]);
    }

    #[test]
    fn hands_over_what_it_does_not_know() {
        let changes = [
            ("-target=spir64", "-target=spir64_gen", "aot"),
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
