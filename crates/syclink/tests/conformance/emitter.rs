//! Our SPIR-V is valid wherever that of `llvm-spirv` is, and means the same.

use crate::corpus;
use crate::link::{LIBRARIES, native_images, translator_options};
use crate::meaning::{self, SAME_FLOW};
use crate::split::{JIT_OPTIONS, split};
use crate::tools::{Folder, Tally, stock};
use std::process::Command;

fn compare(module: &[u8], options: &str, tally: &Tally) -> Result<(), String> {
    native_images(module, options, true)?;
    let ours = native_images(module, options, false)?;
    if ours.iter().all(|image| image.entries.is_empty()) {
        return Ok(());
    }
    let (folder, table) = split(stock("sycl-post-link"), module, options)?;
    let entries = Vec::from_iter(table.symbols.iter().flatten().map(|file| folder.text(file)));
    for image in ours.iter().filter(|image| !image.entries.is_empty()) {
        let row = entries
            .iter()
            .position(|listed| listed.lines().eq(&image.entries))
            .ok_or("the stock tools lack an image")?;
        folder.succeed(
            stock("llvm-spirv"),
            translator_options().into_iter().chain([&*table.code[row], "-o", "stock.spv"]),
        )?;
        folder.write("ours.spv", &image.code);
        compare_images(&folder, tally)?;
    }
    Ok(())
}

fn compare_images(folder: &Folder, tally: &Tally) -> Result<(), String> {
    let validate = |file| folder.succeed(Command::new("spirv-val"), [file]);
    match validate("ours.spv") {
        Ok(_) => tally.add("images that spirv-val accepts", 1),
        Err(complaint) if validate("stock.spv").is_ok() => return Err(complaint),
        Err(_) => tally.add("images that spirv-val refuses from both", 1),
    }
    meaning::compare(&folder.read("stock.spv"), &folder.read("ours.spv"), |what| tally.add(what, 1))
}

fn compare_corpus(modules: &[(usize, &[u8])]) -> Tally {
    Tally::of(modules, |module, tally| compare(module, &format!("{JIT_OPTIONS} -split=auto"), tally))
}

#[test]
fn corpus_sample() {
    assert!(compare_corpus(&corpus::sample(100)).get(SAME_FLOW) > 100);
}

#[test]
#[ignore = "takes minutes"]
fn whole_corpus() {
    compare_corpus(&corpus::all());
}

#[test]
fn device_libraries() {
    let libraries = Vec::from_iter(LIBRARIES.iter().map(|(_, bitcode)| &bitcode[..]).enumerate());
    let tally = Tally::of(&libraries, |library, tally| compare(library, "-properties -symbols", tally));
    assert!(tally.get(SAME_FLOW) > 1000);
}
