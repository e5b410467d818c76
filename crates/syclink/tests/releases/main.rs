//! Toolchains other than the installed one: the releases of 2026, other builds of the compiler, and
//! the self-check.
//!
//! No other compiler driver can be installed, so scripts around the installed one stand for them.

mod compilers;
mod doctor;
mod features;
mod runtimes;
mod self_check;
mod stored;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use support::CASES;
use support::release::Release;
use support::shell::Folder;

const NO_FLAGS: &[&str] = &[];

/// Sets `$icpx` to the installed compiler, `$prefix` to its prefix and `$tools` to the folder of
/// its tools.
const INSTALLED: &str =
    "icpx=$(type -ap icpx | tail -n1); prefix=${icpx%/bin/*}; tools=$prefix/bin/compiler";

/// A folder with `main.o`, which fails unless the kernel of `other_kernel.cpp` is right.
fn folder_with_main() -> Folder {
    let folder = Folder::new();
    folder.succeed(
        "echo 'int run_other_kernel(int); int main() { return run_other_kernel(7) != 107; }' > main.cpp; c++ -c main.cpp",
    );
    folder
}

/// The same with `k.o`, which has that kernel.
fn folder() -> Folder {
    let folder = folder_with_main();
    folder.object("k.o", "parts/other_kernel.cpp", NO_FLAGS);
    folder
}

/// Adds the object of a source in `link/cases`, with device code from the front end of `release`.
fn add_object(folder: &Folder, release: Release, name: &str, source: &str, flags: &[&str]) {
    let flags = Vec::from_iter(flags.iter().map(|&flag| flag.to_owned()));
    let object = release
        .compiled(name, &Path::new(CASES).join(source), &flags)
        .unwrap();
    std::fs::copy(object, folder.path(name)).unwrap();
}

/// Adds a script that runs the installed compiler with `options`, and has `sed` edit its plan with
/// `edits`.
fn add_compiler(folder: &Folder, name: &str, options: &str, edits: &str) {
    let (icpx, _) = folder.succeed("command -v icpx");
    let run = format!("'{}' {options} \"$@\"", icpx.trim_end());
    folder.script(
        name,
        &format!("set -o pipefail; {{ {run} 2>&1 >&3 | sed -E '{edits}' >&2; }} 3>&1"),
    );
}

/// The edit of a plan that makes the compiler state another release.
fn states_release(number: &str) -> String {
    format!("s/Compiler [0-9.]+ /Compiler {number} /")
}

/// Runs a script in which no link may use the stock tools. It must print nothing but `expected`.
fn expect(folder: &Folder, script: &str, expected: &str) {
    let (output, messages) = folder.succeed(&format!("export SYCLINK_DELEGATE=never; {script}"));
    assert_eq!(
        (output.trim_end(), messages.as_str()),
        (expected, ""),
        "{script}"
    );
}
