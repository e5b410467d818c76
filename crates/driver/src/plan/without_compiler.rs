//! The device link for SPIR-V on a machine that has the device libraries and no compiler to ask.

use super::Target;
use crate::Job;

/// Every image gets all properties that a JIT compiler's runtime reads.
const POST_LINK_OPTIONS: [&str; 9] = [
    "-spec-const=native",
    "-device-globals",
    "-emit-only-kernels-as-entry-points",
    "-emit-param-info",
    "-emit-exported-symbols",
    "-emit-imported-symbols",
    "-split-esimd",
    "-lower-esimd",
    "--device-lib-dir=.",
];

/// Only syclink's own emitter reads these, and it uses an extension only for code that cannot do without.
const TRANSLATOR_OPTIONS: [&str; 3] =
    ["-spirv-max-version=1.5", "-spirv-debug-info-version=nonsemantic-shader-200", "-spirv-ext=+all"];

/// The compile options that the images of every release from 2025.1 to 2026.2 carry.
const COMPILE_OPTIONS: &str = "-ftarget-register-alloc-mode=pvc:-ze-intel-enable-auto-large-GRF-mode";

impl Target {
    /// `split` is a value of `-fsycl-device-code-split`. The caller names the device libraries and their folder.
    pub(crate) fn without_compiler(name: &str, bundle_id: &str, split: Option<&str>) -> Self {
        let split = match split {
            Some("off") => "-split=none",
            Some("per_kernel") => "-split=kernel",
            _ => "-split=auto",
        };
        // These names are no programs: delegation fails with one of them in its message.
        let missing = |tool| format!("the {tool} of DPC++");
        Self {
            name: name.into(),
            bundle_id: bundle_id.into(),
            post_link: Job::new(missing("sycl-post-link"), POST_LINK_OPTIONS.into_iter().chain([split])),
            translator: Some(Job::new(missing("llvm-spirv"), TRANSLATOR_OPTIONS)),
            compile_options: COMPILE_OPTIONS.into(),
            ..Self::default()
        }
    }
}
