//! The options of one device link, as the stock tools spell them.

use std::path::PathBuf;

use syclink_formats::abi::Abi;
use syclink_spirv::DebugLevel;

/// How entry points are grouped into images.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Split {
    /// One image.
    #[default]
    Off,
    /// One image for each source file and set of requirements. `auto` means the same.
    PerSource,
    /// One image for each entry point.
    PerKernel,
}

/// What the code of an image is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Code {
    /// SPIR-V, as `llvm-spirv` gives it.
    #[default]
    Spirv,
    /// LLVM bitcode, as `sycl-post-link` gives it.
    Bitcode,
    /// LLVM bitcode for a code generator, which tells nothing of where or with what else it was compiled.
    BareBitcode,
}

/// The release of DPC++ whose rules for grouping and for properties hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rules {
    /// Those of 2025.
    #[default]
    Dpcpp2025,
    /// Without the sets that `libsycl.so.9` does not read, and without the register allocation mode.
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

/// The type that the compiler took every id and range to fit in. The runtime refuses a launch with larger ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum IdRange {
    #[default]
    Int = 0,
    Unsigned = 1,
    Size = 2,
}

const FALLBACK_BFLOAT16: &str = "libsycl-fallback-bfloat16.bc";

/// How specialization constants reach a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpecConstants {
    /// As SPIR-V specialization constants.
    Native,
    /// In a buffer.
    Emulated,
}

/// An argument of a stock tool that syclink cannot honour.
#[derive(Debug, thiserror::Error)]
#[error("unknown {tool} option '{option}'")]
pub struct OptionError {
    tool: &'static str,
    option: String,
}

/// The options of one device link.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How entry points are grouped.
    pub split: Split,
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
    /// Whether the runtime loads the bfloat16 library from its own files, as it does before DPC++ 2025.3.
    pub runtime_has_bfloat16: bool,
    /// Whether images may import and export functions.
    pub image_dependencies: bool,
    pub(crate) device_library_folder: Option<PathBuf>,
    pub(crate) spec_constants: Option<SpecConstants>,
    pub(crate) default_spec_constants_image: bool,
    pub(crate) id_range: IdRange,
    pub(crate) hides_undefined_functions: bool,
    pub(crate) kernels_only: bool,
    pub(crate) device_globals: bool,
    pub(crate) split_esimd: bool,
    pub(crate) lower_esimd: bool,
    pub(crate) parameter_info: bool,
    pub(crate) exported_symbols: bool,
    pub(crate) imported_symbols: bool,
    pub(crate) kernel_names: bool,
    pub(crate) program_metadata: bool,
    pub(crate) spirv: syclink_spirv::Options,
}

impl Options {
    /// Reads the options of `sycl-post-link` and `llvm-spirv`, which must not name their inputs and outputs.
    pub fn parse(post_link: &[impl AsRef<str>], translator: &[impl AsRef<str>]) -> Result<Self, OptionError> {
        let mut options = Self::default();
        for option in post_link.iter().map(AsRef::as_ref) {
            let unknown = || OptionError { tool: "sycl-post-link", option: option.into() };
            split_option(option).and_then(|(name, value)| options.set(name, value)).ok_or_else(unknown)?;
        }
        for option in translator.iter().map(AsRef::as_ref) {
            let unknown = || OptionError { tool: "llvm-spirv", option: option.into() };
            split_option(option).and_then(|(name, value)| options.spirv.set(name, value?)).ok_or_else(unknown)?;
        }
        Ok(options)
    }

    /// The fallback and the native bfloat16 library, if they are to become images.
    pub fn bfloat16_libraries(&self) -> Option<[PathBuf; 2]> {
        let folder = self.device_library_folder.as_ref()?;
        Some([FALLBACK_BFLOAT16, "libsycl-native-bfloat16.bc"].map(|name| folder.join(name)))
    }

    /// Makes the images fit for a SYCLBIN file, which lists kernels among the properties. Its runtime cannot use library
    /// images, so this gives the fallback bfloat16 library, which the caller is to link in. It lies beside `other_library`.
    pub fn for_syclbin(&mut self, other_library: Option<&PathBuf>) -> Option<PathBuf> {
        let [fallback, _] = self.bfloat16_libraries().map_or([None, None], |both| both.map(Some));
        (self.kernel_names, self.device_library_folder) = (true, None);
        fallback.or(other_library.filter(|_| self.runtime_has_bfloat16).map(|it| it.with_file_name(FALLBACK_BFLOAT16)))
    }

    /// Sets how much debug information the images keep.
    pub fn keep_debug(&mut self, level: DebugLevel) {
        self.spirv.debug = level;
    }

    fn set(&mut self, name: &str, value: Option<&str>) -> Option<()> {
        match (name, value) {
            ("split", Some("auto" | "source")) => self.split = Split::PerSource,
            ("split", Some("kernel")) => self.split = Split::PerKernel,
            ("split", Some("none")) => self.split = Split::Off,
            ("id-queries-range", Some("int")) => self.id_range = IdRange::Int,
            ("id-queries-range", Some("uint")) => self.id_range = IdRange::Unsigned,
            ("id-queries-range", Some("size_t")) => self.id_range = IdRange::Size,
            ("spec-const", Some("native")) => self.spec_constants = Some(SpecConstants::Native),
            ("spec-const", Some("emulation")) => self.spec_constants = Some(SpecConstants::Emulated),
            ("device-lib-dir", Some(folder)) => self.device_library_folder = Some(folder.into()),
            // Every image has properties and symbols, and the rest concerns only ESIMD code, which is delegated.
            ("properties" | "symbols" | "lower-esimd-force-stateless-mem", _) => _ = switch(value)?,
            ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz", None) => {}
            _ => *self.switch_named(name)? = switch(value)?,
        }
        Some(())
    }

    fn switch_named(&mut self, name: &str) -> Option<&mut bool> {
        Some(match name {
            "allow-device-image-dependencies" => &mut self.image_dependencies,
            "device-globals" => &mut self.device_globals,
            "emit-exported-symbols" => &mut self.exported_symbols,
            "emit-imported-symbols" => &mut self.imported_symbols,
            "emit-kernel-names" => &mut self.kernel_names,
            "emit-only-kernels-as-entry-points" => &mut self.kernels_only,
            "emit-param-info" => &mut self.parameter_info,
            "emit-program-metadata" => &mut self.program_metadata,
            "generate-device-image-default-spec-consts" => &mut self.default_spec_constants_image,
            "lower-esimd" => &mut self.lower_esimd,
            "split-esimd" => &mut self.split_esimd,
            "suppress-undefined-func-warnings" => &mut self.hides_undefined_functions,
            _ => return None,
        })
    }
}

/// LLVM's tools take `-name`, `--name` and either with `=value`.
fn split_option(option: &str) -> Option<(&str, Option<&str>)> {
    let option = option.strip_prefix("--").or_else(|| option.strip_prefix('-'))?;
    Some(option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
}

fn switch(value: Option<&str>) -> Option<bool> {
    match value {
        None | Some("" | "true" | "TRUE" | "True" | "1") => Some(true),
        Some("false" | "FALSE" | "False" | "0") => Some(false),
        Some(_) => None,
    }
}
