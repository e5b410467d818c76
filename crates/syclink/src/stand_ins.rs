//! syclink under the names of other programs, whose arguments it then takes. Its own options come
//! from the environment.

mod linker;
mod linker_wrapper;
mod post_link;
mod syclbin_dump;

use crate::commands::launch;
use crate::settings::Settings;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use syclink_frontend::{LinkerWrapperCall, PostLinkCall, is_linker};
use syclink_plan::{Error, InFile, Result};

/// Called by this and a compiler's name, syclink is the launcher of that compiler.
const LAUNCHER_PREFIX: &str = "syclink-";
const COMPILERS: [&str; 9] = [
    "icpx",
    "icx",
    "dpclang++",
    "cc",
    "c++",
    "gcc",
    "g++",
    "clang",
    "clang++",
];
const LINKERS: [&str; 5] = ["ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"];

/// Carries out the call, unless it is meant for syclink itself.
pub fn run(arguments: &[OsString]) -> Option<Result<ExitCode>> {
    let (program, words) = arguments.split_first()?;
    let name = Path::new(program)
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let settings = Settings::from_environment;
    Some(match (name, name.strip_prefix(LAUNCHER_PREFIX)) {
        (LinkerWrapperCall::NAME, _) => linker_wrapper::run(words, &settings()),
        (PostLinkCall::NAME, _) => post_link::run(words, &settings()),
        (syclbin_dump::NAME, _) => syclbin_dump::run(arguments).map(|()| ExitCode::SUCCESS),
        _ if is_linker(name) => linker::run(name, words, &settings()),
        (_, Some(compiler)) if is_compiler(compiler) => {
            launch::run(compiler.as_ref(), words, &settings())
        }
        // rustc and cgo take the program that they are given for `cc`.
        _ if is_for_driver(words.first()?.as_encoded_bytes()) => {
            launch::run("cc".as_ref(), words, &settings())
        }
        _ => return None,
    })
}

/// Whether what follows the prefix is a compiler, and not syclink's own version or platform.
fn is_compiler(name: &str) -> bool {
    name.split('-')
        .any(|part| COMPILERS.contains(&part) || part.starts_with("mpi"))
}

/// Whether a first argument is a response file or an option with one dash, of which syclink has
/// only `-h` and `-V`.
fn is_for_driver(word: &[u8]) -> bool {
    matches!(word, [b'@', ..] | [b'-', b'A'..=b'z', ..]) && word != b"-h" && word != b"-V"
}

/// `syclink stand-ins`: fills a folder with a link for each name.
pub fn make_links(folder: &Path) -> Result<()> {
    let own = std::env::current_exe().in_file("syclink")?;
    let tools = [
        LinkerWrapperCall::NAME,
        PostLinkCall::NAME,
        syclbin_dump::NAME,
    ]
    .into_iter()
    .chain(LINKERS);
    let mut links = Vec::from_iter(tools.map(|name| folder.join(name)));
    links.extend(COMPILERS.map(|compiler| folder.join(format!("{LAUNCHER_PREFIX}{compiler}"))));
    for link in &links {
        // Only links to a syclink are replaced. Another link that leads nowhere may lead to a disk
        // that is not mounted.
        let is_ours = link
            .read_link()
            .is_ok_and(|target| target.ends_with("syclink"));
        if (link.exists() || link.is_symlink()) && !is_ours {
            return Err(Error::file(
                link.display(),
                "another file has this name; choose an empty folder",
            ));
        }
    }
    std::fs::create_dir_all(folder).in_file(folder.display())?;
    for link in &links {
        _ = std::fs::remove_file(link);
        std::os::unix::fs::symlink(&own, link).in_file(link.display())?;
    }
    Ok(())
}
