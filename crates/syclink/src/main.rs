//! The syclink command.

mod address_space;
mod ahead;
mod allow;
mod audit;
mod cache;
mod check;
mod cli;
mod contents;
mod delegations;
mod device;
mod diff;
mod direct;
mod doctor;
mod extract;
mod failure;
mod findings;
mod inspect;
mod interrupt;
mod launch;
mod link;
mod merged;
mod output;
mod post_link;
mod repro;
mod request;
mod run;
mod self_check;
mod session;
mod setup;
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
use syclink_driver::{ForeignLink, LinkerWrapper, PostLink};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    failure::catching_panics(|| run(std::env::args_os().collect())).unwrap_or_else(Failure::report)
}

fn run(arguments: Vec<OsString>) -> Result<ExitCode, Failure> {
    address_space::fit_allocator(&arguments);
    let called_as = arguments.first().and_then(|program| Path::new(program).file_name()?.to_str()).unwrap_or_default();
    let (words, settings) = (arguments.get(1..).unwrap_or_default(), Settings::from_environment);
    match (called_as, called_as.strip_prefix(setup::LAUNCHER_PREFIX)) {
        (LinkerWrapper::NAME, _) => return launch::linker_wrapper(words, &settings()),
        (PostLink::NAME, _) => return launch::post_link(words, &settings()),
        (inspect::dump::NAME, _) => return inspect::dump::run(&arguments).map(|()| ExitCode::SUCCESS),
        (name, _) if ForeignLink::is_linker(name) => return launch::linker(name, words, &settings()),
        (_, Some(name)) if setup::is_compiler(name) => return launch::compiler(name.as_ref(), words, &settings()),
        // rustc and cgo take the program that they are given for `cc`.
        _ if words.first().is_some_and(|word| is_for_driver(word.as_encoded_bytes())) => {
            return launch::compiler("cc".as_ref(), words, &settings());
        }
        _ => {}
    }
    let Cli { settings, action } = Cli::read(arguments);
    let is_fine = match action {
        Action::Launch(command) => return launch::compiler(command[0].as_ref(), &command[1..], &settings),
        Action::Link(options) => launch::direct(options.read(&settings)?, &settings).map(|()| true),
        Action::Archive(options) => launch::direct(options.read_archive(&settings)?, &settings).map(|()| true),
        Action::Inspect(options) => inspect::run(&options).map(|()| true),
        Action::Extract { file, output } => extract::run(&file, &output).map(|()| true),
        Action::Diff { left, right } => diff::run(&left, &right),
        Action::Check { program } => check::run(&program),
        Action::Why { subject, command } => launch::why(&subject, command, &settings).map(|()| true),
        Action::Run(options) => run::run(&options).map(|()| true),
        Action::Doctor => launch::doctor(&settings),
        Action::Cache(action) => output::print(&settings.cache.manage(action)?).map(|()| true),
        Action::StandIns { folder } => setup::make_stand_ins(&folder).map(|()| true),
        Action::Generate { what } => setup::generate(what).map(|()| true),
        Action::RunBatch { batch } => session::run_batch(&batch).map(|()| true),
    };
    Ok(if is_fine? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Whether a first argument is a response file or an option with one dash, of which syclink has only `-h` and `-V`.
fn is_for_driver(word: &[u8]) -> bool {
    matches!(word, [b'@', ..] | [b'-', b'A'..=b'z', ..]) && word != b"-h" && word != b"-V"
}
