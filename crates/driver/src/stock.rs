//! Finds the stock programs when syclink runs under one of their names.

use crate::error::{Error, Result};
use std::path::{Path, PathBuf};

/// The compiler of the toolchain that the user names, by its folder or by itself, or else the `icpx` on `PATH`.
pub(crate) fn compiler(toolchain: Option<&Path>) -> Result<PathBuf> {
    let Some(named) = toolchain else {
        return program("icpx", None).map_err(|_| Error::file("icpx", "not on PATH; name DPC++ with --toolchain"));
    };
    let places = [named.into(), named.join("bin/icpx"), named.join("icpx")];
    let found = places.into_iter().filter(|path| path.is_file()).flat_map(std::path::absolute).next();
    found.ok_or_else(|| Error::file(named.display(), "neither the compiler of DPC++ nor a folder that has bin/icpx"))
}

/// The linker that a compiler driver would have run, had it not found syclink under its name.
pub(crate) fn linker(name: &str) -> Result<PathBuf> {
    let own = std::env::current_exe().ok();
    // GCC tells its linker where it looks.
    let lists = ["COMPILER_PATH", "PATH"].map(|variable| std::env::var_os(variable).unwrap_or_default());
    let mut places = lists.iter().flat_map(std::env::split_paths).map(|folder| folder.join(name));
    // The path is not resolved, since lld and mold behave by the name that they are called by.
    let found = places.find(|path| path.is_file() && path.canonicalize().ok() != own);
    found.ok_or_else(|| Error::file(name, "the real linker is not on PATH"))
}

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
