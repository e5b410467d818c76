//! The front end for a link by a compiler driver or a linker that knows nothing of SYCL.
//!
//! Its linker line tells the inputs, and they the targets. DPC++ is then asked how it would link
//! for those, and the user's command runs with the wrapper object and DPC++'s libraries added.

mod host_line;
mod libraries;

use crate::arguments::{Argument, Arguments, is_linker};
use crate::compiler::{Planner, Query, is_probed};
use crate::toolchain::{find_compiler, read_runtime};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_formats::fat::DeviceCode;
use syclink_formats::target::TargetId;
use syclink_host::{
    Files, FinishedKind, Inputs, LinkerLine, MemberChoice, find_inputs, response_file,
};
use syclink_plan::{Error, HostDriver, HostLink, Invocation, Output, Plan, Result};

/// The drivers that cannot be DPC++, without a target before their names or a version after.
const GNU_DRIVERS: [&str; 3] = ["gcc", "g++", "gfortran"];
/// The starts of the options that go to DPC++ in place of the driver, if one of them is a `-fsycl`
/// option.
const DEVICE_OPTIONS: &str = "-fsycl -fno-sycl- -ftarget- -foffload-fp32- --offload-compress --offload-new-driver -Xs \
    -Xdevice-post-link -Wno-sycl-target -flink-huge-device-code --cuda-path= --rocm-device-lib-path=";

/// What the user says about the DPC++ for such a link.
#[derive(Clone, Copy, Debug)]
pub struct DeviceSettings<'a> {
    /// Its folder or its compiler, unless it is the one on `PATH`.
    pub toolchain: Option<&'a Path>,
    /// Its options for the device link, as in a response file.
    pub flags: &'a str,
}

/// A command of `g++`, `clang++`, `ld` or the like.
#[derive(Debug)]
pub struct ForeignLink {
    /// Without the options for DPC++.
    job: Invocation,
    is_driver: bool,
    device_options: Vec<String>,
}

impl ForeignLink {
    /// Reads a call of a linker.
    pub fn of_linker(linker: &Path, words: &[OsString]) -> Result<Self> {
        let job = Invocation::new(
            linker.to_string_lossy(),
            response_file::expanded(words).map_err(unsearched)?,
        );
        response_file::check_encoding(job.arguments.iter().chain([&job.program]))
            .map_err(unsearched)?;
        Ok(Self {
            job,
            is_driver: false,
            device_options: Vec::new(),
        })
    }

    /// Reads a command. `None` unless it looks like a link, and is not DPC++'s with `-fsycl`.
    ///
    /// The program's name does not decide that, since any script may run a driver.
    pub fn of_driver(compiler: &Path, words: &[OsString]) -> Result<Option<Self>> {
        let program = compiler.to_string_lossy().into_owned();
        if is_linker(driver_name(&program)) {
            return Self::of_linker(compiler, words).map(Some);
        }
        let given = Arguments::group(response_file::lossy(words).collect());
        // A launcher may come first, as in `ccache g++`.
        let leading = given
            .iter()
            .take_while(|it| it.is_file())
            .map(|it| &it.word)
            .chain([&program]);
        let names = Vec::from_iter(leading.map(|word| driver_name(word)));
        let is_gnu = names.iter().any(|name| GNU_DRIVERS.contains(name));
        let is_dpcpp = |arguments: &Arguments| {
            let is_implied = names.contains(&"dpcpp")
                || arguments.iter().any(|it| it.word.starts_with("-fsyclbin"));
            !is_gnu
                && arguments
                    .switch("-fsycl", "-fno-sycl")
                    .unwrap_or(is_implied)
        };
        if given.stops_early() || is_dpcpp(&given) {
            return Ok(None);
        }
        let mut arguments = Arguments::group(response_file::expanded(words).map_err(unsearched)?);
        if !arguments.links()
            || is_dpcpp(&arguments)
            || !arguments.iter().any(|given| is_of_link(given) || is_gnu)
        {
            return Ok(None);
        }
        response_file::check_encoding(arguments.words().iter().chain([&program]))
            .map_err(unsearched)?;
        let mentions_sycl = arguments
            .iter()
            .any(|given| given.word.starts_with("-fsycl"))
            && !arguments.has("-fno-sycl");
        let is_moved = |given: &mut Argument| {
            mentions_sycl
                && DEVICE_OPTIONS
                    .split_whitespace()
                    .any(|start| given.word.starts_with(start))
        };
        let mut device_options = Arguments(arguments.0.extract_if(.., is_moved).collect()).words();
        let is_shared =
            |word: &&String| *word == "-g" || ["-O0", "-O1", "-O2", "-O3"].contains(&word.as_str());
        device_options.extend(
            arguments
                .iter()
                .map(|given| &given.word)
                .filter(is_shared)
                .cloned(),
        );
        Ok(Some(Self {
            job: Invocation::new(program, arguments.words()),
            is_driver: true,
            device_options,
        }))
    }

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
        let own = BTreeSet::from_iter(
            inputs
                .own_targets()?
                .intersection(&found)
                .map(|id| id.option_value()),
        );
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
        let arguments = Arguments::group(words);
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
        let arguments = Arguments::group(self.job.arguments.clone());
        let line = arguments.iter().flat_map(Argument::as_for_linker).collect();
        if arguments.iter().any(Argument::names_output)
            && let Ok(inputs) = find_inputs(&Plan::new(Output::Modules, line), files)
            && let Some(file) = inputs.first_with(DeviceCode::is_module)
        {
            let cause = format!(
                "it shows no linker's line for -###, so the device code of {file} cannot be linked\n{messages}"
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

/// Whether only a link would have this argument. Other commands must not be run a second time, with
/// `-###`.
fn is_of_link(argument: &Argument) -> bool {
    let is_input = |word: &str| {
        is_probed(word, &[])
            || [".so", ".ld", ".lds"]
                .iter()
                .any(|suffix| word.ends_with(suffix))
    };
    argument.names_output()
        || argument.for_linker().is_some()
        || argument.is_file() && is_input(&argument.word)
}

/// A command without device code must not fail because of syclink.
fn unsearched(error: Error) -> Error {
    match error {
        Error::NoDeviceLink => error,
        other => Error::Unsearched(other.to_string()),
    }
}

/// `g++` of `/usr/bin/x86_64-linux-gnu-g++-12`.
fn driver_name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    name.rsplit('-')
        .find(|part| !part.starts_with(|letter: char| letter.is_ascii_digit()))
        .unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<ForeignLink> {
        let words = Vec::from_iter(response_file::split(line).into_iter().map(OsString::from));
        ForeignLink::of_driver(words[0].as_ref(), &words[1..]).unwrap()
    }

    #[test]
    fn knows_the_links_of_other_drivers() {
        for line in [
            "icpx -lk",
            "/bin/x86_64-linux-gnu-g++-12 -fsycl a.o",
            "CC a.o -o a",
            "env g++ -fsycl a.o",
            "ld a.o",
        ] {
            assert!(parse(line).is_some(), "{line}");
        }
        for line in [
            "dpcpp -lk",
            "clang++ -fsycl -lk",
            "g++ -c a.cpp",
            "cc -v",
            "sh script",
            "rm cc a.o",
        ] {
            assert!(parse(line).is_none(), "{line}");
        }
    }

    #[test]
    fn options_for_the_device_leave_the_command() {
        let link = parse("g++ -g -fsycl a.o -Xs '-a -b' --offload-compress -o app").unwrap();
        assert_eq!(link.job.arguments, ["-g", "a.o", "-o", "app"]);
        assert_eq!(
            link.device_options,
            ["-fsycl", "-Xs", "-a -b", "--offload-compress", "-g"]
        );
        assert_eq!(
            parse("clang++ -lk --cuda-path=/c").unwrap().job.arguments,
            ["-lk", "--cuda-path=/c"]
        );
    }
}
