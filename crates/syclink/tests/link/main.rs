//! Link tests. Each variant of each source in `cases` is linked by the stock tools and by syclink;
//! the outputs are compared, then run. `docs/testing.md` describes the directives.

mod case;
mod images;
#[path = "../meaning/mod.rs"]
mod meaning;
mod ours;
mod stock;
#[path = "../support/mod.rs"]
mod support;
mod workspace;

use case::Variant;
use libtest_mimic::{Arguments, Trial};
use std::fs;
use std::process::ExitCode;
use support::release::Release;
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
    let mut sources = fs::read_dir(CASES)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();

    let mut trials = Vec::new();
    for source in sources {
        for variant in
            case::variants(&source).map_err(|error| format!("{}: {error}", source.display()))?
        {
            trials.push(trial(&variant, variant.clone()));
            if let Some(parts) = variant.in_parts() {
                let is_sampled = ours::PARTS_SAMPLE.contains(&parts.name.as_str());
                let trial =
                    Trial::test(parts.name.clone(), move || Ok(ours::link_in_parts(&parts)?));
                trials.push(trial.with_ignored_flag(!is_sampled));
            }
            for release in Release::ALL {
                let is_sampled = variant.sampled_releases.contains(&release);
                if !is_sampled && release != Release::NEWEST {
                    continue;
                }
                if let Some(changed) = variant.with_release(release)? {
                    trials.push(trial(&variant, changed).with_ignored_flag(!is_sampled));
                }
            }
        }
    }
    for name in ours::OCLOC_SAMPLE.iter().chain(ours::PARTS_SAMPLE) {
        let exists = trials.iter().any(|trial| trial.name() == *name);
        ensure!(exists, "a sample has {name}, which is no test");
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

/// The stock tools link the variant as it is written, and syclink links `ours`.
fn trial(written: &Variant, ours: Variant) -> Trial {
    let written = written.clone();
    Trial::test(ours.name.clone(), move || {
        let reference =
            stock::link(&written).map_err(|error| format!("with the stock tools: {error}"))?;
        Ok(ours::link(&ours, &reference)?)
    })
}
