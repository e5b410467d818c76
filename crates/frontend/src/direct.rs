//! The front end for `syclink link` and `syclink archive`, which have no compiler's command.

use crate::compiler::Planner;
use crate::device_link::{DeviceLinkOptions, Recipient, TargetOption};
use crate::toolchain;
use std::path::{Path, PathBuf};
use syclink_formats::target::TargetId;
use syclink_host::{Files, find_inputs, response_file};
use syclink_plan::{Compilation, Error, Output, Plan, Result};

/// What `syclink link` asks for.
#[derive(Debug)]
pub struct DirectLink {
    /// In link order. A bare module of bitcode or SPIR-V comes with its target.
    pub inputs: Vec<(PathBuf, Option<TargetId>)>,
    /// Whether every member of each archive gives its kernels.
    pub whole_archives: bool,
    /// A wrapper object, a SYCLBIN file or an archive.
    pub output: Output,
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
}

impl DirectLink {
    /// The plan for the targets that the inputs have code for.
    pub(crate) fn plan(&self, files: &Files<'_>, planner: Planner<'_>) -> Result<Plan> {
        let options = self.device_options()?;
        let compiler = self.compiler()?;
        let mut plan = Plan::new(self.output.clone(), Vec::new());
        if self.whole_archives {
            plan.line.push("--whole-archive".into());
        }
        for (path, id) in &self.inputs {
            let word = word(path)?;
            if let Some(id) = id {
                let modules = vec![(id.clone(), word.clone())];
                plan.compilations.push(Compilation {
                    source: word.clone(),
                    modules,
                    ..Compilation::default()
                });
            }
            plan.line.push(word);
        }
        let inputs = find_inputs(&plan, files)?;
        options.add_targets(&mut plan, &inputs, compiler.as_ref(), planner)?;
        Ok(plan)
    }

    fn device_options(&self) -> Result<DeviceLinkOptions> {
        let mut options = DeviceLinkOptions {
            image_dependencies: self.image_dependencies,
            compress: self.compress,
            ..DeviceLinkOptions::default()
        };
        if let Some(folder) = &self.device_libraries {
            options.library_folder = Some(folder.clone());
            options.libraries = Some(toolchain::device_libraries_in(folder)?);
        }
        if let Some(text) = self.back_end_options.clone() {
            options.target_options.push(TargetOption {
                triples: "spir".into(),
                recipient: Recipient::BackEnd,
                text,
            });
        }
        Ok(options)
    }

    /// A link that is given its device libraries can do without one.
    fn compiler(&self) -> Result<Option<PathBuf>> {
        match toolchain::find_compiler(self.toolchain.as_deref(), self.device_libraries.as_deref())
        {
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
    Ok(if text.starts_with(['-', '@', '=', '$']) {
        format!("./{text}")
    } else {
        text
    })
}
