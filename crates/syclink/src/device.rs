//! The device link: feeds the plan's targets to the linker, and lets the stock tools do what it cannot.

use crate::ahead::{self, Jobs};
use crate::cli::Settings;
use crate::delegations::Delegations;
use crate::failure::Failure;
use crate::session::Session;
use crate::stats::Stats;
use crate::toolchain::{Permitted, tool};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::PathBuf;
use syclink_backend::{Runner, StockTools};
use syclink_cache::Cache;
use syclink_driver::{Choice, Files, Inputs, Module, Origin, Plan, Scratch, Store, Target};
use syclink_formats::image::Image;
use syclink_formats::wrapper::Descriptor;
use syclink_link::{Code, Input, Member, Options};

/// A device library's name, and its bitcode for the target.
struct Library<'a>(String, &'a [u8]);

impl Library<'_> {
    fn input(&self) -> Input<'_> {
        Input { name: &self.0, bitcode: self.1 }
    }
}

/// What the link for one target needs, apart from the user's code.
struct TargetLink<'a> {
    target: &'a Target,
    options: Options,
    libraries: Vec<Library<'a>>,
    bfloat16: Option<[Library<'a>; 2]>,
    tools: StockTools<'a>,
}

/// The device links of a plan.
pub struct DeviceLink<'a> {
    targets: Vec<TargetLink<'a>>,
    store: &'a Store,
    scratch: &'a Scratch,
    runner: &'a Runner<'a>,
    session: &'a Session<'a>,
}

/// The images of all targets.
pub struct Linked<'a> {
    /// One entry for each descriptor.
    groups: Vec<(&'a Target, Vec<Image>)>,
    warnings: Vec<String>,
    delegations: Delegations,
    jobs: Jobs,
}

impl<'a> DeviceLink<'a> {
    /// Reads the options and opens the device libraries.
    pub fn new(
        plan: &'a Plan,
        files: &Files<'a>,
        store: &'a Store,
        scratch: &'a Scratch,
        runner: &'a Runner<'a>,
        session: &'a Session<'a>,
    ) -> Result<Self, Failure> {
        let targets = plan.targets.iter().map(|target| TargetLink::new(target, files, store, runner, session.settings));
        Ok(Self { targets: targets.collect::<Result<_, _>>()?, store, scratch, runner, session })
    }

    /// Links the device code of the objects and of the chosen members.
    pub fn link(&self, inputs: &Inputs<'_>, choice: &Choice) -> Result<Linked<'a>, Failure> {
        let delegations = Delegations::new(self.session.settings);
        let (mut groups, mut warnings, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for link in &self.targets {
            let target = link.target;
            if link.libraries.is_empty() && !target.libraries.is_empty() {
                warnings.push(format!("no device library has code for {}", target.bundle_id));
            }
            let mut modules = inputs.modules(target, choice)?;
            self.convert_spirv(&mut modules, target, &delegations)?;
            for linked in link.link(&modules, &delegations)? {
                warnings.extend(linked.warnings);
                let device = target.device.as_deref().unwrap_or_default();
                left_out.extend(linked.left_out.into_iter().map(|kernel| (device, kernel)));
                groups.push((target, linked.groups.into_iter().flatten().collect()));
            }
        }
        // Each target finds the same faults in the same source.
        let mut told = HashSet::new();
        warnings.retain(|warning| told.insert(warning.clone()));
        warnings.extend(ahead::kernels_without_image(&left_out, groups.iter().flat_map(|(_, images)| images)));
        dump(&groups)?;
        let jobs = ahead::compile(&mut groups, self.runner, &mut warnings);
        // An undefined function, say, explains the back end's failure.
        let jobs =
            jobs.inspect_err(|_| warnings.iter().for_each(|warning| eprintln!("syclink: warning: {warning}")))?;
        compress(&mut groups, &self.session.cache)?;
        Ok(Linked { groups, warnings, delegations, jobs })
    }

    fn convert_spirv<'m>(
        &self,
        modules: &mut [Module<'m>],
        target: &Target,
        delegations: &Delegations,
    ) -> Result<(), Failure>
    where
        'a: 'm,
    {
        let convert = |module: &mut Module<'m>| {
            delegations.permit("spirv-input", &format!("{} holds SPIR-V", module.name)).map_err(Failure::Other)?;
            module.bytes = self.store.keep(target.convert_to_bitcode(module.name, module.bytes, self.scratch)?);
            Ok(())
        };
        let spirv: Vec<_> = modules.iter_mut().filter(|module| module.is_spirv).collect();
        spirv.into_par_iter().map(convert).collect::<Vec<_>>().into_iter().collect()
    }
}

impl<'a> TargetLink<'a> {
    fn new(
        target: &'a Target,
        files: &Files<'a>,
        store: &'a Store,
        runner: &'a Runner<'a>,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let translator = target.translator.as_ref();
        let mut options =
            Options::parse(&target.post_link.arguments, translator.map_or(&[], |job| &job.arguments[..]))?;
        options.code = if translator.is_some() { Code::Spirv } else { Code::BareBitcode };
        (options.opt_level, options.device) = (settings.device_opt_level, target.device.clone());
        options.keep_debug(settings.device_debug);
        let open = |paths: &[PathBuf]| {
            let libraries = paths.iter().map(|path| {
                Ok(files.device_library(path, target)?.map(|bitcode| Library(path.display().to_string(), bitcode)))
            });
            libraries.filter_map(Result::transpose).collect::<Result<Vec<_>, Failure>>()
        };
        let bfloat16 = options.bfloat16_libraries().into_iter().flatten().filter(|path| path.exists());
        let bfloat16 = open(&bfloat16.collect::<Vec<_>>())?.try_into().ok();
        let tools = StockTools::new(runner, tool(&target.post_link), translator.map(tool));
        let mut libraries = open(&target.libraries)?;
        // NVIDIA's math library is in the bitcode of an LLVM with typed pointers.
        for Library(_, bitcode) in libraries.iter_mut().filter(|library| library.0.ends_with("/libdevice.10.bc")) {
            *bitcode = store.keep(tools.upgrade(bitcode)?);
        }
        Ok(Self { target, options, libraries, bfloat16, tools })
    }

    /// One result for all modules, or under `-fno-sycl-rdc` one for each.
    fn link(&self, modules: &[Module<'_>], delegations: &Delegations) -> Result<Vec<syclink_link::Linked>, Failure> {
        let link = |objects, members| {
            let libraries = self.libraries.iter().map(Library::input).collect();
            let bfloat16 = self.bfloat16.as_ref().map(|both| both.each_ref().map(Library::input));
            let inputs = syclink_link::Inputs { objects, members, libraries, bfloat16, merged: false };
            Ok(syclink_link::link(&inputs, &self.options, &Permitted { tools: &self.tools, delegations })?)
        };
        if self.target.separate_modules && !modules.is_empty() {
            let results = modules.par_iter().map(|module| link(vec![input(module)], Vec::new()));
            return results.collect::<Vec<_>>().into_iter().collect();
        }
        let (mut objects, mut members) = (Vec::new(), Vec::new());
        for module in modules {
            match module.origin {
                Origin::Object => objects.push(input(module)),
                Origin::Member { taken } => {
                    members.push(Member { input: input(module), taken, defined: module.defined.as_deref() });
                }
            }
        }
        Ok(vec![link(objects, members)?])
    }
}

fn input<'a>(module: &Module<'a>) -> Input<'a> {
    Input { name: module.name, bitcode: module.bytes }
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

    /// Lets go of the images, and keeps the warnings and the figures.
    pub fn summary(self) -> (Vec<String>, Stats) {
        let stats = Stats::of(self.groups.iter().flat_map(|(_, images)| images), self.delegations);
        self.groups.into_iter().for_each(|(_, images)| syclink_link::drop_in_parallel(images));
        (self.warnings, Stats { jobs: self.jobs, ..stats })
    }
}

/// Copies the images to the folder that the user asked for.
fn dump(groups: &[(&Target, Vec<Image>)]) -> Result<(), Failure> {
    let images = groups.iter().flat_map(|(target, images)| images.iter().map(move |image| (target, image)));
    for (number, (target, image)) in images.enumerate() {
        let Some(folder) = &target.dump_folder else { continue };
        let path = folder.join(format!("{}-{number}.spv", target.name));
        let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, &image.code));
        written.map_err(|error| Failure::file(path.display(), error))?;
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
