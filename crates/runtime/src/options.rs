//! The options for a device's compiler.

use crate::description::{Backend, Description};
use crate::image::Image;
use syclink_formats::property::JitCompiler;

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
        let compiler = JitCompiler {
            is_level_zero: device.backend == Backend::LevelZero,
            is_intel_gpu: device.is_intel_gpu(),
            is_pvc: device.is_intel_gpu() && device.device_id & 0xFF00 == 0x0B00,
        };
        Self {
            compile: compiler.flags(&image.compile_options, &image.properties),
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
