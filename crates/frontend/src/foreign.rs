//! The front end for a link by a compiler driver or a linker that knows nothing of SYCL.
//!
//! Its linker line names the inputs, and their device code shows the targets. DPC++ is then asked
//! how it would link for those, and the user's command runs with the wrapper object and DPC++'s
//! libraries added.

mod command;
mod host_line;
mod libraries;

pub use command::ForeignLink;

use crate::arguments::{DriverArgument, DriverArguments};
use crate::compiler::{Planner, Query};
use crate::toolchain::{find_compiler, read_runtime};
use command::unsearched;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use syclink_formats::fat::DeviceCode;
use syclink_formats::target::TargetId;
use syclink_host::{
    Files, FinishedKind, Inputs, LinkerLine, MemberChoice, find_inputs, response_file,
};
use syclink_plan::{Error, HostDriver, HostLink, Output, Plan, Result};

/// What the user says about the DPC++ for such a link.
#[derive(Clone, Copy, Debug)]
pub struct DeviceSettings<'a> {
    /// Its folder or its compiler, unless it is the one on `PATH`.
    pub toolchain: Option<&'a Path>,
    /// Its options for the device link, as in a response file.
    pub flags: &'a str,
}

impl ForeignLink {
    /// The error is [`Error::NoDeviceLink`] or [`Error::Unsearched`] if the command is to run
    /// unchanged.
    pub(crate) fn plan(
        &self,
        files: &Files<'_>,
        planner: Planner<'_>,
        settings: DeviceSettings<'_>,
    ) -> Result<Plan> {
        let asks_for_sycl = self
            .device_options
            .iter()
            .any(|option| option.starts_with("-fsycl"));
        let declined = |error| {
            if asks_for_sycl {
                error
            } else {
                unsearched(error)
            }
        };
        let host = match host_line::host_plan(&self.job, self.is_driver, planner.scratch) {
            Err(Error::Rejected { messages, .. }) => {
                return Err(self.without_line(&messages, files));
            }
            host => host.map_err(declined)?,
        };
        let inputs = find_inputs(&host, files).map_err(declined)?;

        let names_runtime =
            inputs.runtime.is_some() || host.line.iter().any(|word| word == "-lsycl");
        let has_device_code = inputs.device_code().any(|code| code.id.is_sycl());
        // Finished images need no device link, but they do need the runtime.
        if !has_device_code && !asks_for_sycl && (names_runtime || !inputs.has_images()) {
            check_unchanged_link(&host, &inputs, files)?;
            return Err(Error::NoDeviceLink);
        }
        if self.device_options.iter().any(|option| option == "-fsycl")
            && let Some(compilation) = host.compilations.first()
        {
            let cause = format!(
                "it cannot compile SYCL; compile the sources with icpx (for {})",
                compilation.source
            );
            return Err(Error::file(&self.job.program, cause));
        }

        let device = self.device_plan(&inputs, planner, settings)?;
        self.join(host, device, &inputs, names_runtime)
    }

    /// How DPC++ would link the inputs.
    fn device_plan(
        &self,
        inputs: &Inputs<'_>,
        planner: Planner<'_>,
        settings: DeviceSettings<'_>,
    ) -> Result<Plan> {
        let all = inputs.device_code().map(|code| &code.id);
        let found = BTreeSet::from_iter(all.filter(|id| id.is_sycl() && !id.is_finished()));

        let mut words = vec!["-fsycl".to_owned(), "-lsycl".to_owned()];
        words.extend(self.device_options.iter().cloned());
        words.extend(response_file::expand(response_file::split(settings.flags))?);
        // Large images get their section without it.
        words.retain(|word| word != "-flink-huge-device-code");
        let own_targets = inputs.own_targets()?;
        let own = BTreeSet::from_iter(own_targets.intersection(&found).map(|id| id.option_value()));
        if !own.is_empty() && !words.iter().any(|word| word.starts_with("-fsycl-targets=")) {
            words.push(format!("-fsycl-targets={}", Vec::from_iter(own).join(",")));
        }
        if words.iter().any(|word| word.starts_with("-fsyclbin")) {
            return Err(self.needs_host_link());
        }

        let compiler = match self.job.name() {
            "icpx" | "dpclang++" if settings.toolchain.is_none() => {
                PathBuf::from(&self.job.program)
            }
            _ => find_compiler(settings.toolchain, None)?,
        };
        let arguments = DriverArguments::group(words);
        let query = Query::new(&compiler, &arguments, planner)?;
        if !found.is_empty() {
            return query.plan(&found);
        }
        let mut plan = query.plan(&BTreeSet::from([&TargetId::default()]))?;
        plan.targets.clear();
        Ok(plan)
    }

    /// The user's host link, with the wrapper object and the libraries of DPC++'s plan added.
    fn join(
        &self,
        host: Plan,
        mut device: Plan,
        inputs: &Inputs<'_>,
        names_runtime: bool,
    ) -> Result<Plan> {
        let (Output::Linked(own), Output::Linked(stock)) = (host.output, device.output) else {
            return Err(self.needs_host_link());
        };
        let stock_line = LinkerLine::parse(&device.line);
        device.runtime = inputs
            .runtime
            .clone()
            .or_else(|| libraries::runtime(&stock_line));
        let mut added = vec![stock.wrapper_object.clone()];
        if !inputs.line.relocatable {
            added.extend(libraries::arguments(
                &stock_line,
                &host.line,
                device.runtime.as_deref(),
                names_runtime,
            ));
        }

        // Nothing may follow the end files. A driver puts what it is given before them by itself.
        let is_end_file =
            |word: &String| !self.is_driver && word.contains("crtend") && word.ends_with(".o");
        let end = host
            .line
            .iter()
            .position(is_end_file)
            .unwrap_or(host.line.len());
        let driver = self.is_driver.then(|| HostDriver {
            invocation: self.job.clone(),
            own_words: end,
        });
        Ok(Plan {
            output: Output::Linked(HostLink {
                linker: own.linker,
                wrapper_object: stock.wrapper_object,
                driver,
            }),
            line: [&host.line[..end], &added, &host.line[end..]].concat(),
            compilations: host.compilations,
            may_repeat_device_link: true,
            ..device
        })
    }

    fn needs_host_link(&self) -> Error {
        Error::file(
            &self.job.program,
            "it cannot link device code alone; `syclink link` does that",
        )
    }

    /// The error for a program that does not show its linker's line. It may be no driver, or have
    /// rejected the command.
    fn without_line(&self, messages: &str, files: &Files<'_>) -> Error {
        let arguments = DriverArguments::group(self.job.arguments.clone());
        let line = arguments
            .iter()
            .flat_map(DriverArgument::as_for_linker)
            .collect();
        if arguments.iter().any(DriverArgument::names_output)
            && let Ok(inputs) = find_inputs(&Plan::new(Output::Modules, line), files)
            && let Some(file) = inputs.first_with(DeviceCode::is_module)
        {
            let cause = format!(
                "it shows no linker's line for -###, so the device code of {file} cannot be \
                linked\n{messages}"
            );
            return Error::file(&self.job.program, cause.trim_end());
        }
        Error::NoDeviceLink
    }
}

/// Fails if a command that seems to need nothing of syclink may still give a wrong program.
fn check_unchanged_link(host: &Plan, inputs: &Inputs<'_>, files: &Files<'_>) -> Result<()> {
    if files.unpredicted.is_empty()
        && let Some(problem) = &inputs.problem
    {
        return Err(Error::Unsearched(problem.to_string()));
    }
    if let Some(Ok(runtime)) = inputs.runtime.as_deref().map(read_runtime) {
        for input in inputs.finished(host, &MemberChoice::predict(inputs)?) {
            if input.kind != FinishedKind::Library {
                input.check_runtime(&runtime)?;
            }
        }
    }
    Ok(())
}
