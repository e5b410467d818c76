//! Decides who carries a command out: syclink, or the stock tools.

use crate::cli::{Action, Cli, Delegate, Settings};
use crate::failure::{Failure, exit_code};
use crate::output::Outputs;
use crate::request::Request;
use crate::session::{Done, Session};
use crate::stats::Stats;
use crate::{doctor, link, post_link, repro};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use syclink_driver::{Command, DirectLink, ForeignLink, LinkerWrapper, OUTER_LINK, PostLink, Scratch, Unchanged};
use syclink_link::DebugLevel;

/// Carries out a compiler command.
pub fn compiler(compiler: &Path, arguments: &[OsString], settings: &Settings) -> Result<ExitCode, Failure> {
    let request = request(compiler, arguments);
    if !matches!(request, Err(Failure::NoDeviceLink)) {
        let (command, mut output) = (Unchanged::new(arguments), Outputs::default());
        // A missing folder is for the compiler to report.
        if output.add("-o", &command.output()).is_ok() {
            output.spare(command.inputs())?;
        }
    }
    link_or_hand_over(request, &|| Ok(compiler.into()), arguments, settings)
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
    if std::env::var_os(OUTER_LINK).is_some() {
        return Err(replace_process(&linker, arguments));
    }
    let request = ForeignLink::of_linker(&linker, arguments).map(Request::Foreign);
    link_or_hand_over(request.map_err(Into::into), &|| Ok(linker.clone()), arguments, settings)
}

/// Carries out a call of `clang-linker-wrapper`.
pub fn linker_wrapper(arguments: &[OsString], settings: &Settings) -> Result<ExitCode, Failure> {
    let request = LinkerWrapper::parse(arguments).map(Request::Wrapper);
    link_or_hand_over(request.map_err(Into::into), &|| Ok(LinkerWrapper::stock(arguments)?), arguments, settings)
}

/// Carries out `syclink link` or `syclink archive`.
pub fn direct(link: DirectLink, settings: &Settings) -> Result<(), Failure> {
    Outputs::of_reports(settings)?.spare(link.inputs.iter().map(|(path, _)| path).chain([&link.output]))?;
    let request = Request::Direct(link);
    Session::run(settings, |session| link_natively(&request, session)).map(drop)
}

/// Carries out `syclink why`.
pub fn why(subject: &str, mut words: Vec<OsString>, settings: &Settings) -> Result<(), Failure> {
    // The command may have been copied from a build that uses syclink.
    if words.len() > 1
        && Path::new(&words[0]).file_name().is_some_and(|name| name == "syclink")
        && let Action::Launch(command) = Cli::read(words.clone()).action
    {
        words = command;
    }
    let explain = |session: &Session<'_>| link::explain(&request(words[0].as_ref(), &words[1..])?, subject, session);
    Session::run(settings, explain).map(drop).map_err(Failure::without_stock_tools)
}

/// Carries out `syclink doctor`, and tells whether syclink would link for the toolchain.
pub fn doctor(settings: &Settings) -> Result<bool, Failure> {
    let mut is_fine = false;
    Session::run(settings, |session| {
        is_fine = doctor::run(session)?;
        Ok(Done::default())
    })?;
    Ok(is_fine)
}

/// Carries out a call of `sycl-post-link`.
pub fn post_link(arguments: &[OsString], settings: &Settings) -> Result<ExitCode, Failure> {
    Outputs::of_reports(settings)?.spare(Unchanged::new(arguments).mentioned())?;
    let result = Session::run(settings, |session| {
        match PostLink::parse(arguments)
            .map_err(Failure::from)
            .and_then(|call| post_link::split(&call, arguments, session))
        {
            Err(Failure::Unsupported { reason, detail }) if settings.delegate == Delegate::Auto => {
                warn_of_handover(&detail, settings);
                let program = PostLink::stock(arguments)?;
                let status = process::Command::new(&program).args(arguments).status();
                let status = status.map_err(|error| cannot_run(&program, &error))?;
                Ok(Done { stats: Stats::handed_over(reason), status, ..Done::default() })
            }
            result => result,
        }
    });
    match result {
        Err(Failure::NoDeviceLink) => Err(replace_process(&PostLink::stock(arguments)?, arguments)),
        result => result.map(exit_code),
    }
}

fn link_natively(request: &Request, session: &Session<'_>) -> Result<Done, Failure> {
    if let Some(path) = &session.settings.repro {
        repro::write(path, request, session)?;
    }
    let result = link::link(request, Vec::new(), session);
    match request {
        Request::Compiler(_) | Request::Wrapper(_) => result,
        // There is no command to hand over, or it would link no device code.
        Request::Foreign(_) | Request::Direct(_) => result.map_err(Failure::without_stock_tools),
    }
}

/// Carries `request` out. If that is declined, the program that `stock` finds gets the arguments unchanged.
fn link_or_hand_over(
    request: Result<Request, Failure>,
    stock: &(dyn Fn() -> Result<PathBuf, Failure> + Sync),
    arguments: &[OsString],
    settings: &Settings,
) -> Result<ExitCode, Failure> {
    if let Err(Failure::NoDeviceLink) = request {
        return Err(replace_process(&stock()?, arguments));
    }
    let command = Unchanged::new(arguments);
    Outputs::of_reports(settings)?.spare(command.mentioned())?;
    let result = Session::run(settings, |session| {
        let (request, result) = match request {
            Ok(request) => {
                let result = link_natively(&request, session);
                (Some(request), result)
            }
            Err(failure) => (None, Err(failure)),
        };
        match result {
            Err(Failure::Unsearched(cause)) => link_unsearched(request.as_ref(), &cause, &command, &stock()?, session),
            Err(Failure::Unsupported { reason, detail }) if settings.delegate == Delegate::Auto => {
                warn_of_handover(&detail, settings);
                let _phase = tracing::info_span!("stock link").entered();
                let (status, output) = command.run(&stock()?)?;
                Ok(Done { stats: Stats::handed_over(reason), files: Vec::from_iter(output), status, ..Done::default() })
            }
            result => result,
        }
    });
    match result {
        Err(Failure::NoDeviceLink) => Err(replace_process(&stock()?, arguments)),
        result => result.map(exit_code),
    }
}

/// Runs a command whose inputs syclink cannot all find or read. Its output stands only if its linker read no device code.
fn link_unsearched(
    request: Option<&Request>,
    cause: &str,
    command: &Unchanged<'_>,
    program: &Path,
    session: &Session<'_>,
) -> Result<Done, Failure> {
    let (status, output, holders) = command.run_traced(program, &Scratch::new()?)?;
    let Some(holder) = holders.first().filter(|_| status.success()).cloned() else {
        return Ok(Done { files: Vec::from_iter(output), status, ..Done::default() });
    };
    drop(output);
    match request.map(|request| link::link(request, holders, session)) {
        None | Some(Err(Failure::Unsearched(_))) => {
            let cause = format_args!("it may hold device code, and syclink cannot search the link's inputs: {cause}");
            Err(Failure::file(holder.display(), cause))
        }
        Some(result) => result.map_err(Failure::without_stock_tools),
    }
}

fn warn_of_handover(detail: &str, settings: &Settings) {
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
}

/// Comes back only if the program cannot be started.
fn replace_process(program: &Path, arguments: &[OsString]) -> Failure {
    cannot_run(program, &process::Command::new(program).args(arguments).exec())
}

fn cannot_run(program: &Path, error: &std::io::Error) -> Failure {
    Failure::file(program.display(), format_args!("cannot run it: {error}"))
}
