//! A plan of one source, and changes to it that must be declined.

use super::*;
use std::path::Path;
use syclink_host::response_file::split;

const JOBS: &str = "\
        clang-offload-bundler -type=o -targets=host-x,sycl-spir64-u-u -input=stub.o \
            -output=T/host.o -output=T/d -unbundle
        clang -cc1 -triple spir64-u-u -fsycl-is-device -emit-llvm-bc \
            -fsycl-int-header=T/s.h -o T/s.bc s.cpp
        clang -cc1 -include-internal-header T/s.h -o T/s.o s.cpp
        llvm-link T/d T/s.bc -o T/user.bc
        llvm-link -only-needed T/user.bc /lib/crt.bc -o T/all.bc
        /bin/sycl-post-link -O2 -split=auto -o T/table T/all.bc
        llvm-foreach --out-dir=T/ -- /bin/llvm-spirv -o T/out -spirv-max-version=1.5 T/in
        file-table-tform -replace=Code,Code -o T/table T/table T/out
        clang-offload-wrapper -o=T/w.bc -host=x86_64-pc-linux '-compile-opts=-g a=b' \
            -offload-compress -target=spir64 -batch T/table
        clang -c -o T/w.o T/w.bc
        ld -o app T/host.o T/s.o T/w.o -lsycl";

fn read(jobs: &str, scratch: &Scratch) -> Result<Plan> {
    let jobs = jobs.lines().map(split).map(|words| {
        Invocation::new(
            &words[0],
            words[1..]
                .iter()
                .map(|word| word.replace("T/", &format!("{}/", scratch.path()))),
        )
    });
    read_jobs(jobs.collect(), "stub.o", scratch)
}

#[test]
fn reads_a_pipeline() {
    let scratch = Scratch::new().unwrap();
    let plan = read(JOBS, &scratch).unwrap();
    let ([target], [compilation]) = (&plan.targets[..], &plan.compilations[..]) else {
        panic!("{plan:?}")
    };
    assert_eq!(
        (target.id.as_str(), &*target.compile_options),
        ("sycl-spir64-u-u", "-g a=b")
    );
    assert_eq!(
        (target.compression, target.separate_modules),
        (Some(10), false)
    );
    assert_eq!(target.libraries, [Path::new("/lib/crt.bc")]);
    assert_eq!(target.post_link.program, "/bin/sycl-post-link");
    assert_eq!(
        target.post_link.options.to_arguments(),
        ["-O2", "-split=auto"]
    );
    assert_eq!(
        target.translator,
        Some(Invocation::new(
            "/bin/llvm-spirv",
            ["-spirv-max-version=1.5"]
        ))
    );
    assert_eq!(
        (
            &*compilation.source,
            compilation.jobs.len(),
            compilation.modules.len()
        ),
        ("s.cpp", 2, 1)
    );
    assert_eq!(
        plan.line,
        [
            "-o",
            "app",
            &format!("{}/s.o", scratch.path()),
            &plan.host_link().unwrap().wrapper_object,
            "-lsycl"
        ]
    );
}

#[test]
fn hands_over_what_it_does_not_know() {
    let changes = [
        ("-target=spir64", "-target=native_cpu", "aot"),
        ("-target=spir64", "-target=spir64_gen", "unknown-job"),
        ("/bin/llvm-spirv", "llc", "unknown-job"),
        ("-offload-compress", "-sign", "unknown-job"),
        ("-lsycl", "-lsycl\nstrip app", "unknown-job"),
        ("-lsycl", "T/mystery.o", "unknown-job"),
        ("x86_64-pc", "aarch64-pc", "host"),
    ];
    for (from, to, expected) in changes {
        let result = read(&JOBS.replace(from, to), &Scratch::new().unwrap());
        let Err(Error::Unsupported { reason, .. }) = result else {
            panic!("{to}: {result:?}")
        };
        assert_eq!(reason.key(), expected, "{to}");
    }
}
