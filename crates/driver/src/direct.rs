//! A device link that the user describes directly, without a compiler's command.

use crate::error::{Error, Result};
use crate::plan::{Compilation, SPIR64};
use crate::{Files, LinkerWrapper, Plan, Scratch, response_file, stock};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_cache::Cache;
use syclink_formats::syclbin::State;

/// The device libraries of every SPIR target, in link order.
const LIBRARIES: &str = "crt complex complex-fp64 cmath cmath-fp64 imf imf-fp64 imf-bf16 fallback-cassert \
    fallback-cstring fallback-complex fallback-complex-fp64 fallback-cmath fallback-cmath-fp64 fallback-imf \
    fallback-imf-fp64 fallback-imf-bf16 itt-user-wrappers itt-compiler-wrappers itt-stubs";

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
    /// The value of `-split` for `sycl-post-link`. Without one there is one image.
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
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch, cache: &Cache) -> Result<Plan> {
        let folder = match &self.device_libraries {
            Some(folder) => folder.clone(),
            None => stock::compiler(self.toolchain.as_deref())
                .map(|compiler| compiler.with_file_name("../lib"))
                .map_err(|error| {
                    if self.toolchain.is_some() {
                        return error;
                    }
                    Error::file(
                        "icpx",
                        "not on PATH, so the device libraries are not found; name their folder with --device-libraries",
                    )
                })?,
        };
        let libraries = Vec::from_iter(LIBRARIES.split(' ').map(|name| format!("libsycl-{name}.bc"))).join(",");
        let mut words = vec![
            "--sycl-device-link".into(),
            format!("--sycl-device-library-location={}", word(&folder)?),
            format!("--sycl-device-libraries={libraries}"),
            "--sycl-post-link-options=-O2 -device-globals".into(),
            "--llvm-spirv-options=-spirv-max-version=1.5".into(),
        ];
        words.extend(self.syclbin.map(|state| format!("--syclbin={state}")));
        let switches = [
            ("--sycl-allow-device-image-dependencies", self.image_dependencies),
            ("--compress", self.compress),
            ("--whole-archive", self.whole_archives),
        ];
        words.extend(switches.into_iter().filter(|&(_, is_on)| is_on).map(|(switch, _)| switch.into()));
        for options in self.back_end_options.iter() {
            words.extend(
                ["sycl-backend-compile-options", "cpu-tool-arg", "gpu-tool-arg"].map(|it| format!("--{it}={options}")),
            );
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
        let mut plan = wrapper.plan_with(modules, files, scratch, cache)?;
        for options in plan.targets.iter_mut().map(|target| &mut target.post_link.arguments) {
            options.retain(|option| !option.starts_with("-split="));
            options.extend(self.split.map(|split| format!("-split={split}")));
        }
        if self.is_archive {
            plan.archive = Some(std::mem::replace(&mut plan.device_object, scratch.fresh("device.o")).into());
        }
        Ok(plan)
    }
}

/// A path as a word that no linker takes for anything else.
fn word(path: &Path) -> Result<String> {
    let text = path.to_string_lossy().into_owned();
    response_file::check_encoding([&text])?;
    Ok(if text.starts_with(['-', '@', '=', '$']) { format!("./{text}") } else { text })
}
