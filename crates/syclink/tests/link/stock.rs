//! The stock side of a test. It must meet the test's expectations too, which proves them, and is
//! then cached.

use crate::case::{Step, Variant};
use crate::workspace::Workspace;
use crate::{Result, images, objects, process};
use std::fs;
use std::path::PathBuf;

/// The output of each link, in order. A test of an error has none.
pub fn link(variant: &Variant) -> Result<Vec<PathBuf>> {
    if !variant.expected.errors.is_empty() {
        return Ok(Vec::new());
    }
    let last = variant.links().count() - 1;
    let key = (
        step_keys(variant)?,
        &variant.link_flags,
        &variant.run,
        &variant.expected.images,
    );
    let folder = objects::folder(key, |folder| {
        let workspace = Workspace::new(variant)?;
        workspace.take_steps(&variant.steps, |link, number| {
            let mut command = workspace.command("icpx");
            process::succeed(
                command
                    .arg("-fsycl")
                    .args(&variant.link_flags)
                    .args(&link.stock_arguments),
            )?;
            fs::copy(
                workspace.path(&link.output),
                folder.join(number.to_string()),
            )?;
            Ok(())
        })?;
        images::check(&folder.join(last.to_string()), &variant.expected.images)?;
        workspace.check_program()
    })?;
    Ok((0..=last)
        .map(|number| folder.join(number.to_string()))
        .collect())
}

fn step_keys(variant: &Variant) -> Result<Vec<String>> {
    let key = |step: &Step| {
        Ok(match step {
            Step::Object(object) => object.compiled(variant)?.display().to_string(),
            Step::Shell(script) => script.clone(),
            Step::Source(source) => objects::code(source)?,
            Step::Link(link) => format!("{:?}", link.stock_arguments),
        })
    };
    variant.steps.iter().map(key).collect()
}
