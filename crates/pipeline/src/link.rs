//! One whole link.

use crate::audit::{self, ClashCheck};
use crate::context::Context;
use crate::device::{DeviceImages, DeviceLink};
use crate::findings::Findings;
use crate::outcome::{Outcome, Stats};
use crate::{package, self_check, sources, verify};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Once;
use syclink_files::Store;
use syclink_frontend::{PlanCache, Planner, Request, toolchain};
use syclink_host::{Files, HostLinker, Inputs, MemberChoice, Scratch, find_inputs};
use syclink_plan::{Error, Output, Plan, Result};
use tracing::info_span;

/// One for a cached plan that is outdated, and some for files that each lead the linker to others.
const MAX_ATTEMPTS: usize = 4;

/// Links what is asked for, on the current rayon pool. `unpredicted` are inputs that the host
/// linker is known to read beside those of its line.
pub fn link(
    request: &Request,
    mut unpredicted: Vec<PathBuf>,
    context: &Context<'_>,
) -> Result<Outcome> {
    let mut attempts = 1;
    loop {
        let scratch = Scratch::new()?;
        let cache = PlanCache::new(context.cache, attempts == 1);
        let result = attempt(
            request,
            &unpredicted,
            Planner {
                scratch: &scratch,
                cache: &cache,
            },
            context,
        );
        // A cached plan that is outdated may be the cause of any failure.
        match cache.confirm(&scratch).and(result) {
            Err(Error::StartAgain(files)) if attempts < MAX_ATTEMPTS => unpredicted.extend(files),
            Err(error) if !request.has_stock_link() => return Err(error.without_stock_link()),
            result => return result,
        }
        attempts += 1;
    }
}

/// The phases of a link, in the order in which they run.
fn attempt(
    request: &Request,
    unpredicted: &[PathBuf],
    planner: Planner<'_>,
    context: &Context<'_>,
) -> Result<Outcome> {
    // The process ends after the link, which unmaps the inputs sooner than dropping them would.
    let store = ManuallyDrop::new(Store::default());
    let files = ManuallyDrop::new(Files::new(&store, unpredicted));
    let config = context.config;

    // Plan: learn from the compiler what it would do, and whether its toolchain can be trusted.
    let plan = match request.plan(&files, planner, config.device_settings()) {
        Err(Error::NoDeviceLink) => return check_libraries(&files, context),
        plan => plan?,
    };
    let toolchain = toolchain::describe(&plan, config.runtime.as_ref())?;
    self_check::require_trust(&toolchain, &plan.targets, context)?;
    let runner = context.runner(plan.max_jobs);
    let device = DeviceLink::new(&plan, &toolchain, &files, &runner, context)?;
    let confirmation = PlanConfirmation {
        plan: &plan,
        planner,
        context,
        shown: Once::new(),
    };

    // Collect: find all that the host linker will read.
    if plan.compiles() {
        confirmation.wait()?;
        sources::compile(&plan, planner.scratch)?;
    }
    let inputs = ManuallyDrop::new(info_span!("collect").in_scope(|| find_inputs(&plan, &files))?);
    protect_inputs(&plan, &inputs, &files, context)?;
    let host = HostLinker::new(&plan, &inputs, &files, planner.scratch)?;
    if let Some(host) = &host
        && inputs.problem.is_some()
    {
        confirmation.wait()?;
        host.check_inputs()?;
    }

    // The stock link comes first, so that the files which the linker writes beside its output are
    // ours.
    let mut stock_output = None;
    if config.verify {
        confirmation.wait()?;
        stock_output = verify::link_with_stock_tools(&plan, planner.scratch, context)?;
    }

    // The images depend on the archive members that the host linker takes. That is predicted, and
    // the loop runs a second time only if the linker then chooses others.
    let mut choice = MemberChoice::predict(&inputs)?;
    let mut host_links = 0;
    let (output, summary) = loop {
        // Resolve, split, check and emit the device code of each target.
        let finished = inputs.finished(&plan, &choice);
        let images = device.images(&inputs, &choice, &finished);
        confirmation.wait()?;
        context.check_interrupt()?;
        if let Some(host) = &host
            && has_errors(&images, context)
            && let Some(corrected) = corrected_choice(host, &choice, &inputs)?
        {
            choice = corrected;
            continue;
        }
        let (mut images, clash_check) = images?;
        images.findings.enforce(context)?;

        // Run the back ends, and package the images.
        device.finish(&mut images)?;
        context.check_interrupt()?;
        let package = package::write(&mut images, &plan, toolchain.runtime.abi, &inputs, &choice)?;
        let mut summary = images.into_summary();
        store.release();
        let find_clashes = || device.clashes(clash_check, &inputs, &choice);
        let Some(host) = &host else {
            summary.findings.diagnostics.extend(find_clashes());
            break (package.file, summary);
        };

        // Link the host code, and learn from the linker which members it has taken. Meanwhile,
        // compare the kernels with those of libraries.
        package.file.put_in_place()?;
        let show_output = |bytes: &[u8]| context.reporter.linker_output(bytes);
        let (linked, clashes) = rayon::join(
            || host.link_program(&choice, package.has_large_images, &show_output),
            find_clashes,
        );
        summary.findings.diagnostics.extend(clashes);
        let (program, taken) = linked.inspect_err(|_| summary.findings.show(context))?;
        host_links += 1;
        if taken.agrees_with(&choice, &inputs) {
            break (program, summary);
        }
        choice = taken;
    };

    summary.findings.enforce(context)?;
    if let Some(stock_output) = stock_output {
        verify::compare(
            &stock_output,
            output.draft(),
            inputs.output_path(&plan),
            context,
        )?;
    }
    summary.findings.show(context);
    let stats = Stats {
        host_links,
        ..summary.stats
    };
    Ok(Outcome {
        files: vec![output],
        stats: Some(stats),
        map: summary.map,
        ..Outcome::default()
    })
}

/// A link may start early with a cached plan. It waits for the compiler's real answer before
/// anything shows or is written.
struct PlanConfirmation<'a> {
    plan: &'a Plan,
    planner: Planner<'a>,
    context: &'a Context<'a>,
    shown: Once,
}

impl PlanConfirmation<'_> {
    /// The first call also shows the compiler's warnings.
    fn wait(&self) -> Result<()> {
        self.planner.cache.confirm(self.planner.scratch)?;
        self.shown
            .call_once(|| self.context.reporter.compiler_messages(&self.plan.messages));
        Ok(())
    }
}

/// A link without device code of its own can still bring together two libraries whose kernels
/// clash.
fn check_libraries(files: &Files<'_>, context: &Context<'_>) -> Result<Outcome> {
    let findings = Findings {
        diagnostics: audit::clashes_among(&files.libraries()),
        ..Findings::default()
    };
    findings.enforce(context)?;
    findings.show(context);
    Err(Error::NoDeviceLink)
}

/// Fails if the output or a report would replace an input.
fn protect_inputs(
    plan: &Plan,
    inputs: &Inputs<'_>,
    files: &Files<'_>,
    context: &Context<'_>,
) -> Result<()> {
    let mut outputs = context.reports.clone();
    let output = inputs.output_path(plan);
    // An archive may be converted in place, since all of it is in the result.
    if !(matches!(plan.output, Output::Archive(_)) && inputs.has_archive(output)) {
        outputs.add("-o", output)?;
    }
    for (path, id) in files.used() {
        outputs.protect_open_file(path, id)?;
    }
    Ok(outputs.protect(inputs.other_files())?)
}

fn has_errors(images: &Result<(DeviceImages<'_>, ClashCheck<'_>)>, context: &Context<'_>) -> bool {
    match images {
        Ok((images, _)) => images.findings.has_errors(context.config),
        Err(_) => true,
    }
}

/// The linker's own choice, if it is not the predicted one. An error of the device link may be that
/// of a member which the linker does not take, or come from the lack of one that it does take.
fn corrected_choice(
    host: &HostLinker<'_, '_>,
    choice: &MemberChoice,
    inputs: &Inputs<'_>,
) -> Result<Option<MemberChoice>> {
    if choice.is_confirmed() || !inputs.has_members_to_choose() {
        return Ok(None);
    }
    let taken = host.confirm(choice)?;
    Ok(if taken.agrees_with(choice, inputs) {
        None
    } else {
        Some(taken)
    })
}
