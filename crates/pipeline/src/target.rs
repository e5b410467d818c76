//! The device link for one target.

use crate::context::Config;
use crate::delegations::{Delegations, Permitted};
use crate::libraries::{self, DeviceLibraries};
use crate::options;
use rayon::prelude::*;
use std::collections::HashSet;
use syclink_backend::{Runner, StockTools};
use syclink_formats::image::Image;
use syclink_host::{DeviceModule, Files, ModuleOrigin};
use syclink_link::{Code, Input, Linked, Member, Modules, Options, Question};
use syclink_plan::{Output, Result, Target, Toolchain};

/// What the link for one target needs, apart from the user's code.
pub(crate) struct TargetLink<'a> {
    pub target: &'a Target,
    pub tools: StockTools<'a>,
    options: Options,
    libraries: DeviceLibraries<'a>,
}

impl<'a> TargetLink<'a> {
    /// Settles the options, and opens the device libraries.
    pub fn new<'f: 'a>(
        target: &'a Target,
        output: &Output,
        toolchain: &Toolchain,
        files: &Files<'f>,
        runner: &'a Runner<'a>,
        config: &Config,
    ) -> Result<Self> {
        let mut options = options::for_target(target, toolchain)?;
        options.opt_level = config.device_opt_level;
        options.keep_debug(config.device_debug);
        options.map = config.map;
        options.stable_bytes = !config.keep_names;
        options::apply_split(&mut options, target, toolchain, config);
        let mut extra_library = None;
        match output {
            // A SYCLBIN file lists its kernels among the properties, and its runtime cannot use
            // library images.
            Output::Syclbin { .. } => {
                extra_library = libraries::bfloat16_to_link_in(target, &options);
                options.post_link.bfloat16_folder = None;
                options.post_link.kernel_names = true;
            }
            // The stand-in's modules are those of the stock program, with its names and ids.
            Output::Modules => {
                options.code = Code::Bitcode;
                options.stable_bytes = false;
            }
            Output::Linked(_) | Output::Wrapper(_) | Output::Archive(_) => {}
        }
        let tools = StockTools::new(
            runner,
            &target.post_link.program,
            &options.post_link,
            target.translator.as_ref(),
        );
        let libraries = DeviceLibraries::open(target, &options, extra_library, files, &tools)?;
        Ok(Self {
            target,
            tools,
            options,
            libraries,
        })
    }

    /// Whether the plan names device libraries, and none has code for the target.
    pub fn lacks_libraries(&self) -> bool {
        self.libraries.is_empty() && !self.target.libraries.is_empty()
    }

    pub fn allows_imports(&self) -> bool {
        self.options.post_link.image_dependencies
    }

    /// One result for all modules, or under `-fno-sycl-rdc` one for each.
    pub fn images(
        &self,
        modules: &[DeviceModule<'_>],
        delegations: &Delegations,
    ) -> Result<Vec<Linked>> {
        let tools = Permitted {
            tools: &self.tools,
            delegations: Some(delegations),
        };
        let links = self.separate_links(modules);
        let results: Vec<_> = links
            .par_iter()
            .map(|modules| syclink_link::link(modules, &self.options, &tools))
            .collect();
        let mut linked = results.into_iter().collect::<Result<Vec<_>, _>>()?;
        // No single link has seen the modules side by side.
        if let [first, _, ..] = &mut linked[..] {
            let taken = modules.iter().filter(|module| module.is_taken()).map(input);
            first
                .diagnostics
                .extend(syclink_link::clashes(&Vec::from_iter(taken))?);
        }
        Ok(linked)
    }

    /// Splits a module that is linked already, as `sycl-post-link` does.
    pub fn split(&self, module: Input<'_>, delegations: &Delegations) -> Result<Linked> {
        let tools = Permitted {
            tools: &self.tools,
            delegations: Some(delegations),
        };
        let modules = Modules {
            objects: vec![module],
            merged: true,
            ..self.libraries.modules()
        };
        Ok(syclink_link::link(&modules, &self.options, &tools)?)
    }

    /// The images that the stock tools make of some kernels. If they fail, there are none.
    pub fn stock_images(
        &self,
        modules: &[DeviceModule<'_>],
        kernels: &HashSet<&str>,
    ) -> Vec<Image> {
        let tools = Permitted {
            tools: &self.tools,
            delegations: None,
        };
        let is_wanted = |kernel: &str| kernels.contains(kernel);
        let mut images = Vec::new();
        for modules in self.separate_links(modules) {
            let linked =
                syclink_link::link_by_stock_tools(&modules, &self.options, &tools, &is_wanted);
            images.extend(linked.unwrap_or_default());
        }
        images
    }

    /// Why a symbol, an input or an aspect is part of this link.
    pub fn explain(
        &self,
        modules: &[DeviceModule<'_>],
        question: Question<'_>,
    ) -> Result<Vec<String>> {
        Ok(syclink_link::explain(
            &self.with_libraries(modules),
            &self.options,
            question,
        )?)
    }

    fn separate_links<'m>(&'m self, modules: &'m [DeviceModule<'m>]) -> Vec<Modules<'m>> {
        if !self.target.separate_modules || !modules.iter().any(DeviceModule::is_taken) {
            return vec![self.with_libraries(modules)];
        }
        let taken = modules.iter().filter(|module| module.is_taken());
        taken
            .map(|module| Modules {
                objects: vec![input(module)],
                ..self.libraries.modules()
            })
            .collect()
    }

    fn with_libraries<'m>(&'m self, modules: &'m [DeviceModule<'m>]) -> Modules<'m> {
        let mut all = self.libraries.modules();
        for module in modules {
            match module.origin {
                ModuleOrigin::Object => all.objects.push(input(module)),
                ModuleOrigin::Member { taken } => {
                    all.members.push(Member {
                        input: input(module),
                        taken,
                        defined: module.defined.as_deref(),
                    });
                }
            }
        }
        all
    }
}

fn input<'a>(module: &DeviceModule<'a>) -> Input<'a> {
    Input {
        name: module.name,
        bitcode: module.bytes,
    }
}
