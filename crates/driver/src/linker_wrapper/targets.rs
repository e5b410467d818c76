//! The plan for a call of `clang-linker-wrapper`.
//!
//! The new offload model leaves most device options to that program. Where it drops or garbles one, the value here
//! is the one that the old model would use.

use super::{BackEndOption, LinkerWrapper, split_option};
use crate::error::{Error, Result};
use crate::linker_line::LinkerLine;
use crate::plan::{self, Compilation, DEFAULT_COMPRESSION_LEVEL, SPIR64};
use crate::{Command, Files, Inputs, Job, Plan, Scratch, Target, stock};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use syclink_cache::Cache;

const POST_LINK_OPTIONS: &str = "-properties -spec-const=native -emit-param-info -symbols -emit-exported-symbols \
    -emit-imported-symbols -lower-esimd -split=auto -split-esimd -emit-only-kernels-as-entry-points";
const TRANSLATOR_OPTIONS: &str =
    "-spirv-debug-info-version=nonsemantic-shader-200 -spirv-allow-unknown-intrinsics=llvm.genx.";
const EXTENSIONS: [(&str, &str); 3] = [
    ("EXT", "shader_atomic_float_add shader_atomic_float_min_max shader_atomic_float16_add"),
    (
        "KHR",
        "bit_instructions cooperative_matrix expect_assume float_controls linkonce_odr no_integer_wrap_decoration \
        non_semantic_info shader_clock uniform_group_instructions",
    ),
    (
        "INTEL",
        "arbitrary_precision_fixed_point arbitrary_precision_floating_point arbitrary_precision_integers \
        arithmetic_fence bfloat16_conversion bindless_images blocking_pipes cache_controls \
        device_side_avc_motion_estimation fast_composite float_controls2 fp_fast_math_mode fpga_argument_interfaces \
        fpga_buffer_location fpga_invocation_pipelining_attributes fpga_latency_control fpga_loop_controls fpga_reg \
        function_pointers global_variable_decorations hw_thread_queries inline_assembly int4 io_pipes joint_matrix \
        kernel_attributes long_composites masked_gather_scatter media_block_io memory_access_aliasing optnone \
        subgroups task_sequence tensor_float32_conversion unstructured_loop_controls variable_length_array \
        vector_compute",
    ),
];
const DEFAULT_JIT_OPTIONS: &str = "-ftarget-register-alloc-mode=pvc:-ze-intel-enable-auto-large-GRF-mode";

impl LinkerWrapper {
    /// The plan for the targets that the options name or the inputs have code for.
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch, cache: &Cache) -> Result<Plan> {
        self.plan_with(Vec::new(), files, scratch, cache)
    }

    /// `modules` stand for those inputs that are bare device code.
    pub(crate) fn plan_with(
        &self,
        modules: Vec<Compilation>,
        files: &Files<'_>,
        scratch: &Scratch,
        cache: &Cache,
    ) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let mut plan = Plan {
            line: self.line.clone(),
            compilations: modules,
            syclbin: self.syclbin,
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
        for id in self.bundle_ids(&inputs)? {
            let name = id.strip_prefix("sycl-").and_then(|triple| triple.split('-').next()).unwrap_or(&id);
            plan::check_target(name).map_err(|error| inputs.blame(&id, error))?;
            let mut code = inputs.device_code().filter(|code| code.id == id);
            let recorded = code.find_map(|code| code.compile_options.as_deref()).unwrap_or(DEFAULT_JIT_OPTIONS);
            plan.targets.push(match plan::is_jit(name) {
                true => self.jit_target(name, &id, recorded),
                false => {
                    let target = self.driver_command(&id).and_then(|command| command.target(&id, scratch, cache));
                    self.common(target.map_err(|error| inputs.blame(&id, error))?)
                }
            });
        }
        plan.check_new_model(&inputs)?;
        Ok(plan)
    }

    /// A link of the old model for one target that is compiled ahead of time. Its plan has the back end's commands.
    fn driver_command(&self, id: &str) -> Result<Command> {
        let triple = id.trim_start_matches("sycl-");
        let mut words = Vec::from(["-fsycl", "-fsycl-link", "-fno-sycl-link-spirv", "-lsycl"].map(String::from));
        words.push(format!("-fsycl-targets={}", plan::target_option(id)));
        for (_, option) in self.for_back_ends.iter().filter(|(start, _)| triple.starts_with(start)) {
            match option {
                BackEndOption::Driver(option) => words.push(option.clone()),
                BackEndOption::Tool(option) => words.extend(["-Xsycl-target-backend".into(), option.clone()]),
                BackEndOption::Linker if triple.starts_with("spir") => {}
                BackEndOption::Linker => return Err(plan::unsupported_target(id)),
            }
        }
        let compiler = stock::program("icpx", self.library_folder.as_deref().map(Path::new));
        let words = Vec::from_iter(words.into_iter().map(OsString::from));
        Command::parse(&compiler.map_err(|_| plan::unsupported_target(id))?, &words)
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
        Target { compression, dump_folder: self.dump_folder.clone(), ..target }
    }

    fn bundle_ids(&self, inputs: &Inputs<'_>) -> Result<BTreeSet<String>> {
        if self.library_folder.is_none() && inputs.device_code().all(|code| !code.id.starts_with("sycl-")) {
            return Err(Error::NoDeviceLink);
        }
        let mut ids = BTreeSet::from_iter(inputs.device_code().filter(|it| it.is_new_model()).map(|it| it.id.clone()));
        for named in self.triples.iter().map(|triple| format!("sycl-{triple}")) {
            // Only the inputs tell the architectures of a triple.
            let found = inputs.device_code().map(|code| &code.id).filter(|id| id.starts_with(&named));
            let found = Vec::from_iter(found.cloned());
            ids.extend(if found.is_empty() && named.starts_with("sycl-spir64-") { vec![named] } else { found });
        }
        if ids.is_empty() {
            ids.extend(inputs.own_targets().into_iter().map(Into::into));
        }
        if ids.is_empty() || inputs.device_code().any(|code| code.id == SPIR64) {
            ids.insert(SPIR64.into());
        }
        Ok(ids)
    }

    pub(super) fn jit_target(&self, name: &str, bundle_id: &str, recorded_options: &str) -> Target {
        let folder = self.library_folder.as_deref().map(Path::new);
        // The driver does not pass on the `-ftarget-` options of a link, but objects record those of their compilation.
        let inherited = recorded_options.split(' ').filter(|option| option.starts_with("-ftarget-"));
        let compile_options = self.debug.then_some("-g").into_iter().chain(inherited);
        let compile_options: Vec<_> = compile_options.chain(self.compile_options.iter().map(String::as_str)).collect();
        // A missing tool matters only if something is delegated to it.
        let tool = |name: &str| stock::program(name, folder).unwrap_or(name.into()).to_string_lossy().into_owned();
        let absolute = self.library_folder.iter().flat_map(std::path::absolute).filter(|it| takes_library_images(it));
        let library_option = absolute.map(|folder| format!("--device-lib-dir={}", folder.display()));
        self.common(Target {
            name: name.into(),
            bundle_id: bundle_id.into(),
            libraries: self.libraries.iter().map(|name| folder.unwrap_or(Path::new("")).join(name)).collect(),
            post_link: Job::new(
                tool("sycl-post-link"),
                POST_LINK_OPTIONS.split(' ').map(String::from).chain(library_option),
            ),
            translator: Some(Job::new(tool("llvm-spirv"), Self::translator_options())),
            compile_options: compile_options.join(" "),
            link_options: self.link_options.join(" "),
            ..Target::default()
        })
    }

    fn translator_options() -> Vec<String> {
        let extensions: String = EXTENSIONS
            .iter()
            .flat_map(|(vendor, names)| names.split(' ').map(move |name| format!(",+SPV_{vendor}_{name}")))
            .collect();
        TRANSLATOR_OPTIONS.split(' ').map(String::from).chain([format!("-spirv-ext=-all{extensions}")]).collect()
    }
}

/// Whether the runtime beside these device libraries takes bfloat16 from images: that of DPC++ 2025.3, or an unknown one.
fn takes_library_images(library_folder: &Path) -> bool {
    const FIRST_DATE: u32 = 20251001;
    let header = std::fs::read_to_string(library_folder.join("../include/sycl/version.hpp")).unwrap_or_default();
    let date =
        header.lines().find_map(|line| line.strip_prefix("#define __SYCL_COMPILER_VERSION ")?.trim().parse().ok());
    date.is_none_or(|date: u32| date >= FIRST_DATE)
}
