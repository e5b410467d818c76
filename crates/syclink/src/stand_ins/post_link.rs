//! The stand-in for `sycl-post-link`.

use crate::exit::{exit_code, replace_process};
use crate::session;
use crate::settings::Settings;
use std::ffi::OsString;
use std::process::{Command, ExitCode};
use syclink_frontend::{PostLinkCall, Unchanged};
use syclink_pipeline::{Context, Outcome, Stats};
use syclink_plan::{Error, Result};

pub fn run(arguments: &[OsString], settings: &Settings) -> Result<ExitCode> {
    settings
        .reports()?
        .protect(Unchanged::new(arguments).mentioned())?;
    match session::run(settings, |context| split_or_hand_over(arguments, context)) {
        Err(Error::NoDeviceLink) => {
            Err(replace_process(&PostLinkCall::stock(arguments)?, arguments))
        }
        result => result.map(exit_code),
    }
}

fn split_or_hand_over(arguments: &[OsString], context: &Context<'_>) -> Result<Outcome> {
    // A missing stock program matters only if it is needed. Its bare name might be this program's.
    let stock = PostLinkCall::stock(arguments)
        .unwrap_or(format!("the stock {}", PostLinkCall::NAME).into());
    let call = PostLinkCall::parse(arguments);
    match call.and_then(|call| syclink_pipeline::split_module(&call, &stock, context)) {
        Err(Error::Unsupported { reason, detail }) if context.config.may_delegate => {
            syclink_pipeline::warn_of_handover(&detail, context);
            let program = PostLinkCall::stock(arguments)?;
            let status = Command::new(&program).args(arguments).status();
            let status = status.map_err(|error| {
                Error::file(program.display(), format_args!("cannot run it: {error}"))
            })?;
            Ok(Outcome {
                stats: Some(Stats::handed_over(reason)),
                status,
                ..Outcome::default()
            })
        }
        result => result,
    }
}
