//! The stand-in's options, files and errors.

use crate::tools::{Folder, assemble, run, stand_in, stock};
use std::fs;
use std::process::Command;

const MODULE: &str = r#"
target triple = "spir64-unknown-unknown"
define spir_kernel void @first() "sycl-module-id"="a" { ret void }
define spir_kernel void @second() "sycl-module-id"="a" { ret void }
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("in put.bc", assemble(MODULE));
    folder.write("text.ll", MODULE);
    folder.write("words", "-symbols\r\n\"-o\" 'sub/é x.table'\r\n");
    fs::create_dir(folder.path("sub")).unwrap();
    folder
}

fn ours() -> Command {
    let mut command = stand_in("sycl-post-link");
    command.env("SYCLINK_DELEGATE", "never");
    command
}

/// The names of all files, and the content of those that are not bitcode.
fn listing(folder: &Folder) -> Vec<(String, String)> {
    let names = ["", "sub/"].into_iter().flat_map(|within| {
        let entries = fs::read_dir(folder.path(within)).unwrap();
        entries.map(move |entry| format!("{within}{}", entry.unwrap().file_name().display()))
    });
    let content = |name: &str| {
        if name.ends_with(".bc") || name.ends_with(".out") || name == "sub" {
            String::new()
        } else {
            folder.text(name)
        }
    };
    let mut listing: Vec<_> = names.map(|name| (name.clone(), content(&name))).collect();
    listing.sort();
    listing
}

#[test]
fn every_spelling_writes_the_stock_files() {
    for line in [
        "-split=kernel -symbols -properties -o x.table 'in put.bc'",
        "--split kernel 'in put.bc' --properties -f -o=sub/x.y.table",
        "-split=kernel -split=auto -symbols=false -out-dir sub -o x.table 'in put.bc'",
        "-split=kernel @words -- 'in put.bc'",
        "-symbols -o a.table -o b.table 'in put.bc'",
        "-split=kernel 'in put.bc'",
        "-ir-output-only -split=auto -spec-const emulation -o one.bc 'in put.bc'",
        "-ir-output-only -spec-const=native 'in put.bc'",
    ] {
        let [theirs, ours] = [stock("sycl-post-link"), ours()].map(|program| {
            let folder = folder();
            folder
                .succeed(program, shlex::split(line).unwrap())
                .unwrap();
            listing(&folder)
        });
        assert_eq!(theirs, ours, "{line}");
    }
}

#[test]
fn the_module_can_come_through_a_pipe() {
    let folder = folder();
    let mut program = ours();
    program.stdin(fs::File::open(folder.path("in put.bc")).unwrap());
    folder
        .succeed(program, ["-symbols", "-o", "x.table"])
        .unwrap();
    assert_eq!(folder.text("x_0.sym"), "first\nsecond\n");
}

#[test]
fn errors_name_their_cause_and_leave_all_files_alone() {
    let folder = folder();
    folder.write("cut.bc", &folder.read("in put.bc")[..300]);
    folder.write("x.table", "earlier");
    let before = listing(&folder);
    for (line, message) in [
        (
            "-symbols -no-such-option 'in put.bc'",
            "unknown sycl-post-link option '-no-such-option'",
        ),
        ("-split=other 'in put.bc'", "'-split=other'"),
        ("-symbols 'in put.bc' -split", "-split: needs a value"),
        ("-O2 'in put.bc'", "no actions specified"),
        (
            "-ir-output-only -symbols 'in put.bc'",
            "-symbols: can't be used with -ir-output-only",
        ),
        (
            "-ir-output-only -split=kernel 'in put.bc'",
            "-split: can't be used with -ir-output-only",
        ),
        ("-symbols absent.bc", "absent.bc: No such file"),
        ("-symbols cut.bc", "cut.bc: cannot read its device code"),
        ("-symbols cut.bc text.ll", "text.ll: only one input"),
        ("-symbols text.ll", "text.ll is not bitcode"),
        (
            "-symbols -o absent/y.table 'in put.bc'",
            "absent/y.table: No such file",
        ),
    ] {
        let output = run(ours()
            .args(["-o", "x.table"])
            .args(shlex::split(line).unwrap())
            .current_dir(folder.path("")));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains(message),
            "{line}: {said}"
        );
        assert_eq!(listing(&folder), before, "{line}");
    }
}

#[test]
fn text_and_targets_go_to_the_stock_program() {
    for line in [
        "-symbols -o x.table text.ll",
        "-symbols -o spir64_x86_64,x.table -o intel_gpu_pvc,y.table 'in put.bc'",
    ] {
        let folder = folder();
        folder
            .succeed(stand_in("sycl-post-link"), shlex::split(line).unwrap())
            .unwrap();
        assert_eq!(folder.text("x_0.sym"), "first\nsecond\n", "{line}");
    }
}
