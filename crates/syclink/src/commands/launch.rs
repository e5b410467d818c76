//! `syclink COMPILER ARGUMENTS...`: the launcher.

use crate::exit::{exit_code, replace_process};
use crate::settings::Settings;
use crate::{repro, session};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use syclink_files::Outputs;
use syclink_frontend::{Request, Unchanged};
use syclink_host::OUTER_LINK;
use syclink_plan::{Error, Result};

pub fn run(compiler: &Path, arguments: &[OsString], settings: &Settings) -> Result<ExitCode> {
    if std::env::var_os(OUTER_LINK).is_some() {
        return Err(replace_process(compiler, arguments));
    }
    let request = Request::of_command(compiler, arguments);
    if !matches!(request, Err(Error::NoDeviceLink)) {
        // This covers the sources, and a link that is handed over.
        let command = Unchanged::new(arguments);
        let mut output = Outputs::default();
        // A missing folder is for the compiler to report.
        if output.add("-o", &command.output()).is_ok() {
            output.protect(command.inputs())?;
        }
    }
    carry_out(request, arguments, &|| Ok(compiler.into()), settings)
}

/// Links `request`. If there is nothing for syclink to do, the program that `find_stock` finds is
/// given the arguments.
pub fn carry_out(
    request: Result<Request>,
    arguments: &[OsString],
    find_stock: &(dyn Fn() -> Result<PathBuf> + Sync),
    settings: &Settings,
) -> Result<ExitCode> {
    if let Err(Error::NoDeviceLink) = request {
        return Err(replace_process(&find_stock()?, arguments));
    }
    let command = Unchanged::new(arguments);
    settings.reports()?.protect(command.mentioned())?;
    let result = session::run(settings, |context| {
        if let Some(path) = &settings.repro
            && let Ok(request) = &request
        {
            repro::write(path, request, context)?;
        }
        syclink_pipeline::link_or_hand_over(request, &command, find_stock, context)
    });
    match result {
        Err(Error::NoDeviceLink) => Err(replace_process(&find_stock()?, arguments)),
        result => result.map(exit_code),
    }
}
