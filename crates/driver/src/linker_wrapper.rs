//! Reads a plan from the arguments of `clang-linker-wrapper`.
//!
//! The new offload model leaves most device options to that program. Where it drops or garbles one, the value here
//! is the one that the old model would use.

use crate::error::{Error, Result};
use crate::linker_line::LinkerLine;
use crate::plan::{self, DEFAULT_COMPRESSION_LEVEL, SPIR64};
use crate::{Files, Inputs, Job, Plan, Scratch, Target, response_file, stock};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const POST_LINK_OPTIONS: &str = "-properties -spec-const=native -emit-param-info -symbols -emit-exported-symbols \
    -emit-imported-symbols -lower-esimd";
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

/// Options that change nothing for a SPIR-V target.
const IGNORED: &str = "bitcode-library builtin-bitcode cpu-tool-arg cuda-path device-linker gpu-tool-arg \
    no-use-sycl-post-link-tool sycl-nvptx-device-libraries use-sycl-post-link-tool wrapper-jobs wrapper-verbose";
/// Options that only the stock program can honour.
const UNSUPPORTED: &str = "arch clang-backend compiler-arg dry-run embed-bitcode linker-arg mllvm offload-opt \
    override-image print-wrapped-module save-temps should-extract sycl-backend-compile-options-from-image \
    sycl-backend-link-options-from-image sycl-embed-ir sycl-module-split-mode sycl-thin-lto syclbin triple \
    whole-program wrapper-time-trace wrapper-time-trace-granularity";

/// A call of `clang-linker-wrapper`.
#[derive(Debug, Default)]
pub struct LinkerWrapper {
    linker: Option<String>,
    line: Vec<String>,
    device_only: bool,
    library_folder: Option<String>,
    libraries: Vec<String>,
    /// The targets that options name.
    triples: BTreeSet<String>,
    debug: bool,
    post_link: Vec<String>,
    translator: Vec<String>,
    compile_options: Vec<String>,
    link_options: Vec<String>,
    image_dependencies: bool,
    keep_external_functions: bool,
    mix_esimd: bool,
    default_spec_constants: bool,
    compress: bool,
    compression_level: Option<i32>,
    dump_folder: Option<PathBuf>,
}

impl LinkerWrapper {
    /// The name under which syclink stands in.
    pub const NAME: &str = "clang-linker-wrapper";

    /// Reads the program's own options. The other arguments are the host linker's.
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let words = response_file::expand(response_file::lossy(words))?;
        response_file::check_encoding(&words)?;
        let mut wrapper = Self::default();
        words.into_iter().try_for_each(|word| wrapper.read(word))?;
        // Without a linker the call asks for help or is wrong, and the stock program has the answer.
        if wrapper.linker.is_none() && !wrapper.device_only { Err(Error::NoDeviceLink) } else { Ok(wrapper) }
    }

    fn read(&mut self, word: String) -> Result<()> {
        let (name, value) = split_option(&word);
        let words = || value.split_whitespace().map(String::from);
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        match name {
            "linker-path" => self.linker = Some(value.into()),
            "host-triple" => plan::check_host(value)?,
            "sycl-device-link" => self.device_only = true,
            "sycl-device-library-location" => self.library_folder = Some(value.into()),
            "sycl-device-libraries" => self.libraries.extend(value.split_terminator(',').map(Into::into)),
            "device-compiler" => {
                let scoped = value.split_once('=').filter(|_| !value.starts_with('-'));
                self.triples.extend(scoped.map(|(triple, _)| triple.into()));
                self.debug |= scoped.map_or(value, |(_, option)| option) == "-g";
            }
            "sycl-post-link-options" => self.post_link.extend(words()),
            "llvm-spirv-options" => self.translator.extend(words()),
            "sycl-backend-compile-options" => self.compile_options.push(value.into()),
            "sycl-target-link-options" => self.link_options.push(value.into()),
            "sycl-allow-device-image-dependencies" => self.image_dependencies = true,
            "sycl-remove-unused-external-funcs" => self.keep_external_functions = false,
            "no-sycl-remove-unused-external-funcs" => self.keep_external_functions = true,
            "sycl-device-code-split-esimd" => self.mix_esimd = false,
            "no-sycl-device-code-split-esimd" => self.mix_esimd = true,
            "sycl-add-default-spec-consts-image" => self.default_spec_constants = true,
            "no-sycl-add-default-spec-consts-image" => self.default_spec_constants = false,
            "sycl-dump-device-code" => self.dump_folder = Some(value.into()),
            "compress" => self.compress = true,
            "compression-level" => {
                self.compression_level = Some(value.parse().map_err(|_| Error::file(&word, "not a number"))?);
            }
            _ if is_among(IGNORED) => {}
            _ if is_among(UNSUPPORTED) => {
                let reason = if name == "syclbin" { "syclbin" } else { "unknown-option" };
                return Err(Error::unsupported(reason, format_args!("the command has {word}")));
            }
            _ if name.starts_with("sycl-") || name.starts_with("no-sycl-") => {
                return Err(Error::file(word, "unknown option"));
            }
            _ => self.line.push(word),
        }
        Ok(())
    }

    /// The plan for the targets that the options name or the inputs have code for.
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let mut plan = Plan { line: self.line.clone(), ..Plan::default() };
        if self.device_only {
            plan.device_object = LinkerLine::parse(&self.line).output.unwrap_or_else(|| "a.out".into());
        } else {
            plan.linker.clone_from(&self.linker);
            plan.device_object = scratch.fresh("device.o");
            plan.line.insert(0, plan.device_object.clone());
        }
        let inputs = Inputs::find(&plan, files)?;
        let recorded = inputs.device_code().find_map(|code| code.compile_options.as_deref());
        for id in self.bundle_ids(&inputs)? {
            plan.targets.push(self.target(id, recorded.unwrap_or(DEFAULT_JIT_OPTIONS))?);
        }
        Ok(plan)
    }

    fn bundle_ids(&self, inputs: &Inputs<'_>) -> Result<BTreeSet<String>> {
        if self.library_folder.is_none() && inputs.device_code().all(|code| !code.id.starts_with("sycl-")) {
            return Err(Error::NoDeviceLink);
        }
        let mut ids: BTreeSet<String> = self.triples.iter().map(|triple| format!("sycl-{triple}")).collect();
        ids.extend(inputs.device_code().filter(|code| code.is_new_model()).map(|code| code.id.clone()));
        // Old-model libraries such as oneMKL carry code for targets that a link has to ask for.
        if ids.is_empty() {
            ids.extend(inputs.objects().flat_map(|object| &object.parts.device).map(|code| code.id.clone()));
        }
        if ids.is_empty() || inputs.device_code().any(|code| code.id == SPIR64) {
            ids.insert(SPIR64.into());
        }
        Ok(ids)
    }

    fn target(&self, bundle_id: String, recorded_options: &str) -> Result<Target> {
        let name = bundle_id.strip_prefix("sycl-").and_then(|triple| triple.split('-').next()).unwrap_or(&bundle_id);
        plan::check_target(name)?;
        let folder = self.library_folder.as_deref().map(Path::new);
        // The driver does not pass on the `-ftarget-` options of a link, but objects record those of their compilation.
        let inherited = recorded_options.split(' ').filter(|option| option.starts_with("-ftarget-"));
        let compile_options = self.debug.then_some("-g").into_iter().chain(inherited);
        let compile_options: Vec<_> = compile_options.chain(self.compile_options.iter().map(String::as_str)).collect();
        // A missing tool matters only if something is delegated to it.
        let tool = |name: &str| stock::program(name, folder).unwrap_or(name.into()).to_string_lossy().into_owned();
        Ok(Target {
            name: name.into(),
            libraries: self.libraries.iter().map(|name| folder.unwrap_or(Path::new("")).join(name)).collect(),
            post_link: Job::new(tool("sycl-post-link"), self.post_link_options()),
            translator: Job::new(tool("llvm-spirv"), self.translator_options()),
            compile_options: compile_options.join(" "),
            link_options: self.link_options.join(" "),
            compression: self.compress.then(|| self.compression_level.unwrap_or(DEFAULT_COMPRESSION_LEVEL)),
            separate_modules: false,
            dump_folder: self.dump_folder.clone(),
            bundle_id,
        })
    }

    fn post_link_options(&self) -> Vec<String> {
        let is_given =
            |option: &str| self.post_link.iter().any(|given| split_option(given).0 == split_option(option).0);
        let optional = [
            ("-split=auto", true),
            ("-split-esimd", !self.mix_esimd),
            ("-emit-only-kernels-as-entry-points", !self.keep_external_functions && !self.image_dependencies),
            ("-allow-device-image-dependencies", self.image_dependencies),
            ("-generate-device-image-default-spec-consts", self.default_spec_constants),
        ];
        let own = POST_LINK_OPTIONS.split(' ').chain(optional.iter().filter(|(_, on)| *on).map(|(option, _)| *option));
        let folder = self.library_folder.iter().flat_map(std::path::absolute);
        let own = own.map(String::from).chain(folder.map(|folder| format!("--device-lib-dir={}", folder.display())));
        own.filter(|option| !is_given(option)).chain(self.post_link.iter().cloned()).collect()
    }

    fn translator_options(&self) -> Vec<String> {
        let extensions: String = EXTENSIONS
            .iter()
            .flat_map(|(vendor, names)| names.split(' ').map(move |name| format!(",+SPV_{vendor}_{name}")))
            .collect();
        let own = TRANSLATOR_OPTIONS.split(' ').map(String::from).chain([format!("-spirv-ext=-all{extensions}")]);
        own.chain(self.translator.iter().cloned()).collect()
    }

    /// The stock program that syclink stands in for, from the toolchain that `words` name or else from `PATH`.
    pub fn stock(words: &[OsString]) -> Result<PathBuf> {
        let lossy = || response_file::lossy(words);
        let words = response_file::expand(lossy()).unwrap_or_else(|_| lossy().collect());
        let location =
            words.iter().map(|word| split_option(word)).rfind(|(name, _)| *name == "sycl-device-library-location");
        stock::program(Self::NAME, location.map(|(_, folder)| Path::new(folder)))
    }
}

/// The name and value of `-name=value` or `--name=value`. A file has neither.
fn split_option(word: &str) -> (&str, &str) {
    let option = word.strip_prefix("--").or_else(|| word.strip_prefix('-')).unwrap_or_default();
    option.split_once('=').unwrap_or((option, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<LinkerWrapper> {
        LinkerWrapper::parse(&response_file::split(line).into_iter().map(Into::into).collect::<Vec<_>>())
    }

    #[test]
    fn separates_its_options_from_the_linkers() {
        let wrapper = parse(
            "--linker-path=ld --device-compiler=spir64-u-u=-g '--sycl-backend-compile-options=-a -b' -o app a.o -v \
            '--sycl-post-link-options=-split=kernel -O2' -sycl-allow-device-image-dependencies -compress \
            --compress-debug-sections=zlib -sycl-device-libraries=x.o,y.o --sycl-device-library-location=/lib",
        )
        .unwrap();
        assert_eq!(wrapper.line, ["-o", "app", "a.o", "-v", "--compress-debug-sections=zlib"]);
        let target = wrapper.target(SPIR64.into(), "-g -ftarget-compile-fast -a").unwrap();
        assert_eq!((&*target.compile_options, target.compression), ("-g -ftarget-compile-fast -a -b", Some(10)));
        assert_eq!(target.libraries, ["/lib/x.o", "/lib/y.o"].map(PathBuf::from));
        let has = |option| target.post_link.has(option);
        assert!(has("-split=kernel") && has("-allow-device-image-dependencies") && has("--device-lib-dir=/lib"));
        assert!(!has("-split=auto") && !has("-emit-only-kernels-as-entry-points"));
    }

    #[test]
    fn names_options_that_it_cannot_honour() {
        assert_eq!(parse("--linker-path=ld -sycl-fast").unwrap_err().to_string(), "-sycl-fast: unknown option");
        assert!(matches!(parse("--linker-path=ld --syclbin=input"), Err(Error::Unsupported { reason: "syclbin", .. })));
    }
}
