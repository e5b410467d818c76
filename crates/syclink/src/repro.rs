//! `--repro`: packs a link's inputs and its command for a bug report.
//!
//! Each file is stored under its absolute path, below `repro/root`. The script runs in the copy of
//! the current folder, so relative paths stay as they are, and absolute ones become relative.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Component, Path, PathBuf};
use syclink_files::{NewFile, Store};
use syclink_frontend::{PlanCache, Planner, Request};
use syclink_host::{Files, Scratch, response_file};
use syclink_pipeline::Context;
use syclink_plan::{Error, InFile, Result};

/// Those that change the output or the messages.
const VARIABLES: [&str; 11] = [
    "ALLOW",
    "SPLIT",
    "PART_SIZE",
    "KEEP_NAMES",
    "DELEGATE",
    "DEVICE_DEBUG",
    "DEVICE_FLAGS",
    "DEVICE_OPT_LEVEL",
    "RUNTIME",
    "STRICT",
    "VERIFY",
];
/// They name places that mean nothing elsewhere, and an address may hold a password.
const PRIVATE_OPTIONS: [&str; 4] = ["--cache", "--repro", "--slurm", "--toolchain"];
const SYSTEM_FOLDERS: [&str; 4] = ["/lib", "/lib64", "/usr/bin", "/usr/lib"];

/// Comes before the link, so that the file is there however that ends.
pub fn write(path: &Path, request: &Request, context: &Context<'_>) -> Result<()> {
    let scratch = Scratch::new()?;
    let store = Store::default();
    // Planning opens the inputs, and if it fails the link will report why.
    let files = Files::new(&store, &[]);
    let planner = Planner {
        scratch: &scratch,
        cache: &PlanCache::default(),
    };
    let plan = catch_unwind(AssertUnwindSafe(|| {
        request.plan(&files, planner, context.config.device_settings())
    }));
    if let Ok(Err(Error::NoDeviceLink)) = plan {
        return Ok(());
    }
    for (input, id) in files.used() {
        context.reports.protect_open_file(input, id)?;
    }
    let arguments = Vec::from_iter(std::env::args_os());
    let words = without_private_options(response_file::expanded(&arguments)?);
    let folder = std::env::current_dir().in_file("the current folder")?;
    let outputs = outputs(&words, &folder);

    let named = words[1..]
        .iter()
        .flat_map(|word| pieces(word))
        .map(|(_, path, _)| Path::new(path));
    let opened = store.files().map(|(path, _)| path);
    let mut files = BTreeSet::from_iter(named.chain(opened).map(|path| absolute(&folder, path)));
    files.retain(|file| {
        file.is_file()
            && !outputs.contains(file)
            && !is_installed(file, &folder)
            && !is_program(file)
    });
    let mut folders = BTreeSet::from([folder.as_path()]);
    for file in files.iter().chain(&outputs) {
        folders.extend(file.parent());
    }
    let is_packed =
        |path: &Path| files.contains(path) || outputs.contains(path) || folders.contains(path);
    let script = script(&words, &folder, &|path| is_packed(&absolute(&folder, path)));
    Ok(NewFile::write(path, |file| pack(file, &script, &folders, &files))?.put_in_place()?)
}

/// The files that the command may write.
fn outputs(words: &[String], folder: &Path) -> BTreeSet<PathBuf> {
    let mut outputs = BTreeSet::new();
    for (position, word) in words.iter().enumerate() {
        let name = match word.as_str() {
            "-o" | "--output" => words.get(position + 1).map(String::as_str),
            _ => word.strip_prefix("-o").or(word.strip_prefix("--output=")),
        };
        if let Some(name) = name
            && !name.is_empty()
        {
            outputs.insert(absolute(folder, name.as_ref()));
        }
    }
    outputs
}

fn without_private_options(words: Vec<String>) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            None if PRIVATE_OPTIONS.contains(&word.as_str()) => _ = words.next(),
            Some((option, _)) if PRIVATE_OPTIONS.contains(&option) => {}
            _ => kept.push(word),
        }
    }
    kept
}

/// The parts of a word that may be paths, each with what comes before it and after it.
fn pieces(word: &str) -> Vec<(&str, &str, &str)> {
    let is_option = word.starts_with('-');
    let parts = word.split_inclusive(|letter| is_option && matches!(letter, ',' | '='));
    let mut pieces = Vec::new();
    for part in parts {
        let text = if is_option {
            part.trim_end_matches([',', '='])
        } else {
            part
        };
        let after = &part[text.len()..];
        let mut prefixes = ["-L", "-T", "-o", "-I", "@"].into_iter();
        let before = prefixes
            .find(|start| text.starts_with(start))
            .unwrap_or_default();
        pieces.push((before, &text[before.len()..], after));
    }
    pieces
}

/// Without `..`, which an archive must not hold.
fn absolute(folder: &Path, path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in folder.join(path).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// Whether a file belongs to the system or to DPC++, which whoever replays the link has too.
fn is_installed(file: &Path, folder: &Path) -> bool {
    let is_toolchain = |place: &Path| !folder.starts_with(place) && place.join("bin/icpx").exists();
    SYSTEM_FOLDERS.iter().any(|system| file.starts_with(system))
        || file.ancestors().any(is_toolchain)
}

/// A compiler finds its parts from its own place, so a copy of it would not work.
fn is_program(file: &Path) -> bool {
    file.parent().is_some_and(|folder| folder.ends_with("bin"))
        && !file.to_string_lossy().ends_with(".o")
}

fn script(words: &[String], folder: &Path, is_packed: &dyn Fn(&Path) -> bool) -> String {
    // No argument and no variable can hold a NUL, which alone cannot be quoted.
    let quote = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let root = format!(".{}", "/..".repeat(folder.components().count() - 1));
    let relative = |word: &String| {
        let mut moved = String::new();
        for (before, path, after) in pieces(word) {
            moved += before;
            if path.starts_with('/') && is_packed(path.as_ref()) {
                moved += &root;
            }
            moved += path;
            moved += after;
        }
        quote(&moved)
    };
    let mut exports = String::new();
    for name in VARIABLES.map(|name| format!("SYCLINK_{name}")) {
        if let Ok(value) = std::env::var(&name) {
            exports += &format!("export {name}={}\n", quote(&value));
        }
    }
    let name = Path::new(&words[0])
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let version = env!("CARGO_PKG_VERSION");
    let folder = quote(&folder.to_string_lossy());
    let name = quote(&name);
    let arguments = Vec::from_iter(words[1..].iter().map(relative)).join(" ");
    format!(
        "#!/usr/bin/env bash\n\
        # From syclink {version}.\n\
        set -e\n\
        cd \"$(dirname \"$0\")/root\"{folder}\n\
        unset SYCLINK_REPRO\n\
        {exports}\
        exec -a {name} syclink {arguments}\n"
    )
}

fn pack(
    out: &File,
    script: &str,
    folders: &BTreeSet<&Path>,
    files: &BTreeSet<PathBuf>,
) -> io::Result<()> {
    let mut archive = tar::Builder::new(io::BufWriter::new(out));
    archive.mode(tar::HeaderMode::Deterministic);
    let header = |kind, size| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(0o755);
        header.set_mtime(1);
        header.set_size(size);
        header
    };
    let place = |path: &Path| Path::new("repro/root").join(path.strip_prefix("/").unwrap_or(path));
    archive.append_data(
        &mut header(tar::EntryType::Regular, script.len() as u64),
        "repro/link.sh",
        script.as_bytes(),
    )?;
    for folder in folders {
        archive.append_data(
            &mut header(tar::EntryType::Directory, 0),
            place(folder),
            io::empty(),
        )?;
    }
    for file in files {
        archive.append_path_with_name(file, place(file))?;
    }
    io::Write::flush(&mut archive.into_inner()?)
}
