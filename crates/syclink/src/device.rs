//! The device link: feeds the plan's targets to the linker, and lets the stock tools do what it cannot.

use crate::ahead::{self, Jobs};
use crate::audit::Audit;
use crate::delegations::Delegations;
use crate::failure::Failure;
use crate::findings::Findings;
use crate::session::Session;
use crate::stats::Stats;
use crate::target::TargetLink;
use rayon::prelude::*;
use std::collections::HashSet;
use syclink_backend::Runner;
use syclink_cache::Cache;
use syclink_driver::{
    Choice, Files, Holder, HolderKind, Inputs, Module, Origin, Plan, Runtime, Scratch, Store, Target, Toolchain,
};
use syclink_files::NewFile;
use syclink_formats::image::Image;
use syclink_formats::property::{self, DEVICE_GLOBALS};
use syclink_formats::wrapper::Descriptor;

/// The device links of a plan.
pub struct DeviceLink<'a> {
    plan: &'a Plan,
    targets: Vec<TargetLink<'a>>,
    runtime: &'a Runtime,
    store: &'a Store,
    scratch: &'a Scratch,
    runner: &'a Runner<'a>,
    session: &'a Session<'a>,
}

/// The images of all targets.
pub struct Linked<'a> {
    /// One entry for each descriptor.
    pub groups: Vec<(&'a Target, Vec<Image>)>,
    pub findings: Findings,
    /// The text for `--map`.
    pub map: String,
    delegations: Delegations,
    jobs: Jobs,
}

impl<'a> DeviceLink<'a> {
    /// Reads the options and opens the device libraries.
    pub fn new<'f: 'a>(
        plan: &'a Plan,
        toolchain: &'a Toolchain,
        files: &Files<'f>,
        store: &'a Store,
        scratch: &'a Scratch,
        runner: &'a Runner<'a>,
        session: &'a Session<'a>,
    ) -> Result<Self, Failure> {
        let targets = plan.targets.iter().map(|target| {
            TargetLink::new(target, toolchain, plan.syclbin.is_some(), files, store, runner, session.settings)
        });
        Ok(Self {
            plan,
            targets: targets.collect::<Result<_, _>>()?,
            runtime: &toolchain.runtime,
            store,
            scratch,
            runner,
            session,
        })
    }

    /// Links the device code of the objects and of the chosen members, and looks for faults in the whole.
    pub fn link(&self, inputs: &Inputs<'_>, choice: &Choice) -> Result<Linked<'a>, Failure> {
        let delegations = Delegations::new(self.session.settings);
        let (mut groups, mut findings, mut left_out, mut map) =
            (Vec::new(), Findings::default(), Vec::new(), String::new());
        for link in &self.targets {
            let target = link.target;
            findings
                .warnings
                .extend(link.lacks_libraries().then(|| format!("no device library has code for {}", target.bundle_id)));
            let modules = self.modules(inputs, target, choice, &delegations)?;
            // Its wrapper object would only make the program need the runtime.
            if modules.is_empty() && !self.plan.links_host() && self.plan.syclbin.is_none() {
                continue;
            }
            let mut images = Vec::new();
            for linked in link.link(&modules, &delegations)? {
                findings.warnings.extend(linked.warnings);
                findings.diagnostics.extend(linked.diagnostics);
                let device = target.device.as_deref().unwrap_or_default();
                left_out.extend(linked.left_out.into_iter().map(|kernel| (device, kernel)));
                groups.push((target, linked.groups.into_iter().flatten().collect()));
                images.extend(linked.map);
            }
            map.extend(self.session.settings.map.is_some().then(|| map_of(target, &modules, &images)));
        }
        findings.add_kernels_without_image(&left_out, groups.iter().flat_map(|(_, images)| images));

        let holders = inputs.holders(self.plan, choice);
        for holder in holders.iter().filter(|holder| holder.kind != HolderKind::Library) {
            holder.check_runtime(self.runtime)?;
        }
        let by_stock_tools = |target: &Target, kernels: &HashSet<&str>| {
            let link = self.targets.iter().find(|link| std::ptr::eq(link.target, target));
            let modules = self.modules(inputs, target, choice, &Delegations::new(self.session.settings));
            link.zip(modules.ok()).map(|(link, modules)| link.by_stock_tools(&modules, kernels)).unwrap_or_default()
        };
        let audit = Audit {
            plan: self.plan,
            inputs,
            choice,
            groups: &groups,
            holders: &holders,
            by_stock_tools: &by_stock_tools,
        };
        let of_program = audit.run()?;
        // A command that does not ask for a device link may come after one.
        if self.plan.is_unasked && drop_registered(&mut groups, &holders) {
            findings = Findings::default();
        }
        findings.diagnostics.extend(of_program);
        findings.remove_repeats();
        findings.add_hints(inputs, self.targets.iter().any(TargetLink::allows_imports));
        Ok(Linked { groups, findings, map, delegations, jobs: Jobs::default() })
    }

    /// Has the back ends compile the images, and compresses them.
    pub fn finish(&self, linked: &mut Linked<'_>) -> Result<(), Failure> {
        let Linked { groups, findings, jobs, .. } = linked;
        dump(groups)?;
        // An undefined function that was allowed, say, explains a back end's failure.
        *jobs = ahead::compile(groups, self.runner, &mut findings.warnings)
            .inspect_err(|_| findings.show(self.session.settings))?;
        if self.plan.syclbin.is_none() {
            compress(groups, &self.session.cache)?;
        }
        Ok(())
    }

    /// Why a symbol, an input or an aspect is part of the link. Answers that hold for several targets come once.
    pub fn explain(&self, inputs: &Inputs<'_>, choice: &Choice, subject: &str) -> Result<Vec<String>, Failure> {
        let (delegations, mut answers) = (Delegations::new(self.session.settings), Vec::new());
        for link in &self.targets {
            let mut own = link.explain(&self.modules(inputs, link.target, choice, &delegations)?, subject)?;
            own.retain(|answer| !answers.contains(answer));
            answers.extend(own);
        }
        Ok(answers)
    }

    /// The modules for a target, all as bitcode.
    fn modules<'m>(
        &self,
        inputs: &'m Inputs<'_>,
        target: &Target,
        choice: &Choice,
        delegations: &Delegations,
    ) -> Result<Vec<Module<'m>>, Failure>
    where
        'a: 'm,
    {
        let mut modules = inputs.modules(target, choice)?;
        let convert = |module: &mut Module<'m>| {
            delegations.permit("spirv-input", &format!("{} holds SPIR-V", module.name)).map_err(Failure::Other)?;
            module.bytes = self.store.keep(target.convert_to_bitcode(module.name, module.bytes, self.scratch)?);
            Ok(())
        };
        let spirv: Vec<_> = modules.iter_mut().filter(|module| module.is_spirv).collect();
        spirv.into_par_iter().map(convert).collect::<Vec<_>>().into_iter().collect::<Result<(), Failure>>()?;
        Ok(modules)
    }
}

impl Linked<'_> {
    /// What the device object registers.
    pub fn descriptors(&self) -> impl Iterator<Item = Descriptor<'_>> {
        self.groups.iter().map(|(target, images)| Descriptor {
            target: &target.name,
            compile_options: &target.compile_options,
            link_options: &target.link_options,
            images,
        })
    }

    /// Lets go of the images, and keeps the findings and the figures.
    pub fn summary(self) -> (Findings, Stats) {
        let stats = Stats::of(self.groups.iter().flat_map(|(_, images)| images), self.delegations);
        self.groups.into_iter().for_each(|(_, images)| syclink_link::drop_in_parallel(images));
        (self.findings, Stats { jobs: self.jobs, ..stats })
    }
}

/// Removes the images that would register nothing new, and tells whether that has left none.
fn drop_registered(groups: &mut Vec<(&Target, Vec<Image>)>, holders: &[Holder<'_>]) -> bool {
    let wrappers = holders.iter().filter(|holder| holder.kind == HolderKind::Wrapper).flat_map(|holder| &holder.images);
    let registered: HashSet<_> =
        wrappers.flat_map(|image| image.entries.iter().map(|&entry| (image.target, entry))).collect();
    for (target, images) in groups.iter_mut() {
        let is_new = |entry: &String| !registered.contains(&(&target.name, entry));
        // A bfloat16 library has no entries.
        images.retain(|image| image.entries.is_empty() || image.entries.iter().any(is_new));
    }
    let has_new_variable =
        |image: &Image| registered.is_empty() && property::in_set(&image.properties, DEVICE_GLOBALS).next().is_some();
    groups.retain(|(_, images)| images.iter().any(|image| !image.entries.is_empty() || has_new_variable(image)));
    groups.is_empty()
}

fn map_of(target: &Target, modules: &[Module<'_>], images: &[String]) -> String {
    let input = |module: &Module<'_>| match module.origin {
        Origin::Object => Some(format!("  object  {}\n", module.name)),
        Origin::Member { taken } => taken.then(|| format!("  member  {}\n", module.name)),
    };
    let images = images.iter().enumerate().map(|(number, text)| format!("\nimage {number}: {text}"));
    format!("target {}\n", target.bundle_id) + &String::from_iter(modules.iter().filter_map(input).chain(images)) + "\n"
}

/// Copies the images to the folder that the user asked for.
fn dump(groups: &[(&Target, Vec<Image>)]) -> Result<(), Failure> {
    let images = groups.iter().flat_map(|(target, images)| images.iter().map(move |image| (target, image)));
    for (number, (target, image)) in images.enumerate() {
        let Some(folder) = &target.dump_folder else { continue };
        let path = folder.join(format!("{}-{number}.spv", target.name));
        std::fs::create_dir_all(folder).map_err(|error| Failure::file(folder.display(), error))?;
        NewFile::with_content(&path, &image.code)?.put_in_place()?;
    }
    Ok(())
}

fn compress(groups: &mut [(&Target, Vec<Image>)], cache: &Cache) -> Result<(), Failure> {
    for (target, images) in groups {
        let Some(level) = target.compression else { continue };
        let _phase = tracing::info_span!("compress").entered();
        let compressed = images.par_iter_mut().try_for_each(|image| syclink_backend::compress(image, level, cache));
        compressed.map_err(|error| Failure::Other(format!("cannot compress an image: {error}").into()))?;
    }
    Ok(())
}
