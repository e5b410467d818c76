//! The text that `-###` prints.

use std::path::Path;
use syclink_host::response_file;
use syclink_plan::{Invocation, is_open_source_heading};

/// Lines that `-###` prints, and a real run only with `-v`. The compiler's version comes before the
/// first.
const BANNER: [&str; 5] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Configuration file: ",
    "Build config: ",
];
/// The driver's probes of its inputs, and its remark on how it would run a job.
const NOISE: [&str; 2] = ["\"", " (in-process)"];

/// The folder of the real compiler, behind any script or link.
pub(crate) fn installed_folder(listing: &str) -> Option<&Path> {
    listing
        .lines()
        .find_map(|line| line.strip_prefix("InstalledDir: "))
        .map(Path::new)
}

/// Separates the jobs from the messages for the user.
pub(crate) fn split_listing(mut listing: &str, verbose: bool) -> (Vec<Invocation>, String) {
    let mut jobs = Vec::new();
    let mut messages = String::new();
    while !listing.is_empty() {
        let is_job = listing.starts_with(" \"");
        let end = if is_job {
            end_of_job(listing)
        } else {
            listing.find('\n').map(|newline| newline + 1)
        };
        let (line, rest) = listing.split_at(end.unwrap_or(listing.len()));
        listing = rest;
        let is_version = listing.starts_with(BANNER[0]) || is_open_source_heading(line);
        let is_banner = is_version || BANNER.iter().any(|start| line.starts_with(start));
        if is_job {
            let mut words = response_file::split(line).into_iter();
            if let Some(program) = words.next() {
                jobs.push(Invocation::new(program, words));
            }
        } else if (verbose || !is_banner) && !NOISE.iter().any(|noise| line.starts_with(noise)) {
            messages.push_str(line);
        }
    }
    (jobs, messages)
}

/// The position after the first newline that is not inside an argument.
pub(crate) fn end_of_job(listing: &str) -> Option<usize> {
    let mut quoted = false;
    let mut escaped = false;
    for (position, byte) in listing.bytes().enumerate() {
        match byte {
            b'"' if !escaped => quoted = !quoted,
            b'\n' if !quoted => return Some(position + 1),
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_banner_of_an_open_source_build_is_no_message() {
        let listing = "DPC++ compiler 7.2.0 build based on:\nclang version 23.0.0git\n\
            Target: x86_64\n \"ld\"\n";
        assert_eq!(split_listing(listing, false).1, "");
    }

    #[test]
    fn separates_jobs_from_messages() {
        let listing = "Compiler 1.0\nTarget: x86_64\nInstalledDir: /bin\n\"bundler\" \"-list\" \n\
            icpx: warning: it's unused\n \"/bin/ld\" \"a \\\"b\\\" \\$c\\\\\" \"two\n\
            lines\"\n \"strip\"";
        let (jobs, messages) = split_listing(listing, false);
        assert_eq!(
            jobs,
            [
                Invocation::new("/bin/ld", ["a \"b\" $c\\", "two\nlines"]),
                Invocation::new("strip", [""; 0])
            ]
        );
        assert_eq!(messages, "icpx: warning: it's unused\n");
        assert!(
            split_listing(listing, true)
                .1
                .starts_with("Compiler 1.0\nTarget: x86_64\nInstalledDir: /bin\nicpx")
        );
    }
}
