//! What is read and written again means the same to LLVM.

use std::path::PathBuf;

use super::support::text::run;
use super::support::{Decoded, device_modules, first_difference};
use super::{SAMPLES, assemble};

fn assert_round_trip(original: &[u8]) {
    let copy = Decoded::read(original).unwrap().rewrite();
    if let Some(lines) = first_difference(original, &copy) {
        panic!("{lines}");
    }
    let second_copy = Decoded::read(&copy).unwrap().rewrite();
    assert_eq!(first_difference(original, &second_copy), None);
}

#[test]
fn samples_survive() {
    for sample in SAMPLES {
        assert_round_trip(&assemble(sample));
    }
}

#[test]
fn an_empty_module_survives() {
    assert_round_trip(&assemble(""));
}

#[test]
fn the_comparison_sees_a_changed_flag_or_field() {
    let module = |flag: &str, field: &str| {
        assemble(&format!(
            "%s = type {{ {field} }}\ndefine void @f(%s) {{ add {flag} i8 1, 2 ret void }}"
        ))
    };
    assert!(first_difference(&module("nuw", "i8"), &module("nsw", "i8")).is_some());
    assert!(first_difference(&module("nuw", "i8"), &module("nuw", "i16")).is_some());
}

/// The folder that holds the compiler's `bin` and `lib`.
fn compiler_prefix() -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap();
    let compiler = std::env::split_paths(&folders)
        .map(|folder| folder.join("icpx"))
        .find(|path| path.exists());
    compiler
        .expect("icpx is not on PATH")
        .canonicalize()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .to_owned()
}

#[test]
fn every_device_library_decodes() {
    let mut files = 0;
    for entry in std::fs::read_dir(compiler_prefix().join("lib")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        let is_library = name.starts_with("libsycl-") || name.starts_with("devicelib-");
        if is_library && (name.ends_with(".bc") || name.ends_with(".o")) {
            let file = std::fs::read(&path).unwrap();
            let modules = device_modules(&file, &|_| true).unwrap();
            assert!(!modules.is_empty(), "{name} has no bitcode");
            for module in modules {
                Decoded::read(module).unwrap_or_else(|error| panic!("{name}: {error}"));
            }
            files += 1;
        }
    }
    assert!(files >= 20, "only {files} device libraries were found");
}

#[test]
fn device_libraries_survive() {
    for name in [
        "libsycl-fallback-cassert.bc",
        "libsycl-fallback-complex.bc",
        "libsycl-crt-amdgcn-amd-amdhsa.bc",
    ] {
        assert_round_trip(&std::fs::read(compiler_prefix().join("lib").join(name)).unwrap());
    }
}

#[test]
fn the_stock_translator_makes_the_same_spirv_of_a_copy() {
    let prefix = compiler_prefix();
    let original = std::fs::read(prefix.join("lib/libsycl-fallback-cstring.bc")).unwrap();
    let stock = |tool: &str, arguments: &[&str], input: &[u8]| {
        run(
            prefix.join("bin/compiler").join(tool).to_str().unwrap(),
            arguments,
            input,
        )
    };
    let translate =
        |bitcode: &[u8]| stock("llvm-spirv", &["--spirv-ext=+all", "-o", "-", "-"], bitcode);
    assert!(translate(&original) == translate(&Decoded::read(&original).unwrap().rewrite()));
}
