//! SYCLBIN, the diagnostics of a link, and the commands that look into files.

mod check;
mod diagnostics;
mod inspect;
#[path = "../support/mod.rs"]
mod support;
mod syclbin;

use support::shell::Folder;

const NO_FLAGS: &[&str] = &[];

/// A folder with the objects of the named sources in `link/cases/parts`.
fn folder_with(parts: &[&str]) -> Folder {
    let folder = Folder::new();
    parts.iter().for_each(|part| folder.object(&format!("{part}.o"), &format!("parts/{part}.cpp"), NO_FLAGS));
    folder
}
