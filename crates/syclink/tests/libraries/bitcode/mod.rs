//! The reader and the writer of bitcode, against LLVM's `llvm-as` and `opt` and the stock tools.

mod damage;
mod merge;
mod read;
mod round_trip;
#[path = "../../../../bitcode/tests/bitcode/support/mod.rs"]
mod support;

/// Modules that together have all that the reader knows.
const SAMPLES: [&str; 3] = [
    include_str!("modules/globals.ll"),
    include_str!("modules/instructions.ll"),
    include_str!("modules/debug.ll"),
];

fn assemble(text: &str) -> Vec<u8> {
    support::text::run("llvm-as", &[], text.as_bytes())
}
