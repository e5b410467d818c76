//! Which `libsycl` will load the images.
//!
//! The compiler's release does not decide that: PyTorch, for one, brings a runtime of its own, and
//! `-L` puts that first.

use super::search::{date_of_headers, library_folders, tidy};
use std::path::{Path, PathBuf};
use syclink_files::Store;
use syclink_formats::abi::Abi;
use syclink_formats::host;
use syclink_host::LinkerLine;
use syclink_plan::{Compiler, Error, NamedRuntime, Plan, Reason, Result, SyclRuntime, Toolchain};

const LIBRARY: &str = "libsycl.so";

/// Where a distribution puts the runtime of a compiler that it has packaged.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

/// The headers of 2025.2 have an earlier date, and those of 2025.3 a later one.
const DATE_OF_2025_3: u32 = 20251001;

/// The toolchain of a plan. `named` is the runtime that the user asks for.
pub fn describe(plan: &Plan, named: Option<&NamedRuntime>) -> Result<Toolchain> {
    // Device libraries that the user names may be from a runtime package, which has headers but no
    // compiler.
    let has_old_bfloat16 = match plan.library_folder.as_deref().and_then(date_of_headers) {
        Some(date) => date < DATE_OF_2025_3,
        None => plan
            .compiler
            .as_ref()
            .is_some_and(|compiler| compiler.leaves_bfloat16_to_runtime),
    };
    Ok(Toolchain {
        compiler: plan.compiler.clone(),
        runtime: runtime_of_link(plan, named)?,
        has_old_bfloat16,
    })
}

/// A runtime among the link's inputs decides. Without one, as under `-fsycl-link`, it is the one
/// that a host link with the same options would take.
fn runtime_of_link(plan: &Plan, named: Option<&NamedRuntime>) -> Result<SyclRuntime> {
    let named = named.map(named_runtime).transpose()?;
    let Some(path) = &plan.runtime else {
        return match named {
            Some(named) => Ok(named),
            None => runtime_in_folders(plan),
        };
    };
    let taken = read_runtime(path)?;
    if let Some(named) = named
        && named.abi != taken.abi
    {
        return Err(Error::file(
            "--runtime",
            format_args!("it asks for {}, but the link takes {taken}", named.abi),
        ));
    }
    Ok(taken)
}

fn named_runtime(named: &NamedRuntime) -> Result<SyclRuntime> {
    let path = match named {
        NamedRuntime::Abi(abi) => {
            return Ok(SyclRuntime {
                abi: *abi,
                path: None,
            });
        }
        NamedRuntime::Path(path) => path,
    };
    let places = [
        path.clone(),
        path.join(LIBRARY),
        path.join("lib").join(LIBRARY),
    ];
    match places.iter().find(|place| place.is_file()) {
        Some(file) => read_runtime(file),
        None => Err(Error::file(
            path.display(),
            format_args!("neither {LIBRARY} nor a folder that has it"),
        )),
    }
}

/// The runtime that was installed with a compiler.
pub fn runtime_of_compiler(compiler: &Compiler) -> Option<Result<SyclRuntime>> {
    let near = compiler
        .library_folder
        .iter()
        .chain([&compiler.folder])
        .flat_map(|folder| library_folders(folder));
    first_in(near.chain(SYSTEM_FOLDERS.map(PathBuf::from)))
}

fn runtime_in_folders(plan: &Plan) -> Result<SyclRuntime> {
    let named_folders = LinkerLine::parse(&plan.line)
        .folders
        .into_iter()
        .map(PathBuf::from);
    let near_libraries = plan
        .library_folder
        .iter()
        .flat_map(|folder| library_folders(folder));
    let found = first_in(named_folders.chain(near_libraries))
        .or_else(|| runtime_of_compiler(plan.compiler.as_ref()?));
    found.unwrap_or_else(|| {
        let cause = "not found, and the images must be laid out for it; name it or its number \
            with --runtime";
        Err(Error::file(LIBRARY, cause))
    })
}

/// Goes by the soname. The file's name will not do: in Python's wheels, `libsycl.so` is a copy and
/// not a link.
pub(crate) fn read_runtime(path: &Path) -> Result<SyclRuntime> {
    let store = Store::default();
    let soname = host::soname(store.read(path)?);
    if let Some(abi) = soname.and_then(Abi::of_soname) {
        return Ok(SyclRuntime {
            abi,
            path: Some(tidy(path)),
        });
    }
    let known = Abi::ALL.map(|abi| abi.to_string()).join(" and ");
    let what = soname.unwrap_or("no shared library with a soname");
    let detail = format!(
        "the runtime {} is {what}, and syclink knows only {known}",
        path.display()
    );
    Err(Error::unsupported(Reason::Runtime, detail))
}

fn first_in(folders: impl Iterator<Item = PathBuf>) -> Option<Result<SyclRuntime>> {
    folders
        .map(|folder| folder.join(LIBRARY))
        .find(|path| path.is_file())
        .map(|path| read_runtime(&path))
}
