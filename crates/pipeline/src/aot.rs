//! Has the back ends compile the images of the targets that are built ahead of time.

use crate::context::Reporter;
use crate::outcome::BackEndStats;
use syclink_backend::{AotCompiler, AotImage, Runner};
use syclink_formats::image::Image;
use syclink_link::demangled;
use syclink_plan::{Error, Result, Target};

/// A message names at most this many kernels of an image.
const MAX_NAMES: usize = 10;

/// Replaces the code of images by native code. All targets share one queue.
pub(crate) fn compile(
    groups: &mut [(&Target, Vec<Image>)],
    runner: &Runner<'_>,
    reporter: &dyn Reporter,
    warnings: &mut Vec<String>,
) -> Result<BackEndStats> {
    let mut groups = Vec::from_iter(groups.iter_mut().filter(|(target, _)| target.is_aot()));
    if groups.is_empty() {
        return Ok(BackEndStats::default());
    }
    let _phase = tracing::info_span!("back ends").entered();
    // Under `-fno-sycl-rdc` a target has a group for each object. Its programs are found and
    // identified once.
    let by_target = Vec::from_iter(groups.chunk_by(|left, right| std::ptr::eq(left.0, right.0)));
    let mut compilers = Vec::new();
    for groups in &by_target {
        let (target, _) = &*groups[0];
        compilers.push(AotCompiler::new(&target.back_end));
    }
    let mut queue = Vec::new();
    let mut subjects = Vec::new();
    for (back_end, groups) in compilers.iter().zip(&by_target) {
        for (target, images) in groups.iter() {
            for image in images {
                queue.push(AotImage {
                    back_end,
                    image: &image.code,
                });
                subjects.push((*target, image));
            }
        }
    }
    let subject = |number: usize| {
        let (target, image) = subjects[number];
        describe(target, image)
    };

    let result = runner.compile(&queue, &|done, total| reporter.progress(done, total));
    reporter.end_progress();
    let compiled = result.map_err(|failure| match failure.error {
        syclink_backend::Error::Stopped => failure.error.into(),
        error => Error::message(format_args!(
            "cannot compile {}: {error}",
            subject(failure.compilation)
        )),
    })?;
    if let Some(fault) = &compiled.cluster_fault {
        warnings.push(format!("jobs that were meant for Slurm ran here: {fault}"));
    }
    for (number, text) in &compiled.messages {
        warnings.push(format!("while compiling {}:\n{text}", subject(*number)));
    }
    let images = groups.iter_mut().flat_map(|(_, images)| images);
    for (image, code) in images.zip(compiled.code) {
        image.code = code;
    }
    Ok(BackEndStats {
        jobs: compiled.jobs,
        nodes: compiled.nodes,
    })
}

fn describe(target: &Target, image: &Image) -> String {
    let device = target.device_name().unwrap_or(target.architecture.name());
    if image.entries.is_empty() {
        return format!("the {device} image without kernels");
    }
    let mut names = Vec::new();
    for name in image.entries.iter().take(MAX_NAMES) {
        names.push(format!("'{}'", demangled(name)));
    }
    if image.entries.len() > MAX_NAMES {
        names.push(format!("and {} more", image.entries.len() - MAX_NAMES));
    }
    format!("the {device} image of {}", names.join(", "))
}
