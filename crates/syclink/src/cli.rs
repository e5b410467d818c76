//! The commands, and their arguments.

use crate::commands::cache::CacheAction;
use crate::commands::diff::DiffOptions;
use crate::commands::generate::Generated;
use crate::commands::inspect::InspectOptions;
use crate::commands::link::{DirectOptions, LinkOptions};
use crate::commands::why::WhyOptions;
use crate::settings::{Settings, read_as};
use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::OsString;
use std::path::PathBuf;

/// A fast SYCL device linker. Put it in front of a link command: syclink icpx -fsycl a.o b.o -o app
#[derive(Debug, Parser)]
#[command(
    name = "syclink",
    version,
    disable_help_subcommand = true,
    arg_required_else_help = true
)]
#[command(
    override_usage = "syclink [OPTIONS] <COMPILER> <LINK ARGUMENTS>...\n       syclink <COMMAND>"
)]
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
    /// Show the device code in a file, with its sizes and its resources
    Inspect(InspectOptions),
    /// Write the images of a file, with their entries and properties, into a folder
    Extract {
        file: PathBuf,
        #[arg(short, long, value_name = "FOLDER")]
        output: PathBuf,
    },
    /// Compare two files' images, or with --code their kernels; exit with 1 if they differ
    Diff(DiffOptions),
    /// List the kernels, imports and libraries that a program would miss when it runs; exit with 1
    /// if there are any
    Check { program: PathBuf },
    /// Show the path from a kernel to a function, to an input, or to what needs an aspect
    Why(WhyOptions),
    /// Launch one kernel and print its outputs
    #[cfg(feature = "run")]
    Run(crate::commands::run::RunOptions),
    /// Print what is found of the toolchain, for a bug report; exit with 1 if syclink cannot link
    /// for it
    Doctor,
    /// Look at the cache folder, or make room in it
    #[command(subcommand)]
    Cache(CacheAction),
    /// Mirror the folder of DPC++, with syclink in place of its compilers, for builds that call
    /// them by name
    Overlay { folder: PathBuf },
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

impl Cli {
    /// All commands and options, for the manual page and the completions.
    pub fn definition() -> clap::Command {
        Self::command()
    }

    /// Reads the arguments and the environment. Exits after help, the version or wrong usage.
    pub fn read(arguments: Vec<OsString>) -> Self {
        // These commands take the launcher's options after their names too.
        let is_direct = arguments.get(1).is_some_and(|word| {
            ["link", "archive", "doctor", "overlay"]
                .iter()
                .any(|name| word == name)
        });
        read_as(
            Self::command().mut_args(|option| option.global(is_direct)),
            arguments,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> (Option<PathBuf>, Vec<OsString>) {
        match Cli::try_parse_from(line.split(' ')).unwrap() {
            Cli {
                settings,
                action: Action::Launch(command),
            } => (settings.stats, command),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn stats_always_takes_a_file() {
        assert_eq!(
            read("syclink --stats sh cc a.o"),
            (Some("sh".into()), vec!["cc".into(), "a.o".into()])
        );
        assert!(Cli::try_parse_from("syclink --stats icpx -fsycl a.o".split(' ')).is_err());
    }

    #[test]
    fn options_after_the_compiler_are_its_own() {
        assert_eq!(
            read("syclink --time sh --stats --help -- -x").1,
            ["sh", "--stats", "--help", "--", "-x"]
        );
    }
}
