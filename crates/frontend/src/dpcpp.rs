//! The front end for a command of DPC++, such as `icpx -fsycl a.o b.o -o app`.

use crate::arguments::{DriverArgument, DriverArguments, add_options};
use crate::compiler::{Planner, Query, check_new_model_targets};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_formats::syclbin::BundleState;
use syclink_formats::target::TargetId;
use syclink_host::{Files, find_inputs, response_file};
use syclink_plan::{Error, InFile, Invocation, Output, Plan, Result};

/// A compiler command that may link SYCL device code.
#[derive(Debug)]
pub struct DpcppCommand {
    compiler: PathBuf,
    /// What the old offload model is asked.
    arguments: DriverArguments,
    /// The arguments with which the stock tools write the same kind of output.
    for_stock: DriverArguments,
    syclbin: Option<BundleState>,
}

impl DpcppCommand {
    /// Reads a command. The error is [`Error::NoDeviceLink`] if it plainly links no device code.
    pub fn parse(compiler: &Path, words: &[OsString]) -> Result<Self> {
        if DriverArguments::group(response_file::lossy(words).collect()).stops_early() {
            return Err(Error::NoDeviceLink);
        }
        let arguments = DriverArguments::group(response_file::expanded(words)?);
        let mut command = Self {
            compiler: compiler.into(),
            for_stock: arguments.clone(),
            arguments,
            syclbin: None,
        };
        command.read_syclbin_option()?;
        if !command.links_device_code() {
            return Err(Error::NoDeviceLink);
        }
        Query::check(compiler, &command.arguments)?;
        Ok(command)
    }

    /// Only the new model writes SYCLBIN files. The old one is asked for the same device link.
    fn read_syclbin_option(&mut self) -> Result<()> {
        let is_option = |given: &mut DriverArgument| {
            given.word == "-fsyclbin" || given.word.starts_with("-fsyclbin=")
        };
        let Some(option) = self.arguments.0.extract_if(.., is_option).last() else {
            return Ok(());
        };
        self.syclbin = Some(match option.word.split_once('=') {
            Some((_, state)) => state.parse().in_file(&option.word)?,
            None => BundleState::Executable,
        });

        let mut words = self.arguments.words();
        if !self.arguments.iter().any(DriverArgument::names_output) {
            add_options(&mut words, ["-oa.syclbin"]);
        }
        add_options(&mut words, ["-fsycl", "-fsycl-link"]);
        self.arguments = DriverArguments::group(words);

        let mut words = self.for_stock.words();
        add_options(&mut words, ["--offload-new-driver"]);
        self.for_stock = DriverArguments::group(words);
        Ok(())
    }

    fn links_device_code(&self) -> bool {
        let is_implied = self
            .compiler
            .file_name()
            .is_some_and(|name| name == "dpcpp");
        self.arguments
            .switch("-fsycl", "-fno-sycl")
            .unwrap_or(is_implied)
            && self.arguments.links()
    }

    /// The plan depends on the targets that the inputs have code for. Most have only the default
    /// target, so the compiler is asked for that while the inputs are opened. If the guess was
    /// wrong, it is asked again.
    pub(crate) fn plan(&self, files: &Files<'_>, planner: Planner<'_>) -> Result<Plan> {
        let query = Query::new(&self.compiler, &self.arguments, planner)?;
        let default = TargetId::default();
        let names_other_targets = self.names_other_targets();
        let variant = if names_other_targets {
            &query.hidden.lenient()
        } else {
            &query.hidden
        };
        let guess = query.plan_with(variant, &BTreeSet::from([&default]), || {
            files.preload(query.hidden.paths())
        })?;
        let mut plan = self.with_syclbin_output(guess);

        let inputs = find_inputs(&plan, files)?;
        let found = BTreeSet::from_iter(inputs.device_code().map(|code| &code.id));
        let guessed_right = !names_other_targets
            && plan.targets.iter().all(|target| target.id.is_default())
            && (found.is_empty() || found.contains(&default))
            && found.iter().all(|id| id.is_sycl());
        if !guessed_right {
            plan = self.with_syclbin_output(query.plan(&found)?);
        }
        if let Err(error) = check_new_model_targets(&plan, &inputs)
            && query.uses_new_model()?
        {
            return Err(error);
        }

        let for_stock = self
            .for_stock
            .iter()
            .filter(|given| !given.names_output())
            .flat_map(DriverArgument::words);
        plan.stock_command = Some(Invocation::new(self.compiler.to_string_lossy(), for_stock));
        plan.runtime.clone_from(&inputs.runtime);
        Ok(plan)
    }

    fn names_other_targets(&self) -> bool {
        let mut lists = self
            .arguments
            .iter()
            .filter_map(|given| given.word.strip_prefix("-fsycl-targets="));
        lists.any(|list| !matches!(list, "spir64" | "spir64-unknown-unknown"))
    }

    fn with_syclbin_output(&self, mut plan: Plan) -> Plan {
        if let Some(state) = self.syclbin
            && let Output::Wrapper(path) = plan.output
        {
            plan.output = Output::Syclbin { path, state };
            // No host code shares the private names, so they need no random prefix.
            let compilations = plan.compilations.iter_mut();
            for job in compilations.flat_map(|compilation| &mut compilation.jobs) {
                job.arguments
                    .retain(|word| !word.starts_with("-fsycl-unique-prefix="));
            }
        }
        plan
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use syclink_plan::Reason;

    fn parse(line: &str) -> Result<DpcppCommand> {
        let words: Vec<OsString> = response_file::split(line)
            .into_iter()
            .map(Into::into)
            .collect();
        DpcppCommand::parse(Path::new(&words[0]), &words[1..])
    }

    #[test]
    fn knows_which_commands_link_device_code() {
        for line in [
            "icpx -fsycl a.o",
            "/bin/dpcpp a.o",
            "icpx -fsycl -lk",
            "icpx -fsycl a.o -Xlinker -E -o -c",
        ] {
            assert!(parse(line).is_ok(), "{line}");
        }
        for line in [
            "icpx a.o",
            "icpx -fsycl -fno-sycl a.o",
            "icpx -fsycl -c a.cpp",
            "icpx -fsycl -o a",
            "dpcpp -v",
        ] {
            assert!(matches!(parse(line), Err(Error::NoDeviceLink)), "{line}");
        }
        let openmp = parse("icpx -fsycl -fiopenmp -fopenmp-targets=spir64 a.o");
        assert!(matches!(
            openmp,
            Err(Error::Unsupported {
                reason: Reason::OpenmpOffload,
                ..
            })
        ));
    }
}
