//! What a link is given beside its command. None of it changes during the link.

use crate::allow::Allowed;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use syclink_backend::{Cluster, Jobserver, Limits, Progress, Runner};
use syclink_cache::Cache;
use syclink_files::Outputs;
use syclink_frontend::DeviceSettings;
use syclink_link::DebugLevel;
use syclink_plan::{Error, NamedRuntime, Result, Split};

/// The user's choices. `docs/usage.md` describes the option behind each.
#[derive(Debug)]
pub struct Config {
    /// DPC++, for links that name none.
    pub toolchain: Option<PathBuf>,
    /// The runtime, for links that take none.
    pub runtime: Option<NamedRuntime>,
    /// The options of DPC++ for a link by another driver, as in a response file.
    pub device_flags: String,
    /// The faults that are only warnings.
    pub allow: Vec<Allowed>,
    /// Whether what may be meant is an error too.
    pub strict: bool,
    /// Whether the output is compared with that of the stock link.
    pub verify: bool,
    /// Whether the link map is wanted.
    pub map: bool,
    /// Whether the stock tools may do what syclink cannot.
    pub may_delegate: bool,
    /// The optimisation level that every image asks the JIT compiler for.
    pub device_opt_level: Option<u32>,
    /// How much debug information the images keep.
    pub device_debug: DebugLevel,
    /// How kernels are grouped into images.
    pub split: SplitChoice,
    /// The most that a part of the balanced split should weigh.
    pub part_size: usize,
    /// Whether images keep the names of their private functions and variables.
    pub keep_names: bool,
    /// Whether the cause of each job of a back end is reported.
    pub explain_cache: bool,
    /// The bytes of memory for all back ends together.
    pub memory: Option<u64>,
    /// Where back ends may run, beside this machine.
    pub cluster: Option<Cluster>,
}

/// The user's choice of which kernels share an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitChoice {
    /// As the command says. Where that leaves it open, ahead-of-time images are balanced.
    Auto,
    /// As the stock link would group them.
    Stock,
    /// Balanced parts, for every target.
    Balanced,
    /// This mode, whatever the command says.
    Named(Split),
}

impl SplitChoice {
    /// The mode that takes the place of the command's.
    pub(crate) fn overriding(self) -> Option<Split> {
        match self {
            Self::Auto | Self::Stock => None,
            Self::Balanced => Some(Split::Auto),
            Self::Named(split) => Some(split),
        }
    }
}

impl Config {
    /// What a link by another driver needs of it.
    pub fn device_settings(&self) -> DeviceSettings<'_> {
        DeviceSettings {
            toolchain: self.toolchain.as_deref(),
            flags: &self.device_flags,
        }
    }
}

/// How grave a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// Shows the user what a link has to say. It is called from many threads.
pub trait Reporter: Sync {
    /// One of syclink's own messages, which may have several lines.
    fn report(&self, severity: Severity, message: &str);
    /// What the compiler driver has printed on standard error.
    fn compiler_messages(&self, text: &str);
    /// What the user has asked the host linker to print on standard output.
    fn linker_output(&self, bytes: &[u8]);
    /// How far the back ends' jobs are.
    fn progress(&self, progress: Progress);
    /// The back ends have stopped, whether they are done or not.
    fn end_progress(&self);
}

/// The surroundings of one link.
pub struct Context<'a> {
    /// The user's choices.
    pub config: &'a Config,
    /// Where messages go.
    pub reporter: &'a dyn Reporter,
    /// Where slow results are kept.
    pub cache: &'a Cache,
    /// The files of reports that the caller will write. They must not replace an input either.
    pub reports: Outputs,
    /// Is set when the user interrupts the link.
    pub interrupted: Arc<AtomicBool>,
    /// That of `make`, if the link runs under one.
    pub jobserver: Option<Jobserver>,
}

impl Context<'_> {
    /// Fails if the user has interrupted the link.
    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) {
            return Err(Error::message("interrupted"));
        }
        Ok(())
    }

    pub(crate) fn warn(&self, message: &str) {
        self.reporter.report(Severity::Warning, message);
    }

    /// Runs the device tools. `max_jobs` is the limit that the compiler command sets.
    pub(crate) fn runner(&self, max_jobs: Option<NonZeroUsize>) -> Runner<'_> {
        let threads = NonZeroUsize::new(rayon::current_num_threads()).unwrap_or(NonZeroUsize::MIN);
        let limits = Limits {
            processes: max_jobs.map_or(threads, |max_jobs| max_jobs.min(threads)),
            memory: self.config.memory,
            jobserver: self.jobserver.clone(),
        };
        Runner::new(
            self.cache,
            limits,
            self.config.cluster.clone(),
            self.interrupted.clone(),
        )
    }
}
