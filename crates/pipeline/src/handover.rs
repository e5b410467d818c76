//! Gives a whole link to the stock tools if syclink cannot make it.

use crate::context::Context;
use crate::link::link;
use crate::outcome::{Outcome, Stats};
use std::path::{Path, PathBuf};
use syclink_frontend::{Request, Unchanged};
use syclink_host::Scratch;
use syclink_link::DebugLevel;
use syclink_plan::{Error, Result};

/// Links `request`. If it or its link is declined, the program that `find_stock` finds is given the
/// `command` unchanged.
pub fn link_or_hand_over(
    request: Result<Request>,
    command: &Unchanged<'_>,
    find_stock: &dyn Fn() -> Result<PathBuf>,
    context: &Context<'_>,
) -> Result<Outcome> {
    let (request, result) = match request {
        Ok(request) => {
            let result = link(&request, Vec::new(), context);
            (Some(request), result)
        }
        Err(error) => (None, Err(error)),
    };
    match result {
        Err(Error::Unsearched(cause)) => {
            link_unsearched(request.as_ref(), &cause, command, &find_stock()?, context)
        }
        Err(Error::Unsupported { reason, detail }) if context.config.may_delegate => {
            warn_of_handover(&detail, context);
            let _phase = tracing::info_span!("stock link").entered();
            let run = command.run(&find_stock()?)?;
            Ok(Outcome {
                files: Vec::from_iter(run.output),
                stats: Some(Stats::handed_over(reason)),
                status: run.status,
                ..Outcome::default()
            })
        }
        result => result,
    }
}

/// Runs a command whose inputs syclink cannot all find or read. Its output stands only if its
/// linker read no device code.
fn link_unsearched(
    request: Option<&Request>,
    cause: &str,
    command: &Unchanged<'_>,
    program: &Path,
    context: &Context<'_>,
) -> Result<Outcome> {
    let (run, with_device_code) = command.run_traced(program, &Scratch::new()?)?;
    context.reporter.linker_output(&run.stdout);
    if with_device_code.is_empty() || !run.status.success() {
        return Ok(Outcome {
            files: Vec::from_iter(run.output),
            status: run.status,
            ..Outcome::default()
        });
    }
    // This brings the earlier output back.
    drop(run);

    let cause =
        format!("it may hold device code, and syclink cannot search the link's inputs: {cause}");
    let refusal = Error::file(with_device_code[0].display(), cause);
    match request.map(|request| link(request, with_device_code, context)) {
        None | Some(Err(Error::Unsearched(_))) => Err(refusal),
        Some(result) => result.map_err(Error::without_stock_link),
    }
}

/// Says why the stock tools make a link, and which of the user's options they ignore.
pub fn warn_of_handover(detail: &str, context: &Context<'_>) {
    let config = context.config;
    context.warn(&format!("the stock tools make this link: {detail}"));
    if config.device_opt_level.is_some() {
        context.warn("the stock tools do not apply --device-opt-level");
    }
    if config.device_debug != DebugLevel::Full {
        context.warn("the stock tools do not apply --device-debug");
    }
    if config.split.overriding().is_some() {
        context.warn("the stock tools do not apply --split");
    }
    if config.strict || config.map {
        context.warn("the stock tools do not apply --strict and --map");
    }
}
