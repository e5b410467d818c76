//! The options of a link, from the command line and the environment.

mod cache;

pub use cache::CacheSettings;

use bytesize::ByteSize;
use clap::builder::{FalseyValueParser, OsStringValueParser, TypedValueParser};
use clap::{Args, FromArgMatches, ValueEnum};
use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;
use syclink_backend::Cluster;
use syclink_files::Outputs;
use syclink_formats::abi::Abi;
use syclink_link::DebugLevel;
use syclink_pipeline::{Allowed, Config, SplitChoice};
use syclink_plan::{NamedRuntime, Result, Split};

/// How to link.
#[derive(Debug, Args)]
pub struct Settings {
    /// Use this many threads, and run at most as many back ends at once [default: one for each
    /// core]
    #[arg(
        long,
        env = "SYCLINK_THREADS",
        value_name = "N",
        hide_env_values = true
    )]
    pub threads: Option<NonZeroUsize>,
    /// Print the time of each phase on standard error
    #[arg(long, env = "SYCLINK_TIME", hide_env_values = true)]
    #[arg(value_parser = FalseyValueParser::new())]
    pub time: bool,
    /// Write statistics as JSON; to standard output if FILE is -
    #[arg(
        long,
        env = "SYCLINK_STATS",
        value_name = "FILE",
        hide_env_values = true
    )]
    pub stats: Option<PathBuf>,
    /// Write what each thread did when, for a trace viewer such as Perfetto
    #[arg(
        long,
        env = "SYCLINK_TRACE",
        value_name = "FILE",
        hide_env_values = true
    )]
    pub trace: Option<PathBuf>,
    /// Only warn of a fault: clash, undefined, image-scope, target or stale; with =NAME, for one
    /// symbol or file
    #[arg(
        long,
        env = "SYCLINK_ALLOW",
        value_name = "KIND[=NAME]",
        hide_env_values = true
    )]
    pub allow: Vec<Allowed>,
    /// Also fail if a kernel lacks an image for some of the link's devices
    #[arg(long, env = "SYCLINK_STRICT", hide_env_values = true)]
    #[arg(value_parser = FalseyValueParser::new())]
    pub strict: bool,
    /// Also run the stock link, and fail if the images or their kernels' code differ
    #[arg(long, env = "SYCLINK_VERIFY", hide_env_values = true)]
    #[arg(value_parser = FalseyValueParser::new())]
    pub verify: bool,
    /// Pack the link's inputs and its command into a tar file, for a bug report
    #[arg(
        long,
        env = "SYCLINK_REPRO",
        value_name = "FILE",
        hide_env_values = true
    )]
    pub repro: Option<PathBuf>,
    /// The folder of DPC++, or its compiler, for links that name none [default: the one on PATH]
    #[arg(
        long,
        env = "SYCLINK_TOOLCHAIN",
        value_name = "PATH",
        hide_env_values = true
    )]
    pub toolchain: Option<PathBuf>,
    /// The libsycl that a link without one is for: the file, its folder, or 8 or 9 [default: that
    /// of the toolchain]
    #[arg(
        long,
        env = "SYCLINK_RUNTIME",
        value_name = "WHICH",
        hide_env_values = true
    )]
    #[arg(value_parser = OsStringValueParser::new().try_map(named_runtime))]
    pub runtime: Option<NamedRuntime>,
    /// The options of icpx for the device code in a link by g++, clang++ or ld
    #[arg(
        long,
        env = "SYCLINK_DEVICE_FLAGS",
        value_name = "FLAGS",
        allow_hyphen_values = true,
        hide_env_values = true
    )]
    pub device_flags: Option<String>,
    /// Write what each image holds, and where it came from
    #[arg(long, env = "SYCLINK_MAP", value_name = "FILE", hide_env_values = true)]
    pub map: Option<PathBuf>,
    /// Whether the stock tools may do what syclink cannot
    #[arg(
        long,
        env = "SYCLINK_DELEGATE",
        value_name = "WHEN",
        default_value = "auto",
        hide_env_values = true
    )]
    pub delegate: DelegateMode,
    /// Have the JIT compiler optimise every image at this level, from 0 to 3
    #[arg(
        long,
        env = "SYCLINK_DEVICE_OPT_LEVEL",
        value_name = "N",
        hide_env_values = true
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(..=3))]
    pub device_opt_level: Option<u32>,
    /// Keep this much of the device code's debug information: full, lines or none
    #[arg(
        long,
        env = "SYCLINK_DEVICE_DEBUG",
        value_name = "LEVEL",
        default_value = "full",
        hide_env_values = true
    )]
    pub device_debug: DebugLevel,
    /// Which kernels share an image, whatever the command says
    #[arg(
        long,
        env = "SYCLINK_SPLIT",
        value_name = "HOW",
        default_value = "auto"
    )]
    #[arg(hide_env_values = true)]
    pub split: SplitName,
    /// Cut images into parts of at most about this many instructions, where the split is balanced
    #[arg(
        long,
        env = "SYCLINK_PART_SIZE",
        value_name = "N",
        hide_env_values = true
    )]
    #[arg(default_value_t = syclink_link::DEFAULT_PART_SIZE)]
    pub part_size: usize,
    /// Keep the names of private functions and variables in the images, also without -g
    #[arg(long, env = "SYCLINK_KEEP_NAMES", hide_env_values = true)]
    #[arg(value_parser = FalseyValueParser::new())]
    pub keep_names: bool,
    /// Say for each job of a back end why the cache did not have its result
    #[arg(long, env = "SYCLINK_EXPLAIN_CACHE", hide_env_values = true)]
    #[arg(value_parser = FalseyValueParser::new())]
    pub explain_cache: bool,
    /// Start no back end that would take them past this much memory together [default: what is
    /// free]
    #[arg(
        long,
        env = "SYCLINK_MEMORY",
        value_name = "SIZE",
        hide_env_values = true
    )]
    pub memory: Option<ByteSize>,
    #[command(flatten)]
    pub cache: CacheSettings,
    /// Run back ends on Slurm, through this folder that its nodes share
    #[arg(
        long,
        env = "SYCLINK_SLURM",
        value_name = "FOLDER",
        hide_env_values = true
    )]
    pub slurm: Option<PathBuf>,
    /// Run them here after Slurm has run none for this long
    #[arg(
        long,
        env = "SYCLINK_SLURM_WAIT",
        value_name = "SECONDS",
        default_value = "120",
        hide_env_values = true
    )]
    pub slurm_wait: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DelegateMode {
    Auto,
    Never,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum SplitName {
    /// As the command says; if it leaves the choice open, balanced ahead of time
    Auto,
    /// As in the stock link
    Stock,
    /// By source file, with large images cut into parts
    Balanced,
    /// One image for each source file
    #[value(alias = "per_source")]
    Source,
    /// One image for each kernel
    #[value(alias = "per_kernel")]
    Kernel,
    /// One image
    Off,
}

impl Settings {
    pub fn config(&self) -> Config {
        let patience = Duration::from_secs(self.slurm_wait);
        Config {
            toolchain: self.toolchain.clone(),
            runtime: self.runtime.clone(),
            device_flags: self.device_flags.clone().unwrap_or_default(),
            allow: self.allow.clone(),
            strict: self.strict,
            verify: self.verify,
            map: self.map.is_some(),
            may_delegate: self.delegate == DelegateMode::Auto,
            device_opt_level: self.device_opt_level,
            device_debug: self.device_debug,
            split: match self.split {
                SplitName::Auto => SplitChoice::Auto,
                SplitName::Stock => SplitChoice::Stock,
                SplitName::Balanced => SplitChoice::Balanced,
                SplitName::Source => SplitChoice::Named(Split::PerSource),
                SplitName::Kernel => SplitChoice::Named(Split::PerKernel),
                SplitName::Off => SplitChoice::Named(Split::Off),
            },
            part_size: self.part_size,
            keep_names: self.keep_names,
            explain_cache: self.explain_cache,
            memory: self.memory.map(|size| size.0),
            cluster: self
                .slurm
                .clone()
                .map(|folder| Cluster { folder, patience }),
        }
    }

    /// The files of the reports. Fails if one cannot be written, or if two have one name.
    pub fn reports(&self) -> Result<Outputs> {
        let mut outputs = Outputs::default();
        let Self {
            stats,
            trace,
            map,
            repro,
            ..
        } = self;
        for (option, path) in [
            ("--stats", stats),
            ("--trace", trace),
            ("--map", map),
            ("--repro", repro),
        ] {
            if let Some(path) = path
                && path != Path::new("-")
            {
                outputs.add(option, path)?;
            }
        }
        Ok(outputs)
    }

    /// The settings of a stand-in, whose arguments are those of another program.
    pub fn from_environment() -> Self {
        read_as(
            Self::augment_args(clap::Command::new("syclink")),
            vec!["syclink".into()],
        )
    }
}

/// Exits after help, the version or wrong usage.
pub fn read_as<T: FromArgMatches>(command: clap::Command, arguments: Vec<OsString>) -> T {
    // Build systems unset a variable by making it empty.
    let is_empty = |name: &OsStr| std::env::var_os(name).is_some_and(|value| value.is_empty());
    let command = command.mut_args(|option| {
        if option.get_env().is_some_and(is_empty) {
            option.env(None)
        } else {
            option
        }
    });
    T::from_arg_matches(&command.get_matches_from(arguments)).unwrap_or_else(|error| error.exit())
}

/// A number or a bare soname names an interface, unless a file has that name. All else is a path.
fn named_runtime(word: OsString) -> Result<NamedRuntime, String> {
    let text = word.to_str().unwrap_or_default();
    let number = text.strip_prefix("libsycl.so.").unwrap_or(text);
    if number.parse::<u32>().is_err() || Path::new(&word).is_file() {
        return Ok(NamedRuntime::Path(word.into()));
    }
    let known = Abi::ALL.map(|abi| abi.to_string()).join(" and ");
    Abi::of_number(number)
        .map(NamedRuntime::Abi)
        .ok_or_else(|| format!("syclink knows only {known}"))
}
