//! Finds the parts of a toolchain where no compiler command names them.
//! | Layout | Compiler | Tools | Device libraries |
//! |---|---|---|---|
//! | oneAPI | `bin/icpx` | `bin/compiler` | `lib`; from 2026.2 on `lib/dpcpp-2026/sycl` |
//! | a build of intel/llvm | `bin/clang++` | `bin` | `lib` or `lib/dpcpp-N/sycl` |
//! | a distribution's package of it | `bin/dpclang++` | `lib/dpcpp-N/bin` | `lib/dpcpp-N/sycl` |

use std::path::{Path, PathBuf};
use syclink_plan::{Error, Result};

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

/// The compiler that the user names, by its folder or by itself; else the one beside the device
/// libraries, or on `PATH`.
pub fn find_compiler(named: Option<&Path>, library_folder: Option<&Path>) -> Result<PathBuf> {
    let Some(named) = named else {
        let found = compiler_in(&program_folders(library_folder)).or_else(compiler_on_path);
        return found
            .ok_or_else(|| Error::file("icpx", "not on PATH; name DPC++ with --toolchain"));
    };
    let found = if named.is_file() {
        Some(named.into())
    } else {
        compiler_in(&[named.join("bin"), named.into()])
    };
    let cause = "neither the compiler of DPC++ nor a folder that has bin/icpx, bin/dpclang++ or \
        DPC++'s bin/clang++";
    found
        .and_then(|path| std::path::absolute(path).ok())
        .ok_or_else(|| Error::file(named.display(), cause))
}

/// The folder that has `bin`, `include` and `lib` of the DPC++ that the user names, or else of the
/// first on `PATH`.
pub fn find_prefix(named: Option<&Path>) -> Result<PathBuf> {
    let first = find_compiler(named, None)?;
    let mut compilers = vec![first.clone()];
    if named.is_none() {
        // The first may be the link by which ccache poses as the compiler.
        compilers.extend(on_path(
            &first.file_name().unwrap_or_default().to_string_lossy(),
        ));
    }
    for compiler in compilers {
        // oneAPI's unified layout is itself made of links, so the path is tried as it is first.
        let real = compiler.canonicalize().unwrap_or_default();
        for path in [compiler, real] {
            if let Some(prefix) = path.ancestors().nth(2)
                && (prefix.join("include/sycl").is_dir() || path.ends_with("bin/dpclang++"))
                && let Ok(prefix) = prefix.canonicalize()
            {
                return Ok(prefix);
            }
        }
    }
    let cause = "no include/sycl lies beside its folder; name DPC++ with --toolchain";
    Err(Error::file(first.display(), cause))
}

/// The compiler that a stock tool was installed with.
pub(crate) fn compiler_of_tool(tool: &Path) -> Option<PathBuf> {
    compiler_in(&Vec::from_iter(
        tool.ancestors().skip(1).take(2).map(Path::to_owned),
    ))
}

fn compiler_in(folders: &[PathBuf]) -> Option<PathBuf> {
    first_compiler(
        COMPILERS
            .iter()
            .flat_map(|name| folders.iter().map(move |folder| folder.join(name))),
    )
}

fn compiler_on_path() -> Option<PathBuf> {
    first_compiler(COMPILERS.into_iter().flat_map(on_path))
}

fn first_compiler(mut places: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    // Upstream LLVM has a clang++ too, but not this tool.
    let is_dpcpp = |path: &Path| {
        !path.ends_with("clang++")
            || path
                .canonicalize()
                .is_ok_and(|real| is_stock(&real.with_file_name("sycl-post-link")))
    };
    // The path is not resolved, since clang compiles C++ only under a name that ends in `++`.
    places
        .find(|path| is_stock(path) && is_dpcpp(path))
        .and_then(|path| std::path::absolute(path).ok())
}

/// A tool that is not syclink under that name: from beside the device libraries, on `PATH` or
/// beside the compiler.
pub(crate) fn find_tool(name: &str, library_folder: Option<&Path>) -> Result<PathBuf> {
    let in_folder = |folder: &Path| [folder.join("compiler").join(name), folder.join(name)];
    let mut places = Vec::new();
    for folder in program_folders(library_folder) {
        places.extend(in_folder(&folder));
    }
    places.extend(on_path(name));
    if let Ok(compiler) = find_compiler(None, library_folder)
        && let Ok(compiler) = compiler.canonicalize()
    {
        places.extend(in_folder(&compiler.with_file_name("")));
    }
    let found = places
        .iter()
        .find(|path| is_stock(path))
        .and_then(|path| path.canonicalize().ok());
    found.ok_or_else(|| {
        Error::file(
            name,
            "the stock program is neither beside the device libraries nor on PATH",
        )
    })
}

/// The linker that a compiler driver would have run, had it not found syclink under its name.
pub fn find_linker(name: &str) -> Result<PathBuf> {
    // GCC passes its own search path on to the programs that it starts.
    let of_gcc = which::which_in_global(name, std::env::var_os("COMPILER_PATH"))
        .into_iter()
        .flatten();
    // The path is not resolved, since lld and mold behave by the name that they are called by.
    let found = of_gcc.chain(on_path(name)).find(|path| is_stock(path));
    found.ok_or_else(|| Error::file(name, "the real linker is not on PATH"))
}

/// The names of the device libraries for SPIR targets in a folder that no plan describes.
pub(crate) fn device_libraries_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for library in LIBRARIES {
        for variant in ["", "-fp64", "-bf16"] {
            let name = format!("libsycl-{library}{variant}.bc");
            if folder.join(&name).is_file() {
                names.push(name);
            }
        }
    }
    if names.is_empty() {
        return Err(Error::file(
            folder.join("libsycl-crt.bc").display(),
            "no such file, nor any other device library",
        ));
    }
    Ok(names)
}

/// The date of the release, as the headers beside a folder of device libraries state it.
pub(super) fn date_of_headers(library_folder: &Path) -> Option<u32> {
    let header =
        std::fs::read_to_string(library_folder.join("../include/sycl/version.hpp")).ok()?;
    header.lines().find_map(|line| {
        line.strip_prefix("#define __SYCL_COMPILER_VERSION ")?
            .trim()
            .parse()
            .ok()
    })
}

/// The folders that may hold the runtime, given that of the device libraries or of the tools.
pub(super) fn library_folders(near: &Path) -> [PathBuf; 4] {
    [".", "../lib", "../../lib", "../.."].map(|relative| near.join(relative))
}

/// A path for a message, without the `..` that the compiler leaves in it.
pub fn tidy(path: &Path) -> PathBuf {
    if let Some(folder) = path.parent()
        && let Ok(folder) = folder.canonicalize()
        && let Some(name) = path.file_name()
    {
        return folder.join(name);
    }
    path.into()
}

/// The folders that may hold programs, given that of the device libraries.
fn program_folders(library_folder: Option<&Path>) -> Vec<PathBuf> {
    let Some(folder) = library_folder else {
        return Vec::new();
    };
    let mut folders = vec![folder.join("../bin")];
    if let Ok(real) = folder.canonicalize()
        && real.ends_with("sycl")
    {
        folders.push(folder.join("../../../bin"));
    }
    folders
}

fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    which::which_all(name).into_iter().flatten()
}

/// Whether this is a file, and not syclink under another name.
fn is_stock(path: &Path) -> bool {
    path.is_file() && path.canonicalize().ok() != std::env::current_exe().ok()
}
