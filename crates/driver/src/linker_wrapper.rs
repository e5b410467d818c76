//! Reads the arguments of `clang-linker-wrapper`.

mod targets;

pub(crate) use targets::Defaults;

use crate::error::{Error, InFile, Result};
use crate::toolchain::search;
use crate::{plan, response_file};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_formats::syclbin::State;

/// Options that change nothing, or name what the old model finds by itself.
const IGNORED: &str = "bitcode-library builtin-bitcode no-use-sycl-post-link-tool sycl-nvptx-device-libraries \
    use-sycl-post-link-tool wrapper-jobs wrapper-verbose";
/// Options that only the stock program can honour.
const UNSUPPORTED: &str = "arch clang-backend compiler-arg dry-run embed-bitcode linker-arg mllvm offload-opt \
    override-image print-wrapped-module save-temps should-extract sycl-backend-compile-options-from-image \
    sycl-backend-link-options-from-image sycl-embed-ir sycl-module-split-mode sycl-thin-lto triple \
    use-clang-sycl-linker whole-program wrapper-time-trace wrapper-time-trace-granularity";

#[derive(Debug)]
enum BackEndOption {
    Driver(String),
    /// Follows `-Xsycl-target-backend`.
    Tool(String),
    /// Follows `-Xsycl-target-linker`.
    ToolLinker(String),
    /// The old model has no place for it.
    Linker,
}

/// A call of `clang-linker-wrapper`.
#[derive(Debug, Default)]
pub struct LinkerWrapper {
    linker: Option<String>,
    line: Vec<String>,
    device_only: bool,
    syclbin: Option<State>,
    library_folder: Option<String>,
    /// The names of the device libraries, unless the compiler is to choose them.
    libraries: Option<Vec<String>>,
    /// The targets that options name.
    triples: BTreeSet<String>,
    /// Options for the compiler driver, each with the start of the triples that it is for.
    for_back_ends: Vec<(String, BackEndOption)>,
    debug: bool,
    post_link: Vec<String>,
    translator: Vec<String>,
    compile_options: Vec<String>,
    link_options: Vec<String>,
    image_dependencies: bool,
    keep_external_functions: bool,
    mix_esimd: bool,
    separate_modules: bool,
    default_spec_constants: bool,
    compress: bool,
    compression_level: Option<i32>,
    dump_folder: Option<PathBuf>,
}

impl LinkerWrapper {
    /// The name under which syclink stands in.
    pub const NAME: &str = "clang-linker-wrapper";

    /// Reads the program's own options. The other arguments are the host linker's.
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let words = response_file::expanded(words)?;
        response_file::check_encoding(&words)?;
        let mut wrapper = Self::default();
        words.into_iter().try_for_each(|word| wrapper.read(word))?;
        // Without a linker the call asks for help or is wrong, and the stock program has the answer.
        if wrapper.linker.is_none() && !wrapper.device_only { Err(Error::NoDeviceLink) } else { Ok(wrapper) }
    }

    fn read(&mut self, word: String) -> Result<()> {
        let (name, value) = split_option(&word);
        let words = || value.split_whitespace().map(String::from);
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        match name {
            "linker-path" => self.linker = Some(value.into()),
            "host-triple" => plan::check_host(value)?,
            "sycl-device-link" => self.device_only = true,
            "syclbin" => (self.device_only, self.syclbin) = (true, Some(value.parse().in_file(&word)?)),
            "sycl-device-library-location" => self.library_folder = Some(value.into()),
            "sycl-device-libraries" => {
                self.libraries.get_or_insert_default().extend(value.split_terminator(',').map(Into::into));
            }
            "device-compiler" => self.read_device_option(value, false),
            "device-linker" => self.read_device_option(value, true),
            "cuda-path" => {
                self.for_back_ends.push(("nvptx".into(), BackEndOption::Driver(format!("--cuda-path={value}"))))
            }
            "cpu-tool-arg" => self.for_back_ends.push(("spir64_x86_64".into(), BackEndOption::Tool(value.into()))),
            "gpu-tool-arg" => self.for_back_ends.push(("spir64_gen".into(), BackEndOption::Tool(value.into()))),
            "sycl-post-link-options" => self.post_link.extend(words()),
            "llvm-spirv-options" => self.translator.extend(words()),
            "sycl-backend-compile-options" => self.compile_options.push(value.into()),
            "sycl-target-link-options" => self.link_options.push(value.into()),
            "sycl-allow-device-image-dependencies" => self.image_dependencies = true,
            "sycl-remove-unused-external-funcs" => self.keep_external_functions = false,
            "no-sycl-remove-unused-external-funcs" => self.keep_external_functions = true,
            "sycl-device-code-split-esimd" => self.mix_esimd = false,
            "no-sycl-device-code-split-esimd" => self.mix_esimd = true,
            "sycl-add-default-spec-consts-image" => self.default_spec_constants = true,
            "no-sycl-add-default-spec-consts-image" => self.default_spec_constants = false,
            "sycl-rdc" => self.separate_modules = false,
            "no-sycl-rdc" => self.separate_modules = true,
            "sycl-suppress-undefined-func-warnings" => self.post_link.push("-suppress-undefined-func-warnings".into()),
            "sycl-dump-device-code" => self.dump_folder = Some(value.into()),
            "compress" => self.compress = true,
            "compression-level" => {
                self.compression_level = Some(value.parse().map_err(|_| Error::file(&word, "not a number"))?);
            }
            _ if is_among(IGNORED) => {}
            _ if is_among(UNSUPPORTED) || name.starts_with("sycl-") || name.starts_with("no-sycl-") => {
                return Err(Error::unsupported("unknown-option", format_args!("the command has {word}")));
            }
            _ => self.line.push(word),
        }
        Ok(())
    }

    /// Reads `[KIND:][TRIPLE=]OPTIONS`, the value of `--device-compiler` or `--device-linker`.
    ///
    /// With the kind `sycl`, which came with 2026.2, the options for a SPIR target are those of its JIT compiler or its
    /// back end. All others are for the compiler driver.
    fn read_device_option(&mut self, value: &str, is_for_linker: bool) {
        let is_name = |text: &str| !text.starts_with('-') && !text.contains([' ', '=']);
        let (kind, value) = value.split_once(':').filter(|(kind, _)| is_name(kind)).unwrap_or(("", value));
        let (triple, option) = value.split_once('=').filter(|(triple, _)| is_name(triple)).unwrap_or(("", value));
        if !matches!(kind, "" | "sycl") {
            return;
        }
        if !is_for_linker && !triple.is_empty() {
            self.triples.insert(triple.into());
        }
        let is_for_tool = kind == "sycl" && (triple.is_empty() || triple.starts_with("spir"));
        let triple = if is_for_tool && triple.is_empty() { "spir" } else { triple };
        self.debug |= !is_for_tool && !is_for_linker && option == "-g";
        let option = match (is_for_tool, is_for_linker) {
            (true, false) => BackEndOption::Tool(option.into()),
            (true, true) => BackEndOption::ToolLinker(option.into()),
            (false, false) => BackEndOption::Driver(option.into()),
            (false, true) => BackEndOption::Linker,
        };
        self.for_back_ends.push((triple.into(), option));
    }

    /// The stock program that syclink stands in for, from the toolchain that `words` name or else from `PATH`.
    pub fn stock(words: &[OsString]) -> Result<PathBuf> {
        let lossy = || response_file::lossy(words);
        let words = response_file::expand(lossy()).unwrap_or_else(|_| lossy().collect());
        let location =
            words.iter().map(|word| split_option(word)).rfind(|(name, _)| *name == "sycl-device-library-location");
        search::tool(Self::NAME, location.map(|(_, folder)| Path::new(folder)))
    }
}

/// The name and value of `-name=value` or `--name=value`. A file has neither.
fn split_option(word: &str) -> (&str, &str) {
    let option = word.strip_prefix("--").or_else(|| word.strip_prefix('-')).unwrap_or_default();
    option.split_once('=').unwrap_or((option, ""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::SPIR64;
    use crate::{Job, Target};

    fn parse(line: &str) -> Result<LinkerWrapper> {
        LinkerWrapper::parse(&response_file::split(line).into_iter().map(Into::into).collect::<Vec<_>>())
    }

    fn default_target() -> Target {
        let post_link =
            Job::new("tool", ["-split=auto", "-emit-only-kernels-as-entry-points", "--device-lib-dir=/old"]);
        Target { bundle_id: SPIR64.into(), post_link, compile_options: "-ftarget-default".into(), ..Target::default() }
    }

    #[test]
    fn separates_its_options_from_the_linkers() {
        let wrapper = parse(
            "--linker-path=ld --device-compiler=spir64-u-u=-g '--sycl-backend-compile-options=-a -b' -o app a.o -v \
            '--sycl-post-link-options=-split=kernel -O2' -sycl-allow-device-image-dependencies -compress \
            --compress-debug-sections=zlib -sycl-device-libraries=x.o,y.o --sycl-device-library-location=/lib",
        )
        .unwrap();
        assert_eq!(wrapper.line, ["-o", "app", "a.o", "-v", "--compress-debug-sections=zlib"]);
        let target = wrapper.jit_target(default_target(), Some("-g -ftarget-compile-fast -a"));
        assert_eq!((&*target.compile_options, target.compression), ("-g -ftarget-compile-fast -a -b", Some(10)));
        assert_eq!(target.libraries, ["/lib/x.o", "/lib/y.o"].map(PathBuf::from));
        let has = |option| target.post_link.has(option);
        assert!(has("-split=kernel") && has("-allow-device-image-dependencies") && has("--device-lib-dir=/lib"));
        assert!(!has("-split=auto") && !has("-emit-only-kernels-as-entry-points"));
    }

    #[test]
    fn gives_the_jit_compiler_the_options_for_its_triple() {
        let wrapper = parse(
            "--linker-path=ld '--device-compiler=sycl:spir64-unknown-unknown=-ftarget-default -DA=a:b' \
            --device-compiler=sycl:-all --device-compiler=sycl:spir64_gen-unknown-unknown=-other \
            --device-compiler=openmp:spir64=-other --device-linker=sycl:spir64-unknown-unknown=-link -no-sycl-rdc",
        );
        let target = wrapper.unwrap().jit_target(default_target(), None);
        assert_eq!((&*target.compile_options, &*target.link_options), ("-ftarget-default -DA=a:b -all", "-link"));
        assert!(target.separate_modules);
    }

    #[test]
    fn hands_over_options_that_it_cannot_honour() {
        for option in ["-sycl-fast", "--dry-run", "--use-clang-sycl-linker"] {
            let result = parse(&format!("--linker-path=ld {option}"));
            assert!(matches!(result, Err(Error::Unsupported { reason: "unknown-option", .. })), "{option}");
        }
    }
}
