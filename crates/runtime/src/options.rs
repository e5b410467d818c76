//! The options for a device's compiler.

use crate::description::{Backend, Description};
use crate::image::Image;
use syclink_formats::property::{IS_ESIMD, MISC};

const REGISTERS_OF_DEVICE: &str = "-ftarget-register-alloc-mode=";
const COMPILE_FAST: &str = "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'";

/// What a device's compiler and its linker are given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct BuildOptions {
    pub compile: String,
    pub link: String,
}

impl BuildOptions {
    pub(crate) fn of(image: &Image, device: &Description) -> Self {
        // A CUDA module takes no options, and other native code has had its own.
        if !image.is_spirv() {
            return Self::default();
        }
        let number = |key| image.property(MISC, key).and_then(|value| value.integer());
        let is_esimd = number(IS_ESIMD) == Some(1);
        let is_level_zero = device.backend == Backend::LevelZero;
        let level = match number("optLevel") {
            _ if is_esimd => "",
            Some(0) if is_level_zero => "-ze-opt-disable",
            Some(0) => "-cl-opt-disable",
            Some(_) if is_level_zero => "-ze-opt-level=2",
            _ => "",
        };
        let registers = match (number("sycl-grf-size"), number("sycl-register-alloc-mode")) {
            // Other devices refuse these options.
            _ if !device.is_intel_gpu() => "",
            (Some(256), _) | (_, Some(2)) if is_esimd => "-doubleGRF",
            (Some(256), _) | (_, Some(2)) => "-ze-opt-large-register-file",
            (Some(0), _) | (_, Some(0)) => "-ze-intel-enable-auto-large-GRF-mode",
            _ => "",
        };
        let has_own_registers = number("sycl-grf-size")
            .or(number("sycl-register-alloc-mode"))
            .is_some();
        let is_pvc = device.is_intel_gpu() && device.device_id & 0xFF00 == 0x0B00;
        let rewritten = image.compile_options.split(' ').map(|option| match option {
            "-ftarget-compile-fast" if device.is_intel_gpu() => COMPILE_FAST,
            "-ftarget-compile-fast" => "",
            "-foffload-fp32-prec-div" | "-foffload-fp32-prec-sqrt" if is_level_zero => {
                "-ze-fp32-correctly-rounded-divide-sqrt"
            }
            "-foffload-fp32-prec-div" | "-foffload-fp32-prec-sqrt" => {
                "-cl-fp32-correctly-rounded-divide-sqrt"
            }
            _ => match option.strip_prefix(REGISTERS_OF_DEVICE) {
                Some(mode) if is_pvc && !has_own_registers => {
                    mode.strip_prefix("pvc:").unwrap_or_default()
                }
                Some(_) => "",
                None => option,
            },
        });
        let mut compile = Vec::from_iter(rewritten);
        compile.extend([level, registers]);
        if is_esimd {
            compile.push("-vc-codegen -disable-finalizer-msg");
        }
        compile.retain(|option| !option.is_empty());
        compile.dedup_by(|later, earlier| later == earlier && later.ends_with("-divide-sqrt"));
        Self {
            compile: compile.join(" "),
            link: image.link_options.clone(),
        }
    }

    /// Applies `SYCL_PROGRAM_COMPILE_OPTIONS` and `SYCL_PROGRAM_LINK_OPTIONS`, which replace the
    /// options, and their `SYCL_PROGRAM_APPEND_*` forms.
    pub(crate) fn overridden(self, variable: impl Fn(String) -> Option<String>) -> Self {
        let apply = |step: &str, own: String| {
            let options = variable(format!("SYCL_PROGRAM_{step}_OPTIONS")).unwrap_or(own);
            let added = variable(format!("SYCL_PROGRAM_APPEND_{step}_OPTIONS")).unwrap_or_default();
            format!("{options} {added}").trim().to_owned()
        };
        Self {
            compile: apply("COMPILE", self.compile),
            link: apply("LINK", self.link),
        }
    }
}
