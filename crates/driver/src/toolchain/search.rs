//! Finds the parts of a toolchain where no compiler command names them.
//!
//! | Layout | Compiler | Tools | Device libraries |
//! |---|---|---|---|
//! | oneAPI | `bin/icpx` | `bin/compiler` | `lib`; from 2026.2 on `lib/dpcpp-2026/sycl` |
//! | a build of intel/llvm | `bin/clang++` | `bin` | `lib` or `lib/dpcpp-N/sycl` |
//! | the same, as distributions install it | `bin/dpclang++` | `lib/dpcpp-N/bin` | `lib/dpcpp-N/sycl` |

use crate::error::{Error, Result};
use std::path::{Path, PathBuf};

/// In the order of preference.
const COMPILERS: [&str; 3] = ["icpx", "dpclang++", "clang++"];

/// The device libraries that every SPIR target links, in link order. Later releases have
/// fewer of them.
const LIBRARIES: [&str; 12] = [
    "crt",
    "complex",
    "cmath",
    "imf",
    "fallback-cassert",
    "fallback-cstring",
    "fallback-complex",
    "fallback-cmath",
    "fallback-imf",
    "itt-user-wrappers",
    "itt-compiler-wrappers",
    "itt-stubs",
];

/// The compiler that the user names, by its folder or by itself; else the one beside the device libraries, or on `PATH`.
pub fn compiler(named: Option<&Path>, library_folder: Option<&Path>) -> Result<PathBuf> {
    let Some(named) = named else {
        let found = compiler_in(&program_folders(library_folder)).or_else(|| compiler_in(&search_path("PATH")));
        return found.ok_or_else(|| Error::file("icpx", "not on PATH; name DPC++ with --toolchain"));
    };
    let found = if named.is_file() { Some(named.into()) } else { compiler_in(&[named.join("bin"), named.into()]) };
    let cause = "neither the compiler of DPC++ nor a folder that has bin/icpx, bin/dpclang++ or DPC++'s bin/clang++";
    found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| Error::file(named.display(), cause))
}

/// The compiler that a stock tool was installed with.
pub(crate) fn compiler_of_tool(tool: &Path) -> Option<PathBuf> {
    compiler_in(&Vec::from_iter(tool.ancestors().skip(1).take(2).map(Path::to_owned)))
}

fn compiler_in(folders: &[PathBuf]) -> Option<PathBuf> {
    // Upstream LLVM has a clang++ too, but not this tool.
    let is_dpcpp = |path: &PathBuf| {
        !path.ends_with("clang++") || path.canonicalize().is_ok_and(|it| is_stock(&it.with_file_name("sycl-post-link")))
    };
    let mut places = COMPILERS.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    // The path is not resolved, since clang compiles C++ only under a name that ends in `++`.
    places.find(|path| is_stock(path) && is_dpcpp(path)).and_then(|path| std::path::absolute(path).ok())
}

/// A tool that is not syclink under that name: from beside the device libraries or the compiler, or on `PATH`.
pub(crate) fn tool(name: &str, library_folder: Option<&Path>) -> Result<PathBuf> {
    let beside_compiler = || Some(compiler(None, library_folder).ok()?.canonicalize().ok()?.parent()?.to_owned());
    let folders = program_folders(library_folder).into_iter().chain(search_path("PATH"));
    let folders = folders.chain(std::iter::once_with(beside_compiler).flatten());
    let mut places = folders.flat_map(|folder| [folder.join("compiler").join(name), folder.join(name)]);
    let found = places.find(|path| is_stock(path)).and_then(|path| path.canonicalize().ok());
    found.ok_or_else(|| Error::file(name, "the stock program is neither beside the device libraries nor on PATH"))
}

/// The linker that a compiler driver would have run, had it not found syclink under its name.
pub(crate) fn linker(name: &str) -> Result<PathBuf> {
    // GCC tells its linker where it looks.
    let folders = [search_path("COMPILER_PATH"), search_path("PATH")].concat();
    // The path is not resolved, since lld and mold behave by the name that they are called by.
    let found = folders.iter().map(|folder| folder.join(name)).find(|path| is_stock(path));
    found.ok_or_else(|| Error::file(name, "the real linker is not on PATH"))
}

/// The names of the device libraries for SPIR targets in a folder that no plan describes.
pub(crate) fn device_libraries(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for library in LIBRARIES {
        let variants = ["", "-fp64", "-bf16"].map(|variant| format!("libsycl-{library}{variant}.bc"));
        names.extend(variants.into_iter().filter(|name| folder.join(name).is_file()));
    }
    if names.is_empty() {
        return Err(Error::file(folder.join("libsycl-crt.bc").display(), "no such file, nor any other device library"));
    }
    Ok(names)
}

/// The date of the release, as the headers beside a folder of device libraries state it.
pub(super) fn date_of_headers(library_folder: &Path) -> Option<u32> {
    let header = std::fs::read_to_string(library_folder.join("../include/sycl/version.hpp")).ok()?;
    header.lines().find_map(|line| line.strip_prefix("#define __SYCL_COMPILER_VERSION ")?.trim().parse().ok())
}

/// The folders that may hold the runtime, given that of the device libraries or of the tools.
pub(super) fn library_folders(near: &Path) -> [PathBuf; 4] {
    [".", "../lib", "../../lib", "../.."].map(|relative| near.join(relative))
}

/// A path for a message, without the `..` that the compiler leaves in it.
pub fn tidy(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or(path.into(), |(folder, name)| folder.join(name))
}

/// The folders that may hold programs, given that of the device libraries.
fn program_folders(library_folder: Option<&Path>) -> Vec<PathBuf> {
    let Some(folder) = library_folder else { return Vec::new() };
    let mut folders = vec![folder.join("../bin")];
    if folder.canonicalize().is_ok_and(|folder| folder.ends_with("sycl")) {
        folders.push(folder.join("../../../bin"));
    }
    folders
}

fn search_path(variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()).collect()
}

/// Whether this is a file, and not syclink under another name.
fn is_stock(path: &Path) -> bool {
    path.is_file() && path.canonicalize().ok() != std::env::current_exe().ok()
}
