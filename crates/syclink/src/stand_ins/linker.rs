//! The stand-in for `ld`.

use crate::commands::launch;
use crate::exit::replace_process;
use crate::settings::Settings;
use std::ffi::OsString;
use std::process::ExitCode;
use syclink_frontend::{ForeignLink, Request, toolchain};
use syclink_host::OUTER_LINK;
use syclink_plan::Result;

/// Carries out a call of the linker `name`.
pub fn run(name: &str, arguments: &[OsString], settings: &Settings) -> Result<ExitCode> {
    let linker = toolchain::find_linker(name)?;
    if std::env::var_os(OUTER_LINK).is_some() {
        return Err(replace_process(&linker, arguments));
    }
    let request = ForeignLink::of_linker(&linker, arguments).map(Request::Foreign);
    launch::carry_out(request, arguments, &|| Ok(linker.clone()), settings)
}
