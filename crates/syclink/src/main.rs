//! The syclink command.

mod ahead;
mod cache;
mod cli;
mod delegations;
mod device;
mod diff;
mod failure;
mod interrupt;
mod launch;
mod link;
mod output;
mod post_link;
mod session;
mod stats;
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
        _ => {}
    }
    let Cli { settings, action } = Cli::read(arguments);
    match action {
        Action::Link(command) => launch::compiler(command[0].as_ref(), &command[1..], &settings),
        Action::Cache(action) => output::print(&settings.cache.manage(action)?).map(|()| ExitCode::SUCCESS),
        Action::RunBatch { batch } => session::run_batch(&batch).map(|()| ExitCode::SUCCESS),
        Action::Diff { left, right } => {
            diff::run(&left, &right).map(|equal| ExitCode::from(u8::from(!equal))).map_err(Failure::Other)
        }
    }
}
