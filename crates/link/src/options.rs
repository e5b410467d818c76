//! The options of one device link.

use syclink_formats::abi::Abi;
use syclink_plan::{DeviceOptions, Reason, Split, split_option};
use syclink_spirv::DebugLevel;

use crate::error::Error;

/// What the code of an image is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Code {
    /// SPIR-V, as `llvm-spirv` gives it.
    #[default]
    Spirv,
    /// LLVM bitcode, as `sycl-post-link` gives it.
    Bitcode,
    /// LLVM bitcode for a code generator, which reveals nothing of where or with what else it was
    /// compiled.
    BareBitcode,
}

/// The release of DPC++ whose rules for grouping and for properties hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rules {
    /// Those of 2025.
    #[default]
    Dpcpp2025,
    /// Without the sets that `libsycl.so.9` does not read, and without the register allocation
    /// mode.
    Dpcpp2026_0,
    /// Images also export and import device globals.
    Dpcpp2026_2,
}

impl Rules {
    pub(crate) fn abi(self) -> Abi {
        match self {
            Self::Dpcpp2025 => Abi::V8,
            Self::Dpcpp2026_0 | Self::Dpcpp2026_2 => Abi::V9,
        }
    }
}

/// The options of one device link.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What the plan asks of `sycl-post-link`.
    pub post_link: DeviceOptions,
    /// Whose rules hold.
    pub rules: Rules,
    /// What the images hold.
    pub code: Code,
    /// The optimisation level that every image states, whatever its code was built at.
    pub opt_level: Option<u32>,
    /// The one kind of device that the images are for, such as `intel_gpu_pvc`.
    pub device: Option<String>,
    /// Whether [`Linked::map`](crate::Linked::map) is wanted.
    pub map: bool,
    /// Whether the runtime loads the bfloat16 library from its own files, as it does before DPC++
    /// 2025.3.
    pub runtime_has_bfloat16: bool,
    /// The weight above which a group of entry points is cut into parts, if it is to be.
    pub part_size: Option<usize>,
    /// Whether an image's code is kept free of what changes with other code: the names of private
    /// symbols, and the stock tools' numbering of specialization constants.
    pub stable_bytes: bool,
    pub(crate) spirv: syclink_spirv::Options,
}

impl Options {
    /// `translator` are the arguments of `llvm-spirv`, which must not name its input and output.
    pub fn new(post_link: DeviceOptions, translator: &[impl AsRef<str>]) -> Result<Self, Error> {
        let mut spirv = syclink_spirv::Options::default();
        for word in translator.iter().map(AsRef::as_ref) {
            let applied = split_option(word).and_then(|(name, value)| spirv.set(name, value?));
            if applied.is_none() {
                let detail = format!("unknown llvm-spirv option '{word}'");
                return Err(Error::Unsupported {
                    reason: Reason::UnknownOption,
                    detail,
                });
            }
        }
        Ok(Self {
            post_link,
            spirv,
            ..Self::default()
        })
    }

    /// Sets how much debug information the images keep.
    pub fn keep_debug(&mut self, level: DebugLevel) {
        self.spirv.debug = level;
    }

    /// How entry points are grouped.
    pub(crate) fn split(&self) -> Split {
        self.post_link.split.unwrap_or(Split::Off)
    }
}
