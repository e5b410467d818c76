//! The device link for one target.

use crate::device_options::DeviceOptions;
use crate::invocation::Invocation;
use std::path::PathBuf;
use syclink_formats::target::{Architecture, TargetId};

/// The device link for one target.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// What the images are for.
    pub architecture: Architecture,
    /// Which code of the objects is linked. After `-fsycl-force-target` it is of another
    /// architecture.
    pub id: TargetId,
    /// The one kind of device that the images are for, such as `intel_gpu_pvc`.
    pub device: Option<String>,
    /// The device libraries, in link order.
    pub libraries: Vec<PathBuf>,
    /// How the code is split.
    pub post_link: PostLink,
    /// `llvm-spirv`, without its input and output, unless the back end takes bitcode.
    pub translator: Option<Invocation>,
    /// What compiles the images ahead of time.
    pub back_end: BackEnd,
    /// Options for the JIT compiler.
    pub compile_options: String,
    /// Options for the JIT linker.
    pub link_options: String,
    /// The zstd level, if images are to be compressed.
    pub compression: Option<i32>,
    /// Whether each module is linked by itself, as `-fno-sycl-rdc` asks.
    pub separate_modules: bool,
    /// Where the user wants a copy of each image.
    pub dump_folder: Option<PathBuf>,
}

impl Target {
    /// The level of `clang-offload-wrapper` when `--offload-compress` names none.
    pub const DEFAULT_COMPRESSION_LEVEL: i32 = 10;

    /// Whether its images are compiled ahead of time.
    pub fn is_aot(&self) -> bool {
        !self.back_end.steps.is_empty()
    }

    /// The one device that the images are for, by the plan's name or the objects'.
    pub fn device_name(&self) -> Option<&str> {
        self.device.as_deref().or(self.id.device())
    }
}

/// The step of `sycl-post-link`. syclink does its work, and runs the program for what it delegates.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PostLink {
    /// The path of the stock program.
    pub program: String,
    /// Its options.
    pub options: DeviceOptions,
}

/// The programs that turn each image into native code. A JIT target has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BackEnd {
    /// The programs, in order. Their arguments name the files.
    pub steps: Vec<Invocation>,
    /// The image, then the output of each step. The names start with
    /// [`FILE_STEM`](syclink_formats::image::FILE_STEM).
    pub files: Vec<String>,
}
