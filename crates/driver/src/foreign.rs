//! A link by a compiler driver or a linker that knows nothing of SYCL.
//!
//! Its linker line tells the inputs, and they the targets. DPC++ is then asked how it would link for those, and the user's
//! command runs with the wrapper object and DPC++'s libraries added.

mod libraries;
mod listing;

use crate::command::{Argument, Arguments, is_probed};
use crate::error::{Error, Result};
use crate::linker_line::LinkerLine;
use crate::plan::{self, SPIR64};
use crate::toolchain::search;
use crate::{Choice, Command, Files, HolderKind, Inputs, Job, KeptPlans, Plan, Runtime, Scratch, response_file};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_formats::fat::FINISHED_MARK;

/// The drivers that cannot be DPC++, without a target before their names or a version after.
const GNU_DRIVERS: [&str; 3] = ["gcc", "g++", "gfortran"];
/// The starts of the options that go to DPC++ in place of the driver, if one of them is a `-fsycl` option.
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
    job: Job,
    is_driver: bool,
    device_options: Vec<String>,
}

impl ForeignLink {
    /// Whether a program of this name is a linker.
    pub fn is_linker(name: &str) -> bool {
        name == "ld" || name.starts_with("ld.")
    }

    /// The linker of that name that is not syclink.
    pub fn real_linker(name: &str) -> Result<PathBuf> {
        search::linker(name)
    }

    /// Reads a call of a linker.
    pub fn of_linker(linker: &Path, words: &[OsString]) -> Result<Self> {
        let job = Job::new(linker.to_string_lossy(), response_file::expanded(words).map_err(unsearched)?);
        response_file::check_encoding(job.arguments.iter().chain([&job.program])).map_err(unsearched)?;
        Ok(Self { job, is_driver: false, device_options: Vec::new() })
    }

    /// Reads a command. `None` unless it looks like a link, and is not DPC++'s with `-fsycl`.
    ///
    /// The program's name does not decide that, since any script may run a driver.
    pub fn of_driver(compiler: &Path, words: &[OsString]) -> Result<Option<Self>> {
        let program = compiler.to_string_lossy().into_owned();
        if Self::is_linker(driver_name(&program)) {
            return Self::of_linker(compiler, words).map(Some);
        }
        let given = Arguments::group(response_file::lossy(words).collect());
        // A launcher may come first, as in `ccache g++`.
        let leading = given.iter().take_while(|it| it.is_file()).map(|it| &it.word).chain([&program]);
        let names = Vec::from_iter(leading.map(|word| driver_name(word)));
        let is_gnu = names.iter().any(|name| GNU_DRIVERS.contains(name));
        let is_dpcpp = |arguments: &Arguments| {
            let is_implied = names.contains(&"dpcpp") || arguments.iter().any(|it| it.word.starts_with("-fsyclbin"));
            !is_gnu && arguments.switch("-fsycl", "-fno-sycl").unwrap_or(is_implied)
        };
        if given.stops_early() || is_dpcpp(&given) {
            return Ok(None);
        }
        let mut arguments = Arguments::group(response_file::expanded(words).map_err(unsearched)?);
        if !arguments.links() || is_dpcpp(&arguments) || !arguments.iter().any(|given| is_of_link(given) || is_gnu) {
            return Ok(None);
        }
        response_file::check_encoding(arguments.words().iter().chain([&program])).map_err(unsearched)?;
        let mentions_sycl =
            arguments.iter().any(|given| given.word.starts_with("-fsycl")) && !arguments.has("-fno-sycl");
        let is_moved = |given: &mut Argument| {
            mentions_sycl && DEVICE_OPTIONS.split_whitespace().any(|start| given.word.starts_with(start))
        };
        let mut device_options = Arguments(arguments.0.extract_if(.., is_moved).collect()).words();
        let is_shared = |word: &&String| *word == "-g" || ["-O0", "-O1", "-O2", "-O3"].contains(&word.as_str());
        device_options.extend(arguments.iter().map(|given| &given.word).filter(is_shared).cloned());
        Ok(Some(Self { job: Job::new(program, arguments.words()), is_driver: true, device_options }))
    }

    /// The error is [`Error::NoDeviceLink`] or [`Error::Unsearched`] if the command is to run unchanged.
    pub fn plan(
        &self,
        settings: DeviceSettings<'_>,
        files: &Files<'_>,
        scratch: &Scratch,
        plans: &KeptPlans<'_>,
    ) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let is_asked = self.device_options.iter().any(|option| option.starts_with("-fsycl"));
        let declined = |error| if is_asked { error } else { unsearched(error) };
        let host = match self.host_plan(scratch) {
            Err(Error::Rejected { messages, .. }) => return Err(self.without_line(&messages, files)),
            host => host.map_err(declined)?,
        };
        let inputs = Inputs::find(&host, files).map_err(declined)?;
        let all = inputs.device_code().map(|code| code.id.as_str()).filter(|id| id.starts_with("sycl-"));
        let (finished, found): (BTreeSet<_>, BTreeSet<_>) = all.partition(|id| id.contains(FINISHED_MARK));
        let names_runtime = inputs.runtime.is_some() || host.line.iter().any(|word| word == "-lsycl");
        if found.is_empty() && finished.is_empty() && !is_asked && (names_runtime || !inputs.has_images()) {
            if let Some((name, cause)) = inputs.doubt.as_ref().filter(|_| files.unforeseen.is_empty()) {
                return Err(Error::Unsearched(format!("{name}: {cause}")));
            }
            if let Some(Ok(runtime)) = inputs.runtime.as_deref().map(Runtime::read) {
                let holders = inputs.holders(&host, &Choice::foretell(&inputs)?);
                holders
                    .iter()
                    .filter(|it| it.kind != HolderKind::Library)
                    .try_for_each(|it| it.check_runtime(&runtime))?;
            }
            return Err(Error::NoDeviceLink);
        }
        if let Some(source) = host.compilations.first().filter(|_| self.device_options.iter().any(|it| it == "-fsycl"))
        {
            let cause = format_args!("it cannot compile SYCL; compile the sources with icpx (for {})", source.source);
            return Err(Error::file(&self.job.program, cause));
        }

        let mut words =
            [&["-fsycl".into(), "-lsycl".into()], &self.device_options[..], &response_file::split(settings.flags)]
                .concat();
        let own = inputs.own_targets()?.into_iter().filter(|id| found.contains(id)).map(plan::target_option);
        let own = Vec::from_iter(BTreeSet::from_iter(own));
        if !own.is_empty() && !words.iter().any(|word| word.starts_with("-fsycl-targets=")) {
            words.push(format!("-fsycl-targets={}", own.join(",")));
        }
        words.retain(|word| word != "-flink-huge-device-code");
        let compiler = match self.job.name() {
            "icpx" | "dpclang++" if settings.toolchain.is_none() => self.job.program.clone().into(),
            _ => search::compiler(settings.toolchain, None)?,
        };
        let command = Command::parse(&compiler, &Vec::from_iter(words.iter().map(Into::into)));
        let ids = if found.is_empty() { BTreeSet::from([SPIR64]) } else { found.clone() };
        let mut plan = command?.plan_for(&ids, scratch, plans)?;
        if !plan.links_host() {
            return Err(Error::file(&self.job.program, "it cannot link device code alone; `syclink link` does that"));
        }

        let mut added = vec![plan.device_object.clone()];
        let stock_line = LinkerLine::parse(&plan.line);
        plan.runtime = inputs.runtime.clone().or_else(|| libraries::runtime(&stock_line));
        if !inputs.line.relocatable {
            added.extend(libraries::arguments(&stock_line, &host.line, plan.runtime.as_deref(), names_runtime));
        }
        // Nothing may follow the end files.
        let is_end_file = |word: &String| !self.is_driver && word.contains("crtend") && word.ends_with(".o");
        let end = host.line.iter().position(is_end_file).unwrap_or(host.line.len());
        plan.host_driver = self.is_driver.then(|| (self.job.clone(), end));
        plan.line = [&host.line[..end], &added, &host.line[end..]].concat();
        plan.targets.retain(|_| !found.is_empty());
        Ok(Plan { linker: host.linker, compilations: host.compilations, is_unasked: true, ..plan })
    }

    /// The error for a program that does not show its linker's line. It may be no driver, or have rejected the command.
    fn without_line(&self, messages: &str, files: &Files<'_>) -> Error {
        let arguments = Arguments::group(self.job.arguments.clone());
        let words = arguments.iter().flat_map(Argument::as_for_linker);
        let inputs = Inputs::find(&Plan { line: words.collect(), ..Plan::default() }, files);
        let Some(holder) = inputs.ok().and_then(|inputs| inputs.first_with_device_code()) else {
            return Error::NoDeviceLink;
        };
        if !arguments.iter().any(Argument::names_output) {
            return Error::NoDeviceLink;
        }
        let cause =
            format!("it shows no linker's line for -###, so the device code of {holder} cannot be linked\n{messages}");
        Error::file(&self.job.program, cause.trim_end())
    }
}

/// Whether only a link would have this argument. Other commands must not be run a second time, with `-###`.
fn is_of_link(argument: &Argument) -> bool {
    let is_input =
        |word: &str| is_probed(word, &[]) || [".so", ".ld", ".lds"].iter().any(|suffix| word.ends_with(suffix));
    argument.names_output() || argument.for_linker().is_some() || argument.is_file() && is_input(&argument.word)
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
    name.rsplit('-').find(|part| !part.starts_with(|letter: char| letter.is_ascii_digit())).unwrap_or(name)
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
        for line in
            ["icpx -lk", "/bin/x86_64-linux-gnu-g++-12 -fsycl a.o", "CC a.o -o a", "env g++ -fsycl a.o", "ld a.o"]
        {
            assert!(parse(line).is_some(), "{line}");
        }
        for line in ["dpcpp -lk", "clang++ -fsycl -lk", "g++ -c a.cpp", "cc -v", "sh script", "rm cc a.o"] {
            assert!(parse(line).is_none(), "{line}");
        }
    }

    #[test]
    fn options_for_the_device_leave_the_command() {
        let link = parse("g++ -g -fsycl a.o -Xs '-a -b' --offload-compress -o app").unwrap();
        assert_eq!(link.job.arguments, ["-g", "a.o", "-o", "app"]);
        assert_eq!(link.device_options, ["-fsycl", "-Xs", "-a -b", "--offload-compress", "-g"]);
        assert_eq!(parse("clang++ -lk --cuda-path=/c").unwrap().job.arguments, ["-lk", "--cuda-path=/c"]);
    }
}
