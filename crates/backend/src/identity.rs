//! All that decides what a tool makes of an input, as one digest.
//!
//! Files count by their content and never by their place, so two installations of one toolchain are
//! the same.

use crate::environment::{self, Environment};
use crate::tool::split_path;
use crate::{Error, Tool, script};
use rayon::prelude::*;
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

/// The identity of tools that run one after another, in `environment`.
///
/// `None` if something may decide their output that the digest would lack. Their results are then
/// not kept.
pub(crate) fn of<'a>(
    tools: impl IntoIterator<Item = &'a Tool>,
    environment: &Environment,
    cache: &Cache,
) -> Result<Option<Digest>, Error> {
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
    Ok(identities.map(|identities| Digest::of_value(&(identities, environment, named_files))))
}

fn digest(path: &Path, cache: &Cache) -> Result<Digest, Error> {
    cache
        .digest_of(path)
        .map_err(|cause| Error::file(path.display(), cause))
}

fn identify(tool: &Tool, cache: &Cache) -> Result<Option<Digest>, Error> {
    let program = fs::canonicalize(&tool.program).map_err(|cause| Error::Start {
        program: tool.program.clone(),
        cause,
    })?;
    let mut files = BTreeSet::new();
    if add_program(
        program,
        if tool.name() == "ocloc" {
            GPU_COMPILER
        } else {
            ""
        },
        &mut files,
    )
    .is_none()
    {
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
    let options = tool.options.iter().map(|option| {
        match split_path(option).filter(|(_, path)| path.is_file()) {
            Some((start, path)) => Ok((start, Some(digest(path, cache)?))),
            None => Ok((option.as_str(), None)),
        }
    });
    let options = options.collect::<Result<Vec<_>, Error>>()?;
    let names_processor = tool
        .options
        .iter()
        .any(|option| option.trim_start_matches('-').starts_with("march"));
    let processor = (is_for_cpu && !names_processor)
        .then(this_processor)
        .transpose()?;
    Ok(Some(Digest::of_value(&(
        tool.name(),
        contents,
        options,
        processor,
    ))))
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

/// Asks the loader, which knows all the places to look in. It runs no code of the program.
fn libraries(program: &Path, opened: &str) -> Vec<PathBuf> {
    let list = |opened: &str| {
        let preloaded = format!(
            "{} {opened}",
            std::env::var("LD_PRELOAD").unwrap_or_default()
        );
        let mut loader = Command::new(LOADER);
        loader
            .arg("--list")
            .arg(program)
            .env_clear()
            .envs(environment::places())
            .env("LD_PRELOAD", preloaded);
        let listing = loader
            .stdin(Stdio::null())
            .output()
            .map(|output| output.stdout)
            .unwrap_or_default();
        let line = |line: &str| {
            Some(PathBuf::from(
                line.rsplit(" => ")
                    .next()?
                    .rsplit_once(" (0x")?
                    .0
                    .trim_start(),
            ))
        };
        let paths = String::from_utf8_lossy(&listing)
            .lines()
            .filter_map(line)
            .collect::<Vec<_>>();
        paths
            .into_iter()
            .filter(|path| !starts_with_any(file_name(path), SYSTEM_LIBRARIES))
    };
    let mut found: Vec<_> = list(opened).collect();
    // A library may open others from its own folder, where the program does not look.
    let openers = found
        .iter()
        .filter(|path| !opened.is_empty() && starts_with_any(file_name(path), opened));
    let siblings: Vec<_> = openers
        .flat_map(|path| opened.split(' ').map(|name| path.with_file_name(name)))
        .collect();
    found.extend(siblings);
    found.into_iter().flat_map(fs::canonicalize).collect()
}

/// The files of each Intel CPU driver that an OpenCL loader among `libraries` may find.
fn cpu_compiler(libraries: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let listed = |name| {
        Vec::from_iter(std::env::split_paths(
            &std::env::var_os(name).unwrap_or_default(),
        ))
    };
    let files_in = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path())
    };
    let loaders = libraries
        .iter()
        .filter(|path| file_name(path).starts_with("libOpenCL."));
    let own_registers = loaders.map(|loader| loader.with_file_name("../etc/OpenCL/vendors"));
    let chosen = [
        listed("OCL_ICD_VENDORS"),
        listed("OPENCL_VENDOR_PATH"),
        listed("OCL_ICD_FILENAMES"),
    ]
    .concat();
    let registers = own_registers
        .chain(chosen)
        .chain(["/etc/OpenCL/vendors".into()]);
    let drivers = registers
        .flat_map(|path| files_in(&path).chain([path]))
        .map(|path| match path.extension() {
            Some(extension) if extension == "icd" => {
                fs::read_to_string(path).unwrap_or_default().trim().into()
            }
            _ => path,
        });
    let drivers = drivers
        .filter(|driver| file_name(driver).starts_with("libintelocl"))
        .flat_map(|driver| {
            // Joining keeps a driver that has a whole path as it is.
            let folders = [
                listed("LD_LIBRARY_PATH"),
                vec!["/usr/lib/x86_64-linux-gnu".into(), "/usr/lib64".into()],
            ]
            .concat();
            folders
                .into_iter()
                .find_map(|folder| fs::canonicalize(folder.join(&driver)).ok())
        });
    let drivers: BTreeSet<_> = drivers.collect();
    let files = drivers
        .iter()
        .flat_map(|driver| files_in(&driver.with_file_name("")));
    let files =
        files.filter(|path| starts_with_any(file_name(path), CPU_COMPILER) && path.is_file());
    files.flat_map(fs::canonicalize).collect()
}

/// Without `--march`, the CPU compiler uses all that this processor has.
fn this_processor() -> Result<Vec<String>, Error> {
    const PATH: &str = "/proc/cpuinfo";
    let lines = BufReader::new(File::open(PATH).map_err(|cause| Error::file(PATH, cause))?).lines();
    let first = lines
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let matters = |line: &String| {
        ["vendor_id", "cpu family", "model\t", "flags"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    Ok(first.filter(matters).collect())
}
