//! `--verify`: compares the output with that of the stock link.

use crate::context::Context;
use std::path::{Path, PathBuf};
use syclink_frontend::add_options;
use syclink_host::{Scratch, process};
use syclink_plan::{Error, InFile, Plan, Result};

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

/// Fails if the files register other images. Ours is still a `draft`, and messages call it `name`.
pub(crate) fn compare(
    stock: &Path,
    draft: &Path,
    name: &Path,
    context: &Context<'_>,
) -> Result<()> {
    let comparison = syclink_analysis::compare(stock, draft, Some("the stock link"))?;
    if let Some(grouping) = comparison.grouping {
        context.warn(&format!(
            "--verify compares kernel by kernel, since {grouping}"
        ));
    }
    let Some(text) = comparison.differences else {
        return Ok(());
    };
    let text = text.replace(&*draft.to_string_lossy(), &name.to_string_lossy());
    Err(Error::file(
        name.display(),
        format_args!("--verify finds other images:\n{}", text.trim_end()),
    ))
}
