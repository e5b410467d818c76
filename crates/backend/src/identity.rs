//! All that decides what a tool makes of an input, as one digest.
//!
//! Files count by their content and never by their place, so two installations of one toolchain are the same.

use crate::tool::split_path;
use crate::{Error, Tool};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use syclink_cache::{Cache, Digest};

/// The starts of the names of variables that steer a back end.
const VARIABLES: &str =
    "IGC_ OCLOC_ ZET_ CL_CONFIG_ CL_DISABLE_ VOLCANO_ PTXAS_ LLD_ OFFLOAD_BUNDLER_ SOURCE_DATE_EPOCH";
/// With this set, Intel's GPU compiler takes hundreds of variables of any name.
const ANY_VARIABLE_COUNTS: &str = "NEOReadDebugKeys";

/// The dynamic loader, whose place the x86-64 psABI fixes.
const LOADER: &str = "/lib64/ld-linux-x86-64.so.2";
/// These differ from machine to machine, and do not change what a compiler writes.
const SYSTEM_LIBRARIES: &str = "ld-linux libc.so libdl.so libgcc_s.so libm.so libpthread.so librt.so libstdc++.so";
/// What `ocloc` opens while it runs.
const GPU_COMPILER: &str =
    "libocloc.so libigc.so.1 libigc.so.2 libigdfcl.so.1 libigdfcl.so.2 libiga64.so.1 libiga64.so.2";
/// The starts of the names of the CPU compiler's files, which lie beside its OpenCL driver.
const CPU_COMPILER: &str = "libintelocl libcommon_clang libOclCpuBackEnd libcpu_device libocl_svml __ocl_svml cl";
/// The most of a script that is searched for the programs that it runs.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// Whether a variable asks for files besides the output, or makes any other count. Such a run must really happen, in
/// the user's folder.
pub(crate) fn is_debugged() -> bool {
    let asks_for_files = |name: &str| name.to_ascii_lowercase().contains("dump") || name.contains("Override");
    std::env::var_os(ANY_VARIABLE_COUNTS).is_some() || variables().iter().any(|(name, _)| asks_for_files(name))
}

/// The identity of tools that run one after another.
pub(crate) fn of<'a>(tools: impl IntoIterator<Item = &'a Tool>, cache: &Cache) -> Result<Digest, Error> {
    let _step = tracing::debug_span!("identify tools").entered();
    let tools: Vec<_> = tools.into_iter().collect();
    let identities = tools.into_par_iter().map(|tool| identify(tool, cache)).collect::<Result<Vec<_>, _>>()?;
    Ok(Digest::of_value(&(identities, variables())))
}

fn identify(tool: &Tool, cache: &Cache) -> Result<Digest, Error> {
    let digest = |path: &Path| cache.digest_of(path).map_err(|cause| Error::file(path.display(), cause));
    let program =
        fs::canonicalize(&tool.program).map_err(|cause| Error::Start { program: tool.program.clone(), cause })?;
    let mut files = BTreeSet::new();
    add_program(program, if tool.name() == "ocloc" { GPU_COMPILER } else { "" }, &mut files);
    let is_for_cpu = tool.name() == "opencl-aot";
    if is_for_cpu {
        files.extend(cpu_compiler(&files));
    }
    let contents: BTreeSet<_> = files.par_iter().map(|path| digest(path)).collect::<Result<_, _>>()?;
    let options = tool.options.iter().map(|option| match split_path(option).filter(|(_, path)| path.is_file()) {
        Some((start, path)) => Ok((start, Some(digest(path)?))),
        None => Ok((option.as_str(), None)),
    });
    let options = options.collect::<Result<Vec<_>, Error>>()?;
    let names_processor = tool.options.iter().any(|option| option.trim_start_matches('-').starts_with("march"));
    let processor = (is_for_cpu && !names_processor).then(this_processor).transpose()?;
    Ok(Digest::of_value(&(tool.name(), contents, options, processor)))
}

fn starts_with_any(name: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| name.starts_with(start))
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn variables() -> BTreeSet<(String, OsString)> {
    let named = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    named.filter(|(name, _)| starts_with_any(name, VARIABLES)).collect()
}

/// Adds a program and its libraries. For a script, those are the programs that it names by path or that lie beside it.
fn add_program(program: PathBuf, opened_libraries: &str, files: &mut BTreeSet<PathBuf>) {
    if !files.insert(program.clone()) {
        return;
    }
    let Some(script) = script_text(&program) else {
        return files.extend(libraries(&program, opened_libraries));
    };
    // A script may find its program in ways that cannot be followed, but the libraries still come from the usual places.
    if !opened_libraries.is_empty() {
        files.extend(libraries(Path::new("/bin/sh"), opened_libraries));
    }
    let is_separator = |letter: char| letter.is_whitespace() || "\"'`$(){}=;:<>|&".contains(letter);
    let commands = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    for word in commands.flat_map(|line| line.split(is_separator)).filter(|word| word.contains('/')) {
        let places = [Path::new(word), &program.with_file_name(word.trim_start_matches('/'))].map(fs::canonicalize);
        // The script may put this folder on the library path of its program.
        let opened = opened_libraries.split_whitespace().map(|library| Path::new(word).join(library));
        files.extend(opened.flat_map(fs::canonicalize));
        let is_program =
            |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
        places.into_iter().flatten().filter(is_program).for_each(|path| add_program(path, opened_libraries, files));
    }
}

fn script_text(program: &Path) -> Option<String> {
    let mut reader = BufReader::new(File::open(program).ok()?.take(MAX_SCRIPT_BYTES));
    let mut bytes = Vec::new();
    reader.fill_buf().ok()?.starts_with(b"#!").then(|| reader.read_to_end(&mut bytes))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Asks the loader, which knows all the places to look in. It runs no code of the program.
fn libraries(program: &Path, opened: &str) -> Vec<PathBuf> {
    let list = |opened: &str| {
        let preloaded = format!("{} {opened}", std::env::var("LD_PRELOAD").unwrap_or_default());
        let mut loader = Command::new(LOADER);
        loader.arg("--list").arg(program).env("LD_PRELOAD", preloaded);
        let listing = loader.stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
        let line = |line: &str| Some(PathBuf::from(line.rsplit(" => ").next()?.rsplit_once(" (0x")?.0.trim_start()));
        let paths = String::from_utf8_lossy(&listing).lines().filter_map(line).collect::<Vec<_>>();
        paths.into_iter().filter(|path| !starts_with_any(file_name(path), SYSTEM_LIBRARIES))
    };
    let mut found: Vec<_> = list(opened).collect();
    // A library may open others from its own folder, where the program does not look.
    let openers = found.iter().filter(|path| !opened.is_empty() && starts_with_any(file_name(path), opened));
    let siblings: Vec<_> = openers.flat_map(|path| opened.split(' ').map(|name| path.with_file_name(name))).collect();
    found.extend(siblings);
    found.into_iter().flat_map(fs::canonicalize).collect()
}

/// The files of each Intel CPU driver that an OpenCL loader among `libraries` may find.
fn cpu_compiler(libraries: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let listed = |name| Vec::from_iter(std::env::split_paths(&std::env::var_os(name).unwrap_or_default()));
    let files_in = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let loaders = libraries.iter().filter(|path| file_name(path).starts_with("libOpenCL."));
    let own_registers = loaders.map(|loader| loader.with_file_name("../etc/OpenCL/vendors"));
    let chosen = [listed("OCL_ICD_VENDORS"), listed("OPENCL_VENDOR_PATH"), listed("OCL_ICD_FILENAMES")].concat();
    let registers = own_registers.chain(chosen).chain(["/etc/OpenCL/vendors".into()]);
    let drivers = registers.flat_map(|path| files_in(&path).chain([path])).map(|path| match path.extension() {
        Some(extension) if extension == "icd" => fs::read_to_string(path).unwrap_or_default().trim().into(),
        _ => path,
    });
    let drivers = drivers.filter(|driver| file_name(driver).starts_with("libintelocl")).flat_map(|driver| {
        // Joining keeps a driver that has a whole path as it is.
        let folders =
            [listed("LD_LIBRARY_PATH"), vec!["/usr/lib/x86_64-linux-gnu".into(), "/usr/lib64".into()]].concat();
        folders.into_iter().find_map(|folder| fs::canonicalize(folder.join(&driver)).ok())
    });
    let drivers: BTreeSet<_> = drivers.collect();
    let files = drivers.iter().flat_map(|driver| files_in(&driver.with_file_name("")));
    let files = files.filter(|path| starts_with_any(file_name(path), CPU_COMPILER) && path.is_file());
    files.flat_map(fs::canonicalize).collect()
}

/// Without `--march`, the CPU compiler uses all that this processor has.
fn this_processor() -> Result<Vec<String>, Error> {
    const PATH: &str = "/proc/cpuinfo";
    let lines = BufReader::new(File::open(PATH).map_err(|cause| Error::file(PATH, cause))?).lines();
    let first = lines.map_while(Result::ok).take_while(|line| !line.is_empty());
    let matters = |line: &String| ["vendor_id", "cpu family", "model\t", "flags"].iter().any(|it| line.starts_with(it));
    Ok(first.filter(matters).collect())
}
