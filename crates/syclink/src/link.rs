//! One whole link.

use crate::device::{DeviceLink, Linked};
use crate::failure::Failure;
use crate::output::{self, NewFile};
use crate::request::Request;
use crate::self_check;
use crate::session::Session;
use crate::stats::Stats;
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::path::Path;
use syclink_driver::{Choice, Files, Inputs, OutputGuard, Plan, Runtime, Scratch, Store, Toolchain};
use syclink_formats::abi::Abi;
use syclink_formats::wrapper;
use tracing::info_span;

/// Links what is asked for.
pub fn link(request: &Request, session: &Session<'_>) -> Result<Stats, Failure> {
    with_inputs(request, session, |Prepared { plan, runtime, device, inputs, files, store, scratch }| {
        let link_with = |choice: &Choice| {
            let mut linked = device.link(inputs, choice)?;
            session.interrupt.check()?;
            let has_large_images = package(&mut linked, plan, runtime.abi, inputs)?;
            session.settings.map.iter().try_for_each(|path| output::write_text(path, &linked.map))?;
            let summary = linked.summary();
            store.release();
            plan.link_host(inputs, has_large_images, scratch).inspect_err(|_| summary.0.warn())?;
            Ok::<_, Failure>(summary)
        };
        inputs.check_finished_images(plan, runtime)?;
        let choice = Choice::foretell(inputs)?;
        // It comes first, so that the files which the linker writes beside its output are ours.
        let stock = session.settings.verify.then(|| plan.link_with_stock_tools(scratch)).transpose()?;
        let output = OutputGuard::new(plan.output(inputs));
        let first = link_with(&choice)?;
        let second = choice.correct(inputs, files)?.as_ref().map(link_with).transpose()?;
        if let Some(path) = &plan.archive {
            let archive = inputs.archive(plan, scratch)?;
            let copy = NewFile::write(path, |mut file| io::copy(&mut File::open(archive)?, &mut file).map(drop));
            copy.map_err(|error| Failure::file(path.display(), error))?.put_in_place()?;
        }
        stock.iter().try_for_each(|stock| verify(stock.as_deref(), plan.output(inputs)))?;
        output.keep();

        let host_links = usize::from(plan.links_host()) + usize::from(second.is_some());
        let (findings, stats) = second.unwrap_or(first);
        findings.warn();
        Ok(Stats { host_links, ..stats })
    })
}

fn verify(stock: Option<&Path>, ours: &Path) -> Result<(), Failure> {
    let Some(stock) = stock else {
        eprintln!("syclink: warning: nothing is verified, since only a command of DPC++ has a stock link");
        return Ok(());
    };
    let differences = crate::diff::differences(stock, ours, Some("the stock link"))?;
    let failure =
        |text: String| Failure::file(ours.display(), format_args!("--verify finds other images:\n{}", text.trim_end()));
    differences.map(failure).map_or(Ok(()), Err)
}

/// Prints why `subject` would be part of the link, and writes nothing.
pub fn explain(request: &Request, subject: &str, session: &Session<'_>) -> Result<Stats, Failure> {
    with_inputs(request, session, |Prepared { device, inputs, .. }| {
        let answers = device.explain(inputs, &Choice::foretell(inputs)?, subject)?;
        if answers.is_empty() {
            return Err(Failure::file(subject, "no kernel needs a function, an input or an aspect of this name"));
        }
        output::print(&(answers.join("\n\n") + "\n")).map(|()| Stats::default())
    })
}

/// A link up to the point at which its inputs are known.
struct Prepared<'p, 'a> {
    plan: &'p Plan,
    runtime: &'p Runtime,
    device: &'p DeviceLink<'p>,
    inputs: &'p Inputs<'a>,
    files: &'p Files<'a>,
    store: &'a Store,
    scratch: &'p Scratch,
}

fn with_inputs(
    request: &Request,
    session: &Session<'_>,
    work: impl FnOnce(Prepared<'_, '_>) -> Result<Stats, Failure>,
) -> Result<Stats, Failure> {
    let scratch = Scratch::new()?;
    // The process ends after the link, which unmaps the inputs sooner than dropping them would.
    let store = ManuallyDrop::new(Store::default());
    let files = ManuallyDrop::new(Files::new(&store));

    let plan = request.plan(&files, &scratch, session)?;
    let toolchain = Toolchain::of(&plan, session.settings.runtime.as_ref())?;
    self_check::require_trust(&toolchain, &plan.targets, session)?;
    let runner = session.runner(plan.most_jobs);
    let device = DeviceLink::new(&plan, &toolchain, &files, &store, &scratch, &runner, session)?;
    eprint!("{}", plan.messages);
    plan.compile(&scratch)?;
    let mut inputs = ManuallyDrop::new(info_span!("collect").in_scope(|| Inputs::find(&plan, &files))?);
    plan.check_inputs(&mut inputs, &scratch)?;
    work(Prepared {
        plan: &plan,
        runtime: &toolchain.runtime,
        device: &device,
        inputs: &inputs,
        files: &files,
        store: &store,
        scratch: &scratch,
    })
}

/// Writes the wrapper object or the SYCLBIN file, and tells whether its images are too large for the usual section.
fn package(linked: &mut Linked<'_>, plan: &Plan, abi: Abi, inputs: &Inputs<'_>) -> Result<bool, Failure> {
    let path = plan.device_object();
    if let Some(state) = plan.syclbin {
        linked.findings.warnings.extend(crate::syclbin::write(path, state, abi, &linked.groups, &inputs.syclbins)?);
        return Ok(false);
    }
    let _phase = info_span!("package").entered();
    let descriptors = Vec::from_iter(linked.descriptors());
    let file = NewFile::write(path, |file| wrapper::write(&descriptors, abi, file));
    file.map_err(|error| Failure::file(path.display(), error))?.put_in_place()?;
    Ok(wrapper::is_large(&descriptors))
}
