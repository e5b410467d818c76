//! SYCLBIN, the diagnostics of a link, and the commands that look into files.

mod check;
mod clashes;
mod code;
mod diagnostics;
mod inspect;
mod messages;
mod resources;
mod sizes;
#[path = "../support/mod.rs"]
mod support;
mod syclbin;
mod why;
mod wrappers;

use messages::{refused, told};
use support::shell::Folder;

const NO_FLAGS: &[&str] = &[];

/// A folder with the objects of the named sources in `link/cases/parts`.
fn folder_with(parts: &[&str]) -> Folder {
    let folder = Folder::new();
    for part in parts {
        folder.object(&format!("{part}.o"), &format!("parts/{part}.cpp"), NO_FLAGS);
    }
    folder
}

/// Declares kernels without the cost of compiling `sycl.hpp`.
const PRELUDE: &str = "#define SYCL_EXTERNAL __attribute__((sycl_device))\n\
    template <class Name, class Body> \
    [[clang::sycl_kernel]] void launch(const Body &body) { body(); }\n";

/// Line 3 of `NAME.cpp` is the first of `code`.
fn compile(folder: &Folder, name: &str, flags: &str, code: &str) {
    folder.write(&format!("{name}.cpp"), &format!("{PRELUDE}{code}"));
    folder.succeed(&format!("icpx -fsycl -fPIC -c {name}.cpp {flags}"));
}
