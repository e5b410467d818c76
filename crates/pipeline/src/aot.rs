//! Has the back ends compile the images of the targets that are built ahead of time.

use crate::context::{Context, Severity};
use crate::outcome::BackEndStats;
use crate::spills::SpillingKernels;
use syclink_backend::{AotCompiler, AotImage, Runner};
use syclink_formats::image::Image;
use syclink_link::demangled;
use syclink_plan::{Error, Result, Target};

/// A message names at most this many kernels of an image.
const MAX_NAMES: usize = 10;
/// There is a note for each job, so it names fewer.
const MAX_NAMES_IN_NOTE: usize = 2;

/// Replaces the code of images by native code. All targets share one queue.
pub(crate) fn compile(
    groups: &mut [(&Target, Vec<Image>)],
    runner: &Runner<'_>,
    context: &Context<'_>,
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
        compilers.push(AotCompiler::new(&target.back_end, device_of(target)));
    }
    let mut queue = Vec::new();
    let mut subjects = Vec::new();
    for (back_end, groups) in compilers.iter().zip(&by_target) {
        for (target, images) in groups.iter() {
            for image in images {
                queue.push(AotImage {
                    back_end,
                    image: &image.code,
                    entries: &image.entries,
                });
                subjects.push((*target, image));
            }
        }
    }
    let subject = |number: usize| {
        let (target, image) = subjects[number];
        describe(device_of(target), image, MAX_NAMES)
    };

    let reporter = context.reporter;
    let result = runner.compile(&queue, &|progress| reporter.progress(progress));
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
    let spilling = SpillingKernels::find(&queue, &compiled.code);
    warnings.extend(spilling.warning());
    for (number, text) in &compiled.messages {
        let text = spilling.other_messages(*number, text);
        if !text.trim().is_empty() {
            warnings.push(format!("while compiling {}:\n{text}", subject(*number)));
        }
    }
    let mut stats = BackEndStats {
        nodes: compiled.nodes,
        ..BackEndStats::default()
    };
    for job in &compiled.jobs {
        *stats.jobs.entry(job.miss).or_default() += 1;
        if context.config.explain_cache {
            let (_, image) = subjects[job.compilation];
            let image = describe(&job.device, image, MAX_NAMES_IN_NOTE);
            reporter.report(Severity::Note, &format!("{}: {image}", job.miss.key()));
        }
    }
    let images = groups.iter_mut().flat_map(|(_, images)| images);
    for (image, code) in images.zip(compiled.code) {
        image.code = code;
    }
    Ok(stats)
}

fn device_of(target: &Target) -> &str {
    target.device_name().unwrap_or(target.architecture.name())
}

fn describe(device: &str, image: &Image, max_names: usize) -> String {
    if image.entries.is_empty() {
        return format!("the {device} image without kernels");
    }
    let mut names = Vec::new();
    for name in image.entries.iter().take(max_names) {
        names.push(format!("'{}'", demangled(name)));
    }
    if image.entries.len() > max_names {
        names.push(format!("and {} more", image.entries.len() - max_names));
    }
    format!("the {device} image of {}", names.join(", "))
}
