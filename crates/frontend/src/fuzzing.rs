//! The reader of plans, for the fuzzer. It runs and opens nothing.

use crate::compiler::{read_jobs, split_listing};
use syclink_host::{LinkerLine, Scratch};

/// Reads the answer to `-###` for a command with the object `stub.o`, whose temporary folder is
/// `/T`.
pub fn read_plan(listing: &str) -> Option<()> {
    let scratch = Scratch::new().ok()?;
    let listing = listing.replace("/T/", &format!("{}/", scratch.path()));
    let (jobs, _) = split_listing(&listing, false);
    let plan = read_jobs(jobs, "stub.o", &scratch).ok()?;
    LinkerLine::parse(&plan.line);
    Some(())
}
