//! What a link consists of.

mod back_end;
mod jobs;
mod kept;
mod listing;
mod without_compiler;

pub use back_end::BackEnd;
pub use kept::KeptPlans;
pub(crate) use listing::{end_of_job, installed_folder, split_listing};

use crate::command::add_options;
use crate::error::{Error, InFile, Result};
use crate::{Compiler, Inputs, Job, Scratch, response_file};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use syclink_formats::fat::{DeviceCode, FINISHED_MARK};
use syclink_formats::syclbin::State;

/// The bundle id of the default target.
pub(crate) const SPIR64: &str = "sycl-spir64-unknown-unknown";

pub(crate) const DEFAULT_COMPRESSION_LEVEL: i32 = 10;

/// Whether the images of a target stay SPIR-V.
pub(crate) fn is_jit(name: &str) -> bool {
    matches!(name, "spir64" | "spirv64")
}

/// Accepts the targets whose pipelines are known.
pub(crate) fn check_target(name: &str) -> Result<()> {
    let is_known = is_jit(name) || matches!(name, "spir64_x86_64" | "spir64_gen" | "nvptx64" | "amdgcn");
    if is_known { Ok(()) } else { Err(unsupported_target(name)) }
}

pub(crate) fn unsupported_target(name: &str) -> Error {
    let reason = if name.starts_with("openmp-") { "openmp-offload" } else { "aot" };
    Error::unsupported(reason, format_args!("the link is for the target {name}"))
}

/// The name in `-fsycl-targets` of the code with a bundle id.
pub(crate) fn target_option(id: &str) -> String {
    let whole = id.trim_start_matches("sycl-").replace(FINISHED_MARK, "-");
    let Some((dash, _)) = whole.match_indices('-').nth(2) else { return whole };
    let vendors = [("nvptx", "nvidia"), ("amdgcn", "amd")];
    let vendor = vendors.iter().find(|(start, _)| whole.starts_with(start)).map_or("intel", |(_, vendor)| vendor);
    match &whole[dash + 1..] {
        "" => whole[..dash].into(),
        architecture => format!("{vendor}_gpu_{architecture}"),
    }
}

/// Accepts the hosts that the device object is written for.
pub(crate) fn check_host(triple: &str) -> Result<()> {
    let is_known = triple.starts_with("x86_64-") && triple.contains("-linux") && !triple.ends_with("x32");
    if is_known { Ok(()) } else { Err(Error::unsupported("host", format_args!("the host is {triple}"))) }
}

/// The device link for one target.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The name that images carry, such as `spir64`.
    pub name: String,
    /// Selects this target's code in objects.
    pub bundle_id: String,
    /// The device libraries, in link order.
    pub libraries: Vec<PathBuf>,
    /// `sycl-post-link`, without its input and output.
    pub post_link: Job,
    /// `llvm-spirv`, without its input and output, unless the back end takes bitcode.
    pub translator: Option<Job>,
    /// The one kind of device that the images are for, such as `intel_gpu_pvc`.
    pub device: Option<String>,
    /// What compiles the images ahead of time.
    pub back_end: BackEnd,
    /// Options for the JIT compiler.
    pub compile_options: String,
    /// Options for the JIT linker.
    pub link_options: String,
    /// The zstd level, if images are to be compressed.
    pub compression: Option<i32>,
    /// Whether each module is linked by itself, as `-fno-sycl-rdc` asks.
    pub separate_modules: bool,
    /// Where the user wants a copy of each image.
    pub dump_folder: Option<PathBuf>,
}

impl Target {
    pub(crate) fn names_split(&self) -> bool {
        self.post_link.has_value("split")
    }

    /// Whether the options that an object of the new model has recorded for the back end are all in its command.
    pub(crate) fn honours(&self, code: &DeviceCode<'_>) -> bool {
        let command = Vec::from_iter(self.back_end.steps.iter().map(|step| step.arguments.join(" "))).join(" ");
        let recorded = code.compile_options.as_deref().unwrap_or_default().split(['"', ' ']);
        // For the other targets they name the architecture, which is part of the bundle id.
        let is_intel = self.translator.is_some() && !command.is_empty();
        let counts = |word: &&str| is_intel && !["-options", "--bo=-g", "-g", "-cl-opt-disable"].contains(word);
        code.id == self.bundle_id && recorded.filter(counts).all(|word| command.contains(word))
    }

    /// Has the stock tools turn a module of SPIR-V into bitcode.
    pub fn convert_to_bitcode(&self, name: &str, spirv: &[u8], scratch: &Scratch) -> Result<Vec<u8>> {
        const OPTIONS: &str = "--spirv-preserve-auxdata --spirv-target-env=SPV-IR --spirv-builtin-format=global";
        let (input, output) = (scratch.write("input.spv", spirv)?, scratch.fresh("input.bc"));
        let converter = self.post_link.sibling("spirv-to-ir-wrapper");
        Job::new(converter, [&input, "-o", &output, "-llvm-spirv-opts", OPTIONS]).run(scratch).in_file(name)?;
        std::fs::read(output).map_err(|_| Error::file(name, "its SPIR-V cannot be turned into bitcode"))
    }
}

/// The jobs that compile one source on the link line.
#[derive(Debug, Default)]
pub(crate) struct Compilation {
    pub jobs: Vec<Job>,
    /// The temporary files that the jobs name.
    pub files: BTreeSet<String>,
    /// The source's name.
    pub source: String,
    /// The bundle id and the path of the bitcode for each target.
    pub device: Vec<(String, String)>,
}

impl Compilation {
    fn join(mut self, other: Self) -> Self {
        self.jobs.extend(other.jobs);
        self.files.extend(other.files);
        self.device.extend(other.device);
        self
    }

    fn run(&self, scratch: &Scratch) -> Result<()> {
        // The driver makes its temporary files empty at first, which some jobs rely on. After `-###` they are gone.
        for file in self.files.iter().map(Path::new) {
            let created = file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(file, ""));
            created.in_file(file.display())?;
        }
        self.jobs.iter().try_for_each(|job| job.run(scratch))
    }
}

/// All that a link command asks for.
#[derive(Debug, Default)]
pub struct Plan {
    /// The device links.
    pub targets: Vec<Target>,
    /// The compiler driver's warnings, as it printed them.
    pub messages: String,
    /// The value of `-fsycl-max-parallel-link-jobs`.
    pub most_jobs: Option<NonZeroUsize>,
    /// The state of the SYCLBIN file that takes the place of the device object.
    pub syclbin: Option<State>,
    /// The archive that the device object goes into, with the host code of the inputs.
    pub archive: Option<PathBuf>,
    /// The compiler whose plan this is.
    pub compiler: Option<Compiler>,
    /// The `libsycl` among the inputs.
    pub(crate) runtime: Option<PathBuf>,
    /// The folder of the device libraries, if the user has named it.
    pub(crate) library_folder: Option<PathBuf>,
    /// Whether the user expects each target to be both compiled and linked.
    pub(crate) checks_targets: bool,
    pub(crate) compilations: Vec<Compilation>,
    /// The host linker, unless the link ends with the device object.
    pub(crate) linker: Option<String>,
    /// The host linker's arguments. Without a host link, just the inputs.
    pub(crate) line: Vec<String>,
    pub(crate) device_object: String,
    /// Whether the build may have linked the device code itself, since its command does not ask for that.
    pub is_unasked: bool,
    /// The compiler driver that runs the host linker, and how many words of the line it makes by itself.
    pub(crate) host_driver: Option<(Job, usize)>,
    /// The user's command without its output, if the stock tools can carry it out.
    pub(crate) stock_command: Option<Job>,
}

impl Plan {
    /// Where the object with the images belongs.
    pub fn device_object(&self) -> &Path {
        Path::new(&self.device_object)
    }

    /// Whether the host linker runs. If not, the device object is the output.
    pub fn links_host(&self) -> bool {
        self.linker.is_some()
    }

    /// The program that makes the host link.
    pub fn host_linker(&self) -> Option<&str> {
        self.linker.as_deref()
    }

    /// The file that the user asks for.
    pub fn output<'p>(&'p self, inputs: &'p Inputs<'_>) -> &'p Path {
        inputs.host_output().or(self.archive.as_deref()).unwrap_or(self.device_object())
    }

    /// Has the stock tools make the whole link, into a temporary file. `None` if the command is not theirs.
    pub fn link_with_stock_tools(&self, scratch: &Scratch) -> Result<Option<PathBuf>> {
        let Some(mut job) = self.stock_command.clone() else { return Ok(None) };
        let (_phase, output) = (tracing::info_span!("stock link").entered(), scratch.fresh("stock"));
        add_options(&mut job.arguments, ["-o", &output]);
        let printed = job.command(scratch)?.output().in_file(&job.program)?;
        let messages = String::from_utf8_lossy(&printed.stderr);
        let failed = || Error::file("--verify", format_args!("the stock link fails:\n{}", messages.trim_end()));
        printed.status.success().then(|| Some(output.into())).ok_or_else(failed)
    }

    /// Whether the link line has sources.
    pub fn compiles(&self) -> bool {
        self.compilations.iter().any(|compilation| !compilation.jobs.is_empty())
    }

    /// Compiles the sources on the link line, in parallel. One that fails does not hide the errors of the others.
    pub fn compile(&self, scratch: &Scratch) -> Result<()> {
        if !self.compiles() {
            return Ok(());
        }
        let _phase = tracing::info_span!("compile").entered();
        let results: Vec<_> = self.compilations.par_iter().map(|compilation| compilation.run(scratch)).collect();
        results.into_iter().collect()
    }

    /// The new model links every target that the inputs have code for, with the options that they have recorded.
    pub(crate) fn check_new_model(&self, inputs: &Inputs<'_>) -> Result<()> {
        let mut code = inputs.device_code().filter(|code| code.is_new_model());
        let missed = code.find(|code| !self.targets.iter().any(|target| target.honours(code)));
        missed.map_or(Ok(()), |code| Err(inputs.blame(&code.id, unsupported_target(&code.id))))
    }

    /// The compilation that a word of the line stands for.
    pub(crate) fn compilation(&self, word: &str) -> Option<&Compilation> {
        self.compilations.iter().find(|compilation| compilation.files.contains(word) || compilation.source == word)
    }

    /// Puts back the inputs that were hidden from the driver.
    pub(crate) fn reveal(&mut self, hidden: &[(String, Vec<String>)], device_line: &[String]) -> Result<()> {
        if !self.links_host() {
            self.line = device_line.to_vec();
        }
        let mut unseen = HashMap::<_, _>::from_iter(hidden.iter().map(|(token, words)| (token, words)));
        let mut line = Vec::new();
        for word in std::mem::take(&mut self.line) {
            match unseen.remove(&word) {
                Some(words) => line.extend_from_slice(words),
                None => line.push(word),
            }
        }
        if let Some((_, words)) = hidden.iter().find(|(token, _)| unseen.contains_key(token)) {
            return Err(Error::unsupported("unknown-job", format_args!("{} is not given to the linker", words[0])));
        }
        self.line = response_file::expand(line)?;
        response_file::check_encoding(&self.line)
    }
}
