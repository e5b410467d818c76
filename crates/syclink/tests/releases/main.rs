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

fn installed_compiler() -> String {
    which::which("icpx").unwrap().display().to_string()
}

/// The folder with the installed compiler's `bin` and `lib`.
fn installed_prefix() -> String {
    installed_compiler().rsplit_once("/bin/").unwrap().0.into()
}

fn installed_tool(name: &str) -> String {
    format!("{}/bin/compiler/{name}", installed_prefix())
}

/// A folder with `main.o`, which fails unless the kernel of `other_kernel.cpp` is right.
fn folder_with_main() -> Folder {
    let folder = Folder::new();
    folder.write(
        "main.cpp",
        "int run_other_kernel(int); int main() { return run_other_kernel(7) != 107; }",
    );
    folder.succeed("c++ -c main.cpp");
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

/// Adds a script that runs the installed compiler with `option`, unless that is empty, and has
/// `sed` edit its plan with `edits`.
fn add_compiler(folder: &Folder, name: &str, option: &str, edits: &str) {
    let icpx = installed_compiler();
    let parameters = [
        ("icpx", icpx.as_str()),
        ("option", option),
        ("edits", edits),
    ];
    folder.install(name, "compiler.sh", &parameters);
}

/// The option with which a compiler prefers the tools in a subfolder.
fn with_tools_in(folder: &Folder, name: &str) -> String {
    format!("-B{}", folder.path(name).display())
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
