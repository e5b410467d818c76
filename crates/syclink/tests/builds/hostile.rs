//! Damaged and extreme inputs, and links that are cut off.

use crate::support::random::Random;
use crate::*;
use rayon::prelude::*;
use std::fs;
use std::process::Command;

/// No link of these small inputs may take more.
const LIMITS: [&str; 4] = ["prlimit", "--as=4000000000", "--cpu=20", support::SYCLINK];

fn mutated(original: &[u8], seed: u64) -> Vec<u8> {
    let mut bytes = original.to_vec();
    let mut random = Random::new(seed);
    let bitcode = memchr::memmem::find(original, b"BC\xc0\xde").unwrap();
    for _ in 0..=random.below(3) {
        // Most bytes are the host's, which a device link does not read.
        let place = match random.below(8) {
            0 => random.below(200),
            1 => bytes.len() - 1 - random.below(bytes.len() / 8),
            2 => random.below(bytes.len()),
            _ => bitcode + random.below(12_000.min(bytes.len() - bitcode)),
        };
        let end = bytes.len().min(place + 8);
        match random.below(8) {
            0 => bytes[place..end].fill(0xFF),
            1 => bytes[place..end].fill(0),
            2 => bytes[place] = random.below(256) as u8,
            _ => bytes[place] ^= 1 << random.below(8),
        }
    }
    if random.one_in(40) {
        bytes.truncate(random.below(bytes.len()));
    }
    bytes
}

/// Links mutations of real objects. Each must give an output, or an error that names the input and
/// no output.
fn link_mutations(count: u64) {
    let folder = folder();
    folder.object("launched.o", "parts/launched.cpp", &[] as &[&str]);
    folder.object("new.o", "parts/launched.cpp", &["--offload-new-driver"]);
    folder.object("debug.o", "parts/free_functions.cpp", &["-g", "-O2"]);
    folder.object("lto.o", "parts/kernel.cpp", &["-flto"]);
    folder.succeed("ar rc k.a kernel.o triple.o");
    let originals = ["launched.o", "new.o", "debug.o", "lto.o", "k.a"]
        .map(|name| fs::read(folder.path(name)).unwrap());
    let link = |seed: u64| {
        let [input, output] =
            ["mutant", "linked"].map(|name| folder.path(&format!("{name}-{seed}")));
        fs::write(
            &input,
            mutated(&originals[seed as usize % originals.len()], seed),
        )
        .unwrap();
        let mut command = Command::new(LIMITS[0]);
        command.args(&LIMITS[1..]).args([
            "link",
            "--threads=1",
            "--cache=off",
            "--delegate=never",
            "-o",
        ]);
        let outcome = support::process::run(command.args([&output, &input])).unwrap();
        let is_clear =
            outcome.stderr.contains("syclink: error: ") && outcome.stderr.contains("mutant-");
        let is_refused = outcome.status.code() == Some(1)
            && is_clear
            && !outcome.stderr.contains("internal error");
        let is_written = fs::remove_file(output).is_ok();
        fs::remove_file(input).unwrap();
        match (outcome.status.success(), is_written) {
            (true, true) => Ok(true),
            (false, false) if is_refused => Ok(false),
            _ => Err(format!("seed {seed}: {outcome}")),
        }
    };
    let results: Vec<_> = (0..count).into_par_iter().map(link).collect();
    let faults = Vec::from_iter(results.iter().filter_map(|result| result.clone().err()));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let linked = results.iter().filter(|result| **result == Ok(true)).count() as u64;
    println!("{linked} linked, {} refused", count - linked);
    assert!((count / 10..count * 9 / 10).contains(&linked));
}

#[test]
fn some_mutations() {
    link_mutations(500);
}

#[test]
#[ignore = "the long form"]
fn many_mutations() {
    link_mutations(10_000);
}

#[test]
fn deep_calls_and_types_overflow_no_stack() {
    const CALLS: usize = 200_000;
    let folder = Folder::new();
    let function = |number| {
        let next = number + 1;
        format!(
            "define spir_func void @f{number}() {{
                call spir_func void @f{next}()
                ret void
            }}\n"
        )
    };
    let nest = |depth: usize| {
        format!(
            "{}i8{}",
            "{ [1 x ".repeat(depth / 2),
            "] }".repeat(depth / 2)
        )
    };
    for (name, calls, depth) in [("deep", CALLS, 1000), ("deeper", 1, 2000)] {
        let text = format!(
            "target triple = \"spir64-unknown-unknown\"
            define spir_kernel void @k() \"sycl-module-id\"=\"k\" {{
                %v = alloca {}
                call spir_func void @f0()
                ret void
            }}
            {}declare spir_func void @f{calls}()",
            nest(depth),
            String::from_iter((0..calls).map(function))
        );
        fs::write(folder.path(name), text).unwrap();
        folder.succeed(&format!("llvm-as {name}"));
    }
    let (_, warning) = folder.succeed(
        "syclink link --delegate=never --allow undefined deep.bc -o k.o
        syclink inspect --sizes k.o",
    );
    assert!(
        warning.contains("undefined device function 'f200000'") && warning.len() < 2000,
        "{}",
        warning.len()
    );
    folder.fail(
        "syclink link deeper.bc -o k.o",
        1,
        "more than 1024 levels of nested types",
    );
}

#[test]
fn files_that_name_each_other_twice_over_are_refused() {
    let folder = folder();
    for level in 0..30 {
        let next = level + 1;
        folder.write(&format!("r{level}"), &format!("@r{next} @r{next}"));
        folder.write(
            &format!("s{level}.ld"),
            &format!("INPUT(s{next}.ld s{next}.ld)"),
        );
    }
    folder.succeed("touch r30 s30.ld");
    folder.fail(
        "syclink icpx -fsycl kernel.o @r0",
        1,
        "over 65536 response files",
    );
    folder.fail(
        "syclink icpx -fsycl kernel.o -Wl,s0.ld",
        1,
        "linker scripts name over 262144 inputs",
    );
}

#[test]
fn a_full_disk_or_a_kill_leaves_the_earlier_output() {
    let folder = folder();
    for command in [
        "link -o small/k",
        "link --syclbin=object -o small/k",
        "archive -o small/k",
        "--repro small/k link -o k",
    ] {
        let command = format!("\"$SYCLINK\" {command} kernel.o triple.o");
        let script = format!(
            "echo earlier > small/k
            fails {command}
            ls -A small
            cat small/k"
        );
        let (left, message) = folder.succeed(&folder.with_small_disk("4k", &script));
        assert!(
            left == "k\nearlier\n" && message.contains("small/k: No space left"),
            "{command}: {left}{message}"
        );
        // The system kills a process in the write that passes this size.
        let killed = format!(
            "echo earlier > small/k
            TMPDIR=$HERE fails prlimit --core=0 --fsize=999 {command}
            cat small/k"
        );
        assert_eq!(folder.succeed(&killed).0, "earlier\n");
    }
}

#[test]
fn bitcode_of_upstream_clang_is_read() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "typedef struct { char a; long b[2]; } Pair;
        constant int table[4] = {1, 2, 3, 5};
        __attribute__((noinline)) long weigh(Pair p) { return p.a + p.b[1]; }
        kernel void k(global int *out, int n) {
            for (int i = 0; i < n; ++i) {
                Pair p = {i, {7, table[i & 3]}};
                out[i] = weigh(p) + (int)(i * 2.5f);
            }
        }",
    );
    for clang in support::installed("SYCLINK_TEST_CLANGS")
        .unwrap()
        .split(':')
    {
        for flags in ["-O0", "-O2", "-O2 -g"] {
            let script = format!(
                "'{clang}' --no-default-config --target=spir64-unknown-unknown -emit-llvm -c \
                {flags} k.cl
                syclink link --delegate=never k.bc -o k.o
                syclink run k.o --kernel k --range 1 --arg out:i32:4 --arg i32:4"
            );
            assert_eq!(folder.succeed(&script).0, "1 5 10 15\n", "{clang} {flags}");
        }
    }
}
