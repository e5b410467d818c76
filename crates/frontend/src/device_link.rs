//! A device link that no compiler command describes.
//!
//! `clang-linker-wrapper` and `syclink link` name only some options. The rest are those that the
//! compiler's old offload model would use, since the new one drops or garbles many.

use crate::arguments::DriverArguments;
use crate::compiler::{Planner, Query, check_new_model_targets};
use std::collections::BTreeSet;
use std::path::PathBuf;
use syclink_formats::target::{Architecture, TargetId};
use syclink_host::Inputs;
use syclink_plan::{
    Compiler, DeviceOptions, Error, Invocation, Plan, PostLink, Result, SpecConstantMode, Split,
    Target,
};

/// The compile options that the images of every release from 2025.1 to 2026.2 carry.
const DEFAULT_COMPILE_OPTIONS: &str =
    "-ftarget-register-alloc-mode=pvc:-ze-intel-enable-auto-large-GRF-mode";
/// For a link without a compiler. Only syclink's own emitter reads these, and it uses an extension
/// only for code that cannot do without.
const DEFAULT_TRANSLATOR_OPTIONS: [&str; 3] = [
    "-spirv-max-version=1.5",
    "-spirv-debug-info-version=nonsemantic-shader-200",
    "-spirv-ext=+all",
];

/// An option for the tools of some targets.
#[derive(Debug)]
pub(crate) struct TargetOption {
    /// The start of the triples that it is for.
    pub triples: String,
    pub recipient: Recipient,
    pub text: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Recipient {
    /// The compiler driver, which then chooses the back end's options.
    Driver,
    /// The back end or the JIT compiler, as after `-Xsycl-target-backend`.
    BackEnd,
    /// Their linker, as after `-Xsycl-target-linker`.
    BackEndLinker,
    /// The new model's device linker, which the old one lacks.
    DeviceLinker,
}

/// The options that are given for a device link.
#[derive(Debug, Default)]
pub(crate) struct DeviceLinkOptions {
    /// The triples that the options name.
    pub triples: BTreeSet<String>,
    pub split: Option<Split>,
    pub library_folder: Option<PathBuf>,
    /// The names of the device libraries, unless the compiler is to choose them.
    pub libraries: Option<Vec<String>>,
    pub target_options: Vec<TargetOption>,
    pub has_debug_information: bool,
    /// The user's own arguments for `sycl-post-link`. They override all others.
    pub post_link: Vec<String>,
    /// The user's own arguments for `llvm-spirv`.
    pub translator: Vec<String>,
    pub compile_options: Vec<String>,
    pub link_options: Vec<String>,
    pub image_dependencies: bool,
    pub keep_external_functions: bool,
    pub mix_esimd: bool,
    pub separate_modules: bool,
    pub default_spec_constants_image: bool,
    pub hides_undefined_functions: bool,
    pub compress: bool,
    pub compression_level: Option<i32>,
    pub dump_folder: Option<PathBuf>,
}

impl DeviceLinkOptions {
    /// Adds to `plan` the targets that the options name or the inputs have code for.
    pub fn add_targets(
        &self,
        plan: &mut Plan,
        inputs: &Inputs<'_>,
        compiler: Option<&PathBuf>,
        planner: Planner<'_>,
    ) -> Result<()> {
        plan.runtime.clone_from(&inputs.runtime);
        plan.library_folder.clone_from(&self.library_folder);
        plan.checks_targets = true;
        for id in self.target_ids(plan, inputs)? {
            let defaults = self.default_target(&id, compiler, planner);
            let (mut target, compiler) = defaults.map_err(|error| inputs.blame(&id, error))?;
            if target.architecture.is_jit() {
                let mut code = inputs.device_code().filter(|code| code.id == id);
                let recorded = code.find_map(|code| code.compile_options.as_deref());
                self.apply_jit_options(&mut target, recorded);
            }
            self.apply_common_options(&mut target)?;
            plan.targets.push(target);
            plan.compiler = compiler;
        }
        check_new_model_targets(plan, inputs)
    }

    fn target_ids(&self, plan: &Plan, inputs: &Inputs<'_>) -> Result<BTreeSet<TargetId>> {
        let present = BTreeSet::from_iter(inputs.device_code().map(|code| &code.id));
        let of_new_model = inputs.device_code().filter(|code| code.is_new_model());
        let mut ids = BTreeSet::from_iter(of_new_model.map(|code| code.id.clone()));
        for triple in &self.triples {
            // Only the inputs show the devices of a triple.
            let named = TargetId::of_triple(triple);
            let mut found = present
                .iter()
                .filter(|id| id.as_str().starts_with(named.as_str()))
                .peekable();
            if found.peek().is_some() {
                ids.extend(found.map(|&id| id.clone()));
            } else if named.architecture() == Some(Architecture::Spir64) {
                ids.insert(named.clone());
            }
        }
        if ids.is_empty() || plan.host_link().is_none() && self.triples.is_empty() {
            ids.extend(inputs.own_targets()?.into_iter().cloned());
        }
        if ids.is_empty() || present.iter().any(|id| id.is_default()) {
            ids.insert(TargetId::default());
        }
        Ok(ids)
    }

    /// How the compiler's old model links the code for `id`.
    fn default_target(
        &self,
        id: &TargetId,
        compiler: Option<&PathBuf>,
        planner: Planner<'_>,
    ) -> Result<(Target, Option<Compiler>)> {
        let unsupported = || Error::unsupported_target(id);
        let architecture = id.architecture().ok_or_else(unsupported)?;
        let Some(compiler) = compiler else {
            if !architecture.is_jit() {
                return Err(unsupported());
            }
            return Ok((self.target_without_compiler(architecture, id), None));
        };

        let arguments = self.compiler_arguments(architecture, id)?;
        let plan = match Query::new(compiler, &arguments, planner)?.plan(&BTreeSet::from([id])) {
            Err(Error::Rejected { .. }) if !id.is_default() => return Err(unsupported()),
            plan => plan?,
        };
        let target = plan
            .targets
            .into_iter()
            .find(|target| target.id == *id)
            .ok_or_else(unsupported)?;
        Ok((target, plan.compiler))
    }

    fn compiler_arguments(
        &self,
        architecture: Architecture,
        id: &TargetId,
    ) -> Result<DriverArguments> {
        let mut words = Vec::from(
            ["-fsycl", "-fsycl-link", "-fno-sycl-link-spirv", "-lsycl"].map(String::from),
        );
        words.push(format!("-fsycl-targets={}", id.option_value()));
        if let Some(split) = self.split {
            words.push(format!(
                "-fsycl-device-code-split={}",
                split.compiler_value()
            ));
        }
        // A JIT target gets its options later, so that the probe stays the same and the cache
        // has the answer.
        if architecture.is_jit() {
            return Ok(DriverArguments::group(words));
        }
        for TargetOption {
            recipient, text, ..
        } in self.options_for(id)
        {
            match recipient {
                Recipient::Driver => words.push(text.clone()),
                Recipient::BackEnd => words.extend(["-Xsycl-target-backend".into(), text.clone()]),
                Recipient::BackEndLinker => {
                    words.extend(["-Xsycl-target-linker".into(), text.clone()])
                }
                Recipient::DeviceLinker if architecture.takes_spirv() => {}
                Recipient::DeviceLinker => return Err(Error::unsupported_target(id)),
            }
        }
        Ok(DriverArguments::group(words))
    }

    /// SPIR-V can be linked on a machine that has the device libraries and no compiler to ask.
    fn target_without_compiler(&self, architecture: Architecture, id: &TargetId) -> Target {
        // Every image gets all properties that a JIT compiler's runtime reads.
        let options = DeviceOptions {
            split: Some(self.split.unwrap_or(Split::Auto)),
            spec_constants: Some(SpecConstantMode::Native),
            bfloat16_folder: Some(".".into()),
            kernels_only: true,
            split_esimd: true,
            lower_esimd: true,
            device_globals: true,
            parameter_info: true,
            exported_symbols: true,
            imported_symbols: true,
            ..DeviceOptions::default()
        };
        // These names are no programs: delegation fails with one of them in its message.
        let missing = |tool| format!("the {tool} of DPC++");
        Target {
            architecture,
            id: id.clone(),
            post_link: PostLink {
                program: missing("sycl-post-link"),
                options,
            },
            translator: Some(Invocation::new(
                missing("llvm-spirv"),
                DEFAULT_TRANSLATOR_OPTIONS,
            )),
            compile_options: DEFAULT_COMPILE_OPTIONS.into(),
            ..Target::default()
        }
    }

    fn options_for(&self, id: &TargetId) -> impl Iterator<Item = &TargetOption> {
        self.target_options
            .iter()
            .filter(|option| id.triple_and_device().starts_with(&option.triples))
    }

    /// `recorded` are the options that the first object of the new model was compiled with.
    pub fn apply_jit_options(&self, target: &mut Target, recorded: Option<&str>) {
        let mut given = self.compile_options.clone();
        let mut link_options = self.link_options.clone();
        for option in self.options_for(&target.id) {
            match option.recipient {
                Recipient::BackEnd => given.push(option.text.clone()),
                Recipient::BackEndLinker => link_options.push(option.text.clone()),
                Recipient::Driver | Recipient::DeviceLinker => {}
            }
        }
        let mut compile_options = Vec::new();
        if self.has_debug_information {
            compile_options.push("-g");
        }
        // Before 2026.2 the driver does not pass on the `-ftarget-` options of a link, but objects
        // record their own.
        let inherited = recorded.unwrap_or(&target.compile_options).split(' ');
        compile_options.extend(inherited.filter(|option| option.starts_with("-ftarget-")));
        let given_words = Vec::from_iter(given.iter().flat_map(|text| text.split(' ')));
        compile_options.retain(|option| !given_words.contains(option));
        compile_options.extend(given.iter().map(String::as_str));
        target.compile_options = compile_options.join(" ");
        target.link_options = link_options.join(" ");

        let folder = self.library_folder.clone().unwrap_or_default();
        if let Some(names) = &self.libraries {
            target.libraries = names.iter().map(|name| folder.join(name)).collect();
        }
        if let Some(bfloat16_folder) = &mut target.post_link.options.bfloat16_folder
            && let Ok(folder) = std::path::absolute(folder)
        {
            *bfloat16_folder = folder;
        }
    }

    /// Applies the options that concern every target.
    pub fn apply_common_options(&self, target: &mut Target) -> Result<()> {
        let options = &mut target.post_link.options;
        options.image_dependencies |= self.image_dependencies;
        options.default_spec_constants_image |= self.default_spec_constants_image;
        options.hides_undefined_functions |= self.hides_undefined_functions;
        if self.mix_esimd {
            options.split_esimd = false;
        }
        if self.keep_external_functions || self.image_dependencies {
            options.kernels_only = false;
        }
        for word in &self.post_link {
            options.apply(word)?;
        }
        if let Some(translator) = &mut target.translator {
            let mut added = self.translator.clone();
            added.retain(|option| !translator.has(option));
            translator.arguments.extend(added);
        }
        let level = self
            .compression_level
            .unwrap_or(Target::DEFAULT_COMPRESSION_LEVEL);
        target.compression = self.compress.then_some(level);
        target.dump_folder.clone_from(&self.dump_folder);
        target.separate_modules = self.separate_modules;
        Ok(())
    }
}
