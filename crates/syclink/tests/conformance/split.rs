//! The stand-in for `sycl-post-link` gives the stock tool's groups, symbols and properties.

mod command_line;
mod comparison;
mod features;
mod generator;

use self::comparison::compare;
pub use self::comparison::{JIT_OPTIONS, split};
use crate::corpus;
use crate::support::random::Random;
use crate::tools::{Tally, assemble, selected};

fn compare_corpus(modules: &[(usize, &[u8])]) -> Tally {
    let modes = ["", "-split=auto", "-split=kernel"].map(|split| format!("{JIT_OPTIONS} {split}"));
    Tally::of(modules, |module, tally| compare(module, &modes, tally))
}

#[test]
fn corpus_sample() {
    assert!(compare_corpus(&corpus::sample(60)).get("entry points") > 100);
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn whole_corpus() {
    compare_corpus(&corpus::all());
}

fn compare_generated(count: usize) {
    let seeds = selected(0..count as u64);
    let tally = Tally::of(&seeds, |&seed, tally| {
        let mut random = Random::new(seed);
        let text = generator::module(&mut random);
        let options = generator::options(&mut random);
        compare(&assemble(&text), &[options], tally).map_err(|error| format!("{error}\n{text}"))
    });
    assert!(tally.get("images") > count && tally.get("runs that both refuse") < count / 10);
}

#[test]
fn generated_modules() {
    compare_generated(400);
}

#[test]
#[ignore = "takes minutes"]
fn many_generated_modules() {
    compare_generated(10_000);
}
