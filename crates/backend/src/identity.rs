//! All that decides what a tool makes of an input, as digests.
//!
//! Files count by their content and never by their place, so two installations of one toolchain are
//! the same.

use crate::environment::{self, Environment};
use crate::error::Error;
use crate::script;
use crate::tool::Tool;
use crate::tool::split_path;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use syclink_cache::{Cache, Digest};

/// The dynamic loader, whose place the x86-64 psABI fixes.
const LOADER: &str = "/lib64/ld-linux-x86-64.so.2";
/// These differ from machine to machine, and do not change what a compiler writes.
const SYSTEM_LIBRARIES: &str =
    "ld-linux libc.so libdl.so libgcc_s.so libm.so libpthread.so librt.so libstdc++.so";
/// What `ocloc` opens while it runs.
const GPU_COMPILER: &str =
    "libocloc.so libigc.so.1 libigc.so.2 libigdfcl.so.1 libigdfcl.so.2 libiga64.so.1 libiga64.so.2";
/// The starts of the names of the CPU compiler's files, which lie beside its OpenCL driver.
const CPU_COMPILER: &str =
    "libintelocl libcommon_clang libOclCpuBackEnd libcpu_device libocl_svml __ocl_svml cl";
/// A longer script is not read.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// All that decides the output of some tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    /// Of the programs and their libraries.
    pub(crate) programs: Digest,
    /// Of their options and their environment.
    pub(crate) settings: Digest,
}

/// The identity of tools that run one after another, in `environment`.
///
/// `None` if something may decide their output that the digest would lack. Their results are then
/// not kept.
pub(crate) fn of<'a>(
    tools: impl IntoIterator<Item = &'a Tool>,
    environment: &Environment,
    cache: &Cache,
) -> Result<Option<Identity>, Error> {
    let _step = tracing::debug_span!("identify tools").entered();
    if environment.is_for_debugging() {
        return Ok(None);
    }
    let tools: Vec<_> = tools.into_iter().collect();
    let identities = tools
        .into_par_iter()
        .map(|tool| identify(tool, cache))
        .collect::<Result<Option<Vec<_>>, _>>()?;
    let named_files = environment
        .variables
        .values()
        .map(Path::new)
        .filter(|path| path.is_absolute() && path.is_file());
    let named_files = named_files
        .map(|path| digest(path, cache))
        .collect::<Result<Vec<_>, _>>()?;
    let Some(identities) = identities else {
        return Ok(None);
    };
    let programs = Vec::from_iter(identities.iter().map(|tool| tool.programs));
    let settings = Vec::from_iter(identities.iter().map(|tool| tool.settings));
    Ok(Some(Identity {
        programs: Digest::of_value(&programs),
        settings: Digest::of_value(&(settings, environment, named_files)),
    }))
}

fn digest(path: &Path, cache: &Cache) -> Result<Digest, Error> {
    cache
        .digest_of(path)
        .map_err(|cause| Error::file(path.display(), cause))
}

fn identify(tool: &Tool, cache: &Cache) -> Result<Option<Identity>, Error> {
    let program = fs::canonicalize(&tool.program).map_err(|cause| Error::Start {
        program: tool.program.clone(),
        cause,
    })?;
    let mut files = BTreeSet::new();
    let opened_libraries = match tool.name() {
        "ocloc" => GPU_COMPILER,
        _ => "",
    };
    if add_program(program, opened_libraries, &mut files).is_none() {
        return Ok(None);
    }
    let is_for_cpu = tool.name() == "opencl-aot";
    if is_for_cpu {
        let compiler = cpu_compiler(&files);
        if compiler.is_empty() {
            return Ok(None);
        }
        files.extend(compiler);
    }
    let contents: BTreeSet<_> = files
        .par_iter()
        .map(|path| digest(path, cache))
        .collect::<Result<_, _>>()?;
    let mut options = Vec::new();
    for option in &tool.options {
        match split_path(option) {
            Some((start, path)) if path.is_file() => {
                options.push((start, Some(digest(path, cache)?)))
            }
            _ => options.push((option.as_str(), None)),
        }
    }
    let names_processor = tool
        .options
        .iter()
        .any(|option| option.trim_start_matches('-').starts_with("march"));
    let processor = if is_for_cpu && !names_processor {
        Some(this_processor()?)
    } else {
        None
    };
    Ok(Some(Identity {
        programs: Digest::of_value(&(tool.name(), contents, processor)),
        settings: Digest::of_value(&options),
    }))
}

fn starts_with_any(name: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| name.starts_with(start))
}

fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

/// Adds a file and all that it needs in order to run. `None` for a script that does not show what
/// that is.
fn add_program(
    program: PathBuf,
    opened_libraries: &str,
    files: &mut BTreeSet<PathBuf>,
) -> Option<()> {
    if !files.insert(program.clone()) {
        return Some(());
    }
    let mut reader = BufReader::new(File::open(&program).ok()?.take(MAX_SCRIPT_BYTES));
    if !reader.fill_buf().ok()?.starts_with(b"#!") {
        files.extend(libraries(&program, opened_libraries));
        return Some(());
    }
    let text = std::io::read_to_string(reader)
        .ok()
        .filter(|text| (text.len() as u64) < MAX_SCRIPT_BYTES)?;
    for path in script::named_paths(&program, &text)? {
        if path.is_file() {
            add_program(path, opened_libraries, files)?;
        } else {
            // The script may put this folder on the library path of its program.
            files.extend(
                opened_libraries
                    .split_whitespace()
                    .flat_map(|name| path.join(name).canonicalize()),
            );
        }
    }
    Some(())
}

/// The libraries that a program needs, and those among `opened` that it would find.
fn libraries(program: &Path, opened: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let listing = loader_listing(program, opened);
    for path in listing.lines().filter_map(listed_path) {
        if starts_with_any(file_name(path), SYSTEM_LIBRARIES) {
            continue;
        }
        found.push(path.to_owned());
        // A library may open others from its own folder, where the program does not look.
        if !opened.is_empty() && starts_with_any(file_name(path), opened) {
            found.extend(opened.split(' ').map(|name| path.with_file_name(name)));
        }
    }
    found.into_iter().flat_map(fs::canonicalize).collect()
}

/// Asks the loader, which knows all the places to look in. It runs no code of the program.
fn loader_listing(program: &Path, opened: &str) -> String {
    let users_preload = std::env::var("LD_PRELOAD").unwrap_or_default();
    let output = Command::new(LOADER)
        .arg("--list")
        .arg(program)
        .env_clear()
        .envs(environment::places())
        .env("LD_PRELOAD", format!("{users_preload} {opened}"))
        .stdin(Stdio::null())
        .output();
    let listing = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).into_owned()
}

/// The path in a line of the form `[NAME => ]PATH (0xADDRESS)`.
fn listed_path(line: &str) -> Option<&Path> {
    let (path, _address) = line.rsplit(" => ").next()?.rsplit_once(" (0x")?;
    Some(Path::new(path.trim_start()))
}

/// The files of each Intel CPU driver that an OpenCL loader among `libraries` may find.
fn cpu_compiler(libraries: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut library_folders = paths_in_variable("LD_LIBRARY_PATH");
    library_folders.extend(["/usr/lib/x86_64-linux-gnu".into(), "/usr/lib64".into()]);
    let mut drivers = BTreeSet::new();
    for driver in opencl_drivers(libraries) {
        if file_name(&driver).starts_with("libintelocl") {
            // Joining keeps a driver that has a whole path as it is.
            let mut places = library_folders.iter().map(|folder| folder.join(&driver));
            drivers.extend(places.find_map(|path| fs::canonicalize(path).ok()));
        }
    }
    let mut files = Vec::new();
    for driver in drivers {
        for path in files_in(&driver.with_file_name("")) {
            if starts_with_any(file_name(&path), CPU_COMPILER) && path.is_file() {
                files.extend(fs::canonicalize(path));
            }
        }
    }
    files
}

/// The names or paths of all drivers that are registered with an OpenCL loader among `libraries`.
fn opencl_drivers(libraries: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for library in libraries {
        if file_name(library).starts_with("libOpenCL.") {
            places.push(library.with_file_name("../etc/OpenCL/vendors"));
        }
    }
    for variable in ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH", "OCL_ICD_FILENAMES"] {
        places.extend(paths_in_variable(variable));
    }
    places.push("/etc/OpenCL/vendors".into());

    // A place is a driver, an `.icd` file that names one, or a folder of either.
    let mut drivers = Vec::new();
    for place in places {
        for path in files_in(&place).chain([place]) {
            if path.extension().is_some_and(|extension| extension == "icd") {
                drivers.push(fs::read_to_string(path).unwrap_or_default().trim().into());
            } else {
                drivers.push(path);
            }
        }
    }
    drivers
}

fn paths_in_variable(name: &str) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os(name).unwrap_or_default()).collect()
}

/// Nothing if the folder cannot be read.
fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

/// Without `--march`, the CPU compiler uses all that this processor has.
fn this_processor() -> Result<Vec<String>, Error> {
    const PATH: &str = "/proc/cpuinfo";
    let file = File::open(PATH).map_err(|cause| Error::file(PATH, cause))?;
    let lines = BufReader::new(file).lines();
    let first_processor = lines
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let matters = |line: &String| {
        ["vendor_id", "cpu family", "model\t", "flags"]
            .iter()
            .any(|key| line.starts_with(key))
    };
    Ok(first_processor.filter(matters).collect())
}
