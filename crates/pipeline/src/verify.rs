//! `--verify`: compares the output with that of the stock link.

use crate::context::{Context, Severity};
use std::path::{Path, PathBuf};
use syclink_analysis::{
    Builds, Change, ComparedKernel, FileCode, FileContents, Verdict, compare_code, explain_kernel,
};
use syclink_files::Store;
use syclink_frontend::add_options;
use syclink_host::{Scratch, process};
use syclink_link::demangled;
use syclink_plan::{Error, InFile, Plan, Result};

/// A message names at most this many kernels, and shows so many instructions of the first.
const MAX_KERNELS: usize = 10;
const MAX_LINES: usize = 40;

/// Has the stock tools make the whole link, into a temporary file. `None` if the command is not
/// theirs.
pub(crate) fn link_with_stock_tools(
    plan: &Plan,
    scratch: &Scratch,
    context: &Context<'_>,
) -> Result<Option<PathBuf>> {
    let Some(mut command) = plan.stock_command.clone() else {
        context.warn("nothing is verified, since only a command of DPC++ has a stock link");
        return Ok(None);
    };
    let _phase = tracing::info_span!("stock link").entered();
    let output = scratch.fresh("stock");
    add_options(&mut command.arguments, ["-o", &output]);
    if let Some(split) = context.config.split.overriding() {
        let option = format!("-fsycl-device-code-split={}", split.compiler_value());
        add_options(&mut command.arguments, [option.as_str()]);
    }
    let result = process::command(&command, scratch)?
        .output()
        .in_file(&command.program)?;
    if !result.status.success() {
        let messages = String::from_utf8_lossy(&result.stderr);
        return Err(Error::file(
            "--verify",
            format_args!("the stock link fails:\n{}", messages.trim_end()),
        ));
    }
    Ok(Some(output.into()))
}

/// Fails if the files register other images, or if a kernel has other code. Ours is still a
/// `draft`, and messages call it `name`.
pub(crate) fn compare(
    stock: &Path,
    draft: &Path,
    name: &Path,
    context: &Context<'_>,
) -> Result<()> {
    let _phase = tracing::info_span!("verify").entered();
    let store = Store::default();
    let stock = FileContents::of(Path::new("the stock link"), store.read(stock)?, &store)?;
    let ours = FileContents::of(name, store.read(draft)?, &store)?;
    let images = syclink_analysis::compare(&stock, &ours);
    if let Some(grouping) = images.grouping {
        context.warn(&format!(
            "--verify compares kernel by kernel, since {grouping}"
        ));
    }
    let stock = FileCode::read(&stock, &store)?;
    let ours = FileCode::read(&ours, &store)?;
    let kernels = compare_code(&stock, &ours, Builds::OfTwoLinkers)?;
    context.reporter.report(Severity::Note, &counts(&kernels));

    let mut faults = Vec::new();
    if let Some(text) = images.differences {
        faults.push(format!("--verify finds other images:\n{}", text.trim_end()));
    }
    let is_different =
        |kernel: &&ComparedKernel<'_>| kernel.change == Change::Kept(Verdict::Different);
    let different = Vec::from_iter(kernels.iter().filter(is_different));
    if let Some(first) = different.first() {
        let mut text = "--verify finds other code than the stock link's in:\n".to_owned();
        for kernel in different.iter().take(MAX_KERNELS) {
            text += &format!("  '{}' for {}\n", demangled(kernel.name), kernel.device);
        }
        if different.len() > MAX_KERNELS {
            text += &format!("  and {} more\n", different.len() - MAX_KERNELS);
        }
        let instructions = explain_kernel(&stock, &ours, first.name)?;
        faults.push(text + &Vec::from_iter(instructions.lines().take(MAX_LINES)).join("\n"));
    }
    if faults.is_empty() {
        return Ok(());
    }
    Err(Error::file(name.display(), faults.join("\n").trim_end()))
}

fn counts(kernels: &[ComparedKernel<'_>]) -> String {
    let is_same = |kernel: &&ComparedKernel<'_>| kernel.change == Change::Kept(Verdict::Same);
    let same = kernels.iter().filter(is_same).count();
    let different = kernels
        .iter()
        .filter(|kernel| kernel.change.is_difference())
        .count();
    let unproved = kernels.len() - same - different;
    format!(
        "--verify compared the kernels' code: {same} same, {different} different, \
        {unproved} not provable"
    )
}
