//! A device link that the user describes directly, without a compiler's command.

use crate::error::{Error, Result};
use crate::linker_wrapper::Defaults;
use crate::plan::{Compilation, SPIR64};
use crate::toolchain::search;
use crate::{Files, KeptPlans, LinkerWrapper, Plan, Scratch, response_file};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_formats::syclbin::State;

/// What `syclink link` asks for.
#[derive(Debug, Default)]
pub struct DirectLink {
    /// In link order. A bare module of bitcode or SPIR-V comes with its triple.
    pub inputs: Vec<(PathBuf, Option<String>)>,
    /// Whether every member of each archive gives its kernels.
    pub whole_archives: bool,
    /// A wrapper object, or a SYCLBIN file.
    pub output: PathBuf,
    /// The state of the SYCLBIN file, if the output is one.
    pub syclbin: Option<State>,
    /// The value of `-fsycl-device-code-split`.
    pub split: Option<&'static str>,
    /// Whether images may import and export functions.
    pub image_dependencies: bool,
    /// Whether images are compressed.
    pub compress: bool,
    /// For the JIT compiler or the back end.
    pub back_end_options: Option<String>,
    /// The folder of the device libraries. The default is that of the toolchain.
    pub device_libraries: Option<PathBuf>,
    /// DPC++, unless it is the one on `PATH`.
    pub toolchain: Option<PathBuf>,
    /// Whether the output is an archive of the inputs' host code and the wrapper object.
    pub is_archive: bool,
}

impl DirectLink {
    /// The plan for the targets that the inputs have code for.
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch, plans: &KeptPlans<'_>) -> Result<Plan> {
        let mut words = vec!["--sycl-device-link".into()];
        if let Some(folder) = &self.device_libraries {
            words.push(format!("--sycl-device-library-location={}", word(folder)?));
            words.push(format!("--sycl-device-libraries={}", search::device_libraries(folder)?.join(",")));
        }
        words.extend(self.syclbin.map(|state| format!("--syclbin={state}")));
        let switches = [
            ("--sycl-allow-device-image-dependencies", self.image_dependencies),
            ("--compress", self.compress),
            ("--whole-archive", self.whole_archives),
        ];
        words.extend(switches.into_iter().filter(|&(_, is_on)| is_on).map(|(switch, _)| switch.into()));
        if let Some(options) = &self.back_end_options {
            words.push(format!("--device-compiler=sycl:={options}"));
        }
        words.extend(["-o".into(), word(&self.output)?]);
        let mut modules = Vec::new();
        for (path, triple) in &self.inputs {
            words.push(word(path)?);
            if let Some(triple) = triple {
                let (id, source) =
                    (if triple.is_empty() { SPIR64.into() } else { format!("sycl-{triple}") }, word(path)?);
                modules.push(Compilation { device: vec![(id, source.clone())], source, ..Compilation::default() });
            }
        }
        let wrapper = LinkerWrapper::parse(&Vec::from_iter(words.into_iter().map(OsString::from)))?;
        let defaults = Defaults { compiler: self.compiler()?, split: self.split };
        let mut plan = wrapper.plan_with(modules, &defaults, files, scratch, plans)?;
        if self.is_archive {
            plan.archive = Some(std::mem::replace(&mut plan.device_object, scratch.fresh("device.o")).into());
        }
        Ok(plan)
    }

    /// A link that is given its device libraries can do without one.
    fn compiler(&self) -> Result<Option<PathBuf>> {
        match search::compiler(self.toolchain.as_deref(), self.device_libraries.as_deref()) {
            Ok(compiler) => Ok(Some(compiler)),
            Err(error) if self.toolchain.is_some() => Err(error),
            Err(_) if self.device_libraries.is_some() => Ok(None),
            Err(_) => Err(Error::file(
                "icpx",
                "not on PATH, so the device libraries are not found; \
                name their folder with --device-libraries, or DPC++ with --toolchain",
            )),
        }
    }
}

/// A path as a word that no linker takes for anything else.
fn word(path: &Path) -> Result<String> {
    let text = path.to_string_lossy().into_owned();
    response_file::check_encoding([&text])?;
    Ok(if text.starts_with(['-', '@', '=', '$']) { format!("./{text}") } else { text })
}
