//! `syclink diff`: compares the images that two files register.

use crate::printer::{print, printable};
use std::path::Path;
use std::process::ExitCode;
use syclink_plan::Result;

pub fn run(left: &Path, right: &Path) -> Result<ExitCode> {
    let Some(text) = syclink_analysis::differences(left, right, None)? else {
        return Ok(ExitCode::SUCCESS);
    };
    print(&printable(&text))?;
    Ok(ExitCode::FAILURE)
}
