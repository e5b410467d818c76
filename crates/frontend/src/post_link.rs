//! The front end for a call of `sycl-post-link`, and the names of its outputs.

use crate::compiler::{Planner, default_plan};
use crate::toolchain::{compiler_of_tool, find_compiler, find_tool};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_host::response_file;
use syclink_plan::{
    DeviceOptions, Error, InFile, Output, Plan, PostLink, Reason, Result, Split, Target,
};

/// Options whose value may be the next argument.
const WITH_VALUE: [&str; 5] = ["o", "out-dir", "device-lib-dir", "split", "spec-const"];
/// Options with which the program only prints information.
const INFORMATION_OPTIONS: [&str; 6] = [
    "h",
    "help",
    "help-hidden",
    "help-list",
    "help-list-hidden",
    "version",
];
/// Options that make a run do something.
const ACTIONS: &str = "split split-esimd symbols spec-const emit-param-info emit-program-metadata \
    emit-kernel-names emit-exported-symbols emit-imported-symbols device-globals properties \
    lower-esimd generate-device-image-default-spec-consts";
/// Options that make no sense without a table.
const NEED_TABLE: &str = "split-esimd symbols properties emit-param-info emit-program-metadata \
    emit-kernel-names emit-exported-symbols emit-imported-symbols \
    generate-device-image-default-spec-consts";

/// A call of `sycl-post-link`.
#[derive(Debug, Default)]
pub struct PostLinkCall {
    /// The module to split; `-` is standard input.
    pub input: String,
    /// The tables to write or, if `module_only`, the one module.
    pub outputs: Vec<String>,
    /// The one kind of device that the tables are for.
    pub device: Option<String>,
    /// Whether a single module is asked for, in place of a table.
    pub module_only: bool,
    output_folder: Option<String>,
    /// The name and value of each option that concerns the images.
    options: Vec<(String, Option<String>)>,
}

impl PostLinkCall {
    /// The name under which syclink stands in.
    pub const NAME: &str = "sycl-post-link";

    /// Reads the arguments. The error is [`Error::NoDeviceLink`] if they only ask for information.
    pub fn parse(words: &[OsString]) -> Result<Self> {
        let words = response_file::expand(response_file::lossy(words))?;
        response_file::check_encoding(&words)?;
        let mut call = Self::default();
        let mut inputs = Vec::new();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match word.strip_prefix("--").or_else(|| word.strip_prefix('-')) {
                _ if word == "--" => inputs.extend(&mut words),
                None | Some("") => inputs.push(word),
                Some(option) => {
                    let (name, value) = match option.split_once('=') {
                        Some((name, value)) => (name, Some(value.into())),
                        None if WITH_VALUE.contains(&option) => {
                            let value = words.next().ok_or("needs a value").in_file(&word)?;
                            (option, Some(value))
                        }
                        None => (option, None),
                    };
                    call.read(name, value)?;
                }
            }
        }
        if let [_, second, ..] = &inputs[..] {
            return Err(Error::file(second, "only one input can be split"));
        }
        call.input = inputs.pop().unwrap_or_else(|| "-".into());
        call.complete()
    }

    fn read(&mut self, name: &str, value: Option<String>) -> Result<()> {
        match (name, value) {
            _ if INFORMATION_OPTIONS.contains(&name) => return Err(Error::NoDeviceLink),
            _ if name.starts_with("ompoffload-") => {
                return Err(Error::unsupported(
                    Reason::OpenmpOffload,
                    format_args!("the command has -{name}"),
                ));
            }
            ("S", _) => return Err(Error::unsupported(Reason::IrText, "the command has -S")),
            ("o", Some(output)) => match output.split_once(',') {
                Some((device, file)) => {
                    self.add_output(Some(device).filter(|device| !device.is_empty()), file)?
                }
                None => self.add_output(None, &output)?,
            },
            ("out-dir", folder) => self.output_folder = folder,
            ("f", _) => {}
            ("ir-output-only", value) => self.module_only = is_on(&value),
            (_, value) => self.options.push((name.into(), value)),
        }
        Ok(())
    }

    fn add_output(&mut self, device: Option<&str>, file: &str) -> Result<()> {
        if !self.outputs.is_empty() && self.device.as_deref() != device {
            return Err(Error::unsupported(
                Reason::Aot,
                "the command asks for the tables of several devices",
            ));
        }
        self.device = device.map(Into::into);
        self.outputs.push(file.into());
        Ok(())
    }

    fn complete(mut self) -> Result<Self> {
        if self.module_only {
            let splits = self
                .value("split")
                .is_some_and(|split| !matches!(split, "auto" | "none"));
            let conflict = NEED_TABLE.split(' ').find(|name| self.has(name));
            if let Some(name) = conflict.or(splits.then_some("split")) {
                return Err(Error::file(
                    format_args!("-{name}"),
                    "can't be used with -ir-output-only",
                ));
            }
        }
        if self.outputs.is_empty() {
            let stem = Path::new(&self.input)
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            self.outputs.push(format!(
                "{stem}{}",
                if self.module_only { ".out" } else { ".files" }
            ));
        }
        Ok(self)
    }

    /// Fails unless some option asks for work. An unknown option explains that better, so it is
    /// looked for first.
    fn check_action(&self) -> Result<()> {
        if !ACTIONS.split(' ').any(|name| self.has(name)) {
            return Err(Error::file(
                Self::NAME,
                "no actions specified; try --help for usage info",
            ));
        }
        Ok(())
    }

    /// Whether an option is given, and not switched off.
    pub fn has(&self, name: &str) -> bool {
        self.options
            .iter()
            .rfind(|(given, _)| given == name)
            .is_some_and(|(_, value)| is_on(value))
    }

    fn value(&self, name: &str) -> Option<&str> {
        let (_, value) = self.options.iter().rfind(|(given, _)| given == name)?;
        value.as_deref()
    }

    fn device_options(&self) -> Result<DeviceOptions> {
        let mut options = DeviceOptions::default();
        for (name, value) in &self.options {
            match value {
                Some(value) => options.apply(&format!("-{name}={value}"))?,
                None => options.apply(&format!("-{name}"))?,
            }
        }
        self.check_action()?;
        // syclink reads these files of the images that it delegates.
        options.property_files = true;
        options.symbol_files = true;
        Ok(options)
    }

    /// The file of an image. `suffix` sets it apart from the others.
    pub fn image_file(&self, suffix: &str) -> String {
        let table = Path::new(&self.outputs[0]);
        let folder = self
            .output_folder
            .as_deref()
            .map(Path::new)
            .or(table.parent())
            .unwrap_or(Path::new(""));
        let stem = table.file_stem().unwrap_or_default().to_string_lossy();
        folder
            .join(format!("{stem}{suffix}"))
            .to_string_lossy()
            .into_owned()
    }

    /// The device link that the call amounts to, with the `stock` program, and the compiler that
    /// this belongs to.
    pub fn plan(&self, stock: &Path, planner: Planner<'_>) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let mut options = self.device_options()?;
        let mut plan = Plan::new(Output::Modules, Vec::new());
        plan.library_folder.clone_from(&options.bfloat16_folder);
        if let Some(compiler) = compiler_of_tool(stock)
            .or_else(|| find_compiler(None, plan.library_folder.as_deref()).ok())
        {
            let defaults = default_plan(&compiler, planner)?;
            plan.compiler = defaults.compiler;
            // Its library folders lead to the runtime.
            plan.line = defaults.line;
        }
        if self.module_only {
            let splits_by_default = plan
                .compiler
                .as_ref()
                .is_some_and(|compiler| compiler.splits_by_default);
            options.split = splits_by_default.then_some(Split::Off);
        }
        let post_link = PostLink {
            program: stock.to_string_lossy().into(),
            options,
        };
        plan.targets.push(Target {
            post_link,
            device: self.device.clone(),
            ..Target::default()
        });
        Ok(plan)
    }

    /// The stock program that syclink stands in for, from the toolchain that `words` name or else
    /// from `PATH`.
    pub fn stock(words: &[OsString]) -> Result<PathBuf> {
        let words = response_file::expand(response_file::lossy(words)).unwrap_or_default();
        let folder = words
            .iter()
            .rev()
            .find_map(|word| word.trim_start_matches('-').strip_prefix("device-lib-dir="));
        find_tool(Self::NAME, folder.map(Path::new))
    }
}

fn is_on(value: &Option<String>) -> bool {
    !matches!(value.as_deref(), Some("false" | "FALSE" | "False" | "0"))
}
