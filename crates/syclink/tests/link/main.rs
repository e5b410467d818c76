//! Link tests. Each variant of each source in `cases` is linked by the stock tools and by syclink; the outputs are
//! compared, then run. `docs/testing.md` describes the directives.

mod case;
mod images;
#[path = "../meaning/mod.rs"]
mod meaning;
mod ours;
mod stock;
#[path = "../support/mod.rs"]
mod support;
mod workspace;

use libtest_mimic::{Arguments, Trial};
use std::fs;
use std::process::ExitCode;
use support::{CASES, Result, SYCLINK, objects, process};

/// Fails the test with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+).into());
        }
    };
}
use ensure;

fn main() -> Result<ExitCode> {
    let mut sources = fs::read_dir(CASES)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();

    let mut trials = Vec::new();
    for source in sources {
        for variant in case::variants(&source).map_err(|error| format!("{}: {error}", source.display()))? {
            trials.push(Trial::test(variant.name.clone(), move || {
                let reference = stock::link(&variant).map_err(|error| format!("with the stock tools: {error}"))?;
                Ok(ours::link(&variant, &reference)?)
            }));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
