//! Compiles the sources on a link line, by the compiler's own jobs.

use rayon::prelude::*;
use std::fs;
use std::path::Path;
use syclink_host::{Scratch, process};
use syclink_plan::{Compilation, InFile, Plan, Result};

/// Compiles them in parallel. One that fails does not hide the errors of the others.
pub(crate) fn compile(plan: &Plan, scratch: &Scratch) -> Result<()> {
    let _phase = tracing::info_span!("compile").entered();
    let results: Vec<_> = plan
        .compilations
        .par_iter()
        .map(|compilation| run(compilation, scratch))
        .collect();
    results.into_iter().collect()
}

fn run(compilation: &Compilation, scratch: &Scratch) -> Result<()> {
    // The driver makes its temporary files empty at first, which some jobs rely on. After `-###`
    // they are gone.
    for file in &compilation.files {
        if let Some(folder) = Path::new(file).parent() {
            fs::create_dir_all(folder).in_file(file)?;
        }
        fs::write(file, "").in_file(file)?;
    }
    for job in &compilation.jobs {
        process::run(job, scratch)?;
    }
    Ok(())
}
