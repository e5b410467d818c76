//! Generated kernels give the same results on the CPU device as their IR does when LLVM compiles it for the host.

mod arithmetic;
mod generator;
mod memory;
mod types;

use self::generator::{Generator, OUTPUT_SLOTS};
use crate::link::native_images;
use crate::random::Random;
use crate::tools::{Folder, Tally, assemble};
use std::process::Command;

const KERNELS_PER_MODULE: usize = 50;
/// Each kernel runs on this many sets of inputs.
const ROWS: usize = 24;

fn check(seed: u64, runner: &Folder, tally: &Tally) -> Result<(), String> {
    let (mut random, folder) = (Random(seed), Folder::new());
    folder.write("inputs", Vec::from_iter((0..ROWS).flat_map(|_| types::input_row(&mut random))));
    let mut generator = Generator::new(random);
    (0..KERNELS_PER_MODULE).for_each(|number| generator.function(number));

    let images = native_images(&assemble(&generator.device_module(KERNELS_PER_MODULE)), "", false)?;
    folder.write("device.spv", &images[0].code);
    folder.write("host.ll", generator.host_module());
    folder
        .succeed(Command::new("llc"), ["-O0", "-relocation-model=pic", "-filetype=obj", "host.ll", "-o", "host.o"])?;
    folder.succeed(Command::new("cc"), ["-shared", "host.o", "-lm", "-o", "host.so"])?;

    let mut command = Command::new("timeout");
    // The device's vectoriser is not what is tested.
    command.arg("300").arg(runner.path("runner")).env("CL_CONFIG_CPU_VECTORIZER_MODE", "1");
    let wrong = folder.succeed(command, [KERNELS_PER_MODULE, ROWS, OUTPUT_SLOTS].map(|count| count.to_string()));
    let wrong = wrong.unwrap_or_else(|log| {
        log.lines().filter(|line| !line.starts_with("remark:")).flat_map(|line| [line, "\n"]).collect()
    });
    tally.add("kernels", KERNELS_PER_MODULE);
    tally.add("values compared", generator.checked_values() * ROWS);
    if wrong.is_empty() { Ok(()) } else { Err(format!("in {}:\n{wrong}", folder.keep().display())) }
}

fn check_modules(seeds: impl Iterator<Item = u64>) {
    let (runner, source) =
        (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/execution/runner.cpp"));
    let headers = format!("-I{}", crate::tools::device_libraries().join("../include").display());
    runner
        .succeed(Command::new("icpx"), [source, &headers, "-fp-model=precise", "-no-ftz", "-lOpenCL", "-o", "runner"])
        .unwrap();
    Tally::of(&crate::tools::selected(seeds), |&seed, tally| check(seed, &runner, tally));
}

#[test]
fn generated_kernels() {
    // Module 14 checks the product of -1 and the smallest number.
    check_modules((0..7).chain([14]));
}

#[test]
#[ignore = "takes ten minutes"]
fn many_generated_kernels() {
    check_modules(0..(20_000 / KERNELS_PER_MODULE) as u64);
}
