//! The command line and the environment.

use crate::allow::Allowed;
use crate::cache::{CacheAction, CacheSettings};
use crate::direct::{DirectOptions, LinkOptions};
use crate::inspect::InspectOptions;
use crate::run::RunOptions;
use crate::setup::Generated;
use bytesize::ByteSize;
use clap::builder::{FalseyValueParser, OsStringValueParser, TypedValueParser};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use syclink_driver::NamedRuntime;
use syclink_formats::abi::Abi;
use syclink_link::DebugLevel;

/// A fast SYCL device linker. Put it in front of a link command: syclink icpx -fsycl a.o b.o -o app
#[derive(Debug, Parser)]
#[command(name = "syclink", version, disable_help_subcommand = true, arg_required_else_help = true)]
#[command(override_usage = "syclink [OPTIONS] <COMPILER> <LINK ARGUMENTS>...\n       syclink <COMMAND>")]
#[command(after_help = "Exit status: 0 linked, 1 failed, 2 wrong usage.")]
pub struct Cli {
    #[command(flatten)]
    pub settings: Settings,
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Debug, Subcommand)]
pub enum Action {
    /// Link device code without a compiler command, to a wrapper object or a SYCLBIN file
    Link(LinkOptions),
    /// Turn an archive of fat objects into one that keeps its kernels with any linker
    Archive(DirectOptions),
    /// Show the device code in a file
    Inspect(InspectOptions),
    /// Write the images of a file, with their entries and properties, into a folder
    Extract {
        file: PathBuf,
        #[arg(short, long, value_name = "FOLDER")]
        output: PathBuf,
    },
    /// Compare the images of two files by meaning; exit with 1 if they differ
    Diff { left: PathBuf, right: PathBuf },
    /// List the kernels and imports that a program would miss when it runs; exit with 1 if there are any
    Check { program: PathBuf },
    /// Show the path from a kernel to a function, to an input, or to what needs an aspect
    Why {
        /// A function, an object, an archive member or an aspect
        subject: String,
        /// The link command, which is not carried out
        #[arg(required = true, last = true)]
        command: Vec<OsString>,
    },
    /// Launch one kernel and print its outputs
    Run(RunOptions),
    /// Print what is found of the toolchain, for a bug report; exit with 1 if syclink cannot link for it
    Doctor,
    /// Look at the cache folder, or make room in it
    #[command(subcommand)]
    Cache(CacheAction),
    /// Fill a folder with links by which syclink stands in for ld, a compiler or a stock tool
    StandIns { folder: PathBuf },
    /// Print the manual page, or the completions for a shell
    Generate { what: Generated },
    /// What a link has a cluster's nodes run.
    #[command(name = syclink_backend::BATCH_COMMAND, hide = true)]
    RunBatch { batch: PathBuf },
    /// The compiler, then its arguments.
    #[command(external_subcommand)]
    Launch(Vec<OsString>),
}

/// How to link.
#[derive(Debug, Args)]
pub struct Settings {
    /// Use this many threads, and run at most as many back ends at once [default: one for each core]
    #[arg(long, env = "SYCLINK_THREADS", value_name = "N", hide_env_values = true)]
    pub threads: Option<NonZeroUsize>,
    /// Print the time of each phase on standard error
    #[arg(long, env = "SYCLINK_TIME", value_parser = FalseyValueParser::new(), hide_env_values = true)]
    pub time: bool,
    /// Write statistics as JSON; to standard output if FILE is -
    #[arg(long, env = "SYCLINK_STATS", value_name = "FILE", hide_env_values = true)]
    pub stats: Option<PathBuf>,
    /// Write what each thread did when, for a trace viewer such as Perfetto
    #[arg(long, env = "SYCLINK_TRACE", value_name = "FILE", hide_env_values = true)]
    pub trace: Option<PathBuf>,
    /// Only warn of a fault: clash, undefined, image-scope, target or stale; with =NAME, for one symbol or file
    #[arg(long, env = "SYCLINK_ALLOW", value_name = "KIND[=NAME]", hide_env_values = true)]
    pub allow: Vec<Allowed>,
    /// Also fail if a kernel lacks an image for some of the link's devices
    #[arg(long, env = "SYCLINK_STRICT", value_parser = FalseyValueParser::new(), hide_env_values = true)]
    pub strict: bool,
    /// Also run the stock link, and fail if its images are not the same
    #[arg(long, env = "SYCLINK_VERIFY", value_parser = FalseyValueParser::new(), hide_env_values = true)]
    pub verify: bool,
    /// Pack the link's inputs and its command into a tar file, for a bug report
    #[arg(long, env = "SYCLINK_REPRO", value_name = "FILE", hide_env_values = true)]
    pub repro: Option<PathBuf>,
    /// The folder of DPC++, or its compiler, for links that name none [default: the one on PATH]
    #[arg(long, env = "SYCLINK_TOOLCHAIN", value_name = "PATH", hide_env_values = true)]
    pub toolchain: Option<PathBuf>,
    /// The libsycl that a link without one is for: the file, its folder, or 8 or 9 [default: that of the toolchain]
    #[arg(long, env = "SYCLINK_RUNTIME", value_name = "WHICH", hide_env_values = true)]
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
    #[arg(long, env = "SYCLINK_DELEGATE", value_name = "WHEN", default_value = "auto", hide_env_values = true)]
    pub delegate: Delegate,
    /// Have the JIT compiler optimise every image at this level, from 0 to 3
    #[arg(long, env = "SYCLINK_DEVICE_OPT_LEVEL", value_name = "N", hide_env_values = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=3))]
    pub device_opt_level: Option<u32>,
    /// Keep this much of the device code's debug information: full, lines or none
    #[arg(long, env = "SYCLINK_DEVICE_DEBUG", value_name = "LEVEL", default_value = "full", hide_env_values = true)]
    pub device_debug: DebugLevel,
    /// Start no back end that would take them past this much memory together [default: what is free]
    #[arg(long, env = "SYCLINK_MEMORY", value_name = "SIZE", hide_env_values = true)]
    pub memory: Option<ByteSize>,
    #[command(flatten)]
    pub cache: CacheSettings,
    /// Run back ends on Slurm, through this folder that its nodes share
    #[arg(long, env = "SYCLINK_SLURM", value_name = "FOLDER", hide_env_values = true)]
    pub slurm: Option<PathBuf>,
    /// Run them here after Slurm has run none for this long
    #[arg(long, env = "SYCLINK_SLURM_WAIT", value_name = "SECONDS", default_value = "120", hide_env_values = true)]
    pub slurm_wait: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Delegate {
    Auto,
    Never,
}

impl Cli {
    /// Reads the arguments and the environment. Exits after help, the version or wrong usage.
    pub fn read(arguments: Vec<OsString>) -> Self {
        // These commands take the launcher's options after their names too.
        let is_direct = arguments.get(1).is_some_and(|word| word == "link" || word == "archive" || word == "doctor");
        read_as(Self::command().mut_args(|option| option.global(is_direct)), arguments)
    }
}

impl Settings {
    /// The settings of a stand-in, whose arguments are those of another program.
    pub fn from_environment() -> Self {
        read_as(Self::augment_args(clap::Command::new("syclink")), vec!["syclink".into()])
    }
}

fn read_as<T: FromArgMatches>(command: clap::Command, arguments: Vec<OsString>) -> T {
    // Build systems unset a variable by making it empty.
    let is_empty = |name: &OsStr| std::env::var_os(name).is_some_and(|value| value.is_empty());
    let command =
        command.mut_args(|option| if option.get_env().is_some_and(is_empty) { option.env(None) } else { option });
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
    Abi::of_number(number).map(NamedRuntime::Abi).ok_or_else(|| format!("syclink knows only {known}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> (Option<PathBuf>, Vec<OsString>) {
        match Cli::try_parse_from(line.split(' ')).unwrap() {
            Cli { settings, action: Action::Launch(command) } => (settings.stats, command),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn stats_always_takes_a_file() {
        assert_eq!(read("syclink --stats sh cc a.o"), (Some("sh".into()), vec!["cc".into(), "a.o".into()]));
        assert!(Cli::try_parse_from("syclink --stats icpx -fsycl a.o".split(' ')).is_err());
    }

    #[test]
    fn options_after_the_compiler_are_its_own() {
        assert_eq!(read("syclink --time sh --stats --help -- -x").1, ["sh", "--stats", "--help", "--", "-x"]);
    }
}
