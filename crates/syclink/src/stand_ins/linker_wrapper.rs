//! The stand-in for `clang-linker-wrapper`.

use crate::commands::launch;
use crate::settings::Settings;
use std::ffi::OsString;
use std::process::ExitCode;
use syclink_frontend::{LinkerWrapperCall, Request};
use syclink_plan::Result;

pub fn run(arguments: &[OsString], settings: &Settings) -> Result<ExitCode> {
    let request =
        LinkerWrapperCall::parse(arguments).map(|call| Request::LinkerWrapper(call.into()));
    launch::carry_out(
        request,
        arguments,
        &|| LinkerWrapperCall::stock(arguments),
        settings,
    )
}
