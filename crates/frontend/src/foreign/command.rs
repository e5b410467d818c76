//! Recognises the link command of another driver, and takes the options for DPC++ out of it.

use crate::arguments::{DriverArgument, DriverArguments, is_linker};
use crate::compiler::is_inspected;
use std::ffi::OsString;
use std::path::Path;
use syclink_host::response_file;
use syclink_plan::{Error, Invocation, Result};

/// The drivers that cannot be DPC++, without a target before their names or a version after.
const GNU_DRIVERS: [&str; 3] = ["gcc", "g++", "gfortran"];
/// The starts of the options that go to DPC++ in place of the driver, if one of them is a `-fsycl`
/// option.
const DEVICE_OPTIONS: &str = "-fsycl -fno-sycl- -ftarget- -foffload-fp32- --offload-compress \
    --offload-new-driver -Xs -Xdevice-post-link -Wno-sycl-target -flink-huge-device-code \
    --cuda-path= --rocm-device-lib-path=";

/// A command of `g++`, `clang++`, `ld` or the like.
#[derive(Debug)]
pub struct ForeignLink {
    /// Without the options for DPC++.
    pub(super) job: Invocation,
    pub(super) is_driver: bool,
    pub(super) device_options: Vec<String>,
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
    pub(crate) fn of_driver(compiler: &Path, words: &[OsString]) -> Result<Option<Self>> {
        let program = compiler.to_string_lossy().into_owned();
        if is_linker(driver_name(&program)) {
            return Self::of_linker(compiler, words).map(Some);
        }
        let given = DriverArguments::group(response_file::lossy(words).collect());
        // A launcher may come first, as in `ccache g++`.
        let leading = given
            .iter()
            .take_while(|argument| argument.is_file())
            .map(|argument| &argument.word)
            .chain([&program]);
        let names = Vec::from_iter(leading.map(|word| driver_name(word)));
        let is_gnu = names.iter().any(|name| GNU_DRIVERS.contains(name));
        let is_dpcpp = |arguments: &DriverArguments| {
            let is_implied = names.contains(&"dpcpp")
                || arguments
                    .iter()
                    .any(|given| given.word.starts_with("-fsyclbin"));
            !is_gnu
                && arguments
                    .switch("-fsycl", "-fno-sycl")
                    .unwrap_or(is_implied)
        };
        if given.stops_early() || is_dpcpp(&given) {
            return Ok(None);
        }
        let mut arguments =
            DriverArguments::group(response_file::expanded(words).map_err(unsearched)?);
        if !arguments.links()
            || is_dpcpp(&arguments)
            || !arguments.iter().any(|given| is_of_link(given) || is_gnu)
        {
            return Ok(None);
        }
        response_file::check_encoding(arguments.words().iter().chain([&program]))
            .map_err(unsearched)?;
        let device_options = take_device_options(&mut arguments);
        Ok(Some(Self {
            job: Invocation::new(program, arguments.words()),
            is_driver: true,
            device_options,
        }))
    }
}

/// Removes the options that only DPC++ knows. Gives those, and the ones that both drivers get.
fn take_device_options(arguments: &mut DriverArguments) -> Vec<String> {
    let mut options = Vec::new();
    let mentions_sycl = arguments
        .iter()
        .any(|given| given.word.starts_with("-fsycl"));
    if mentions_sycl && !arguments.has("-fno-sycl") {
        let is_for_device = |given: &mut DriverArgument| {
            DEVICE_OPTIONS
                .split_whitespace()
                .any(|start| given.word.starts_with(start))
        };
        for argument in arguments.0.extract_if(.., is_for_device) {
            options.extend(argument.words());
        }
    }
    for given in arguments.iter() {
        if matches!(given.word.as_str(), "-g" | "-O0" | "-O1" | "-O2" | "-O3") {
            options.push(given.word.clone());
        }
    }
    options
}

/// Whether only a link would have this argument. Other commands must not be run a second time, with
/// `-###`.
fn is_of_link(argument: &DriverArgument) -> bool {
    let is_input = |word: &str| {
        is_inspected(word, &[])
            || [".so", ".ld", ".lds"]
                .iter()
                .any(|suffix| word.ends_with(suffix))
    };
    argument.names_output()
        || argument.for_linker().is_some()
        || argument.is_file() && is_input(&argument.word)
}

/// Has the command run unchanged instead. It may have no device code, and must then not fail
/// because of syclink.
pub(super) fn unsearched(error: Error) -> Error {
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
