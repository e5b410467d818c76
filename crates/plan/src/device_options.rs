//! The options that decide how device code is split, and which properties its images get.
//!
//! They are those of `sycl-post-link` (intel/llvm, `llvm/tools/sycl-post-link/sycl-post-link.cpp`).
//! A front end parses them once, and they become words again only to start that tool.

use crate::error::{Error, Result};
use crate::reason::Reason;
use std::path::PathBuf;

/// How entry points are grouped into images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// One image.
    Off,
    /// The linker's choice. That of the stock tools is [`Self::PerSource`].
    Auto,
    /// One image for each source file and set of requirements.
    PerSource,
    /// One image for each entry point.
    PerKernel,
}

impl Split {
    /// The value of the compiler's `-fsycl-device-code-split` that asks for it.
    pub fn compiler_value(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Auto => "auto",
            Self::PerSource => "per_source",
            Self::PerKernel => "per_kernel",
        }
    }
}

/// How specialization constants reach a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecConstantMode {
    /// As SPIR-V specialization constants.
    Native,
    /// In a buffer.
    Emulated,
}

/// The type that the compiler assumed every id and range to fit in. The runtime refuses a launch
/// with larger ones. The numbers are those of the property `idQueriesRange`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum IdRange {
    Int = 0,
    Unsigned = 1,
    Size = 2,
}

/// How much the stock tool optimises ESIMD code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum EsimdLevel {
    O0,
    O1,
    O2,
    O3,
    Os,
    Oz,
}

const SPLITS: [(&str, Split); 4] = [
    ("none", Split::Off),
    ("auto", Split::Auto),
    ("source", Split::PerSource),
    ("kernel", Split::PerKernel),
];
const SPEC_CONSTANT_MODES: [(&str, SpecConstantMode); 2] = [
    ("native", SpecConstantMode::Native),
    ("emulation", SpecConstantMode::Emulated),
];
const ID_RANGES: [(&str, IdRange); 3] = [
    ("int", IdRange::Int),
    ("uint", IdRange::Unsigned),
    ("size_t", IdRange::Size),
];
const ESIMD_LEVELS: [(&str, EsimdLevel); 6] = [
    ("O0", EsimdLevel::O0),
    ("O1", EsimdLevel::O1),
    ("O2", EsimdLevel::O2),
    ("O3", EsimdLevel::O3),
    ("Os", EsimdLevel::Os),
    ("Oz", EsimdLevel::Oz),
];

/// The options of one device link. `None` stands for an option that is not given, since the tool's
/// default may depend on its release.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceOptions {
    /// How entry points are grouped.
    pub split: Option<Split>,
    /// How specialization constants are lowered. Without a mode they stay calls.
    pub spec_constants: Option<SpecConstantMode>,
    /// The range of ids that the code was compiled for.
    pub id_range: Option<IdRange>,
    /// The folder of the bfloat16 libraries, if they are to become images.
    pub bfloat16_folder: Option<PathBuf>,
    /// Only for ESIMD code, which is delegated.
    pub esimd_level: Option<EsimdLevel>,
    /// Only for ESIMD code, which is delegated.
    pub esimd_stateless_memory: Option<bool>,
    /// Whether images may import and export functions.
    pub image_dependencies: bool,
    /// Whether only kernels are entry points, and `SYCL_EXTERNAL` functions are not.
    pub kernels_only: bool,
    /// Whether an image with specialization constants gets a second one with their default values.
    pub default_spec_constants_image: bool,
    /// Whether ESIMD code gets images of its own.
    pub split_esimd: bool,
    /// Whether ESIMD code is lowered.
    pub lower_esimd: bool,
    /// Whether an undefined function is let through without a warning.
    pub hides_undefined_functions: bool,
    /// Whether the properties list the device globals.
    pub device_globals: bool,
    /// Whether they list the kernel parameters that were optimised away.
    pub parameter_info: bool,
    /// Whether they list the exported symbols.
    pub exported_symbols: bool,
    /// Whether they list the imported symbols.
    pub imported_symbols: bool,
    /// Whether they list the kernels.
    pub kernel_names: bool,
    /// Whether they have the metadata that CUDA and HIP need.
    pub program_metadata: bool,
    /// Whether the stock tool writes property files. syclink's own images always have properties.
    pub property_files: bool,
    /// Whether it writes symbol files.
    pub symbol_files: bool,
}

impl DeviceOptions {
    /// Reads the tool's arguments, which must not name its input and output.
    pub fn parse(words: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut options = Self::default();
        for word in words {
            options.apply(word.as_ref())?;
        }
        Ok(options)
    }

    /// Reads one more argument, which overrides earlier ones of its name.
    pub fn apply(&mut self, word: &str) -> Result<()> {
        split_option(word)
            .and_then(|(name, value)| self.set(name, value))
            .ok_or_else(|| {
                Error::unsupported(
                    Reason::UnknownOption,
                    format_args!("unknown sycl-post-link option '{word}'"),
                )
            })
    }

    /// The arguments with which the stock tool does the same.
    pub fn to_arguments(&self) -> Vec<String> {
        let mut words = Vec::new();
        if let Some(level) = self.esimd_level {
            words.push(format!("-{}", name_of(level, &ESIMD_LEVELS)));
        }
        if let Some(split) = self.split {
            words.push(format!("-split={}", name_of(split, &SPLITS)));
        }
        if let Some(mode) = self.spec_constants {
            words.push(format!(
                "-spec-const={}",
                name_of(mode, &SPEC_CONSTANT_MODES)
            ));
        }
        if let Some(range) = self.id_range {
            words.push(format!("-id-queries-range={}", name_of(range, &ID_RANGES)));
        }
        if let Some(folder) = &self.bfloat16_folder {
            words.push(format!("--device-lib-dir={}", folder.display()));
        }
        if let Some(is_stateless) = self.esimd_stateless_memory {
            words.push(format!("-lower-esimd-force-stateless-mem={is_stateless}"));
        }
        for (name, is_on) in self.clone().switches() {
            if *is_on {
                words.push(format!("-{name}"));
            }
        }
        words
    }

    fn set(&mut self, name: &str, value: Option<&str>) -> Option<()> {
        match name {
            "split" => self.split = Some(named(value?, &SPLITS)?),
            "spec-const" => self.spec_constants = Some(named(value?, &SPEC_CONSTANT_MODES)?),
            "id-queries-range" => self.id_range = Some(named(value?, &ID_RANGES)?),
            "device-lib-dir" => self.bfloat16_folder = Some(value?.into()),
            "lower-esimd-force-stateless-mem" => {
                self.esimd_stateless_memory = Some(switch_value(value)?)
            }
            _ if name.starts_with('O') && value.is_none() => {
                self.esimd_level = Some(named(name, &ESIMD_LEVELS)?)
            }
            _ => {
                let (_, switch) = self
                    .switches()
                    .into_iter()
                    .find(|(known, _)| *known == name)?;
                *switch = switch_value(value)?;
            }
        }
        Some(())
    }

    fn switches(&mut self) -> [(&'static str, &mut bool); 14] {
        [
            (
                "allow-device-image-dependencies",
                &mut self.image_dependencies,
            ),
            ("device-globals", &mut self.device_globals),
            ("emit-exported-symbols", &mut self.exported_symbols),
            ("emit-imported-symbols", &mut self.imported_symbols),
            ("emit-kernel-names", &mut self.kernel_names),
            ("emit-only-kernels-as-entry-points", &mut self.kernels_only),
            ("emit-param-info", &mut self.parameter_info),
            ("emit-program-metadata", &mut self.program_metadata),
            (
                "generate-device-image-default-spec-consts",
                &mut self.default_spec_constants_image,
            ),
            ("lower-esimd", &mut self.lower_esimd),
            ("properties", &mut self.property_files),
            ("split-esimd", &mut self.split_esimd),
            (
                "suppress-undefined-func-warnings",
                &mut self.hides_undefined_functions,
            ),
            ("symbols", &mut self.symbol_files),
        ]
    }
}

/// The name and the value of an option of LLVM's tools, which take `-name`, `--name` and either
/// with `=value`.
pub fn split_option(word: &str) -> Option<(&str, Option<&str>)> {
    let option = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
    Some(match option.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (option, None),
    })
}

/// The spellings are those of `parser<bool>` in LLVM's `lib/Support/CommandLine.cpp`.
fn switch_value(value: Option<&str>) -> Option<bool> {
    match value {
        None | Some("" | "true" | "TRUE" | "True" | "1") => Some(true),
        Some("false" | "FALSE" | "False" | "0") => Some(false),
        Some(_) => None,
    }
}

fn named<T: Copy>(name: &str, table: &[(&str, T)]) -> Option<T> {
    table
        .iter()
        .find(|(known, _)| *known == name)
        .map(|&(_, value)| value)
}

fn name_of<T: PartialEq>(value: T, table: &[(&'static str, T)]) -> &'static str {
    let row = table.iter().find(|(_, known)| *known == value);
    let (name, _) = row.expect("each table lists every value");
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_back_as_words() {
        let words = "-O2 -split=kernel -spec-const=emulation -id-queries-range=uint \
            --device-lib-dir=/a=b -lower-esimd-force-stateless-mem=false -device-globals \
            -properties";
        let options = DeviceOptions::parse(words.split(' ')).unwrap();
        assert_eq!(options.to_arguments().join(" "), words);
    }

    #[test]
    fn a_later_option_overrides_an_earlier_one() {
        let options = DeviceOptions::parse([
            "-O2",
            "--symbols",
            "-split=auto",
            "-Os",
            "-symbols=0",
            "--split=none",
        ]);
        assert_eq!(options.unwrap().to_arguments(), ["-Os", "-split=none"]);
    }

    #[test]
    fn unknown_options_and_values_go_to_the_stock_tools() {
        for word in [
            "-novel",
            "-split=balanced",
            "-split",
            "-O4",
            "-symbols=maybe",
            "file.bc",
        ] {
            let result = DeviceOptions::parse([word]);
            assert!(
                matches!(
                    result,
                    Err(Error::Unsupported {
                        reason: Reason::UnknownOption,
                        ..
                    })
                ),
                "{word}"
            );
        }
    }
}
