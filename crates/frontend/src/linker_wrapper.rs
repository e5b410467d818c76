//! The front end for a call of `clang-linker-wrapper`, the one job of the new offload model's link.
//!
//! Its options are those of `clang/tools/clang-linker-wrapper/LinkerWrapperOpts.td` in intel/llvm.

use crate::compiler::{Planner, check_host};
use crate::device_link::{DeviceLinkOptions, Recipient, TargetOption};
use crate::toolchain;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_formats::syclbin::BundleState;
use syclink_formats::target::Architecture;
use syclink_host::{Files, LinkerLine, find_inputs, response_file};
use syclink_plan::{Error, HostLink, InFile, Output, Plan, Reason, ReleaseVersion, Result};

/// Options that change nothing, or name what the old model finds by itself.
const IGNORED: &str = "bitcode-library builtin-bitcode no-use-sycl-post-link-tool \
    sycl-nvptx-device-libraries use-sycl-post-link-tool wrapper-jobs wrapper-verbose";
/// Options that only the stock program can honour.
const UNSUPPORTED: &str = "arch clang-backend compiler-arg dry-run embed-bitcode linker-arg mllvm \
    offload-opt override-image print-wrapped-module save-temps should-extract \
    sycl-backend-compile-options-from-image sycl-backend-link-options-from-image sycl-embed-ir \
    sycl-module-split-mode sycl-thin-lto triple use-clang-sycl-linker whole-program \
    wrapper-time-trace wrapper-time-trace-granularity";

/// A call of `clang-linker-wrapper`.
#[derive(Debug, Default)]
pub struct LinkerWrapperCall {
    linker: Option<String>,
    line: Vec<String>,
    device_only: bool,
    syclbin: Option<BundleState>,
    device: DeviceLinkOptions,
}

impl LinkerWrapperCall {
    /// The name under which syclink stands in.
    pub const NAME: &str = "clang-linker-wrapper";

    /// Reads the program's own options. The other arguments are the host linker's.
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let words = response_file::expanded(words)?;
        response_file::check_encoding(&words)?;
        let mut call = Self::default();
        for word in words {
            call.read(word)?;
        }
        // Without a linker the call asks for help or is wrong, and the stock program has the
        // answer.
        if call.linker.is_none() && !call.device_only {
            return Err(Error::NoDeviceLink);
        }
        Ok(call)
    }

    fn read(&mut self, word: String) -> Result<()> {
        let (name, value) = split_option(&word);
        let words = || value.split_whitespace().map(String::from);
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        let device = &mut self.device;
        match name {
            "linker-path" => self.linker = Some(value.into()),
            "host-triple" => check_host(value)?,
            "sycl-device-link" => self.device_only = true,
            "syclbin" => {
                self.device_only = true;
                self.syclbin = Some(value.parse().in_file(&word)?);
            }
            "sycl-device-library-location" => device.library_folder = Some(value.into()),
            "sycl-device-libraries" => {
                device
                    .libraries
                    .get_or_insert_default()
                    .extend(value.split_terminator(',').map(Into::into));
            }
            "device-compiler" => self.read_device_option(value, false),
            "device-linker" => self.read_device_option(value, true),
            "cuda-path" => {
                self.add_option("nvptx", Recipient::Driver, &format!("--cuda-path={value}"))
            }
            "cpu-tool-arg" => {
                self.add_option(Architecture::IntelCpu.name(), Recipient::BackEnd, value)
            }
            "gpu-tool-arg" => {
                self.add_option(Architecture::IntelGpu.name(), Recipient::BackEnd, value)
            }
            "sycl-post-link-options" => device.post_link.extend(words()),
            "llvm-spirv-options" => device.translator.extend(words()),
            "sycl-backend-compile-options" => device.compile_options.push(value.into()),
            "sycl-target-link-options" => device.link_options.push(value.into()),
            "sycl-allow-device-image-dependencies" => device.image_dependencies = true,
            "sycl-remove-unused-external-funcs" => device.keep_external_functions = false,
            "no-sycl-remove-unused-external-funcs" => device.keep_external_functions = true,
            "sycl-device-code-split-esimd" => device.mix_esimd = false,
            "no-sycl-device-code-split-esimd" => device.mix_esimd = true,
            "sycl-add-default-spec-consts-image" => device.default_spec_constants_image = true,
            "no-sycl-add-default-spec-consts-image" => device.default_spec_constants_image = false,
            "sycl-rdc" => device.separate_modules = false,
            "no-sycl-rdc" => device.separate_modules = true,
            "sycl-suppress-undefined-func-warnings" => device.hides_undefined_functions = true,
            "sycl-dump-device-code" => device.dump_folder = Some(value.into()),
            "compress" => device.compress = true,
            "compression-level" => {
                let level = value.parse().or(Err("not a number")).in_file(&word)?;
                device.compression_level = Some(level);
            }
            _ if is_among(IGNORED) => {}
            _ if is_among(UNSUPPORTED)
                || name.starts_with("sycl-")
                || name.starts_with("no-sycl-") =>
            {
                return Err(Error::unsupported(
                    Reason::UnknownOption,
                    format_args!("the command has {word}"),
                ));
            }
            _ => self.line.push(word),
        }
        Ok(())
    }

    fn add_option(&mut self, triples: &str, recipient: Recipient, text: &str) {
        self.device.target_options.push(TargetOption {
            triples: triples.into(),
            recipient,
            text: text.into(),
        });
    }

    /// Reads `[KIND:][TRIPLE=]OPTIONS`, the value of `--device-compiler` or `--device-linker`.
    ///
    /// With the kind `sycl`, which came with 2026.2, the options for a SPIR target are those of its
    /// JIT compiler or its back end. All others are for the compiler driver.
    fn read_device_option(&mut self, value: &str, is_for_linker: bool) {
        let is_name = |text: &str| !text.starts_with('-') && !text.contains([' ', '=']);
        let (kind, value) = value
            .split_once(':')
            .filter(|(kind, _)| is_name(kind))
            .unwrap_or(("", value));
        let (triple, option) = value
            .split_once('=')
            .filter(|(triple, _)| is_name(triple))
            .unwrap_or(("", value));
        if !matches!(kind, "" | "sycl") {
            return;
        }
        if !is_for_linker && !triple.is_empty() {
            self.device.triples.insert(triple.into());
        }
        let is_for_back_end = kind == "sycl" && (triple.is_empty() || triple.starts_with("spir"));
        let triples = if is_for_back_end && triple.is_empty() {
            "spir"
        } else {
            triple
        };
        let recipient = match (is_for_back_end, is_for_linker) {
            (true, false) => Recipient::BackEnd,
            (true, true) => Recipient::BackEndLinker,
            (false, false) => Recipient::Driver,
            (false, true) => Recipient::DeviceLinker,
        };
        if matches!(recipient, Recipient::Driver) && option == "-g" {
            self.device.has_debug_information = true;
        }
        self.add_option(triples, recipient, option);
    }

    pub(crate) fn plan(&self, files: &Files<'_>, planner: Planner<'_>) -> Result<Plan> {
        let mut plan = self.plan_without_targets(planner);
        let inputs = find_inputs(&plan, files)?;
        let library_folder = self.device.library_folder.as_deref();
        let is_for_sycl = self.device_only || library_folder.is_some();
        if !is_for_sycl && !inputs.device_code().any(|code| code.id.is_sycl()) {
            return Err(Error::NoDeviceLink);
        }
        let compiler = toolchain::find_compiler(None, library_folder).ok();
        self.device
            .add_targets(&mut plan, &inputs, compiler.as_ref(), planner)?;

        // An older driver lists the device libraries unless the user has turned them all off.
        let lists_libraries = plan
            .compiler
            .as_ref()
            .is_some_and(|compiler| compiler.release.is_before(ReleaseVersion::V2026_2));
        if lists_libraries && self.device.libraries.is_none() {
            for target in &mut plan.targets {
                if target.architecture.is_jit() {
                    target.libraries.clear();
                }
            }
        }
        Ok(plan)
    }

    fn plan_without_targets(&self, planner: Planner<'_>) -> Plan {
        let mut line = self.line.clone();
        if !self.device_only
            && let Some(linker) = self.linker.clone()
        {
            let wrapper_object = planner.scratch.fresh("device.o");
            line.insert(0, wrapper_object.clone());
            let host_link = HostLink {
                linker,
                wrapper_object,
                driver: None,
            };
            return Plan::new(Output::Linked(host_link), line);
        }
        let output = LinkerLine::parse(&line).output;
        let path = PathBuf::from(output.as_deref().unwrap_or("a.out"));
        match self.syclbin {
            Some(state) => Plan::new(Output::Syclbin { path, state }, line),
            None => Plan::new(Output::Wrapper(path), line),
        }
    }

    /// The stock program that syclink stands in for, from the toolchain that `words` name or else
    /// from `PATH`.
    pub fn stock(words: &[OsString]) -> Result<PathBuf> {
        let lossy = || response_file::lossy(words);
        let words = response_file::expand(lossy()).unwrap_or_else(|_| lossy().collect());
        let location = words
            .iter()
            .map(|word| split_option(word))
            .rfind(|(name, _)| *name == "sycl-device-library-location");
        toolchain::find_tool(Self::NAME, location.map(|(_, folder)| Path::new(folder)))
    }
}

/// The name and value of `-name=value` or `--name=value`. A file has neither.
fn split_option(word: &str) -> (&str, &str) {
    let (name, value) = syclink_plan::split_option(word).unwrap_or_default();
    (name, value.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;
    use syclink_plan::{DeviceOptions, Split, Target};

    fn parse(line: &str) -> Result<LinkerWrapperCall> {
        let words = Vec::from_iter(response_file::split(line).into_iter().map(OsString::from));
        LinkerWrapperCall::parse(&words)
    }

    /// A default target of SPIR-V with the call's options.
    fn jit_target(call: &LinkerWrapperCall, recorded: Option<&str>) -> Target {
        let mut target = Target {
            compile_options: "-ftarget-default".into(),
            ..Target::default()
        };
        let options = [
            "-split=auto",
            "-emit-only-kernels-as-entry-points",
            "--device-lib-dir=/old",
        ];
        target.post_link.options = DeviceOptions::parse(options).unwrap();
        call.device.apply_jit_options(&mut target, recorded);
        call.device.apply_common_options(&mut target).unwrap();
        target
    }

    #[test]
    fn separates_its_options_from_the_linkers() {
        let wrapper = parse(
            "--linker-path=ld --device-compiler=spir64-u-u=-g '--sycl-backend-compile-options=-a \
            -b' -o app a.o -v '--sycl-post-link-options=-split=kernel -O2' \
            -sycl-allow-device-image-dependencies -compress --compress-debug-sections=zlib \
            -sycl-device-libraries=x.o,y.o --sycl-device-library-location=/lib",
        )
        .unwrap();
        assert_eq!(
            wrapper.line,
            ["-o", "app", "a.o", "-v", "--compress-debug-sections=zlib"]
        );
        let target = jit_target(&wrapper, Some("-g -ftarget-compile-fast -a"));
        assert_eq!(
            (&*target.compile_options, target.compression),
            ("-g -ftarget-compile-fast -a -b", Some(10))
        );
        assert_eq!(
            target.libraries,
            ["/lib/x.o", "/lib/y.o"].map(PathBuf::from)
        );
        let options = target.post_link.options;
        assert_eq!(
            (options.split, options.bfloat16_folder),
            (Some(Split::PerKernel), Some("/lib".into()))
        );
        assert!(options.image_dependencies && !options.kernels_only);
    }

    #[test]
    fn gives_the_jit_compiler_the_options_for_its_triple() {
        let wrapper = parse(
            "--linker-path=ld '--device-compiler=sycl:spir64-unknown-unknown=-ftarget-default \
            -DA=a:b' --device-compiler=sycl:-all \
            --device-compiler=sycl:spir64_gen-unknown-unknown=-other \
            --device-compiler=openmp:spir64=-other \
            --device-linker=sycl:spir64-unknown-unknown=-link -no-sycl-rdc",
        );
        let target = jit_target(&wrapper.unwrap(), None);
        assert_eq!(
            (&*target.compile_options, &*target.link_options),
            ("-ftarget-default -DA=a:b -all", "-link")
        );
        assert!(target.separate_modules);
    }

    #[test]
    fn hands_over_options_that_it_cannot_honour() {
        for option in ["-sycl-fast", "--dry-run", "--use-clang-sycl-linker"] {
            let result = parse(&format!("--linker-path=ld {option}"));
            assert!(
                matches!(
                    result,
                    Err(Error::Unsupported {
                        reason: Reason::UnknownOption,
                        ..
                    })
                ),
                "{option}"
            );
        }
    }
}
