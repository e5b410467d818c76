//! Decides who carries a command out: syclink, or the stock tools.

use crate::cli::{Delegate, Settings};
use crate::failure::{Failure, exit_code};
use crate::request::Request;
use crate::session::Session;
use crate::stats::Stats;
use crate::timing::Timer;
use crate::{doctor, link, post_link, repro};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, ExitCode};
use syclink_driver::{Command, DirectLink, ForeignLink, LinkerWrapper, PostLink};
use syclink_link::{DebugLevel, STACK_SIZE};

/// Carries out a compiler command.
pub fn compiler(compiler: &Path, arguments: &[OsString], settings: &Settings) -> Result<ExitCode, Failure> {
    link_or_hand_over(|| link(&request(compiler, arguments)?, settings), || Ok(compiler), arguments, settings)
}

fn request(compiler: &Path, arguments: &[OsString]) -> Result<Request, Failure> {
    Ok(match ForeignLink::of_driver(compiler, arguments)? {
        Some(link) => Request::Foreign(link),
        None => Request::Compiler(Command::parse(compiler, arguments)?),
    })
}

/// Carries out a call of the linker `name`.
pub fn linker(name: &str, arguments: &[OsString], settings: &Settings) -> Result<ExitCode, Failure> {
    let linker = ForeignLink::real_linker(name)?;
    let link = || link(&Request::Foreign(ForeignLink::of_linker(&linker, arguments)?), settings);
    link_or_hand_over(link, || Ok(&linker), arguments, settings)
}

/// Carries out `syclink link` or `syclink archive`.
pub fn direct(request: DirectLink, settings: &Settings) -> Result<(), Failure> {
    let timer = Timer::start(settings.trace.is_some());
    link(&Request::Direct(request), settings)?.report(&timer, settings)
}

/// Carries out `syclink why`.
pub fn why(subject: &str, words: &[OsString], settings: &Settings) -> Result<(), Failure> {
    // The command may have been copied from a build that uses syclink.
    let is_launcher =
        |word: &OsString| words.len() > 1 && Path::new(word).file_name().is_some_and(|it| it == "syclink");
    let words = &words[usize::from(is_launcher(&words[0]))..];
    let explain = |session: &Session<'_>| link::explain(&request(words[0].as_ref(), &words[1..])?, subject, session);
    in_pool(settings, explain).map(drop).map_err(Failure::without_stock_tools)
}

/// Carries out `syclink doctor`, and tells whether syclink would link for the toolchain.
pub fn doctor(settings: &Settings) -> Result<bool, Failure> {
    let mut is_fine = false;
    in_pool(settings, |session| {
        is_fine = doctor::run(session)?;
        Ok(Stats::default())
    })?;
    Ok(is_fine)
}

/// Carries out a call of `clang-linker-wrapper`.
pub fn linker_wrapper(arguments: &[OsString], settings: &Settings) -> Result<ExitCode, Failure> {
    let link = || link(&Request::Wrapper(LinkerWrapper::parse(arguments)?), settings);
    link_or_hand_over(link, || Ok(LinkerWrapper::stock(arguments)?), arguments, settings)
}

/// Carries out a call of `sycl-post-link`.
pub fn post_link(arguments: &[OsString], settings: &Settings) -> Result<ExitCode, Failure> {
    let split = || {
        let call = PostLink::parse(arguments)?;
        in_pool(settings, |session| post_link::split(&call, arguments, session))
    };
    link_or_hand_over(split, || Ok(PostLink::stock(arguments)?), arguments, settings)
}

fn link(request: &Request, settings: &Settings) -> Result<Stats, Failure> {
    let result = in_pool(settings, |session| {
        settings.repro.iter().try_for_each(|path| repro::write(path, request, session))?;
        link::link(request, session)
    });
    match request {
        Request::Compiler(_) | Request::Wrapper(_) => result,
        // There is no command to hand over, or it would link no device code.
        Request::Foreign(_) | Request::Direct(_) => result.map_err(Failure::without_stock_tools),
    }
}

/// Runs `link`. If that declines, the program that `stock` finds gets the arguments unchanged.
fn link_or_hand_over<P: AsRef<Path>>(
    link: impl FnOnce() -> Result<Stats, Failure>,
    stock: impl FnOnce() -> Result<P, Failure>,
    arguments: &[OsString],
    settings: &Settings,
) -> Result<ExitCode, Failure> {
    let timer = Timer::start(settings.trace.is_some());
    let cannot_run = |program: &Path, error| Failure::file(program.display(), format_args!("cannot run it: {error}"));
    let (stats, code) = match link() {
        Ok(stats) => (stats, ExitCode::SUCCESS),
        Err(failure @ (Failure::NoDeviceLink | Failure::Unsearched(_))) => {
            if let Failure::Unsearched(cause) = failure {
                eprintln!("syclink: warning: the command runs unchanged, and links no device code: {cause}");
            }
            let program = stock()?;
            return Err(cannot_run(program.as_ref(), process::Command::new(program.as_ref()).args(arguments).exec()));
        }
        Err(Failure::Unsupported { reason, detail }) if settings.delegate == Delegate::Auto => {
            eprintln!("syclink: warning: the stock tools make this link: {detail}");
            if settings.device_opt_level.is_some() {
                eprintln!("syclink: warning: the stock tools do not apply --device-opt-level");
            }
            if settings.device_debug != DebugLevel::Full {
                eprintln!("syclink: warning: the stock tools do not apply --device-debug");
            }
            if settings.strict || settings.map.is_some() {
                eprintln!("syclink: warning: the stock tools do not apply --strict and --map");
            }
            let program = stock()?;
            let _phase = tracing::info_span!("stock link").entered();
            let status = process::Command::new(program.as_ref()).args(arguments).status();
            (Stats::handed_over(reason), exit_code(status.map_err(|error| cannot_run(program.as_ref(), error))?))
        }
        Err(failure) => return Err(failure),
    };
    stats.report(&timer, settings)?;
    Ok(code)
}

fn in_pool(
    settings: &Settings,
    work: impl FnOnce(&Session<'_>) -> Result<Stats, Failure> + Send,
) -> Result<Stats, Failure> {
    let threads = settings.threads.map_or(0, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE).build();
    pool.map_err(|error| Failure::Other(format!("cannot start threads: {error}").into()))?
        .install(|| Session::run(settings, work))
}
