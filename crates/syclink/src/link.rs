//! One whole link.

use crate::device::DeviceLink;
use crate::failure::Failure;
use crate::output::NewFile;
use crate::session::Session;
use crate::stats::Stats;
use std::mem::ManuallyDrop;
use std::path::Path;
use syclink_driver::{self as driver, Choice, Files, Inputs, OutputGuard, Plan, Scratch, Store};
use syclink_formats::wrapper::{self, Descriptor};
use tracing::info_span;

/// Links what `plan` asks for.
pub fn link(
    plan: impl FnOnce(&Files<'_>, &Scratch) -> driver::Result<Plan>,
    session: &Session<'_>,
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

    let link_with = |choice: &Choice| {
        let linked = device.link(&inputs, choice)?;
        session.interrupt.check()?;
        let descriptors = Vec::from_iter(linked.descriptors());
        let has_large_images = wrapper::is_large(&descriptors);
        write_device_object(&descriptors, plan.device_object())?;
        let summary = linked.summary();
        store.release();
        plan.link_host(&inputs, has_large_images, &scratch)?;
        Ok::<_, Failure>(summary)
    };
    let choice = Choice::foretell(&inputs)?;
    let output = OutputGuard::new(&inputs);
    let first = link_with(&choice)?;
    let second = choice.correct(&inputs, &files)?.as_ref().map(link_with).transpose()?;
    output.keep();

    let host_links = usize::from(plan.links_host()) + usize::from(second.is_some());
    let (warnings, stats) = second.unwrap_or(first);
    warnings.iter().for_each(|warning| eprintln!("syclink: warning: {warning}"));
    Ok(Stats { host_links, ..stats })
}

fn write_device_object(descriptors: &[Descriptor<'_>], path: &Path) -> Result<(), Failure> {
    let _phase = info_span!("package").entered();
    let file = NewFile::write(path, |file| wrapper::write(descriptors, file));
    file.map_err(|error| Failure::file(path.display(), error))?.put_in_place()
}
