//! Finds the stock programs when syclink runs under one of their names.

use crate::error::{Error, Result};
use std::path::{Path, PathBuf};

/// A program of the toolchain that is not syclink under another name: from beside the device libraries, or on `PATH`.
pub(crate) fn program(name: &str, library_folder: Option<&Path>) -> Result<PathBuf> {
    let own = std::env::current_exe().ok();
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let folders =
        library_folder.map(|folder| folder.join("../bin")).into_iter().chain(std::env::split_paths(&search_path));
    let places = folders.flat_map(|folder| [folder.join("compiler").join(name), folder.join(name)]);
    let found = places.flat_map(std::fs::canonicalize).find(|path| path.is_file() && Some(path) != own.as_ref());
    found.ok_or_else(|| Error::file(name, "the stock program is neither beside the device libraries nor on PATH"))
}
