//! The flags with which the SYCL runtime has a driver compile an image of SPIR-V.

use super::names::{IS_ESIMD, MISC};
use super::sets::{PropertySet, find};

const REGISTERS_OF_DEVICE: &str = "-ftarget-register-alloc-mode=";
const COMPILE_FAST: &str = "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'";

/// All that the flags depend on, apart from the image.
#[derive(Clone, Copy, Debug)]
pub struct JitCompiler {
    /// Otherwise the driver is OpenCL's.
    pub is_level_zero: bool,
    /// Whether the device is one.
    pub is_intel_gpu: bool,
    /// Whether it is a Data Center GPU Max.
    pub is_pvc: bool,
}

impl JitCompiler {
    /// The flags for an image with these options and properties.
    pub fn flags(self, compile_options: &str, properties: &[PropertySet]) -> String {
        let number = |key| find(properties, MISC, key).and_then(|value| value.integer());
        let is_esimd = number(IS_ESIMD) == Some(1);
        let level = match number("optLevel") {
            _ if is_esimd => "",
            Some(0) if self.is_level_zero => "-ze-opt-disable",
            Some(0) => "-cl-opt-disable",
            Some(_) if self.is_level_zero => "-ze-opt-level=2",
            _ => "",
        };
        let registers = match (number("sycl-grf-size"), number("sycl-register-alloc-mode")) {
            // Other devices refuse these options.
            _ if !self.is_intel_gpu => "",
            (Some(256), _) | (_, Some(2)) if is_esimd => "-doubleGRF",
            (Some(256), _) | (_, Some(2)) => "-ze-opt-large-register-file",
            (Some(0), _) | (_, Some(0)) => "-ze-intel-enable-auto-large-GRF-mode",
            _ => "",
        };
        let has_own_registers = number("sycl-grf-size")
            .or(number("sycl-register-alloc-mode"))
            .is_some();
        let rewritten = compile_options.split(' ').map(|option| match option {
            "-ftarget-compile-fast" if self.is_intel_gpu => COMPILE_FAST,
            "-ftarget-compile-fast" => "",
            "-foffload-fp32-prec-div" | "-foffload-fp32-prec-sqrt" if self.is_level_zero => {
                "-ze-fp32-correctly-rounded-divide-sqrt"
            }
            "-foffload-fp32-prec-div" | "-foffload-fp32-prec-sqrt" => {
                "-cl-fp32-correctly-rounded-divide-sqrt"
            }
            _ => match option.strip_prefix(REGISTERS_OF_DEVICE) {
                Some(mode) if self.is_pvc && !has_own_registers => {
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
        compile.join(" ")
    }
}
