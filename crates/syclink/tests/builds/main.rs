//! Links by other drivers, archives for any linker, the recipes for build systems, the options for
//! trust, and hostile inputs.

mod archive;
mod drivers;
mod files;
mod hostile;
mod inputs;
mod overlay;
mod projects;
mod recipes;
#[path = "../support/mod.rs"]
mod support;
mod trust;

use support::shell::Folder;

const OPTIMISED: &[&str] = &["-O2"];

/// A folder with `kernel.o`, `triple.o`, and `main.o`, which is no fat object and fails unless the
/// kernel is right.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.object("kernel.o", "parts/kernel.cpp", OPTIMISED);
    folder.object("triple.o", "parts/triple.cpp", OPTIMISED);
    folder.write(
        "main.cpp",
        "int run_kernel(int); int main() { return run_kernel(7) != 21; }",
    );
    folder.succeed("c++ -c main.cpp");
    folder
}

/// The script must link `app` without a word, and `app` must succeed.
fn expect_app(folder: &Folder, script: &str) {
    let printed = folder.succeed(&format!(
        "export SYCLINK_DELEGATE=never; rm -f app; {script}; ./app"
    ));
    assert_eq!(printed, Default::default(), "{script}");
}
