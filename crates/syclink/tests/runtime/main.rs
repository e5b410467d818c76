//! The Rust runtime and `syclink run`, on the CPU device, with files from the stock tools and from
//! syclink.

mod command;
mod library;
#[path = "../support/mod.rs"]
mod support;

use support::shell::Folder;

/// The two ways to link.
const LINKERS: [&str; 2] = ["icpx", "syclink icpx"];
const NEW_MODEL: &str = "--offload-new-driver";
const CPU: &str = "-fsycl-targets=spir64_x86_64";
const FREE_FUNCTIONS: &str = "parts/free_functions.cpp";

/// A folder with `launched.o`, `caller.o` and `triple.o`.
fn folder(flags: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.object("launched.o", "parts/launched.cpp", flags);
    folder.object(
        "caller.o",
        FREE_FUNCTIONS,
        &[flags, &["-DIMPORTS"]].concat(),
    );
    folder.object("triple.o", "parts/triple.cpp", flags);
    folder
}
