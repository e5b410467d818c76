//! `syclink diff`: compares the images that two files register.

use crate::printer::{print, printable};
use std::path::Path;
use std::process::ExitCode;
use syclink_plan::Result;

pub fn run(left: &Path, right: &Path) -> Result<ExitCode> {
    let comparison = syclink_analysis::compare(left, right, None)?;
    if let Some(grouping) = comparison.grouping {
        print(&format!("note: {grouping}\n"))?;
    }
    let Some(text) = comparison.differences else {
        return Ok(ExitCode::SUCCESS);
    };
    print(&printable(&text))?;
    Ok(ExitCode::FAILURE)
}
