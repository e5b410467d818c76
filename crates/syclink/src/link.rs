//! One whole link.

use crate::audit;
use crate::device::{DeviceLink, Linked};
use crate::failure::Failure;
use crate::findings::Findings;
use crate::output::{self, Outputs};
use crate::request::Request;
use crate::self_check;
use crate::session::{Done, Session};
use crate::stats::Stats;
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Once;
use syclink_driver::{Choice, Files, HostLink, Inputs, KeptPlans, Module, Plan, Scratch, Store, Toolchain};
use syclink_files::NewFile;
use syclink_formats::abi::Abi;
use syclink_formats::wrapper;
use tracing::info_span;

/// One for a kept plan that is outdated, and some for files that each lead the linker to others.
const MAX_ATTEMPTS: usize = 4;

/// Links what is asked for. `unforeseen` are inputs that the host linker is known to read beside those of its line.
pub fn link(request: &Request, mut unforeseen: Vec<PathBuf>, session: &Session<'_>) -> Result<Done, Failure> {
    let mut attempt = 1;
    loop {
        let plans = KeptPlans::new(&session.cache, attempt == 1);
        match with_inputs(request, &unforeseen, &plans, session, |prepared| link_prepared(&prepared, session)) {
            Err(Failure::StartAgain(files)) if attempt < MAX_ATTEMPTS => unforeseen.extend(files),
            result => return result,
        }
        attempt += 1;
    }
}

fn link_prepared(prepared: &Prepared<'_, '_>, session: &Session<'_>) -> Result<Done, Failure> {
    let Prepared { plan, device, inputs, files, store, scratch, .. } = *prepared;
    let settings = session.settings;
    protect_inputs(prepared, session)?;
    let host = HostLink::new(plan, inputs, files, scratch)?;
    if let Some(host) = host.as_ref().filter(|host| host.doubts_inputs()) {
        prepared.announce()?;
        host.check_inputs()?;
    }

    let mut choice = Choice::foretell(inputs)?;
    let (mut stock, mut host_links) = (None, 0);
    let (mut written, findings, stats, map) = loop {
        let linked = device.link(inputs, &choice);
        prepared.announce()?;
        session.interrupt.check()?;
        // A fault may be that of a member which the linker does not take, or be for want of one that it does.
        let is_faulty = linked.as_ref().map_or(true, |linked| linked.findings.has_errors(settings));
        if let Some(host) =
            host.as_ref().filter(|_| is_faulty && !choice.is_confirmed() && inputs.has_members_to_choose())
        {
            let taken = host.confirm(&choice)?;
            if !taken.agrees_with(&choice, inputs) {
                choice = taken;
                continue;
            }
        }
        let mut linked = linked?;
        linked.findings.enforce(settings)?;
        device.finish(&mut linked)?;
        session.interrupt.check()?;
        let (device_object, has_large_images) = package(&mut linked, prepared, &choice)?;
        let map = std::mem::take(&mut linked.map);
        let (findings, stats) = linked.summary();
        store.release();
        // It comes first, so that the files which the linker writes beside its output are ours.
        if settings.verify && stock.is_none() {
            stock = Some(plan.link_with_stock_tools(scratch)?);
        }
        let Some(host) = &host else { break (device_object, findings, stats, map) };

        device_object.put_in_place()?;
        let (program, taken) = host.link(&choice, has_large_images).inspect_err(|_| findings.show(settings))?;
        host_links += 1;
        if taken.agrees_with(&choice, inputs) {
            break (program, findings, stats, map);
        }
        choice = taken;
    };

    if let Some(path) = &plan.archive {
        written.put_in_place()?;
        let archive = inputs.archive(plan, scratch)?;
        written = NewFile::write(path, |mut file| io::copy(&mut File::open(archive)?, &mut file).map(drop))?;
    }
    if let Some(stock) = stock {
        verify(stock.as_deref(), written.draft(), plan.output(inputs))?;
    }
    findings.show(settings);
    Ok(Done { stats: Stats { host_links, ..stats }, map, files: vec![written], ..Done::default() })
}

/// Fails if the output or a report would replace an input.
fn protect_inputs(prepared: &Prepared<'_, '_>, session: &Session<'_>) -> Result<(), Failure> {
    let Prepared { plan, inputs, files, .. } = *prepared;
    let (mut outputs, output) = (Outputs::of_reports(session.settings)?, plan.output(inputs));
    // An archive may be converted in place, since all of it is in the result.
    if plan.archive.is_none() || !inputs.has_archive(output) {
        outputs.add("-o", output)?;
    }
    outputs.spare_opened(files)?;
    outputs.spare(inputs.other_files())
}

fn verify(stock: Option<&Path>, ours: &Path, name: &Path) -> Result<(), Failure> {
    let Some(stock) = stock else {
        eprintln!("syclink: warning: nothing is verified, since only a command of DPC++ has a stock link");
        return Ok(());
    };
    let Some(text) = crate::diff::differences(stock, ours, Some("the stock link"))? else { return Ok(()) };
    let text = text.replace(&*ours.to_string_lossy(), &name.to_string_lossy());
    Err(Failure::file(name.display(), format_args!("--verify finds other images:\n{}", text.trim_end())))
}

/// Prints why `subject` would be part of the link, and writes nothing.
pub fn explain(request: &Request, subject: &str, session: &Session<'_>) -> Result<Done, Failure> {
    with_inputs(request, &[], &KeptPlans::default(), session, |prepared| {
        let Prepared { plan, device, inputs, files, scratch, .. } = prepared;
        prepared.announce()?;
        if let Some(host) = HostLink::new(plan, inputs, files, scratch)? {
            host.check_inputs()?;
        }
        let answers = device.explain(inputs, &Choice::foretell(inputs)?, subject)?;
        if answers.is_empty() {
            return Err(Failure::file(subject, "no kernel needs a function, an input or an aspect of this name"));
        }
        output::print(&(answers.join("\n\n") + "\n")).map(|()| Done::default())
    })
}

/// A link up to the point at which its inputs are known.
#[derive(Clone, Copy)]
struct Prepared<'p, 'a> {
    plan: &'p Plan,
    abi: Abi,
    device: &'p DeviceLink<'p>,
    inputs: &'p Inputs<'a>,
    files: &'p Files<'a>,
    store: &'a Store,
    scratch: &'p Scratch,
    plans: &'p KeptPlans<'p>,
    announcement: &'p Once,
}

impl Prepared<'_, '_> {
    /// Waits until the plan is known to be the compiler's, and shows the compiler's messages once.
    fn announce(&self) -> Result<(), Failure> {
        self.plans.confirm(self.scratch)?;
        self.announcement.call_once(|| eprint!("{}", self.plan.messages));
        Ok(())
    }
}

fn with_inputs(
    request: &Request,
    unforeseen: &[PathBuf],
    plans: &KeptPlans<'_>,
    session: &Session<'_>,
    work: impl FnOnce(Prepared<'_, '_>) -> Result<Done, Failure>,
) -> Result<Done, Failure> {
    let scratch = Scratch::new()?;
    // The process ends after the link, which unmaps the inputs sooner than dropping them would.
    let store = ManuallyDrop::new(Store::default());
    let files = ManuallyDrop::new(Files::new(&store, unforeseen));
    let prepare_and_work = || {
        let plan = match request.plan(&files, &scratch, plans, session.settings) {
            Err(syclink_driver::Error::NoDeviceLink) => return check_libraries(&files, session),
            plan => plan?,
        };
        let toolchain = Toolchain::of(&plan, session.settings.runtime.as_ref())?;
        self_check::require_trust(&toolchain, &plan.targets, session)?;
        let runner = session.runner(plan.most_jobs);
        let device = DeviceLink::new(&plan, &toolchain, &files, &store, &scratch, &runner, session)?;
        let announcement = Once::new();
        if plan.compiles() {
            announcement.call_once(|| eprint!("{}", plan.messages));
            plan.compile(&scratch)?;
        }
        let inputs = ManuallyDrop::new(info_span!("collect").in_scope(|| Inputs::find(&plan, &files))?);
        let (abi, announcement) = (toolchain.runtime.abi, &announcement);
        work(Prepared {
            plan: &plan,
            abi,
            device: &device,
            inputs: &inputs,
            files: &files,
            store: &store,
            scratch: &scratch,
            plans,
            announcement,
        })
    };
    let result = prepare_and_work();
    // A kept plan that is outdated may be the cause of any failure.
    plans.confirm(&scratch)?;
    result
}

/// A link without device code of its own can still bring together two libraries whose kernels clash.
fn check_libraries(files: &Files<'_>, session: &Session<'_>) -> Result<Done, Failure> {
    let findings = Findings { diagnostics: audit::clashes_among(&files.shared_libraries()), ..Findings::default() };
    findings.enforce(session.settings)?;
    findings.show(session.settings);
    Err(Failure::NoDeviceLink)
}

/// Writes the wrapper object or the SYCLBIN file, and tells whether its images are too large for the usual section.
fn package(linked: &mut Linked<'_>, prepared: &Prepared<'_, '_>, choice: &Choice) -> Result<(NewFile, bool), Failure> {
    let Prepared { plan, abi, inputs, .. } = *prepared;
    let path = plan.device_object();
    if let Some(state) = plan.syclbin {
        let (file, warnings) = crate::syclbin::write(path, state, abi, &linked.groups, &inputs.syclbins)?;
        linked.findings.warnings.extend(warnings);
        return Ok((file, false));
    }
    let _phase = info_span!("package").entered();
    // A wrapper object that the user keeps can meet changed objects in a later link.
    let mut modules = if plan.links_host() { Vec::new() } else { inputs.all_modules(choice)? };
    modules.retain(Module::is_taken);
    let (descriptors, sources) = (Vec::from_iter(linked.descriptors()), audit::source_digests(&modules));
    let file = NewFile::write(path, |file| wrapper::write(&descriptors, &sources, abi, file))?;
    Ok((file, wrapper::is_large(&descriptors)))
}
