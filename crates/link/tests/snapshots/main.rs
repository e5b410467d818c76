//! Links each `.ll` file of `cases`, and compares the result with the `.txt` file beside it. No
//! toolchain is needed.
//!
//! `docs/testing.md` has the directives, and the command that refreshes the snapshots.

mod case;
mod listing;

use case::{Case, Role};
use libtest_mimic::{Arguments, Trial};
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use syclink_formats::image::Image;
use syclink_formats::property;
use syclink_link::{Delegate, DelegateError, Delegation, Input, Member, Modules, Options};
use syclink_plan::DeviceOptions;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots");
const REFRESH: &str = "SYCLINK_TEST_REFRESH=1 scripts/test --test snapshots";
const TRANSLATOR_OPTIONS: [&str; 2] = [
    "-spirv-ext=+all",
    "-spirv-debug-info-version=nonsemantic-shader-200",
];

fn main() -> Result<ExitCode> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(Path::new(FOLDER).join("cases"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "ll") {
            let name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            trials.push(Trial::test(name, move || Ok(check(&path)?)));
        }
    }
    trials.sort_by(|left, right| left.name().cmp(right.name()));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn check(path: &Path) -> Result {
    let refreshes = std::env::var_os("SYCLINK_TEST_REFRESH").is_some();
    let case = Case::read(path)?;
    if refreshes {
        case.assemble()?;
    }
    let (found, images) = link(&case)?;
    let snapshot = path.with_extension("txt");
    if refreshes {
        fs::write(snapshot, found)?;
        for image in &images {
            validate(image)?;
        }
        return Ok(());
    }
    let expected = fs::read_to_string(&snapshot)?;
    if found == expected {
        return Ok(());
    }
    let same = expected
        .lines()
        .zip(found.lines())
        .take_while(|(left, right)| left == right)
        .count();
    let [expected, found] =
        [&expected, &found].map(|text| text.lines().nth(same).unwrap_or("the end"));
    let place = format!("{}:{}", snapshot.display(), same + 1);
    Err(
        format!("{place}\nexpected {expected}\nfound    {found}\nIf that is right, run {REFRESH}")
            .into(),
    )
}

/// Notes why images are delegated, in place of the stock tools.
#[derive(Default)]
struct Delegations(Mutex<Vec<String>>);

impl Delegate for Delegations {
    fn finish(&self, delegation: Delegation<'_>) -> std::result::Result<Vec<Image>, DelegateError> {
        let cause = delegation.cause;
        let line = format!("delegated ({}): {}\n", cause.reason, cause.detail);
        self.0.lock().unwrap().push(line);
        Ok(Vec::new())
    }

    fn kernels_fit_for(
        &self,
        device: &str,
        _: &str,
    ) -> std::result::Result<Vec<String>, DelegateError> {
        Err(format!("these links are not for {device}").into())
    }
}

/// The text of the snapshot, and the images.
fn link(case: &Case) -> Result<(String, Vec<Image>)> {
    let bitcode = case.bitcode()?;
    let mut inputs = Modules::default();
    for (module, bitcode) in case.modules.iter().zip(&bitcode) {
        let input = Input {
            name: &module.name,
            bitcode,
        };
        match module.role {
            Role::Object => inputs.objects.push(input),
            Role::Member => inputs.members.push(Member {
                input,
                taken: false,
                defined: None,
            }),
            Role::Library => inputs.libraries.push(input),
        }
    }
    let delegations = Delegations::default();
    let options = Options::new(DeviceOptions::parse(&case.options)?, &TRANSLATOR_OPTIONS)?;
    let linked = match syclink_link::link(&inputs, &options, &delegations) {
        Ok(linked) => linked,
        Err(error) => return Ok((format!("error: {error}\n"), Vec::new())),
    };

    let mut delegated = delegations.0.into_inner()?;
    delegated.sort();
    let mut text = delegated.concat();
    for warning in &linked.warnings {
        writeln!(text, "warning: {warning}")?;
    }
    for diagnostic in &linked.diagnostics {
        writeln!(text, "warning: {diagnostic}")?;
    }
    let images = Vec::from_iter(linked.groups.into_iter().flatten());
    for image in &images {
        if image.entries.is_empty() {
            return Err("an image has no entry point, and so shows nothing".into());
        }
        writeln!(text, "== image of {}", image.entries.join(", "))?;
        if case.shows_properties {
            text += &property::to_text(&image.properties);
        }
        text += &listing::of(&image.code)?;
    }
    Ok((text, images))
}

/// A snapshot must not fix invalid code in place.
fn validate(image: &Image) -> Result {
    // The validator does not know this form.
    if image.code.windows(9).any(|bytes| bytes == b"DebugInfo") {
        return Ok(());
    }
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, &image.code)?;
    let output = Command::new("spirv-val").arg(file.path()).output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}
