//! One whole link.

use crate::device::{DeviceLink, Linked};
use crate::failure::Failure;
use crate::output::{self, NewFile};
use crate::session::Session;
use crate::stats::Stats;
use std::mem::ManuallyDrop;
use syclink_driver::{self as driver, Choice, Files, Inputs, OutputGuard, Plan, Scratch, Store};
use syclink_formats::wrapper;
use tracing::info_span;

/// Links what `plan` asks for.
pub fn link(
    plan: impl FnOnce(&Files<'_>, &Scratch) -> driver::Result<Plan>,
    session: &Session<'_>,
) -> Result<Stats, Failure> {
    with_inputs(plan, session, |Prepared { plan, device, inputs, files, store, scratch }| {
        let link_with = |choice: &Choice| {
            let mut linked = device.link(inputs, choice)?;
            session.interrupt.check()?;
            let has_large_images = package(&mut linked, plan, inputs)?;
            session.settings.map.iter().try_for_each(|path| output::write_text(path, &linked.map))?;
            let summary = linked.summary();
            store.release();
            plan.link_host(inputs, has_large_images, scratch).inspect_err(|_| summary.0.warn())?;
            Ok::<_, Failure>(summary)
        };
        let choice = Choice::foretell(inputs)?;
        let output = OutputGuard::new(inputs);
        let first = link_with(&choice)?;
        let second = choice.correct(inputs, files)?.as_ref().map(link_with).transpose()?;
        output.keep();

        let host_links = usize::from(plan.links_host()) + usize::from(second.is_some());
        let (findings, stats) = second.unwrap_or(first);
        findings.warn();
        Ok(Stats { host_links, ..stats })
    })
}

/// Prints why `subject` would be part of the link, and writes nothing.
pub fn explain(
    plan: impl FnOnce(&Files<'_>, &Scratch) -> driver::Result<Plan>,
    subject: &str,
    session: &Session<'_>,
) -> Result<Stats, Failure> {
    with_inputs(plan, session, |Prepared { device, inputs, .. }| {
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
    device: &'p DeviceLink<'p>,
    inputs: &'p Inputs<'a>,
    files: &'p Files<'a>,
    store: &'a Store,
    scratch: &'p Scratch,
}

fn with_inputs(
    plan: impl FnOnce(&Files<'_>, &Scratch) -> driver::Result<Plan>,
    session: &Session<'_>,
    work: impl FnOnce(Prepared<'_, '_>) -> Result<Stats, Failure>,
) -> Result<Stats, Failure> {
    let scratch = Scratch::new()?;
    // The process ends after the link, which unmaps the inputs sooner than dropping them would.
    let store = ManuallyDrop::new(Store::default());
    let files = ManuallyDrop::new(Files::new(&store));

    let plan = plan(&files, &scratch)?;
    let runner = session.runner(plan.most_jobs);
    let device = DeviceLink::new(&plan, &files, &store, &scratch, &runner, session)?;
    eprint!("{}", plan.messages);
    plan.compile(&scratch)?;
    let mut inputs = ManuallyDrop::new(info_span!("collect").in_scope(|| Inputs::find(&plan, &files))?);
    plan.check_inputs(&mut inputs, &scratch)?;
    work(Prepared { plan: &plan, device: &device, inputs: &inputs, files: &files, store: &store, scratch: &scratch })
}

/// Writes the wrapper object or the SYCLBIN file, and tells whether its images are too large for the usual section.
fn package(linked: &mut Linked<'_>, plan: &Plan, inputs: &Inputs<'_>) -> Result<bool, Failure> {
    let path = plan.device_object();
    if let Some(state) = plan.syclbin {
        linked.findings.warnings.extend(crate::syclbin::write(path, state, &linked.groups, &inputs.syclbins)?);
        return Ok(false);
    }
    let _phase = info_span!("package").entered();
    let descriptors = Vec::from_iter(linked.descriptors());
    let file = NewFile::write(path, |file| wrapper::write(&descriptors, file));
    file.map_err(|error| Failure::file(path.display(), error))?.put_in_place()?;
    Ok(wrapper::is_large(&descriptors))
}
