//! What a link has the nodes of a cluster run.

use crate::interrupt::Interrupt;
use std::num::NonZeroUsize;
use std::path::Path;
use syclink_backend::Limits;
use syclink_plan::Result;

/// Compiles a batch of images, on the cores that Slurm has given this process.
pub fn run(batch: &Path) -> Result<()> {
    let interrupt = Interrupt::defer()?;
    let processes = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let limits = Limits {
        processes,
        memory: None,
        jobserver: None,
    };
    Ok(syclink_backend::run_batch(batch, limits, interrupt.flag())?)
}
