//! The syclink command.

mod cli;
mod device;
mod diff;
mod failure;
mod launch;
mod link;
mod stats;
mod timing;

use cli::{Action, Cli};
use failure::Failure;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Cli { settings, action } = Cli::read(std::env::args_os().collect());
    let outcome = match action {
        Action::Link(command) => launch::compiler(command[0].as_ref(), &command[1..], &settings),
        Action::Diff { left, right } => {
            diff::run(&left, &right).map(|equal| ExitCode::from(u8::from(!equal))).map_err(Failure::Other)
        }
    };
    outcome.unwrap_or_else(Failure::report)
}
