//! The libraries that `icpx -fsycl` would link, for a line that lacks them.

use crate::linker_line::{LinkerLine, Name};
use std::path::Path;

const RUNTIMES: [&str; 2] = ["sycl", "sycl-preview"];
/// What the host code of `icpx` may call.
const STATIC_LIBRARIES: [&str; 6] = ["sycl-devicelib-host", "svml", "irng", "imf", "irc", "irc_s"];

/// The arguments for the libraries of DPC++'s own line. Their folder is searched last, since it may also hold
/// another `libstdc++`. A line that names the runtime itself also decides where the program finds it.
pub fn arguments(stock: &LinkerLine, line: &[String], names_runtime: bool) -> Vec<String> {
    let path = |name: &str, suffix: &str| {
        let is_used = stock.inputs.iter().any(|(input, _)| matches!(input, Name::Library(used) if used == name));
        let mut folders = stock.folders.iter().filter(|_| is_used).flat_map(std::fs::canonicalize);
        folders.find_map(|folder| Some(folder.join(format!("lib{name}.{suffix}"))).filter(|path| path.is_file()))
    };
    let text = |path: &Path| path.to_string_lossy().into_owned();
    // The C library's mathematics comes before Intel's, so that the rest of the program keeps it.
    let mut words =
        Vec::from(["--push-state", "-Bdynamic", "--no-whole-archive", "--as-needed", "-lm"].map(String::from));
    for runtime in RUNTIMES.into_iter().filter_map(|name| path(name, "so")) {
        words.push(text(&runtime));
        // lld looks for the libraries that an object asks for by itself.
        words.extend(runtime.parent().map(|folder| format!("-L{}", text(folder))));
        words.extend(runtime.parent().filter(|_| !names_runtime).map(|folder| format!("-rpath={}", text(folder))));
    }
    words.extend(STATIC_LIBRARIES.into_iter().filter_map(|name| path(name, "a")).map(|path| text(&path)));
    words.extend((!line.iter().any(|word| word == "-lstdc++")).then(|| "-lstdc++".into()));
    words.push("--pop-state".into());
    words
}
