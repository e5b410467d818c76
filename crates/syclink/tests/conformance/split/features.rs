//! Features that need more than a random call graph.

use super::comparison::{JIT_OPTIONS, compare, split};
use crate::tools::{Folder, Tally, assemble, device_libraries, stand_in, stock};
use std::process::Command;
use syclink_bitcode::Bitcode;

/// The device code of a link test.
fn compile(case: &str, flags: &[&str]) -> Vec<u8> {
    let folder = Folder::new();
    let source = format!("{}/tests/link/cases/{case}", env!("CARGO_MANIFEST_DIR"));
    folder
        .succeed(
            Command::new("icpx"),
            ["-fsycl", "-fsycl-device-only", &source, "-o", "x.bc"]
                .iter()
                .chain(flags),
        )
        .unwrap();
    folder.read("x.bc")
}

/// The lines of a module that read specialization constants, without the names of values and types.
fn constant_reads(folder: &Folder, file: &str) -> Vec<String> {
    folder
        .succeed(
            stock("llvm-spirv"),
            [file, "-spirv-ext=+all", "-o", "x.spv"],
        )
        .unwrap();
    let text = folder
        .succeed(Command::new("opt"), ["-S", "-passes=strip", file])
        .unwrap();
    let calls = text
        .lines()
        .filter(|line| line.contains("call "))
        .filter_map(|line| line.split_once("@_Z20__spirv_SpecConstant"));
    let mut calls: Vec<_> = calls.map(|(_, call)| call.into()).collect();
    calls.sort();
    calls
}

#[test]
fn specialization_constants_are_lowered_in_bitcode() {
    for flags in [&["-O0", "-g"][..], &["-O2"]] {
        let module = compile("specialization_constants.cpp", flags);
        let more = [
            "",
            "-split=kernel",
            "-split=auto -generate-device-image-default-spec-consts",
        ];
        let mut option_lists = more.map(|more| format!("{JIT_OPTIONS} {more}")).to_vec();
        option_lists.push("-properties -symbols -split=kernel -spec-const=emulation".into());
        compare(&module, &option_lists, &Tally::default()).unwrap();

        let [theirs, ours] = [stock("sycl-post-link"), stand_in("sycl-post-link")].map(|program| {
            let (folder, table) = split(program, &module, &option_lists[1]).unwrap();
            Vec::from_iter(table.code.iter().map(|file| constant_reads(&folder, file)))
        });
        assert!(theirs.iter().any(|calls| calls.len() > 5));
        assert_eq!(theirs, ours);
    }
}

#[test]
fn the_targets_of_indirect_calls_are_not_imported() {
    let text = r#"target triple = "spir64-unknown-unknown"
        define internal spir_func void @helper() { ret void }
        define spir_func void @target() "sycl-module-id"="b" "referenced-indirectly" {
            call spir_func void @helper()
            ret void
        }
        define spir_kernel void @kernel(ptr %f) "sycl-module-id"="a" {
            call spir_func void %f()
            ret void
        }"#;
    let options =
        "-split=auto -properties -symbols -emit-imported-symbols -allow-device-image-dependencies";
    compare(&assemble(text), &[options.into()], &Tally::default()).unwrap();
}

#[test]
fn esimd_parts_share_the_numbers_of_their_groups() {
    let more = [
        "",
        "-split=auto",
        "-split=kernel",
        "-split=auto -split-esimd=false",
    ];
    let tally = Tally::default();
    compare(
        &compile("esimd.cpp", &[]),
        &more.map(|more| format!("{JIT_OPTIONS} {more}")),
        &tally,
    )
    .unwrap();
    assert_eq!(tally.get("images of ESIMD code"), 5);
}

#[test]
fn every_function_of_the_fallback_libraries_sets_the_stock_mask() {
    let mut names = Vec::new();
    for library in
        "cassert cmath cmath-fp64 complex complex-fp64 cstring imf imf-fp64 imf-bf16".split(' ')
    {
        let bytes =
            std::fs::read(device_libraries().join(format!("libsycl-fallback-{library}.bc")))
                .unwrap();
        let bitcode = Bitcode::open(&bytes).unwrap();
        let functions = bitcode
            .symbols()
            .iter()
            .filter(|symbol| symbol.is_definition && symbol.name.starts_with("__devicelib_"));
        names.extend(functions.map(|function| function.name.to_owned()));
    }
    names.sort();
    names.dedup();
    assert!(names.len() > 800);
    let user = |name| {
        format!(
            "declare void @{name}()
            define spir_kernel void @k{name}() {{ call void @{name}() ret void }}\n"
        )
    };
    let text = format!(
        "target triple = \"spir64-unknown-unknown\"\n{}",
        String::from_iter(names.iter().map(user))
    );
    let module = assemble(&text);
    let [theirs, ours] = [stock("sycl-post-link"), stand_in("sycl-post-link")].map(|program| {
        let (folder, table) = split(program, &module, "-properties -split=kernel").unwrap();
        Vec::from_iter(
            table
                .properties
                .unwrap()
                .iter()
                .map(|file| folder.text(file)),
        )
    });
    let wrong = names
        .iter()
        .rev()
        .zip(theirs.iter().zip(&ours))
        .filter(|(_, (theirs, ours))| theirs != ours);
    assert_eq!(
        (Vec::from_iter(wrong), ours.len()),
        (Vec::new(), names.len())
    );
}
