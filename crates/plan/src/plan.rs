//! All that a link command asks for.

use crate::invocation::Invocation;
use crate::target::Target;
use crate::toolchain::Compiler;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use syclink_formats::syclbin::BundleState;
use syclink_formats::target::TargetId;

/// All that a link command asks for.
#[derive(Debug)]
pub struct Plan {
    /// What is written in the end.
    pub output: Output,
    /// The host linker's arguments. Without a host link, the inputs as a linker would be given
    /// them.
    pub line: Vec<String>,
    /// The sources on the command line, and bare modules of device code.
    pub compilations: Vec<Compilation>,
    /// The device links.
    pub targets: Vec<Target>,
    /// The compiler whose plan this is.
    pub compiler: Option<Compiler>,
    /// The compiler driver's warnings, as it printed them.
    pub messages: String,
    /// The `libsycl` among the inputs.
    pub runtime: Option<PathBuf>,
    /// The folder of the device libraries, if the user has named it.
    pub library_folder: Option<PathBuf>,
    /// The value of `-fsycl-max-parallel-link-jobs`.
    pub max_jobs: Option<NonZeroUsize>,
    /// Whether the user expects each target to be both compiled and linked.
    pub checks_targets: bool,
    /// Whether the command does not ask for a device link, so that the build may have made one
    /// already.
    pub may_repeat_device_link: bool,
    /// The user's command without its output, if the stock tools can carry it out.
    pub stock_command: Option<Invocation>,
}

/// What a link writes.
#[derive(Clone, Debug)]
pub enum Output {
    /// A program, a shared library or a relocatable object, from the host linker.
    Linked(HostLink),
    /// The object that registers the images, as after `-fsycl-link`.
    Wrapper(PathBuf),
    /// A file of images that a program loads while it runs.
    Syclbin {
        /// The file.
        path: PathBuf,
        /// How far the runtime takes its images to be built.
        state: BundleState,
    },
    /// An archive of the inputs' host code and the wrapper object.
    Archive(PathBuf),
    /// A file of bitcode for each image, as `sycl-post-link` writes them.
    Modules,
}

/// The link of the host code.
#[derive(Clone, Debug, Default)]
pub struct HostLink {
    /// The linker's path.
    pub linker: String,
    /// The temporary file for the wrapper object, as the linker's line names it.
    pub wrapper_object: String,
    /// What runs the linker, if syclink does not run it directly.
    pub driver: Option<HostDriver>,
}

/// A compiler driver that knows nothing of SYCL.
#[derive(Clone, Debug)]
pub struct HostDriver {
    /// The user's command.
    pub invocation: Invocation,
    /// How many words of the linker's line it makes by itself. It is given the rest by `-Xlinker`.
    pub own_words: usize,
}

/// The jobs that compile one source on the link line. A bare module of device code has none.
#[derive(Debug, Default)]
pub struct Compilation {
    /// The source's name.
    pub source: String,
    /// The jobs, in order.
    pub jobs: Vec<Invocation>,
    /// The temporary files that the jobs name.
    pub files: BTreeSet<String>,
    /// The path of the device code for each target.
    pub modules: Vec<(TargetId, String)>,
}

impl Plan {
    /// A plan without targets.
    pub fn new(output: Output, line: Vec<String>) -> Self {
        Self {
            output,
            line,
            compilations: Vec::new(),
            targets: Vec::new(),
            compiler: None,
            messages: String::new(),
            runtime: None,
            library_folder: None,
            max_jobs: None,
            checks_targets: false,
            may_repeat_device_link: false,
            stock_command: None,
        }
    }

    /// The host link, if there is one.
    pub fn host_link(&self) -> Option<&HostLink> {
        match &self.output {
            Output::Linked(host_link) => Some(host_link),
            _ => None,
        }
    }

    /// Whether the inputs' host code goes into the output.
    pub fn keeps_host_code(&self) -> bool {
        matches!(self.output, Output::Linked(_) | Output::Archive(_))
    }

    /// Whether the output is a SYCLBIN file.
    pub fn writes_syclbin(&self) -> bool {
        matches!(self.output, Output::Syclbin { .. })
    }

    /// Whether the link line has sources.
    pub fn compiles(&self) -> bool {
        self.compilations
            .iter()
            .any(|compilation| !compilation.jobs.is_empty())
    }
}
