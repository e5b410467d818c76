//! The syclink command.

mod ahead;
mod cache;
mod check;
mod cli;
mod contents;
mod delegations;
mod device;
mod diff;
mod direct;
mod extract;
mod failure;
mod findings;
mod inspect;
mod interrupt;
mod launch;
mod link;
mod output;
mod post_link;
mod run;
mod session;
mod stats;
mod syclbin;
mod target;
mod timing;
mod toolchain;

use cli::{Action, Cli, Settings};
use failure::Failure;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use syclink_driver::{LinkerWrapper, PostLink};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    run(std::env::args_os().collect()).unwrap_or_else(Failure::report)
}

fn run(arguments: Vec<OsString>) -> Result<ExitCode, Failure> {
    let called_as = arguments.first().and_then(|program| Path::new(program).file_name());
    match called_as.and_then(|name| name.to_str()) {
        Some(LinkerWrapper::NAME) => return launch::linker_wrapper(&arguments[1..], &Settings::from_environment()),
        Some(PostLink::NAME) => return launch::post_link(&arguments[1..], &Settings::from_environment()),
        Some(inspect::dump::NAME) => return inspect::dump::run(&arguments).map(|()| ExitCode::SUCCESS),
        _ => {}
    }
    let Cli { settings, action } = Cli::read(arguments);
    let is_fine = match action {
        Action::Launch(command) => return launch::compiler(command[0].as_ref(), &command[1..], &settings),
        Action::Link(options) => launch::direct(options, &settings).map(|()| true),
        Action::Inspect(options) => inspect::run(&options).map(|()| true),
        Action::Extract { file, output } => extract::run(&file, &output).map(|()| true),
        Action::Diff { left, right } => diff::run(&left, &right),
        Action::Check { program } => check::run(&program),
        Action::Why { subject, command } => launch::why(&subject, &command, &settings).map(|()| true),
        Action::Run(options) => run::run(&options).map(|()| true),
        Action::Cache(action) => output::print(&settings.cache.manage(action)?).map(|()| true),
        Action::RunBatch { batch } => session::run_batch(&batch).map(|()| true),
    };
    Ok(if is_fine? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
