//! `syclink check`: lists what would fail when a finished program runs.

use crate::printer::{print, printable};
use std::path::Path;
use std::process::ExitCode;
use syclink_analysis::CheckReport;
use syclink_plan::Result;

pub fn run(program: &Path) -> Result<ExitCode> {
    let CheckReport {
        faults,
        libraries,
        kernels,
        images,
    } = syclink_analysis::check(program)?;
    let mut text = String::from_iter(faults.iter().map(|fault| format!("error: {fault}\n")));
    text += &format!(
        "{} and {libraries} libraries: {kernels} kernels in {images} images, {} faults\n",
        program.display(),
        faults.len()
    );
    print(&printable(&text))?;
    Ok(if faults.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
