//! What surrounds a link: its threads, its cache, the user's interrupt, and the reports at its end.

use crate::interrupt::Interrupt;
use crate::printer::{self, Printer};
use crate::settings::Settings;
use crate::timing::Timer;
use crate::{address_space, stats};
use std::process::ExitStatus;
use syclink_backend::Jobserver;
use syclink_pipeline::{Context, Outcome, Severity};
use syclink_plan::Result;

/// Runs `work` on a pool of threads. Then writes the reports, and only if that succeeds puts any
/// file in place.
pub fn run(
    settings: &Settings,
    work: impl FnOnce(&Context<'_>) -> Result<Outcome> + Send,
) -> Result<ExitStatus> {
    let timer = Timer::start(settings.trace.is_some());
    let jobserver = Jobserver::inherit();
    let interrupt = Interrupt::defer()?;
    let cache = settings.cache.open(interrupt.flag());
    let printer = Printer::default();
    let context = Context {
        config: &settings.config(),
        reporter: &printer,
        cache: &cache,
        reports: settings.reports()?,
        interrupted: interrupt.flag(),
        jobserver,
    };
    let result = address_space::thread_pool(settings.threads)?.install(|| work(&context));

    // Nobody wants to wait for uploads after Ctrl-C.
    context.check_interrupt()?;
    let cache_report = cache.finish();
    context.check_interrupt()?;
    for warning in &cache_report.warnings {
        printer::message(Severity::Warning, warning);
    }

    let outcome = result?;
    printer.check()?;
    let mut files = Vec::new();
    if let Some(link_stats) = &outcome.stats {
        files = stats::write_reports(link_stats, &outcome.map, &cache_report, timer, settings)?;
    }
    for file in files.into_iter().chain(outcome.files) {
        file.put_in_place()?;
    }
    Ok(outcome.status)
}
