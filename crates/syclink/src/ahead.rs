//! Has the back ends compile the images of the targets that are built ahead of time, and tells the user about it.

use crate::failure::Failure;
use crate::toolchain::tool;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::collections::BTreeMap;
use std::sync::OnceLock;
use syclink_backend::{BackEnd, Compilation, Error, Runner};
use syclink_driver::{self as driver, Target};
use syclink_formats::image::Image;
use syclink_link::demangled;

/// A message names at most this many kernels of an image.
const MAX_NAMES: usize = 10;

/// What the back ends did.
#[derive(Debug, Default)]
pub struct Jobs {
    pub count: usize,
    /// How many of them each node of a cluster ran.
    pub nodes: BTreeMap<String, usize>,
}

/// Replaces the code of images by native code. All targets share one queue.
pub fn compile(
    groups: &mut [(&Target, Vec<Image>)],
    runner: &Runner<'_>,
    warnings: &mut Vec<String>,
) -> Result<Jobs, Failure> {
    let mut groups: Vec<_> = groups.iter_mut().filter(|(target, _)| !target.back_end.steps.is_empty()).collect();
    if groups.is_empty() {
        return Ok(Jobs::default());
    }
    let _phase = tracing::info_span!("back ends").entered();
    let back_end = |driver::BackEnd { steps, files }: &driver::BackEnd| BackEnd {
        steps: steps.iter().map(tool).collect(),
        files: files.clone(),
    };
    let runs = groups.chunk_by(|a, b| std::ptr::eq(a.0, b.0));
    let runs: Vec<_> = runs.map(|run| (back_end(&run[0].0.back_end), run)).collect();
    let (mut compilations, mut subjects) = (Vec::new(), Vec::new());
    for (back_end, run) in &runs {
        for (target, image) in run.iter().flat_map(|(target, images)| images.iter().map(move |image| (target, image))) {
            compilations.push(Compilation { back_end, image: &image.code });
            subjects.push((*target, image));
        }
    }
    let subject = |number: usize| describe(subjects[number].0, subjects[number].1);

    let bar = OnceLock::new();
    let progress = |done: usize, total: usize| {
        if total > 0 {
            bar.get_or_init(|| progress_bar(total)).set_position(done as u64);
        }
    };
    let compiled = runner.compile(&compilations, &progress).map_err(|failure| match failure.error {
        Error::Stopped => failure.error.into(),
        error => Failure::Other(format!("cannot compile {}: {error}", subject(failure.compilation)).into()),
    })?;
    warnings.extend(compiled.cluster_fault.map(|fault| format!("jobs that were meant for Slurm ran here: {fault}")));
    let told = compiled.messages.iter().map(|(number, text)| format!("while compiling {}:\n{text}", subject(*number)));
    warnings.extend(told);
    for (image, code) in groups.iter_mut().flat_map(|(_, images)| images).zip(compiled.code) {
        image.code = code;
    }
    Ok(Jobs { count: compiled.jobs, nodes: compiled.nodes })
}

/// It is drawn only on a terminal.
fn progress_bar(total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("syclink: compiling images {wide_bar} {pos}/{len} {elapsed}");
    let bar = ProgressBar::new(total as u64).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("the template is valid"));
    bar.enable_steady_tick(std::time::Duration::from_millis(500));
    bar
}

fn describe(target: &Target, image: &Image) -> String {
    let mut names = Vec::from_iter(image.entries.iter().take(MAX_NAMES).map(|name| format!("'{}'", demangled(name))));
    names.extend(image.entries.len().checked_sub(MAX_NAMES + 1).map(|more| format!("and {} more", more + 1)));
    let contents = if names.is_empty() { "without kernels".into() } else { format!("of {}", names.join(", ")) };
    format!("the {} image {contents}", device_name(target))
}

fn device_name(target: &Target) -> &str {
    let architecture = target.bundle_id.splitn(5, '-').nth(4);
    target.device.as_deref().or(architecture).unwrap_or(&target.name)
}
