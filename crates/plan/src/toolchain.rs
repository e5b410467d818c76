//! The one description of the toolchain of a link.
//!
//! The compiler describes itself in its answer to `-###`: the banner has its release, and the jobs
//! have its tools, its device libraries and its defaults. The runtime is the `libsycl` that the
//! link takes, which may be of another release.

use crate::device_options::{DeviceOptions, Split};
use crate::invocation::Invocation;
use crate::release::{Release, ReleaseVersion};
use crate::target::Target;
use std::fmt;
use std::path::PathBuf;
use syclink_formats::abi::Abi;

/// A compiler, and the runtime that the output is for.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// `None` for a direct link that was given device libraries and finds no compiler.
    pub compiler: Option<Compiler>,
    /// What will load the images.
    pub runtime: SyclRuntime,
    /// Whether the device libraries are from before 2025.3, when the runtime loaded the bfloat16
    /// library by itself.
    pub has_old_bfloat16: bool,
}

/// What a compiler's plan shows of the compiler.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    /// Its family and its version.
    pub release: Release,
    /// The folder of the real program, behind any script or link.
    pub folder: PathBuf,
    /// The folder of its device libraries, unless the plan links none.
    pub library_folder: Option<PathBuf>,
    /// Whether its `sycl-post-link` takes a missing `-split` for `auto`, as that of 2026.2 does.
    /// Earlier ones do not split.
    pub splits_by_default: bool,
    /// Whether its plan leaves the bfloat16 library of SPIR-V to the runtime. From 2025.3 on the
    /// link embeds it.
    pub leaves_bfloat16_to_runtime: bool,
    /// The tools that only the self-check runs.
    pub tools: WrapperTools,
}

/// The stock tools before and after those of a [`Target`], without their inputs and outputs.
#[derive(Clone, Debug, Default)]
pub struct WrapperTools {
    /// The path of `llvm-link`.
    pub linker: String,
    /// `clang-offload-wrapper`, which writes the image records as bitcode.
    pub wrapper: Invocation,
    /// What compiles that bitcode.
    pub wrapper_compiler: Invocation,
}

/// A SYCL runtime that syclink can write images for.
#[derive(Clone, Debug)]
pub struct SyclRuntime {
    /// Its interface.
    pub abi: Abi,
    /// Its file, unless the user has given only the number.
    pub path: Option<PathBuf>,
}

/// The value of `--runtime`.
#[derive(Clone, Debug)]
pub enum NamedRuntime {
    /// The number in the soname.
    Abi(Abi),
    /// The library, its folder, or the folder above that.
    Path(PathBuf),
}

impl Toolchain {
    /// Whether the compiler is known to be older than `version`.
    pub fn is_before(&self, version: ReleaseVersion) -> bool {
        self.compiler
            .as_ref()
            .is_some_and(|compiler| compiler.release.is_before(version))
    }

    /// A target's options with this toolchain's defaults spelled out, so that they mean the same to
    /// syclink and to every release.
    pub fn device_options(&self, target: &Target) -> DeviceOptions {
        let mut options = target.post_link.options.clone();
        if let Some(compiler) = &self.compiler
            && compiler.splits_by_default
        {
            options.split.get_or_insert(Split::Auto);
        }
        if self.runtime_loads_bfloat16(target) {
            options.bfloat16_folder = None;
        }
        options
    }

    /// How this toolchain's `sycl-post-link` is asked for a mode. One that does not split by
    /// default has no word for [`Split::Off`].
    pub fn split_option(&self, split: Split) -> Option<Split> {
        let compiler = self.compiler.as_ref();
        let splits_by_default = compiler.is_some_and(|compiler| compiler.splits_by_default);
        (split != Split::Off || splits_by_default).then_some(split)
    }

    /// Whether the runtime loads the bfloat16 library of a target from its own files.
    pub fn runtime_loads_bfloat16(&self, target: &Target) -> bool {
        self.has_old_bfloat16 && self.runtime.abi == Abi::V8 && !target.is_aot()
    }
}

impl fmt::Display for SyclRuntime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{} ({})", self.abi, path.display()),
            None => write!(f, "{}", self.abi),
        }
    }
}
