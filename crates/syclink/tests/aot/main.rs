//! How back ends are run: their limits, the cache, the shared cache and the cluster.

mod cache;
mod devices;
mod faults;
mod parts;
mod scheduling;
mod server;
mod shared;
mod slurm;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use support::shell::Folder;

const KERNELS: u64 = 12;

/// Links for the CPU with the real back end, so the program can be run.
const CPU: &str =
    "icpx -fsycl -fsycl-device-code-split=per_kernel -fsycl-targets=spir64_x86_64 -w k.o";
/// Links for a GPU. The compiler takes its back end from `PATH`, so a test can bring its own.
const GPU: &str = "icpx -fsycl -fsycl-device-code-split=per_kernel -fsycl-targets=spir64_gen \
    -Xs '-device bmg' -w k.o";
/// Puts the test's own programs first.
const OWN: &str = "export PATH=\"$HERE/bin:$PATH\";";

/// A folder with `k.o`, whose twelve kernels have code for [`CPU`] and [`GPU`].
fn folder() -> Folder {
    let folder = Folder::new();
    folder.object(
        "k.o",
        "parts/twelve_kernels.cpp",
        &["-fsycl-targets=spir64_x86_64,spir64_gen"],
    );
    folder
}

/// The same, with one of the scripts as its `ocloc`.
fn folder_with_back_end(script: &str) -> Folder {
    let folder = folder();
    folder.install("bin/ocloc", script, &[]);
    folder
}

/// The same, with an `ocloc` whose outputs have `lines` lines more than its inputs.
fn folder_with_large_outputs(lines: u32) -> Folder {
    let folder = folder();
    folder.install(
        "bin/ocloc",
        "ocloc-large.sh",
        &[("lines", &lines.to_string())],
    );
    folder
}

/// Runs `link` after `settings`, and gives its statistics and what it printed.
fn link(folder: &Folder, settings: &str, link: &str) -> (Value, String) {
    let (stats, messages) = folder.succeed(&format!("{OWN} {settings} syclink --stats - {link}"));
    (serde_json::from_str(&stats).unwrap(), messages)
}

/// How many back-end jobs a link runs. It must print nothing.
fn jobs(folder: &Folder, settings: &str, command: &str) -> u64 {
    let (stats, messages) = link(folder, settings, command);
    assert_eq!(messages, "");
    stats["back_end_jobs"].as_u64().unwrap()
}

/// The one line that a link has printed.
fn one_warning(messages: &str) -> &str {
    assert!(
        messages.starts_with("syclink: warning: ") && messages.lines().count() == 1,
        "{messages}"
    );
    messages
}
