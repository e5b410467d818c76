//! Generated kernels give the same results on the CPU device as on the host, and other readers of
//! SPIR-V take them.

mod arithmetic;
mod control;
mod generator;
mod memory;
mod source;
mod stack;
mod types;

use self::generator::{Generator, OUTPUT_SLOTS};
use self::source::Source;
use crate::link::{native_images, translator_options};
use crate::meaning;
use crate::support::random::Random;
use crate::support::readers::Reader;
use crate::tools::{Folder, Tally, assemble, device_libraries, selected, stock};
use signal_hook::consts::SIGSEGV;
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::sync::LazyLock;

const KERNELS_PER_MODULE: usize = 50;
const STATEMENTS: usize = 12;
const FEW_STATEMENTS: usize = 3;
/// Each kernel runs on this many sets of inputs.
const ROWS: usize = 24;

static RUNNER: LazyLock<std::path::PathBuf> = LazyLock::new(|| {
    let source = include_str!("execution/runner.cpp");
    let made = crate::support::objects::folder(source, |folder| {
        std::fs::write(folder.join("runner.cpp"), source)?;
        let mut command = Command::new("icpx");
        command
            .arg("-I")
            .arg(device_libraries().join("../include"))
            .current_dir(folder);
        command.args([
            "runner.cpp",
            "-fp-model=precise",
            "-no-ftz",
            "-lOpenCL",
            "-o",
            "runner",
        ]);
        Ok(crate::tools::succeed(&mut command).map(drop)?)
    });
    made.unwrap().join("runner")
});

/// A folder with rows of inputs.
fn folder(random: &mut Random) -> Folder {
    let folder = Folder::new();
    folder.write(
        "inputs",
        Vec::from_iter((0..ROWS).flat_map(|_| types::input_row(random))),
    );
    folder
}

/// The output has a line for each kernel that disagrees with the host.
fn run_kernels(folder: &Folder, kernels: Range<usize>, processor: Option<&str>) -> Output {
    let mut command = Command::new("timeout");
    command
        .arg("300")
        .arg(&*RUNNER)
        .current_dir(folder.path(""));
    command.args([kernels.start, kernels.end, ROWS, OUTPUT_SLOTS].map(|count| count.to_string()));
    // The device's vectoriser is not what is tested.
    command.env("CL_CONFIG_CPU_VECTORIZER_MODE", "1");
    command.envs(processor.map(|processor| ("CL_CONFIG_CPU_TARGET_ARCH", processor)));
    crate::tools::run(&mut command)
}

/// Why the runner failed, if it did.
fn failure(output: &Output) -> String {
    if output.status.success() {
        return String::new();
    }
    let log = String::from_utf8_lossy(&output.stderr);
    let lines = Vec::from_iter(log.lines().filter(|line| !line.starts_with("remark:")));
    format!("{}\n{}\n", output.status, lines.join("\n"))
}

/// Compares the kernels of `module` with the functions of the folder's `host.so`.
fn run(folder: Folder, module: &[u8], tally: &Tally) -> Result<(), String> {
    folder.write("device.spv", &native_images(module, "", false)?[0].code);
    let mut wrong = String::new();
    let mut first = 0;
    loop {
        let output = run_kernels(&folder, first..KERNELS_PER_MODULE, None);
        wrong += &String::from_utf8_lossy(&output.stdout);
        let log = String::from_utf8_lossy(&output.stderr);
        let last_started = log
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("kernel ")?.parse().ok());
        let (Some(SIGSEGV), Some(crashed)) = (output.status.signal(), last_started) else {
            wrong += &failure(&output);
            break;
        };
        // After a dynamic `alloca`, the CPU compiler stores a 32-byte argument with an aligned move
        // to a stack that is not aligned. It does so for the stock translator's output too. A
        // processor without AVX has no such move.
        tally.add("kernels that ran only without AVX", 1);
        let output = run_kernels(&folder, crashed..crashed + 1, Some("corei7"));
        wrong += &String::from_utf8_lossy(&output.stdout);
        wrong += &failure(&output);
        first = crashed + 1;
    }
    tally.add("kernels", KERNELS_PER_MODULE);
    if wrong.is_empty() {
        Ok(())
    } else {
        Err(format!("in {}:\n{wrong}", folder.keep().display()))
    }
}

fn check_ir(&seed: &u64, tally: &Tally) -> Result<(), String> {
    let mut random = Random::new(seed);
    let folder = folder(&mut random);
    let mut generator = Generator::new(random);
    for number in 0..KERNELS_PER_MODULE {
        generator.function(number, STATEMENTS);
    }
    folder.write("host.ll", generator.host_module());
    folder.succeed(
        Command::new("llc"),
        [
            "-O0",
            "-relocation-model=pic",
            "-filetype=obj",
            "host.ll",
            "-o",
            "host.o",
        ],
    )?;
    folder.succeed(
        Command::new("cc"),
        ["-shared", "host.o", "-lm", "-o", "host.so"],
    )?;
    tally.add("values compared", generator.checked_values() * ROWS);
    run(
        folder,
        &assemble(&generator.device_module(KERNELS_PER_MODULE)),
        tally,
    )
}

/// The device code of generated C++, which stays in the folder as `source.cpp`. The seed chooses
/// the optimisation level.
fn compile_source(
    folder: &Folder,
    seed: u64,
    kernels: usize,
    statements: usize,
) -> Result<Vec<u8>, String> {
    folder.write(
        "source.cpp",
        Source::new(&mut Random::new(seed)).file(kernels, statements),
    );
    folder.write("kernels.ll", source::kernels(kernels));
    let level = format!("-O{}", seed % 4);
    let options = [
        "-fsycl",
        "-fsycl-device-only",
        "-fno-sycl-instrument-device-code",
        "-fp-model=precise",
        "-w",
        &level,
    ];
    folder.succeed(
        Command::new("icpx"),
        options.into_iter().chain(["source.cpp", "-o", "source.bc"]),
    )?;
    folder.succeed(
        stock("llvm-link"),
        ["source.bc", "kernels.ll", "-o", "module.bc"],
    )?;
    Ok(folder.read("module.bc"))
}

fn check_source(&seed: &u64, tally: &Tally) -> Result<(), String> {
    let folder = folder(&mut Random::new(seed));
    let module = compile_source(&folder, seed, KERNELS_PER_MODULE, STATEMENTS)?;
    folder.succeed(
        Command::new("g++"),
        ["-shared", "-fPIC", "-w", "source.cpp", "-o", "host.so"],
    )?;
    run(folder, &module, tally)
}

/// One of IR and one of C++. They have one short kernel each, since the stock translator refuses
/// many, and then nothing would be left to compare.
fn short_modules(seed: u64) -> Result<[Vec<u8>; 2], String> {
    let mut generator = Generator::new(Random::new(seed));
    generator.function(0, FEW_STATEMENTS);
    let of_source = compile_source(&Folder::new(), seed, 1, FEW_STATEMENTS)?;
    Ok([assemble(&generator.device_module(1)), of_source])
}

/// It also stays in the folder, as `stock.spv`.
fn stock_translation(folder: &Folder, module: &[u8], tally: &Tally) -> Option<Vec<u8>> {
    folder.write("module.bc", module);
    let arguments = translator_options()
        .into_iter()
        .chain(["module.bc", "-o", "stock.spv"]);
    if folder.succeed(stock("llvm-spirv"), arguments).is_err() {
        tally.add("modules that the stock translator refuses", 1);
        return None;
    }
    Some(folder.read("stock.spv"))
}

fn check_readers(&seed: &u64, tally: &Tally) -> Result<(), String> {
    for module in short_modules(seed)? {
        let folder = Folder::new();
        let Some(stock) = stock_translation(&folder, &module, tally) else {
            continue;
        };
        let ours = &native_images(&module, "", false)?[0].code;
        folder.write("ours.spv", ours);
        for reader in [Reader::OldKhronos, Reader::IntelGpu] {
            match reader.judge(ours, || Ok(vec![stock.clone()])) {
                Ok(verdict) => tally.add(&format!("{reader:?}: {verdict:?}"), 1),
                Err(error) => return Err(format!("in {}: {error}", folder.keep().display())),
            }
        }
    }
    Ok(())
}

/// `--verify` must not call a right kernel different. The generator of IR is of no use for this:
/// the stock translator makes wrong or invalid code of much that no C++ compiler writes.
fn check_comparison(&seed: &u64, tally: &Tally) -> Result<(), String> {
    let folder = Folder::new();
    let module = compile_source(&folder, seed, 1, FEW_STATEMENTS)?;
    let Some(stock) = stock_translation(&folder, &module, tally) else {
        return Ok(());
    };
    let ours = &native_images(&module, "", false)?[0].code;
    folder.write("ours.spv", ours);
    // Without `sycl-post-link`, the stock module exports more than its kernel.
    match meaning::verdicts(&stock, ours, |name| name == "k0") {
        Ok(verdicts) => tally.add(&format!("{:?}", verdicts[0]), 1),
        Err(error) => return Err(format!("in {}: {error}", folder.keep().display())),
    }
    Ok(())
}

fn modules(kernels: usize) -> Vec<(usize, u64)> {
    selected(0..(kernels / KERNELS_PER_MODULE) as u64)
}

#[test]
fn generated_kernels() {
    Tally::of(&modules(400), check_ir);
}

#[test]
#[ignore = "takes 40 minutes"]
fn many_generated_kernels() {
    Tally::of(&modules(100_000), check_ir);
}

#[test]
fn generated_sources() {
    Tally::of(&modules(200), check_source);
}

#[test]
#[ignore = "takes minutes"]
fn many_generated_sources() {
    Tally::of(&modules(2_000), check_source);
}

#[test]
fn other_readers() {
    let tally = Tally::of(&selected(0..8), check_readers);
    assert!(tally.get("OldKhronos: Taken") > 0 && tally.get("IntelGpu: Taken") > 0);
}

#[test]
#[ignore = "takes minutes"]
fn other_readers_of_many_kernels() {
    Tally::of(&selected(0..200), check_readers);
}

#[test]
fn generated_kernels_are_verified() {
    assert!(Tally::of(&selected(0..40), check_comparison).get("Same") > 0);
}

#[test]
#[ignore = "takes minutes"]
fn many_verified_kernels() {
    Tally::of(&selected(0..1000), check_comparison);
}
