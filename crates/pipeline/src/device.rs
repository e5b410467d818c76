//! The device link of all targets.

use crate::aot;
use crate::audit::{Audit, ClashCheck};
use crate::context::Context;
use crate::delegations::Delegations;
use crate::findings::Findings;
use crate::outcome::{BackEndStats, Stats};
use crate::prelinked;
use crate::target::TargetLink;
use rayon::prelude::*;
use std::collections::HashSet;
use syclink_backend::Runner;
use syclink_cache::Cache;
use syclink_files::{NewFile, Store};
use syclink_formats::image::Image;
use syclink_formats::kernel_sources::KernelsBySource;
use syclink_formats::wrapper::Descriptor;
use syclink_host::{
    DeviceModule, Files, FinishedInput, FinishedKind, Inputs, MemberChoice, ModuleOrigin,
};
use syclink_link::{Diagnostic, Question};
use syclink_plan::{Error, InFile, Output, Plan, Reason, Result, SyclRuntime, Target, Toolchain};

/// The device links of a plan.
pub(crate) struct DeviceLink<'a> {
    plan: &'a Plan,
    targets: Vec<TargetLink<'a>>,
    runtime: &'a SyclRuntime,
    store: &'a Store,
    runner: &'a Runner<'a>,
    context: &'a Context<'a>,
}

/// The images of all targets.
pub(crate) struct DeviceImages<'a> {
    /// One entry for each descriptor of the wrapper object.
    pub groups: Vec<(&'a Target, Vec<Image>)>,
    pub findings: Findings,
    pub kernel_sources: KernelsBySource,
    map: String,
    delegations: Delegations,
    back_ends: BackEndStats,
}

/// What is left of [`DeviceImages`] once they are written.
pub(crate) struct LinkSummary {
    pub findings: Findings,
    pub stats: Stats,
    pub map: String,
}

impl<'a> DeviceLink<'a> {
    /// Settles the options, and opens the device libraries.
    pub fn new<'f: 'a>(
        plan: &'a Plan,
        toolchain: &'a Toolchain,
        files: &Files<'f>,
        runner: &'a Runner<'a>,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let mut targets = Vec::new();
        for target in &plan.targets {
            targets.push(TargetLink::new(
                target,
                &plan.output,
                toolchain,
                files,
                runner,
                context.config,
            )?);
        }
        Ok(Self {
            plan,
            targets,
            runtime: &toolchain.runtime,
            store: files.store,
            runner,
            context,
        })
    }

    /// Links the device code of the objects and of the chosen members, and looks for faults in the
    /// whole.
    pub fn images<'s>(
        &'s self,
        inputs: &Inputs<'_>,
        choice: &MemberChoice,
        finished: &'s [FinishedInput<'s>],
    ) -> Result<(DeviceImages<'a>, ClashCheck<'s>)> {
        let mut images = self.link_targets(inputs, choice)?;
        let of_program = self.audit(&images, inputs, choice, finished)?;
        let clash_check = ClashCheck::new(self.plan, finished, &images.groups);
        prelinked::drop_registered(&mut images, finished, self.plan);
        images.findings.diagnostics.extend(of_program);
        images.findings.remove_repeats();
        images
            .findings
            .add_hints(inputs, self.targets.iter().any(TargetLink::allows_imports));
        Ok((images, clash_check))
    }

    /// The kernels that have other code in a library or in a finished object.
    pub fn clashes(
        &self,
        check: ClashCheck<'_>,
        inputs: &Inputs<'_>,
        choice: &MemberChoice,
    ) -> Vec<Diagnostic> {
        check.run(&|target, kernels| self.stock_images(target, kernels, inputs, choice))
    }

    /// The images that the stock tools make of some kernels, if they can.
    fn stock_images(
        &self,
        target: &Target,
        kernels: &HashSet<&str>,
        inputs: &Inputs<'_>,
        choice: &MemberChoice,
    ) -> Vec<Image> {
        let mut links = self.targets.iter();
        // These images are only compared, so what is delegated for them is not counted.
        let uncounted = Delegations::new(self.context.config);
        if let Some(link) = links.find(|link| std::ptr::eq(link.target, target))
            && let Ok(modules) = self.modules(link, inputs, choice, &uncounted)
        {
            return link.stock_images(&modules, kernels);
        }
        Vec::new()
    }

    fn link_targets(&self, inputs: &Inputs<'_>, choice: &MemberChoice) -> Result<DeviceImages<'a>> {
        let delegations = Delegations::new(self.context.config);
        let mut groups = Vec::new();
        let mut findings = Findings::default();
        let mut left_out = Vec::new();
        let mut kernel_sources = KernelsBySource::new();
        let mut map = String::new();
        for link in &self.targets {
            let target = link.target;
            if link.lacks_libraries() {
                findings
                    .warnings
                    .push(format!("no device library has code for {}", target.id));
            }
            let modules = self.modules(link, inputs, choice, &delegations)?;
            // An empty wrapper object would only make the program need the runtime.
            if modules.is_empty()
                && matches!(self.plan.output, Output::Wrapper(_) | Output::Archive(_))
            {
                continue;
            }
            let device = target.device.as_deref().unwrap_or_default();
            let mut image_maps = Vec::new();
            for linked in link.images(&modules, &delegations)? {
                findings.warnings.extend(linked.warnings);
                findings.diagnostics.extend(linked.diagnostics);
                left_out.extend(linked.left_out.into_iter().map(|kernel| (device, kernel)));
                groups.push((target, linked.groups.into_iter().flatten().collect()));
                image_maps.extend(linked.map);
                for (source, kernels) in linked.kernel_sources {
                    kernel_sources.entry(source).or_default().extend(kernels);
                }
            }
            if self.context.config.map {
                map += &map_of(target, &modules, &image_maps);
            }
        }
        findings.add_kernels_without_image(&left_out, groups.iter().flat_map(|(_, images)| images));
        Ok(DeviceImages {
            groups,
            findings,
            kernel_sources,
            map,
            delegations,
            back_ends: BackEndStats::default(),
        })
    }

    /// The faults that show only beside the other targets, and beside images from earlier links.
    fn audit(
        &self,
        images: &DeviceImages<'_>,
        inputs: &Inputs<'_>,
        choice: &MemberChoice,
        finished: &[FinishedInput<'_>],
    ) -> Result<Vec<Diagnostic>> {
        for input in finished {
            if input.kind != FinishedKind::Library {
                input.check_runtime(self.runtime)?;
            }
        }
        Audit {
            plan: self.plan,
            inputs,
            choice,
            groups: &images.groups,
            finished,
            by_stock_tools: &|target, kernels| self.stock_images(target, kernels, inputs, choice),
        }
        .run()
    }

    /// Has the back ends compile the images, and compresses them.
    pub fn finish(&self, images: &mut DeviceImages<'_>) -> Result<()> {
        let DeviceImages {
            groups,
            findings,
            back_ends,
            ..
        } = images;
        dump(groups)?;
        let compiled = aot::compile(groups, self.runner, self.context, &mut findings.warnings);
        // An undefined function that was allowed, say, explains a back end's failure.
        *back_ends = compiled.inspect_err(|_| findings.show(self.context))?;
        // The format has no place for compression.
        if !self.plan.writes_syclbin() {
            compress(groups, self.context.cache)?;
        }
        Ok(())
    }

    /// Why a symbol, an input or an aspect is part of the link. Answers that hold for several
    /// targets come once.
    pub fn explain(
        &self,
        inputs: &Inputs<'_>,
        choice: &MemberChoice,
        question: Question<'_>,
    ) -> Result<Vec<String>> {
        let delegations = Delegations::new(self.context.config);
        let mut answers = Vec::new();
        for link in &self.targets {
            let mut own =
                link.explain(&self.modules(link, inputs, choice, &delegations)?, question)?;
            own.retain(|answer| !answers.contains(answer));
            answers.extend(own);
        }
        Ok(answers)
    }

    /// The modules for a target, all as bitcode.
    fn modules<'m>(
        &self,
        link: &TargetLink<'_>,
        inputs: &'m Inputs<'_>,
        choice: &MemberChoice,
        delegations: &Delegations,
    ) -> Result<Vec<DeviceModule<'m>>>
    where
        'a: 'm,
    {
        let mut modules = inputs.modules(&link.target.id, choice)?;
        let convert = |module: &mut DeviceModule<'m>| {
            delegations.permit(Reason::SpirvInput, &format!("{} holds SPIR-V", module.name))?;
            let bitcode = link
                .tools
                .convert_to_bitcode(module.bytes)
                .map_err(|cause| {
                    Error::file(
                        module.name,
                        format_args!("its SPIR-V cannot be turned into bitcode: {cause}"),
                    )
                })?;
            module.bytes = self.store.keep(bitcode);
            Ok(())
        };
        let spirv = Vec::from_iter(modules.iter_mut().filter(|module| module.is_spirv));
        let results: Vec<Result<()>> = spirv.into_par_iter().map(convert).collect();
        results.into_iter().collect::<Result<()>>()?;
        Ok(modules)
    }
}

impl DeviceImages<'_> {
    /// What the wrapper object registers.
    pub fn descriptors(&self) -> Vec<Descriptor<'_>> {
        Vec::from_iter(self.groups.iter().map(|(target, images)| Descriptor {
            target: target.architecture.name(),
            compile_options: &target.compile_options,
            link_options: &target.link_options,
            images,
        }))
    }

    /// Frees the images, so that the host linker has their memory.
    pub fn into_summary(self) -> LinkSummary {
        let mut stats = Stats::of(
            self.groups.iter().flat_map(|(_, images)| images),
            self.delegations.into_counts(),
        );
        stats.back_ends = self.back_ends;
        for (_, images) in self.groups {
            syclink_link::drop_in_parallel(images);
        }
        LinkSummary {
            findings: self.findings,
            stats,
            map: self.map,
        }
    }
}

fn map_of(target: &Target, modules: &[DeviceModule<'_>], images: &[String]) -> String {
    let mut map = format!("target {}\n", target.id);
    for module in modules {
        match module.origin {
            ModuleOrigin::Object => map += &format!("  object  {}\n", module.name),
            ModuleOrigin::Member { taken: true } => map += &format!("  member  {}\n", module.name),
            ModuleOrigin::Member { taken: false } => {}
        }
    }
    for (number, text) in images.iter().enumerate() {
        map += &format!("\nimage {number}: {text}");
    }
    map + "\n"
}

/// Copies the images to the folder that the user asked for.
fn dump(groups: &[(&Target, Vec<Image>)]) -> Result<()> {
    let images = groups
        .iter()
        .flat_map(|(target, images)| images.iter().map(move |image| (target, image)));
    for (number, (target, image)) in images.enumerate() {
        let Some(folder) = &target.dump_folder else {
            continue;
        };
        let path = folder.join(format!("{}-{number}.spv", target.architecture.name()));
        std::fs::create_dir_all(folder).in_file(folder.display())?;
        NewFile::with_content(&path, &image.code)?.put_in_place()?;
    }
    Ok(())
}

fn compress(groups: &mut [(&Target, Vec<Image>)], cache: &Cache) -> Result<()> {
    for (target, images) in groups {
        let Some(level) = target.compression else {
            continue;
        };
        let _phase = tracing::info_span!("compress").entered();
        let compressed = images
            .par_iter_mut()
            .try_for_each(|image| syclink_backend::compress(image, level, cache));
        compressed
            .map_err(|error| Error::message(format_args!("cannot compress an image: {error}")))?;
    }
    Ok(())
}
