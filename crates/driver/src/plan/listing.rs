//! The text that `-###` prints.

use crate::error::{Error, Result};
use crate::{Job, response_file};

/// Lines that `-###` prints, and a real run only with `-v`. The compiler's version comes before the first.
const BANNER: [&str; 5] = ["Target: ", "Thread model: ", "InstalledDir: ", "Configuration file: ", "Build config: "];
/// The driver's probes of its inputs, and its remark on how it would run a job.
const NOISE: [&str; 2] = ["\"", " (in-process)"];

/// The year of the oldest release whose pipelines are known.
const OLDEST_RELEASE: u32 = 2025;

/// Declines a release of DPC++ that is too old. A compiler that states no release is judged by its jobs.
pub(crate) fn check_release(listing: &str) -> Result<()> {
    let stated =
        listing.lines().filter(|line| line.starts_with("Intel(R)")).find_map(|line| line.split_once(" Compiler "));
    let release = stated.and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default();
    match release.split('.').next().and_then(|year| year.parse::<u32>().ok()) {
        Some(..OLDEST_RELEASE) => {
            Err(Error::unsupported("release", format_args!("DPC++ {release} is older than {OLDEST_RELEASE}")))
        }
        _ => Ok(()),
    }
}

/// Separates the jobs from the messages for the user.
pub(crate) fn split_listing(mut listing: &str, verbose: bool) -> (Vec<Job>, String) {
    let (mut jobs, mut messages) = (Vec::new(), String::new());
    while !listing.is_empty() {
        let is_job = listing.starts_with(" \"");
        let end = if is_job { end_of_job(listing) } else { listing.find('\n').map(|newline| newline + 1) };
        let (line, rest) = listing.split_at(end.unwrap_or(listing.len()));
        listing = rest;
        let is_banner = listing.starts_with(BANNER[0]) || BANNER.iter().any(|start| line.starts_with(start));
        if is_job {
            let mut words = response_file::split(line).into_iter();
            jobs.extend(words.next().map(|program| Job::new(program, words)));
        } else if (verbose || !is_banner) && !NOISE.iter().any(|noise| line.starts_with(noise)) {
            messages.push_str(line);
        }
    }
    (jobs, messages)
}

/// The position after the first newline that is not inside an argument.
fn end_of_job(listing: &str) -> Option<usize> {
    let (mut quoted, mut escaped) = (false, false);
    let newline = listing.bytes().position(|byte| {
        quoted ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        byte == b'\n' && !quoted
    });
    newline.map(|newline| newline + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declines_releases_before_2025() {
        let check = |release| check_release(&format!("Intel(R) oneAPI DPC++/C++ Compiler {release} (x)\nTarget: x\n"));
        assert_eq!(check("2024.2.1").unwrap_err().to_string(), "DPC++ 2024.2.1 is older than 2025");
        assert!(
            check("2025.0.0").is_ok() && check("2026.1.0").is_ok() && check_release("clang version 21.0.0").is_ok()
        );
    }

    #[test]
    fn separates_jobs_from_messages() {
        let listing = "Compiler 1.0\nTarget: x86_64\nInstalledDir: /bin\n\"bundler\" \"-list\" \n\
            icpx: warning: it's unused\n \"/bin/ld\" \"a \\\"b\\\" \\$c\\\\\" \"two\nlines\"\n \"strip\"";
        let (jobs, messages) = split_listing(listing, false);
        assert_eq!(jobs, [Job::new("/bin/ld", ["a \"b\" $c\\", "two\nlines"]), Job::new("strip", [""; 0])]);
        assert_eq!(messages, "icpx: warning: it's unused\n");
        assert!(split_listing(listing, true).1.starts_with("Compiler 1.0\nTarget: x86_64\nInstalledDir: /bin\nicpx"));
    }
}
