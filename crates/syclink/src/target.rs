//! The device link for one target.

use crate::cli::Settings;
use crate::delegations::Delegations;
use crate::failure::Failure;
use crate::toolchain::{Permitted, device_options, tool};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::PathBuf;
use syclink_backend::{Runner, StockTools};
use syclink_driver::{Files, Module, Origin, Store, Target, Toolchain};
use syclink_formats::image::Image;
use syclink_link::{Input, Inputs, Linked, Member, Options};

/// A device library's name, and its bitcode for the target.
struct Library<'a>(String, &'a [u8]);

impl Library<'_> {
    fn input(&self) -> Input<'_> {
        Input { name: &self.0, bitcode: self.1 }
    }
}

/// What the link for one target needs, apart from the user's code.
pub struct TargetLink<'a> {
    pub target: &'a Target,
    options: Options,
    libraries: Vec<Library<'a>>,
    bfloat16: Option<[Library<'a>; 2]>,
    tools: StockTools<'a>,
}

impl<'a> TargetLink<'a> {
    pub fn new<'f: 'a>(
        target: &'a Target,
        toolchain: &Toolchain,
        for_syclbin: bool,
        files: &Files<'f>,
        store: &'a Store,
        runner: &'a Runner<'a>,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let mut options = device_options(toolchain, target)?;
        options.opt_level = settings.device_opt_level;
        options.keep_debug(settings.device_debug);
        options.map = settings.map.is_some();
        let linked_in =
            for_syclbin.then(|| options.for_syclbin(target.libraries.first())).flatten().filter(|path| path.exists());
        let open = |paths: &[PathBuf]| {
            let libraries = paths.iter().map(|path| {
                Ok(files.device_library(path, target)?.map(|bitcode| Library(path.display().to_string(), bitcode)))
            });
            libraries.filter_map(Result::transpose).collect::<Result<Vec<_>, Failure>>()
        };
        let bfloat16 = options.bfloat16_libraries().into_iter().flatten().filter(|path| path.exists());
        let bfloat16 = open(&bfloat16.collect::<Vec<_>>())?.try_into().ok();
        let mut post_link = toolchain.post_link(target);
        post_link.arguments.extend(for_syclbin.then(|| "-emit-kernel-names".into()));
        let tools = StockTools::new(runner, tool(&post_link), target.translator.as_ref().map(tool));
        let mut libraries = open(&Vec::from_iter(target.libraries.iter().cloned().chain(linked_in)))?;
        // NVIDIA's math library is in the bitcode of an LLVM with typed pointers.
        for Library(_, bitcode) in libraries.iter_mut().filter(|library| library.0.ends_with("/libdevice.10.bc")) {
            *bitcode = store.keep(tools.upgrade(bitcode)?);
        }
        Ok(Self { target, options, libraries, bfloat16, tools })
    }

    /// Whether the plan names device libraries, and none has code for the target.
    pub fn lacks_libraries(&self) -> bool {
        self.libraries.is_empty() && !self.target.libraries.is_empty()
    }

    /// One result for all modules, or under `-fno-sycl-rdc` one for each.
    pub fn link(&self, modules: &[Module<'_>], delegations: &Delegations) -> Result<Vec<Linked>, Failure> {
        let tools = Permitted { tools: &self.tools, delegations: Some(delegations) };
        let link = |inputs: &Inputs<'_>| Ok::<_, Failure>(syclink_link::link(inputs, &self.options, &tools)?);
        let mut linked = self
            .separate_links(modules)
            .par_iter()
            .map(link)
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        if let [first, _, ..] = &mut linked[..] {
            let taken = modules.iter().filter(|module| module.is_taken()).map(input);
            first.diagnostics.extend(syclink_link::clashes(&Vec::from_iter(taken))?);
        }
        Ok(linked)
    }

    /// The images that the stock tools make of some kernels. If they fail, there are none.
    pub fn by_stock_tools(&self, modules: &[Module<'_>], kernels: &HashSet<&str>) -> Vec<Image> {
        let tools = Permitted { tools: &self.tools, delegations: None };
        let link =
            |inputs| syclink_link::link_by_stock_tools(inputs, &self.options, &tools, &|it| kernels.contains(it));
        self.separate_links(modules).iter().flat_map(link).flatten().collect()
    }

    pub fn allows_imports(&self) -> bool {
        self.options.image_dependencies
    }

    fn separate_links<'m>(&'m self, modules: &'m [Module<'m>]) -> Vec<Inputs<'m>> {
        if !self.target.separate_modules || !modules.iter().any(Module::is_taken) {
            return vec![self.inputs(modules)];
        }
        let taken = modules.iter().filter(|module| module.is_taken());
        taken.map(|module| Inputs { objects: vec![input(module)], ..self.inputs(&[]) }).collect()
    }

    /// Why a symbol, an input or an aspect is part of this link.
    pub fn explain(&self, modules: &[Module<'_>], subject: &str) -> Result<Vec<String>, Failure> {
        Ok(syclink_link::explain(&self.inputs(modules), &self.options, subject)?)
    }

    fn inputs<'m>(&'m self, modules: &'m [Module<'m>]) -> Inputs<'m> {
        let libraries = self.libraries.iter().map(Library::input).collect();
        let bfloat16 = self.bfloat16.as_ref().map(|both| both.each_ref().map(Library::input));
        let mut inputs = Inputs { libraries, bfloat16, ..Inputs::default() };
        for module in modules {
            match module.origin {
                Origin::Object => inputs.objects.push(input(module)),
                Origin::Member { taken } => {
                    inputs.members.push(Member { input: input(module), taken, defined: module.defined.as_deref() });
                }
            }
        }
        inputs
    }
}

fn input<'a>(module: &Module<'a>) -> Input<'a> {
    Input { name: module.name, bitcode: module.bytes }
}
