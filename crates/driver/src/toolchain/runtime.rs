//! Which `libsycl` will load the images.
//!
//! The compiler's release does not tell: PyTorch, for one, brings a runtime of its own, and `-L` puts that first.

use super::{Compiler, search};
use crate::error::{Error, Result};
use crate::linker_line::LinkerLine;
use crate::{Plan, Store};
use std::fmt;
use std::path::{Path, PathBuf};
use syclink_formats::abi::Abi;
use syclink_formats::host;

const LIBRARY: &str = "libsycl.so";

/// Where a distribution puts the runtime of a compiler that it has packaged.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

/// A SYCL runtime that syclink can write images for.
#[derive(Clone, Debug)]
pub struct Runtime {
    /// Its interface.
    pub abi: Abi,
    /// Its file, unless the user has given only the number.
    pub path: Option<PathBuf>,
}

/// The value of `--runtime`.
#[derive(Clone, Debug)]
pub enum NamedRuntime {
    /// The number in the soname.
    Abi(Abi),
    /// The library, its folder, or the folder above that.
    Path(PathBuf),
}

impl Runtime {
    /// A runtime among the link's inputs decides. Without one, as under `-fsycl-link`, it is the one that a host link
    /// with the same options would take.
    pub(super) fn of_link(plan: &Plan, named: Option<&NamedRuntime>) -> Result<Self> {
        let named = named.map(Self::named).transpose()?;
        let Some(path) = &plan.runtime else {
            return named.map_or_else(|| Self::by_folders(plan), Ok);
        };
        let taken = Self::read(path)?;
        match named {
            Some(named) if named.abi != taken.abi => {
                Err(Error::file("--runtime", format_args!("it asks for {}, but the link takes {taken}", named.abi)))
            }
            _ => Ok(taken),
        }
    }

    /// The runtime that the user names.
    pub fn named(named: &NamedRuntime) -> Result<Self> {
        match named {
            NamedRuntime::Abi(abi) => Ok(Self { abi: *abi, path: None }),
            NamedRuntime::Path(path) => {
                let places = [path.clone(), path.join(LIBRARY), path.join("lib").join(LIBRARY)];
                let missing =
                    || Error::file(path.display(), format_args!("neither {LIBRARY} nor a folder that has it"));
                Self::read(places.iter().find(|place| place.is_file()).ok_or_else(missing)?)
            }
        }
    }

    /// The runtime that was installed with a compiler.
    pub fn of_compiler(compiler: &Compiler) -> Option<Result<Self>> {
        let near = compiler.library_folder.iter().chain([&compiler.folder]).flat_map(|it| search::library_folders(it));
        first_in(near.chain(SYSTEM_FOLDERS.map(PathBuf::from)))
    }

    fn by_folders(plan: &Plan) -> Result<Self> {
        let named_folders = LinkerLine::parse(&plan.line).folders.into_iter().map(PathBuf::from);
        let near_libraries = plan.library_folder.iter().flat_map(|folder| search::library_folders(folder));
        let found = first_in(named_folders.chain(near_libraries));
        found.or_else(|| Self::of_compiler(plan.compiler.as_ref()?)).unwrap_or_else(|| {
            let cause = "not found, and the images must be laid out for it; name it or its number with --runtime";
            Err(Error::file(LIBRARY, cause))
        })
    }

    /// The file's name will not do: in Python's wheels, `libsycl.so` is a copy and not a link.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let store = Store::default();
        let soname = host::soname(store.read(path)?);
        if let Some(abi) = soname.and_then(Abi::of_soname) {
            return Ok(Self { abi, path: Some(path.into()) });
        }
        let known = Abi::ALL.map(|abi| abi.to_string()).join(" and ");
        let (path, what) = (path.display(), soname.unwrap_or("no shared library with a soname"));
        Err(Error::unsupported("runtime", format_args!("the runtime {path} is {what}, and syclink knows only {known}")))
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{} ({})", self.abi, search::tidy(path).display()),
            None => write!(f, "{}", self.abi),
        }
    }
}

fn first_in(folders: impl Iterator<Item = PathBuf>) -> Option<Result<Runtime>> {
    folders.map(|folder| folder.join(LIBRARY)).find(|path| path.is_file()).map(|path| Runtime::read(&path))
}
