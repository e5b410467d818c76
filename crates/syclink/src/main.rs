//! The syclink command: reads its own options, and prints. The crate `syclink-pipeline` makes the
//! link.

mod address_space;
mod cli;
mod commands;
mod exit;
mod interrupt;
mod printer;
mod repro;
mod session;
mod settings;
mod stand_ins;
mod stats;
mod table;
mod timing;

use cli::{Action, Cli};
use commands::{
    cache, check, diff, doctor, extract, generate, inspect, launch, link, overlay, run_batch, why,
};
use std::ffi::OsString;
use std::process::ExitCode;
use syclink_plan::Result;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os());
    address_space::fit_allocator(&arguments);
    exit::catching_panics(|| run(arguments)).unwrap_or_else(exit::report)
}

fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    if let Some(result) = stand_ins::run(&arguments) {
        return result;
    }
    let Cli { settings, action } = Cli::read(arguments);
    match action {
        Action::Launch(command) => {
            return launch::run(command[0].as_ref(), &command[1..], &settings);
        }
        Action::Diff(options) => return diff::run(&options),
        Action::Check { program } => return check::run(&program),
        Action::Doctor => return doctor::run(&settings),
        Action::Link(options) => link::run(options, &settings)?,
        Action::Archive(options) => link::run_archive(options, &settings)?,
        Action::Inspect(options) => inspect::run(&options)?,
        Action::Extract { file, output } => extract::run(&file, &output)?,
        Action::Why(mut options) => {
            options.command = without_launcher(options.command);
            why::run(&options, &settings)?
        }
        #[cfg(feature = "run")]
        Action::Run(options) => commands::run::run(&options)?,
        Action::Cache(action) => cache::run(action, &settings.cache)?,
        Action::Overlay { folder } => overlay::run(&folder, &settings)?,
        Action::StandIns { folder } => stand_ins::make_links(&folder)?,
        Action::Generate { what } => generate::run(what, Cli::definition())?,
        Action::RunBatch { batch } => run_batch::run(&batch)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A command may have been copied from a build that uses syclink.
fn without_launcher(command: Vec<OsString>) -> Vec<OsString> {
    if command.len() > 1
        && std::path::Path::new(&command[0]).ends_with("syclink")
        && let Action::Launch(launched) = Cli::read(command.clone()).action
    {
        return launched;
    }
    command
}
