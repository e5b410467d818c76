//! `syclink run`.

use crate::*;

const RAMP: &str = "--kernel ramp --range 4 --arg out:i32:4 --arg i32:5";
const DEPENDENCIES: &str = "-fsycl-allow-device-image-dependencies";

fn launch_all(folder: &Folder, files: &str) {
    let (results, _) = folder.succeed(&format!("launches.sh \"$SYCLINK\" {files}"));
    assert_eq!(results.lines().count(), 9);
}

#[test]
fn syclbin_files_with_an_import_from_another_file() {
    let folder = folder(&[NEW_MODEL]);
    for linker in LINKERS {
        let link = format!("{linker} {NEW_MODEL} {DEPENDENCIES}");
        folder.succeed(&format!(
            "{linker} {NEW_MODEL} -fsyclbin launched.o -o a
            {link} -fsyclbin=object caller.o -o b
            {link} -fsyclbin=input triple.o -o c"
        ));
        launch_all(&folder, "a b c");
    }
    let tripled = "--kernel tripled --range 1 --arg out:i32:1 --arg i32:5";
    let (_, explanation) = folder.succeed(&format!("syclink run b c {tripled} --explain"));
    assert!(
        explanation.contains("image: image 0 of b (spir64)\nlibrary: image 0 of c (spir64)\n"),
        "{explanation}"
    );
    folder.fail(
        &format!("syclink run b {tripled}"),
        1,
        "needs 'triple(int)', which no loaded file exports",
    );
}

#[test]
fn native_code_for_the_cpu() {
    let folder = folder(&[NEW_MODEL, CPU]);
    for linker in LINKERS {
        folder.succeed(&format!(
            "{linker} {NEW_MODEL} {CPU} -fsyclbin launched.o caller.o triple.o -o k"
        ));
        launch_all(&folder, "k");
    }
    let ignores = "syclink run k --kernel Ignores --range 1 --arg i32:0";
    folder.fail(
        &format!("{ignores} --arg i64:0 --arg i32:3,7"),
        1,
        "argument 2 must be a pointer, not an integer",
    );
    folder.fail(
        &format!("{ignores} --arg out:i32:1 --arg i32:3"),
        1,
        "an argument of 4 bytes has the wrong size",
    );
}

#[test]
fn a_stripped_program_and_a_compressed_library() {
    let folder = folder(&[]);
    for linker in LINKERS {
        let link = format!("{linker} -fsycl {DEPENDENCIES}");
        folder.succeed(&format!(
            "c++ -c main.cpp
            {linker} -fsycl -s main.o launched.o -o app
            {link} -shared --offload-compress -Xs -cl-mad-enable caller.o triple.o -o lib.so"
        ));
        launch_all(&folder, "app lib.so");
    }
}

#[test]
fn a_plain_kernel_and_one_without_optimisation() {
    let folder = Folder::new();
    folder.object("new.o", FREE_FUNCTIONS, &[NEW_MODEL]);
    folder.object("slow.o", FREE_FUNCTIONS, &[NEW_MODEL, "-O0"]);
    for linker in LINKERS {
        for (object, options) in [("new.o", ""), ("slow.o", "-cl-opt-disable")] {
            let script = format!(
                "{linker} {NEW_MODEL} -fsyclbin {object} -o k; syclink run k {RAMP} --explain"
            );
            let (values, explanation) = folder.succeed(&script);
            assert_eq!(values, "5 6 7 8\n");
            assert!(
                explanation.contains(&format!("compile options: {options}\n")),
                "{explanation}"
            );
        }
    }
}

#[test]
fn bfloat16_in_two_files_at_once() {
    let folder = Folder::new();
    for name in ["first", "second"] {
        folder.object(
            &format!("{name}.o"),
            FREE_FUNCTIONS,
            &[NEW_MODEL, &format!("-DNARROWS={name}")],
        );
    }
    // Our SYCLBIN files have the conversions linked in; our libraries bring the two images, as the
    // stock files do.
    let outputs = [
        ("icpx", "-fsyclbin", 1),
        ("syclink icpx", "-fsyclbin", 0),
        ("syclink icpx", "-fsycl -shared", 1),
    ];
    for (linker, output, libraries) in outputs {
        for name in ["first", "second"] {
            folder.succeed(&format!("{linker} {NEW_MODEL} {output} {name}.o -o {name}"));
        }
        for kernel in ["first", "second"] {
            let run = format!(
                "syclink run first second --kernel {kernel} --range 4 --arg out:i32:4 \
                --arg i32:255"
            );
            let (values, explanation) = folder.succeed(&format!("{run} --explain"));
            assert_eq!(values, "255 256 256 258\n");
            assert_eq!(
                explanation.matches(" of first (the ").count(),
                libraries,
                "{explanation}"
            );
        }
    }
}

#[test]
fn values_come_from_files_as_users_write_them() {
    let folder = folder(&[]);
    folder.succeed("syclink link launched.o -o k");
    folder.write("é v.txt", "\u{feff}1,\r\n2\t5\r");
    folder.write("bad", "1 x");
    let run = "syclink run k --kernel Math --range 3 --arg";
    for source in ["'@é v.txt'", "'1, 2, 5'"] {
        assert_eq!(
            folder.succeed(&format!("{run} inout:f32:{source}")).0,
            "184 191 2304\n"
        );
    }
    assert_eq!(folder.succeed(&format!("{run} in:f32:1,2,5")).0, "");
    folder.fail(
        &format!("{run} in:f32:@bad"),
        1,
        "bad: 'x' is not a number of type f32",
    );
    folder.fail(&format!("{run} in:f32:@absent"), 1, "absent: No such file");
}

#[test]
fn each_mistake_is_an_error_that_names_it() {
    let folder = folder(&[]);
    folder.object("ramp.o", FREE_FUNCTIONS, &[] as &[&str]);
    folder.succeed(
        "syclink link ramp.o launched.o -o k
        syclink link --allow undefined caller.o -o open
        head -c 300 k > cut",
    );
    let ramp = "k --kernel ramp --range 4 --arg out:i32:4";
    for (arguments, status, message) in [
        (
            ramp.into(),
            1,
            "cannot launch 'ramp': it takes 2 arguments, not 1: a pointer, an integer of 32 bits",
        ),
        (
            format!("{ramp} --arg f32:5"),
            1,
            "argument 2 must be an integer of 32 bits, not a float of 32 bits",
        ),
        (
            format!("{ramp} --arg i64:5"),
            1,
            "argument 2 must be an integer of 32 bits, not an integer of 64 bits",
        ),
        (
            format!("{ramp} --arg i8:300"),
            2,
            "'300' is not a number of type i8",
        ),
        (
            format!("{ramp} --arg out:i32:99999999999999"),
            2,
            "within 16 GiB",
        ),
        (
            format!("k {RAMP} --local 3"),
            1,
            "work-groups of [3] do not divide the range [4]",
        ),
        (
            format!("k {RAMP} --local 0"),
            1,
            "work-groups of [0] do not divide",
        ),
        (
            format!("k {RAMP} --range 1,1,1"),
            1,
            "a range has 1 to 3 dimensions, not 4",
        ),
        (
            format!("k {RAMP} --constant factor=i8:1"),
            1,
            "'factor' has 4 bytes, not 1",
        ),
        (
            format!("k {RAMP} --global totl=i32:1"),
            1,
            "no device global is named 'totl'; the nearest is 'total'",
        ),
        (
            "k --kernel Reverses --range 8 --local 2".into(),
            1,
            "it needs work-groups of [4], not [2]",
        ),
        (
            "k --kernel rmap --range 4".into(),
            1,
            "no kernel is named 'rmap'; the nearest is 'ramp'",
        ),
        ("open --kernel tripled --range 1".into(), 1, "_Z6triplei"),
        (
            format!("ramp.o {RAMP}"),
            1,
            "ramp.o: it has no linked SYCL images",
        ),
        (format!("cut {RAMP}"), 1, "cut: "),
    ] {
        folder.fail(&format!("syclink run {arguments}"), status, message);
    }
    let without_driver = "OCL_ICD_FILENAMES=none OCL_ICD_VENDORS=none CUDA_VISIBLE_DEVICES=";
    folder.fail(
        &format!("{without_driver} syclink run k {RAMP}"),
        1,
        "no device is found: ",
    );
}

#[test]
fn the_example_builds_its_kernel_and_runs_it() {
    let (printed, _) = Folder::new().succeed(&support::shell::cargo_example("rust-runtime"));
    assert_eq!(printed, "[12.0, 24.0, 36.0, 48.0]\n");
}
