//! The plan for a call of `clang-linker-wrapper`.
//!
//! The new offload model leaves most device options to that program. Where it drops or garbles one, the value here
//! is the one that the old model would use.

use super::{BackEndOption, LinkerWrapper, split_option};
use crate::error::{Error, Result};
use crate::linker_line::LinkerLine;
use crate::plan::{self, Compilation, DEFAULT_COMPRESSION_LEVEL, SPIR64};
use crate::toolchain::search;
use crate::{Command, Compiler, Files, Inputs, Job, KeptPlans, Plan, Scratch, Target, Version};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Where the defaults of a link come from.
pub(crate) struct Defaults {
    /// The compiler whose old model is asked for them, if one was found.
    pub compiler: Option<PathBuf>,
    /// The value of `-fsycl-device-code-split`.
    pub split: Option<&'static str>,
}

impl LinkerWrapper {
    /// The plan for the targets that the options name or the inputs have code for.
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch, plans: &KeptPlans<'_>) -> Result<Plan> {
        let compiler = search::compiler(None, self.library_folder.as_deref().map(Path::new)).ok();
        let mut plan = self.plan_with(Vec::new(), &Defaults { compiler, split: None }, files, scratch, plans)?;
        // An older driver lists the device libraries unless the user has turned them all off.
        let lists_libraries = plan.compiler.as_ref().is_some_and(|it| it.release.is_before(Version::V2026_2));
        if lists_libraries && self.libraries.is_none() {
            for target in plan.targets.iter_mut().filter(|target| plan::is_jit(&target.name)) {
                target.libraries.clear();
            }
        }
        Ok(plan)
    }

    /// `modules` stand for those inputs that are bare device code.
    pub(crate) fn plan_with(
        &self,
        modules: Vec<Compilation>,
        defaults: &Defaults,
        files: &Files<'_>,
        scratch: &Scratch,
        plans: &KeptPlans<'_>,
    ) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let mut plan = Plan {
            line: self.line.clone(),
            compilations: modules,
            syclbin: self.syclbin,
            library_folder: self.library_folder.as_ref().map(Into::into),
            checks_targets: true,
            ..Plan::default()
        };
        if self.device_only {
            plan.device_object = LinkerLine::parse(&self.line).output.unwrap_or_else(|| "a.out".into());
        } else {
            plan.linker.clone_from(&self.linker);
            plan.device_object = scratch.fresh("device.o");
            plan.line.insert(0, plan.device_object.clone());
        }
        let inputs = Inputs::find(&plan, files)?;
        plan.runtime.clone_from(&inputs.runtime);
        for id in self.bundle_ids(&inputs)? {
            let (target, compiler) =
                self.old_model(&id, defaults, scratch, plans).map_err(|it| inputs.blame(&id, it))?;
            let mut code = inputs.device_code().filter(|code| code.id == id);
            let recorded = code.find_map(|code| code.compile_options.as_deref());
            let is_jit = plan::is_jit(&target.name);
            plan.targets.push(if is_jit { self.jit_target(target, recorded) } else { self.common(target) });
            plan.compiler = compiler;
        }
        plan.check_new_model(&inputs)?;
        Ok(plan)
    }

    /// How the compiler's old model links the code with the bundle id `id`.
    fn old_model(
        &self,
        id: &str,
        defaults: &Defaults,
        scratch: &Scratch,
        plans: &KeptPlans<'_>,
    ) -> Result<(Target, Option<Compiler>)> {
        let triple = id.trim_start_matches("sycl-");
        let name = triple.split('-').next().filter(|_| triple != id).unwrap_or(id);
        plan::check_target(name)?;
        let Some(compiler) = &defaults.compiler else {
            return match plan::is_jit(name) {
                true => Ok((Target::without_compiler(name, id, defaults.split), None)),
                false => Err(plan::unsupported_target(id)),
            };
        };
        let mut words = Vec::from(["-fsycl", "-fsycl-link", "-fno-sycl-link-spirv", "-lsycl"].map(String::from));
        words.push(format!("-fsycl-targets={}", plan::target_option(id)));
        words.extend(defaults.split.map(|split| format!("-fsycl-device-code-split={split}")));
        // A JIT target gets its options as text, so the question stays the same and the cache has the answer.
        for option in self.options_for(id).filter(|_| !plan::is_jit(name)) {
            match option {
                BackEndOption::Driver(option) => words.push(option.clone()),
                BackEndOption::Tool(option) => words.extend(["-Xsycl-target-backend".into(), option.clone()]),
                BackEndOption::ToolLinker(option) => words.extend(["-Xsycl-target-linker".into(), option.clone()]),
                BackEndOption::Linker if triple.starts_with("spir") => {}
                BackEndOption::Linker => return Err(plan::unsupported_target(id)),
            }
        }
        let words = Vec::from_iter(words.into_iter().map(OsString::from));
        Command::parse(compiler, &words)?.target(id, scratch, plans)
    }

    fn options_for(&self, id: &str) -> impl Iterator<Item = &BackEndOption> {
        let triple = id.trim_start_matches("sycl-");
        self.for_back_ends.iter().filter(move |(start, _)| triple.starts_with(start)).map(|(_, option)| option)
    }

    /// Applies the options that concern every target to what the old model would do by default.
    fn common(&self, mut target: Target) -> Target {
        let optional = [
            ("-split-esimd", self.mix_esimd),
            ("-emit-only-kernels-as-entry-points", self.keep_external_functions || self.image_dependencies),
        ];
        let is_given =
            |option: &str| self.post_link.iter().any(|given| split_option(given).0 == split_option(option).0);
        let options = &mut target.post_link.arguments;
        options.extend(self.image_dependencies.then(|| "-allow-device-image-dependencies".into()));
        options.extend(self.default_spec_constants.then(|| "-generate-device-image-default-spec-consts".into()));
        options.retain(|option| !is_given(option) && !optional.contains(&(option, true)));
        // The stock program takes one level.
        if self.post_link.iter().any(|option| option.starts_with("-O")) {
            options.retain(|option| !option.starts_with("-O"));
        }
        options.extend(self.post_link.iter().cloned());
        if let Some(Job { arguments, .. }) = &mut target.translator {
            let added = Vec::from_iter(self.translator.iter().filter(|option| !arguments.contains(option)).cloned());
            arguments.extend(added);
        }
        let compression = self.compress.then(|| self.compression_level.unwrap_or(DEFAULT_COMPRESSION_LEVEL));
        let (dump_folder, separate_modules) = (self.dump_folder.clone(), self.separate_modules);
        Target { compression, dump_folder, separate_modules, ..target }
    }

    fn bundle_ids(&self, inputs: &Inputs<'_>) -> Result<BTreeSet<String>> {
        let is_for_sycl = self.device_only || self.library_folder.is_some();
        if !is_for_sycl && inputs.device_code().all(|code| !code.id.starts_with("sycl-")) {
            return Err(Error::NoDeviceLink);
        }
        let mut ids = BTreeSet::from_iter(inputs.device_code().filter(|it| it.is_new_model()).map(|it| it.id.clone()));
        for named in self.triples.iter().map(|triple| format!("sycl-{triple}")) {
            // Only the inputs tell the architectures of a triple.
            let found = inputs.device_code().map(|code| &code.id).filter(|id| id.starts_with(&named));
            let found = Vec::from_iter(found.cloned());
            ids.extend(if found.is_empty() && named.starts_with("sycl-spir64-") { vec![named] } else { found });
        }
        if ids.is_empty() || self.device_only && self.triples.is_empty() {
            ids.extend(inputs.own_targets()?.into_iter().map(Into::into));
        }
        if ids.is_empty() || inputs.device_code().any(|code| code.id == SPIR64) {
            ids.insert(SPIR64.into());
        }
        Ok(ids)
    }

    /// `recorded` are the options that the first object of the new model was compiled with.
    pub(super) fn jit_target(&self, mut target: Target, recorded: Option<&str>) -> Target {
        let (mut given, mut link_options) = (self.compile_options.clone(), self.link_options.clone());
        for option in self.options_for(&target.bundle_id) {
            match option {
                BackEndOption::Tool(option) => given.push(option.clone()),
                BackEndOption::ToolLinker(option) => link_options.push(option.clone()),
                BackEndOption::Driver(_) | BackEndOption::Linker => {}
            }
        }
        // Before 2026.2 the driver does not pass on the `-ftarget-` options of a link, but objects record their own.
        let inherited = recorded.unwrap_or(&target.compile_options).split(' ').filter(|it| it.starts_with("-ftarget-"));
        let mut compile_options = Vec::from_iter(self.debug.then_some("-g").into_iter().chain(inherited));
        compile_options.retain(|option| !given.iter().flat_map(|it| it.split(' ')).any(|word| word == *option));
        compile_options.extend(given.iter().map(String::as_str));
        target.compile_options = compile_options.join(" ");
        target.link_options = link_options.join(" ");

        let folder = Path::new(self.library_folder.as_deref().unwrap_or_default());
        if let Some(names) = &self.libraries {
            target.libraries = names.iter().map(|name| folder.join(name)).collect();
        }
        if let Ok(folder) = std::path::absolute(folder) {
            for option in target.post_link.arguments.iter_mut().filter(|it| split_option(it).0 == "device-lib-dir") {
                *option = format!("--device-lib-dir={}", folder.display());
            }
        }
        self.common(target)
    }
}
