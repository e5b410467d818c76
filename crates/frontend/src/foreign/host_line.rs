//! Asks a driver for its linker's line.

use crate::arguments::{DriverArguments, is_linker};
use crate::compiler::{HiddenInputs, end_of_job};
use std::process::Stdio;
use syclink_host::{Scratch, process, response_file};
use syclink_plan::{Compilation, Error, HostLink, InFile, Invocation, Output, Plan, Result};

/// The host link alone, for the command of a driver or of a linker.
pub(super) fn host_plan(command: &Invocation, is_driver: bool, scratch: &Scratch) -> Result<Plan> {
    let linked_by = |linker: String| {
        Output::Linked(HostLink {
            linker,
            ..HostLink::default()
        })
    };
    if !is_driver {
        return Ok(Plan::new(
            linked_by(command.program.clone()),
            command.arguments.clone(),
        ));
    }
    let hidden = HiddenInputs::of(&DriverArguments::group(command.arguments.clone()));
    let mut probe = Invocation::new(&command.program, &hidden.visible);
    // At the end it reaches the driver, even behind a launcher that has options of its own.
    probe.arguments.push("-###".into());
    let mut probe = process::command(&probe, scratch)?;
    let answer = probe
        .env("TMPDIR", scratch.path())
        .stdin(Stdio::null())
        .output()
        .in_file(&command.program)?;
    let listing = String::from_utf8_lossy(&answer.stderr);
    let jobs = jobs(&listing);
    // A script may add `-fsycl` by itself.
    let links_sycl =
        |word: &String| word == "-kind=sycl" || word.starts_with("-sycl-device-library-location");
    if jobs.iter().flatten().any(links_sycl) {
        return Err(Error::NoDeviceLink);
    }
    let link_job = jobs.iter().rfind(|job| is_link(job));
    let (linker, line) = match link_job.and_then(|job| job.split_first()) {
        Some(job) if answer.status.success() => job,
        _ => {
            return Err(Error::Rejected {
                status: answer.status,
                messages: listing.into(),
            });
        }
    };

    // GCC's `collect2` chooses the linker by this option.
    let mut chosen = line
        .iter()
        .filter_map(|word| word.strip_prefix("-fuse-ld="));
    let linker = match chosen.next_back() {
        Some(name) => format!("ld.{name}"),
        None => linker.clone(),
    };
    let mut plan = Plan::new(linked_by(linker), line.into());
    // The objects of sources are yet to be made.
    let is_temporary_object =
        |word: &&String| word.starts_with(scratch.path()) && word.ends_with(".o");
    for object in line.iter().filter(is_temporary_object) {
        plan.compilations.push(Compilation {
            source: object.clone(),
            ..Compilation::default()
        });
    }
    hidden.put_back(&mut plan)?;
    Ok(plan)
}

fn is_link(job: &[String]) -> bool {
    let name = job
        .first()
        .and_then(|program| program.rsplit(['/', '-']).next())
        .unwrap_or_default();
    is_linker(name)
        || ["collect2", "wrapper", "lld", "mold", "wild"].contains(&name)
        || job.iter().any(|word| word == "--eh-frame-hdr")
}

/// The lines that start with a space, as words. GCC quotes only the words that need it, and a
/// quoted word may have line ends in it.
fn jobs(mut listing: &str) -> Vec<Vec<String>> {
    let mut jobs = Vec::new();
    while !listing.is_empty() {
        let is_job = listing.starts_with(' ');
        let end = if is_job {
            end_of_job(listing)
        } else {
            listing.find('\n').map(|newline| newline + 1)
        };
        let (line, rest) = listing.split_at(end.unwrap_or(listing.len()));
        listing = rest;
        if is_job {
            jobs.push(response_file::split(line));
        }
    }
    jobs
}
