//! The syclink side of a test.

use crate::case::{Link, Step, Variant};
use crate::process::{self, Outcome};
use crate::workspace::Workspace;
use crate::{Result, SYCLINK, ensure, images};
use serde_json::Value;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const STATS: &str = "stats.json";

/// The tests whose images go to `ocloc` in every run. It takes up to seconds for each image.
pub const OCLOC_SAMPLE: &[&str] = &[
    "debug_information/optimised",
    "device_globals/optimised",
    "printf_and_assert/optimised",
    "specialization_constants/optimised",
    "work_groups/optimised",
];

/// The tests that every run also links for the CPU ahead of time, in the smallest parts.
pub const PARTS_SAMPLE: &[&str] = &[
    "device_globals/optimised@parts",
    "printf_and_assert/optimised@parts",
    "work_groups/optimised@parts",
];

/// What the links of a test told, all together.
#[derive(Default)]
struct Told {
    messages: String,
    delegations: BTreeSet<String>,
    handed_over: Option<String>,
}

pub fn link(variant: &Variant, stock_outputs: &[PathBuf]) -> Result {
    let workspace = Workspace::new(variant)?;
    let result = if variant.expected.errors.is_empty() {
        check_success(&workspace, stock_outputs)
    } else {
        check_error(&workspace)
    };
    Ok(result.map_err(|error| format!("in {}: {error}", workspace.path("").display()))?)
}

fn syclink(workspace: &Workspace<'_>, link: &Link) -> Command {
    let Variant {
        syclink_options,
        link_flags,
        expected,
        ..
    } = workspace.variant;
    let mut command = workspace.command(SYCLINK);
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"SYCLINK_") {
            command.env_remove(name);
        }
    }
    if expected.delegations.is_empty() && expected.handed_over.is_none() {
        command.env("SYCLINK_DELEGATE", "never");
    }
    command
        .env("SYCLINK_CACHE", workspace.cache.path())
        .env("SYCLINK_STATS", STATS)
        .args(syclink_options);
    command
        .args(["icpx", "-fsycl"])
        .args(link_flags)
        .args(&link.arguments);
    command
}

fn check_success(workspace: &Workspace<'_>, stock_outputs: &[PathBuf]) -> Result {
    let variant = workspace.variant;
    let mut told = Told::default();
    workspace.take_steps(&variant.steps, |link, number| {
        let stock = &stock_outputs[number];
        // The stock images are from another front end, if the variant is for another release. And
        // the list of explained differences is that of one release's translator.
        let is_other_release = variant.release.is_some()
            || std::env::var_os("SYCLINK_DEV_RELEASE").is_some_and(|release| !release.is_empty());
        if variant.expected.same_code && !is_other_release {
            check_same_code(workspace, link, stock)?;
        }
        told.add(
            &process::succeed(&mut syclink(workspace, link))?,
            &fs::read(workspace.path(STATS))?,
        )?;
        let ours = workspace.path(&link.output);
        if number + 1 == stock_outputs.len() {
            images::check(&ours, &variant.expected.images)?;
        }
        images::validate(&ours, stock, goes_to_ocloc(variant))?;
        // The stock images are from another front end.
        if variant.release.is_some() {
            return Ok(());
        }
        let diff = process::succeed(Command::new(SYCLINK).arg("diff").args([stock, &ours]))?;
        // Only images that are compiled ahead of time may be cut into parts.
        ensure!(diff.stdout.is_empty() || variant.names_targets(), "{diff}");
        if !is_other_release {
            images::verify(&ours, stock)?;
        }
        images::check_texts(&ours, stock, &variant.expected.texts_in_code)
    })?;
    workspace.check_program()?;
    told.check(variant)?;
    if variant.expected.same_bytes {
        let warm = workspace.cache.path().as_os_str();
        for (threads, cache) in [("1", "off".as_ref()), ("2", warm), ("7", "off".as_ref())] {
            check_same_bytes(workspace, threads, cache)?;
        }
    }
    Ok(())
}

/// Beyond the code, this compares declarations and debug information. For that it pairs images by
/// their entries, and functions by their names.
fn check_same_code(workspace: &Workspace<'_>, link: &Link, stock: &Path) -> Result {
    let mut command = syclink(workspace, link);
    process::succeed(
        command
            .env("SYCLINK_KEEP_NAMES", "1")
            .env("SYCLINK_SPLIT", "stock"),
    )?;
    let excused = images::compare_images(&workspace.path(&link.output), stock)?;
    ensure!(
        excused == workspace.variant.expected.excused,
        "{excused} entries are excused a different flow"
    );
    Ok(())
}

/// Links a variant from [`Variant::in_parts`], and runs it. That may fail only if the stock link
/// fails too, as it does for a feature that needs a JIT compiler.
pub fn link_in_parts(variant: &Variant) -> Result {
    let link_and_run = |command: &dyn Fn(&Workspace<'_>, &Link) -> Command| {
        let workspace = Workspace::new(variant)?;
        workspace.take_steps(&variant.steps, |link, _| {
            process::succeed(&mut command(&workspace, link)).map(drop)
        })?;
        workspace.check_program()
    };
    let Err(ours) = link_and_run(&syclink) else {
        return Ok(());
    };
    let stock = link_and_run(&|workspace, link| {
        let mut command = workspace.command("icpx");
        command
            .arg("-fsycl")
            .args(&variant.link_flags)
            .args(&link.stock_arguments);
        command
    });
    ensure!(stock.is_err(), "{ours}");
    eprintln!("{} fails with the stock tools too", variant.name);
    Ok(())
}

fn goes_to_ocloc(variant: &Variant) -> bool {
    OCLOC_SAMPLE.contains(&variant.name.as_str())
        || std::env::var_os("SYCLINK_TEST_OCLOC").is_some()
}

impl Told {
    fn add(&mut self, outcome: &Outcome, stats: &[u8]) -> Result {
        self.messages.extend([&*outcome.stdout, &outcome.stderr]);
        let stats: Value = serde_json::from_slice(stats)?;
        let reasons = stats["delegations"]
            .as_object()
            .ok_or("the stats lack delegations")?
            .keys();
        match stats["handed_over"].as_str() {
            Some(reason) => self.handed_over = Some(reason.into()),
            None => self.delegations.extend(reasons.cloned()),
        }
        Ok(())
    }

    fn check(&self, Variant { expected, .. }: &Variant) -> Result {
        let Self {
            messages,
            delegations,
            handed_over,
        } = self;
        ensure!(
            *delegations == expected.delegations,
            "delegated for {delegations:?}, not {:?}",
            expected.delegations
        );
        ensure!(
            *handed_over == expected.handed_over,
            "handed over for {handed_over:?}, not {:?}",
            expected.handed_over
        );
        for warning in &expected.warnings {
            ensure!(
                messages.contains(warning),
                "no warning with {warning:?} among:\n{messages}"
            );
        }
        let silent = expected.warnings.is_empty() && handed_over.is_none();
        ensure!(
            silent == messages.is_empty(),
            "a link must tell of warnings and hand-overs only, but told {messages:?}"
        );
        Ok(())
    }
}

/// Links again in another folder.
fn check_same_bytes(first: &Workspace<'_>, threads: &str, cache: &OsStr) -> Result {
    let again = Workspace::new(first.variant)?;
    again.take_steps(&first.variant.steps, |link, _| {
        process::succeed(
            syclink(&again, link)
                .env("SYCLINK_THREADS", threads)
                .env("SYCLINK_CACHE", cache),
        )?;
        let stats: Value = serde_json::from_slice(&fs::read(again.path(STATS))?)?;
        ensure!(
            cache == "off" || stats["back_end_jobs"] == 0,
            "a back end ran again in another folder: {stats}"
        );
        let same = fs::read(first.path(&link.output))? == fs::read(again.path(&link.output))?;
        ensure!(
            same,
            "{} has other bytes with {threads} threads",
            link.output
        );
        Ok(())
    })
}

/// The last link must fail with its message, write nothing, and leave an earlier output whole.
fn check_error(workspace: &Workspace<'_>) -> Result {
    let [earlier @ .., Step::Link(last)] = &workspace.variant.steps[..] else {
        unreachable!("cases are validated")
    };
    workspace.take_steps(earlier, |link, _| {
        process::succeed(&mut syclink(workspace, link)).map(drop)
    })?;
    let fail = || -> Result {
        let before = files(workspace)?;
        let outcome = process::run(syclink(workspace, last).env_remove("SYCLINK_STATS"))?;
        ensure!(
            outcome.status.code() == Some(1),
            "expected exit status 1, but {outcome}"
        );
        for error in &workspace.variant.expected.errors {
            ensure!(
                outcome.stderr.contains(error),
                "expected {error:?}, but {outcome}"
            );
        }
        let after = files(workspace)?;
        ensure!(
            before == after,
            "a failed link added or removed {:?}",
            &before ^ &after
        );
        Ok(())
    };
    fail()?;
    let output = workspace.path(&last.output);
    fs::write(&output, "earlier")?;
    fail()?;
    ensure!(
        fs::read(&output)? == b"earlier",
        "a failed link changed the earlier output"
    );
    Ok(())
}

fn files(workspace: &Workspace<'_>) -> Result<BTreeSet<PathBuf>> {
    fs::read_dir(workspace.path(""))?
        .map(|entry| Ok(entry?.path()))
        .collect()
}
