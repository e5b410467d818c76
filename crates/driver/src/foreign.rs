//! A link by a compiler driver or a linker that knows nothing of SYCL.
//!
//! Its linker line tells the inputs, and they the targets. DPC++ is then asked how it would link for those, and the user's
//! command runs with the wrapper object and DPC++'s libraries added.

mod libraries;
mod listing;

use crate::command::{Argument, Arguments};
use crate::error::{Error, Result};
use crate::linker_line::LinkerLine;
use crate::plan::{self, SPIR64};
use crate::toolchain::search;
use crate::{Command, Files, Inputs, Job, Plan, Runtime, Scratch, response_file};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syclink_cache::Cache;

/// The names of drivers, without a target before them or a version after.
const GNU_DRIVERS: [&str; 3] = ["gcc", "g++", "gfortran"];
const OTHER_DRIVERS: [&str; 9] = ["cc", "c++", "clang", "clang++", "flang", "mpicc", "mpicxx", "mpic++", "mpifort"];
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

    /// Reads a command. `None` unless it is a link by a driver that is not DPC++.
    pub fn of_driver(compiler: &Path, words: &[OsString]) -> Result<Option<Self>> {
        let program = compiler.to_string_lossy().into_owned();
        // A launcher may come first, as in `ccache g++`.
        let named = |drivers: &[&str]| {
            let second = response_file::lossy(words).next().filter(|_| program.ends_with("cache"));
            drivers.contains(&driver_name(second.as_ref().unwrap_or(&program)))
        };
        let is_gnu = named(&GNU_DRIVERS);
        if !is_gnu && !named(&OTHER_DRIVERS) || Arguments::group(response_file::lossy(words).collect()).stops_early() {
            return Ok(None);
        }
        let mut arguments = Arguments::group(response_file::expanded(words).map_err(unsearched)?);
        // Any other driver that is given `-fsycl` is DPC++, or a wrapper around it.
        if !arguments.links() || arguments.switch("-fsycl", "-fno-sycl").is_some_and(|is_on| !is_on || !is_gnu) {
            return Ok(None);
        }
        response_file::check_encoding(arguments.words().iter().chain([&program])).map_err(unsearched)?;
        let mentions_sycl = arguments.iter().any(|given| given.word.starts_with("-fsycl"));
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
        cache: &Cache,
    ) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        let is_asked = self.device_options.iter().any(|option| option.starts_with("-fsycl"));
        let declined = |error| if is_asked { error } else { unsearched(error) };
        let host = self.host_plan(scratch).map_err(declined)?;
        let inputs = Inputs::find(&host, files).map_err(declined)?;
        let found =
            BTreeSet::from_iter(inputs.device_code().map(|it| it.id.as_str()).filter(|it| it.starts_with("sycl-")));
        let names_runtime = inputs.runtime.is_some() || host.line.iter().any(|word| word == "-lsycl");
        if found.is_empty() && !is_asked && (names_runtime || !inputs.has_images()) {
            if let Some(Ok(runtime)) = inputs.runtime.as_deref().map(Runtime::read) {
                inputs.check_finished_images(&host, &runtime)?;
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
        let own = inputs.own_targets().into_iter().filter(|id| found.contains(id)).map(plan::target_option);
        let own = Vec::from_iter(BTreeSet::from_iter(own));
        if !own.is_empty() && !words.iter().any(|word| word.starts_with("-fsycl-targets=")) {
            words.push(format!("-fsycl-targets={}", own.join(",")));
        }
        words.retain(|word| word != "-flink-huge-device-code");
        let compiler = search::compiler(settings.toolchain, None)?;
        let command = Command::parse(&compiler, &Vec::from_iter(words.iter().map(Into::into)));
        let ids = if found.is_empty() { BTreeSet::from([SPIR64]) } else { found.clone() };
        let mut plan = command?.plan_for(&ids, scratch, cache)?;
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
}

/// A command without device code must not fail because of syclink.
fn unsearched(error: Error) -> Error {
    match error {
        Error::NoDeviceLink | Error::Rejected { .. } => Error::NoDeviceLink,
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
        for line in ["cc a.o", "/bin/x86_64-linux-gnu-g++-12 -fsycl a.o", "clang++-19 -lk", "ccache g++ a.o"] {
            assert!(parse(line).is_some(), "{line}");
        }
        for line in ["icpx a.o", "clang++ -fsycl a.o", "g++ -c a.cpp", "g++ -fno-sycl a.o", "cc -v", "rm cc a.o"] {
            assert!(parse(line).is_none(), "{line}");
        }
    }

    #[test]
    fn options_for_the_device_leave_the_command() {
        let link = parse("g++ -g -fsycl a.o -Xs '-a -b' --offload-compress -o app").unwrap();
        assert_eq!(link.job.arguments, ["-g", "a.o", "-o", "app"]);
        assert_eq!(link.device_options, ["-fsycl", "-Xs", "-a -b", "--offload-compress", "-g"]);
        assert_eq!(parse("clang++ a.o --cuda-path=/c").unwrap().job.arguments, ["a.o", "--cuda-path=/c"]);
    }
}
