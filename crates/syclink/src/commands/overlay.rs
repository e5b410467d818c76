//! `syclink overlay`: mirrors the folder of DPC++, with syclink in place of its compilers.
//!
//! All else in the mirror is a link. The compilers are small scripts, because builds such as
//! PyTorch's resolve the links in a compiler's path before they look for `include` beside it.

use crate::settings::Settings;
use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;
use syclink_frontend::toolchain;
use syclink_plan::{Error, InFile, Result};

/// A link to the folder that is mirrored. It also marks the mirror as ours.
const MARK: &str = ".syclink-overlay";
const SCRIPT_START: &[u8] = b"#!/bin/sh\n# Written by `syclink overlay`.\nexec";

const COMPILERS: [&str; 5] = ["icpx", "icx", "dpcpp", "dpclang++", "dpclang"];
/// These are DPC++ only in a build of intel/llvm, which has `sycl-post-link` beside them.
const CLANGS: [&str; 2] = ["clang++", "clang"];

pub fn run(folder: &Path, settings: &Settings) -> Result<()> {
    let mut prefix = toolchain::find_prefix(settings.toolchain.as_deref())?;
    // An overlay that is on `PATH` already must not come to call itself.
    if let Ok(mirrored) = prefix.join(MARK).read_link() {
        prefix = mirrored;
    }
    let programs = names_in(&prefix.join("bin"))?;
    let syclink = std::env::current_exe().in_file("syclink")?;

    fs::create_dir_all(folder).in_file(folder.display())?;
    let bin = folder.join("bin");
    if folder.join(MARK).is_symlink() {
        remove_ours(folder)?;
        if bin.exists() {
            remove_ours(&bin)?;
        }
    } else if !names_in(folder)?.is_empty() {
        let cause = "it is neither empty nor an overlay; choose another folder";
        return Err(Error::file(folder.display(), cause));
    }
    link(&prefix, &folder.join(MARK))?;

    let real_folder = folder.canonicalize().in_file(folder.display())?;
    for name in names_in(&prefix)? {
        if name != "bin" && prefix.join(&name) != real_folder {
            link(&prefix.join(&name), &folder.join(&name))?;
        }
    }
    fs::create_dir_all(&bin).in_file(bin.display())?;
    let clang_is_dpcpp = prefix.join("bin/sycl-post-link").exists();
    for name in programs {
        let real = prefix.join("bin").join(&name);
        let is_one_of = |names: &[&str]| names.iter().any(|known| name == *known);
        if is_one_of(&COMPILERS) || clang_is_dpcpp && is_one_of(&CLANGS) {
            write_script(&bin.join(&name), [&syclink, &real])?;
        } else {
            link(&real, &bin.join(&name))?;
        }
    }
    Ok(())
}

fn names_in(folder: &Path) -> Result<Vec<OsString>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).in_file(folder.display())? {
        names.push(entry.in_file(folder.display())?.file_name());
    }
    Ok(names)
}

fn link(target: &Path, name: &Path) -> Result<()> {
    symlink(target, name).in_file(name.display())
}

/// Removes the links and the scripts of an earlier overlay, and leaves any other file.
fn remove_ours(folder: &Path) -> Result<()> {
    for name in names_in(folder)? {
        let path = folder.join(name);
        if path.is_symlink() || fs::read(&path).is_ok_and(|text| text.starts_with(SCRIPT_START)) {
            fs::remove_file(&path).in_file(path.display())?;
        }
    }
    Ok(())
}

/// Writes a script that runs `command` with the script's own arguments after it.
fn write_script(path: &Path, command: [&Path; 2]) -> Result<()> {
    const EXECUTABLE: u32 = 0o777;
    let mut text = SCRIPT_START.to_vec();
    for word in command {
        let quoted = shlex::bytes::try_quote(word.as_os_str().as_encoded_bytes());
        text.push(b' ');
        text.extend_from_slice(&quoted.in_file(word.display())?);
    }
    text.extend_from_slice(b" \"$@\"\n");
    let file = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(EXECUTABLE)
        .open(path);
    file.and_then(|mut file| file.write_all(&text))
        .in_file(path.display())
}
