//! Reads a plan from the jobs that the compiler prints.

use super::job_reader::JobReader;
use syclink_formats::target::{Architecture, TargetId};
use syclink_host::Scratch;
use syclink_plan::{Error, Invocation, Plan, Result};

/// Reads the jobs for a command that was given the object `stub`, and `scratch` for its temporary
/// files.
pub(crate) fn read_jobs(jobs: Vec<Invocation>, stub: &str, scratch: &Scratch) -> Result<Plan> {
    let wraps_images =
        |job: &Invocation| matches!(job.name(), "clang-offload-wrapper" | "clang-linker-wrapper");
    if !jobs.iter().any(wraps_images) {
        return Err(Error::NoDeviceLink);
    }
    // An unsupported target explains a handover better than the first of its unknown jobs.
    let wrappers = jobs
        .iter()
        .filter(|job| job.name() == "clang-offload-wrapper");
    for name in wrappers.flat_map(|job| job.values("-target")) {
        architecture_named(name)?;
    }
    let mut reader = JobReader::new(scratch);
    for job in jobs {
        reader.read(job)?;
    }
    reader.finish()?.into_plan(stub, scratch)
}

fn architecture_named(name: &str) -> Result<Architecture> {
    Architecture::named(name).ok_or_else(|| Error::unsupported_target(&TargetId::new(name)))
}

#[cfg(test)]
mod tests;
