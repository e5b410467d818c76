//! The parsers of text, for the fuzzer. Each tells whether it has accepted its input, and runs and opens nothing.

use crate::linker_line::LinkerLine;
use crate::{Plan, Scratch, plan, response_file, script};

/// Reads the answer to `-###` for a command with the object `stub.o`, whose temporary folder is `/T`.
pub fn plan(listing: &str) -> Option<()> {
    let scratch = Scratch::new().ok()?;
    let (jobs, _) = plan::split_listing(&listing.replace("/T/", &format!("{}/", scratch.path())), false);
    Plan::from_jobs(jobs, "stub.o", &scratch).ok().map(|plan| drop(LinkerLine::parse(&plan.line)))
}

/// Reads a linker script, and the same text as a linker's response file.
pub fn script(text: &str) -> Option<()> {
    LinkerLine::parse(&response_file::split(text));
    script::parse(text).map(drop)
}
