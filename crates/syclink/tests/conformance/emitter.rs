//! Our SPIR-V is valid wherever that of `llvm-spirv` is, and means the same.

use crate::corpus;
use crate::link::{LIBRARIES, native_images, translator_options};
use crate::meaning::{self, EXCUSED, SAME_FLOW};
use crate::split::{JIT_OPTIONS, split};
use crate::support::readers::Reader;
use crate::tools::{Tally, stock};

/// The stock SPIR-V and ours, for one image.
pub struct Pair {
    pub stock: Vec<u8>,
    pub ours: Vec<u8>,
}

/// Each image of a module that has entries.
pub fn pairs(module: &[u8], options: &str) -> Result<Vec<Pair>, String> {
    let mut ours = native_images(module, options, false)?;
    ours.retain(|image| !image.entries.is_empty());
    if ours.is_empty() {
        return Ok(Vec::new());
    }
    let (folder, table) = split(stock("sycl-post-link"), module, options)?;
    let entries = Vec::from_iter(table.symbols.iter().flatten().map(|file| folder.text(file)));
    let mut pairs = Vec::new();
    for image in ours {
        let row = entries
            .iter()
            .position(|listed| listed.lines().eq(&image.entries))
            .ok_or("the stock tools lack an image")?;
        folder.succeed(
            stock("llvm-spirv"),
            translator_options()
                .into_iter()
                .chain([&*table.code[row], "-o", "stock.spv"]),
        )?;
        pairs.push(Pair {
            stock: folder.read("stock.spv"),
            ours: image.code,
        });
    }
    Ok(pairs)
}

fn compare(module: &[u8], options: &str, tally: &Tally) -> Result<(), String> {
    native_images(module, options, true)?;
    for Pair { stock, ours } in pairs(module, options)? {
        let verdict = Reader::Validator
            .judge(&ours, || Ok(vec![stock.clone()]))
            .map_err(|error| error.to_string())?;
        tally.add(&format!("images for spirv-val: {verdict:?}"), 1);
        meaning::compare(&stock, &ours, |what| tally.add(what, 1))?;
    }
    Ok(())
}

fn compare_corpus(modules: &[(usize, &[u8])]) -> Tally {
    Tally::of(modules, |module, tally| {
        compare(module, &format!("{JIT_OPTIONS} -split=auto"), tally)
    })
}

#[test]
fn corpus_sample() {
    let tally = compare_corpus(&corpus::sample(100));
    assert!(tally.get(SAME_FLOW) > 100);
    assert_eq!(tally.get(EXCUSED), 0);
}

#[test]
#[ignore = "takes minutes"]
fn whole_corpus() {
    // All of these have prefetch hints.
    assert_eq!(compare_corpus(&corpus::all()).get(EXCUSED), 32);
}

#[test]
fn device_libraries() {
    let libraries = Vec::from_iter(
        LIBRARIES
            .iter()
            .map(|(_, bitcode)| &bitcode[..])
            .enumerate(),
    );
    let tally = Tally::of(&libraries, |library, tally| {
        compare(library, "-properties -symbols", tally)
    });
    assert!(tally.get(SAME_FLOW) > 1000);
    assert_eq!(tally.get(EXCUSED), 0);
}
