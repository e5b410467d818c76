//! SYCLBIN files and `syclink link`, against the stock tools and the stock runtime.

use crate::*;
use std::fs;
use syclink_formats::syclbin::Syclbin;

const STATES: [&str; 3] = ["input", "object", "executable"];
const KERNELS: &str = "parts/free_functions.cpp";

/// A folder with `./host`, and with `ramp.o`.
fn folder() -> Folder {
    let folder = folder_with(&["syclbin_host", "triple"]);
    folder.object("ramp.o", KERNELS, NO_FLAGS);
    folder.succeed("syclink icpx -fsycl syclbin_host.o -o host");
    folder
}

/// The script must print these values and nothing else.
fn expect(folder: &Folder, script: &str, values: &str) {
    let printed = folder.succeed(&format!("export SYCLINK_DELEGATE=never; {script}"));
    assert_eq!(printed, (format!("{values}\n"), String::new()), "{script}");
}

#[test]
fn each_state_runs_and_is_what_the_stock_tools_write() {
    let folder = folder();
    folder.object("new.o", KERNELS, &["--offload-new-driver"]);
    folder.succeed(
        "mkdir tools
        ln -s \"$SYCLINK\" tools/clang-linker-wrapper
        ln -s \"$SYCLINK\" tools/syclbin-dump",
    );
    for state in STATES {
        let link = format!("icpx --offload-new-driver -fsyclbin={state}");
        folder.succeed(&format!(
            "{link} -fsycl-link -fsycl new.o -o stock || {link} new.o -o stock"
        ));
        for command in [
            format!("syclink {link} ramp.o"),
            format!("{link} -Btools new.o"),
            format!("syclink link --syclbin={state} ramp.o"),
        ] {
            expect(
                &folder,
                &format!(
                    "rm -f k
                    {command} -o k
                    syclink diff stock k
                    ./host {state} ramp 5 k"
                ),
                "5 6 7 8",
            );
        }
        // The stock program garbles arrays, and is right about the rest.
        let without_arrays = "| grep -av -e target: -e '^      __sycl_kernel_ramp: [^1]'";
        let [theirs, ours] = ["", "tools/"].map(|place| {
            folder
                .succeed(&format!("{place}syclbin-dump k {without_arrays}"))
                .0
        });
        assert!(
            theirs == ours && ours.contains("Raw IR bytes"),
            "{theirs}{ours}"
        );

        let mut stock = fs::read(folder.path("stock")).unwrap();
        let mut again = Vec::new();
        Syclbin::read(&stock).unwrap().write(&mut again).unwrap();
        stock[100..104].fill(0);
        assert_eq!(again, stock);
    }
    let (dump, _) = folder.succeed("tools/syclbin-dump < k");
    assert!(
        dump.contains("target: spir64-unknown-unknown\n")
            && dump.contains("ramp: 2 arguments, none removed\n"),
        "{dump}"
    );
}

#[test]
fn a_source_gives_the_same_file_each_time() {
    let folder = folder();
    let link = "syclink icpx --offload-new-driver -fsyclbin -DIMPORTS \
        \"$CASES/parts/free_functions.cpp\" triple.o";
    expect(
        &folder,
        &format!("{link}; ./host executable tripled 1 a.syclbin"),
        "3 6 9 12",
    );
    folder.fail(
        "syclink icpx -fsyclbin=ready ramp.o",
        1,
        "'ready' is not one of input, object and executable",
    );
    let (_, messages) = folder.succeed("syclink icpx -fsyclbin ramp.o -Xs -cl-mad-enable");
    assert!(
        messages.ends_with("no place for the JIT compiler's options: -cl-mad-enable\n"),
        "{messages}"
    );
}

#[test]
fn bfloat16_runs_in_each_state() {
    let folder = folder();
    folder.object("narrow.o", KERNELS, &["-DNARROWS=narrow"]);
    for state in STATES {
        expect(
            &folder,
            &format!("syclink icpx -fsyclbin={state} narrow.o -o k; ./host {state} narrow 255 k"),
            "255 256 256 258",
        );
    }
}

#[test]
fn bfloat16_is_left_to_the_runtime_of_an_older_release() {
    let folder = folder();
    folder.object("narrow.o", KERNELS, &["-DNARROWS=narrow"]);
    folder.succeed(
        "mkdir -p old/lib old/include/sycl
        ln -s \"$(dirname \"$(command -v icpx)\")\"/../lib/libsycl-*.bc old/lib
        echo '#define __SYCL_COMPILER_VERSION 20250604' > old/include/sycl/version.hpp",
    );
    let link = "syclink link --device-libraries old/lib narrow.o -o k";
    let (shown, _) = folder.succeed(&format!("{link}; syclink inspect --properties k"));
    assert!(
        shown.contains("DeviceLibReqMask: 512") && !shown.contains("__devicelib_Convert"),
        "{shown}"
    );
    expect(
        &folder,
        &format!("{link} --syclbin=input; ./host input narrow 255 k"),
        "255 256 256 258",
    );
}

#[test]
fn code_for_the_cpu_runs_as_a_native_image() {
    let folder = folder();
    folder.object("cpu.o", KERNELS, &["-fsycl-targets=spir64_x86_64"]);
    let link = "syclink icpx -fsycl-targets=spir64_x86_64 cpu.o -o k";
    expect(
        &folder,
        &format!("{link} -fsyclbin; ./host executable ramp 5 k"),
        "5 6 7 8",
    );
    expect(
        &folder,
        "syclink link cpu.o --syclbin executable -o same
        cmp k same
        ./host executable ramp 5 same",
        "5 6 7 8",
    );
    let (dump, _) = folder.succeed(
        "syclbin-dump k | tr -cd '[:print:]\\n'
        ln -s \"$SYCLINK\" syclbin-dump
        ./syclbin-dump k",
    );
    assert_eq!(
        dump.matches("Number of Native Device Code Images: 1")
            .count(),
        2,
        "{dump}"
    );
    assert!(
        dump.contains("arch: spir64_x86_64\n        target: spir64_x86_64-unknown-unknown\n"),
        "{dump}"
    );
    let (_, messages) = folder.succeed(&format!(
        "{link} -fsyclbin=object; fails ./host object ramp 5 k 2> /dev/null"
    ));
    assert!(
        messages.contains("takes native code only from a SYCLBIN file in executable state"),
        "{messages}"
    );
}

#[test]
fn files_in_object_state_are_joined() {
    let folder = folder();
    folder.object("caller.o", KERNELS, &["-DIMPORTS"]);
    let link = "syclink link --image-dependencies --syclbin=object";
    expect(
        &folder,
        &format!(
            "{link} caller.o -o a
            {link} triple.o -o b
            ./host object tripled 1 a b"
        ),
        "3 6 9 12",
    );
    expect(
        &folder,
        &format!("{link} a b b ramp.o -o all; ./host object tripled 1 all"),
        "3 6 9 12",
    );
    expect(
        &folder,
        "syclink icpx -fsyclbin=object a b -o both; ./host object tripled 1 both",
        "3 6 9 12",
    );

    for state in ["input", "executable"] {
        let (_, messages) = folder.succeed(&format!(
            "syclink link --syclbin={state} a b -o k
            fails ./host {state} tripled 1 k 2> /dev/null"
        ));
        assert!(
            messages.contains("resolves the imports of a SYCLBIN file only in object state"),
            "{messages}"
        );
    }
    folder.fail(
        &format!("{link} k -o x"),
        1,
        "k: only SYCLBIN files in object state can be joined",
    );
    folder.fail(
        "syclink link a -o x",
        1,
        "a: a SYCLBIN file can only be linked into another",
    );
    folder.fail(
        "syclink link --syclbin=object a caller.o triple.o -o x",
        1,
        "a: '__sycl_kernel_tripled' is also in the other inputs",
    );
    assert!(!folder.path("x").exists());
}

#[test]
fn the_direct_link_takes_objects_archives_and_bitcode() {
    let folder = folder_with(&["kernel", "triple"]);
    folder.write(
        "main.cpp",
        "int run_kernel(int); int main() { return run_kernel(7) != 21; }",
    );
    folder.succeed(
        "icpx -c main.cpp
        ar rc 'lib t.a' triple.o
        ar rc all.a triple.o kernel.o
        syclink extract triple.o -o parts
        cp parts/0-spir64.bc ./-t.bc
        icpx -fsycl -fsycl-link kernel.o triple.o -o stock.o",
    );
    for inputs in [
        "kernel.o triple.o",
        "kernel.o 'lib t.a'",
        "all.a",
        "-- kernel.o -t.bc",
    ] {
        let link = format!(
            "syclink link --delegate never -o device.o {inputs}; syclink diff stock.o device.o"
        );
        expect(
            &folder,
            &format!(
                "{link}
                icpx main.o kernel.o triple.o device.o -lsycl
                ./a.out
                echo ok"
            ),
            "ok",
        );
    }
    folder.fail(
        "PATH=/usr/bin:/bin syclink link kernel.o -o x",
        1,
        "name their folder with --device-libraries",
    );
    folder.fail("syclink link absent.o -o x", 1, "absent.o: No such file");
    folder.fail(
        "syclink link --strict kernel.o -o x",
        1,
        "error: kernel.o: undefined device function",
    );
}
