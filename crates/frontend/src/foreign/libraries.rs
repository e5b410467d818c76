//! The libraries that `icpx -fsycl` would link, for a line that lacks them.

use std::path::{Path, PathBuf};
use syclink_host::LinkerLine;

const RUNTIMES: [&str; 2] = ["sycl", "sycl-preview"];
/// What the host code of `icpx` may call.
const STATIC_LIBRARIES: [&str; 6] = ["sycl-devicelib-host", "svml", "irng", "imf", "irc", "irc_s"];

/// The runtime on DPC++'s own line.
pub fn runtime(stock: &LinkerLine) -> Option<PathBuf> {
    // The last is the one that the compiler has added.
    RUNTIMES
        .into_iter()
        .rev()
        .find_map(|name| library(stock, name, "so"))
}

/// The arguments for the libraries of DPC++'s own line. Their folder is searched last, since it may
/// also hold another `libstdc++`. A line that names the runtime itself also decides where the
/// program finds it.
pub fn arguments(
    stock: &LinkerLine,
    line: &[String],
    runtime: Option<&Path>,
    names_runtime: bool,
) -> Vec<String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    // The C library's mathematics comes before Intel's, so that the rest of the program keeps it.
    let mut words = Vec::from(
        [
            "--push-state",
            "-Bdynamic",
            "--no-whole-archive",
            "--as-needed",
            "-lm",
        ]
        .map(String::from),
    );
    if let Some(runtime) = runtime {
        let folder = runtime
            .parent()
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new("."));
        words.push(text(runtime));
        // lld looks for the libraries that an object asks for by itself.
        words.push(format!("-L{}", text(folder)));
        if !names_runtime {
            words.push(format!("-rpath={}", text(folder)));
        }
    }
    for name in STATIC_LIBRARIES {
        if let Some(path) = library(stock, name, "a") {
            words.push(text(&path));
        }
    }
    if !line.iter().any(|word| word == "-lstdc++") {
        words.push("-lstdc++".into());
    }
    words.push("--pop-state".into());
    words
}

/// The file of a library, if DPC++'s line names it.
fn library(stock: &LinkerLine, name: &str, suffix: &str) -> Option<PathBuf> {
    if !stock.names_library(name) {
        return None;
    }
    let folders = stock.folders.iter().flat_map(std::fs::canonicalize);
    folders
        .map(|folder| folder.join(format!("lib{name}.{suffix}")))
        .find(|path| path.is_file())
}
