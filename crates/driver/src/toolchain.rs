//! The one description of the toolchain of a link.
//!
//! The compiler describes itself in its answer to `-###`: the banner has its release, and the jobs have its tools, its
//! device libraries and its defaults. The runtime is the `libsycl` that the link takes, which may be of another release.

mod release;
mod runtime;
pub(crate) mod search;

pub(crate) use release::is_open_source_heading;
pub use release::{Family, Release, Version};
pub use runtime::{NamedRuntime, Runtime};

use crate::error::Result;
use crate::{Job, Plan, Target};
use std::path::PathBuf;
use syclink_formats::abi::Abi;

/// The headers of 2025.2 have an earlier date, and those of 2025.3 a later one.
const DATE_OF_2025_3: u32 = 20251001;

/// A compiler, and the runtime that the output is for.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// `None` for a direct link that was given device libraries and finds no compiler.
    pub compiler: Option<Compiler>,
    /// What will load the images.
    pub runtime: Runtime,
    /// Whether the device libraries are from before 2025.3, when the runtime loaded the bfloat16 library by itself.
    pub has_old_bfloat16: bool,
}

/// What a compiler's plan tells about the compiler.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    /// Its family and its version.
    pub release: Release,
    /// The folder of the real program, behind any script or link.
    pub folder: PathBuf,
    /// The folder of its device libraries, unless the plan links none.
    pub library_folder: Option<PathBuf>,
    /// Whether its `sycl-post-link` takes a missing `-split` for `auto`, as that of 2026.2 does. Earlier ones do not split.
    pub splits_by_default: bool,
    /// Whether its plan leaves the bfloat16 library of SPIR-V to the runtime. From 2025.3 on the link embeds it.
    pub leaves_bfloat16_to_runtime: bool,
    /// The tools that only the self-check runs.
    pub tools: Tools,
}

/// The stock tools before and after those of a [`Target`], without their inputs and outputs.
#[derive(Clone, Debug, Default)]
pub struct Tools {
    /// The path of `llvm-link`.
    pub linker: String,
    /// `clang-offload-wrapper`, which writes the image records as bitcode.
    pub wrapper: Job,
    /// What compiles that bitcode.
    pub wrapper_compiler: Job,
}

impl Toolchain {
    /// The toolchain of a plan. `named` is the runtime that the user asks for.
    pub fn of(plan: &Plan, named: Option<&NamedRuntime>) -> Result<Self> {
        // Device libraries that the user names may be from a runtime package, which has headers but no compiler.
        let has_old_bfloat16 = match plan.library_folder.as_deref().and_then(search::date_of_headers) {
            Some(date) => date < DATE_OF_2025_3,
            None => plan.compiler.as_ref().is_some_and(|compiler| compiler.leaves_bfloat16_to_runtime),
        };
        Ok(Self { compiler: plan.compiler.clone(), runtime: Runtime::of_link(plan, named)?, has_old_bfloat16 })
    }

    /// A target's `sycl-post-link` with its split spelled out, so that it means the same to syclink and to every release.
    pub fn post_link(&self, target: &Target) -> Job {
        let mut job = target.post_link.clone();
        if !target.names_split() && self.compiler.as_ref().is_some_and(|compiler| compiler.splits_by_default) {
            job.arguments.push("-split=auto".into());
        }
        if self.runtime_loads_bfloat16(target) {
            job.arguments.retain(|option| !option.starts_with("--device-lib-dir="));
        }
        job
    }

    /// Whether the runtime loads the bfloat16 library of a target from its own files.
    pub fn runtime_loads_bfloat16(&self, target: &Target) -> bool {
        self.has_old_bfloat16 && self.runtime.abi == Abi::V8 && target.back_end.steps.is_empty()
    }
}
