//! Where a linker looks for the file behind a name.

use crate::linker_line::{InputMode, InputName, LinkerLine};
use std::path::{Path, PathBuf};

/// The libraries of the compilers and of the C library. They hold no device code, and some are
/// large.
const SYSTEM_LIBRARIES: &str = "gcc gcc_s gcc_eh stdc++ c++ svml irng imf irc irc_s intlc iomp5 \
    sycl sycl-preview sycl-devicelib-host c m dl rt pthread";
/// A user's library may have such a name too, but does not lie beside one of these.
const SYSTEM_FOLDER_MARKS: [&str; 4] = ["crti.o", "crtbegin.o", "libsycl.so", "libintlc.so.5"];
/// Where GNU ld looks after the folders that the compiler driver names.
const DEFAULT_FOLDERS: [&str; 3] = [
    "=/usr/local/lib/x86_64-linux-gnu",
    "=/usr/local/lib64",
    "=/usr/local/lib",
];

/// The places that are searched at one point of a linker's line.
pub(crate) struct Locator<'l> {
    pub line: &'l LinkerLine,
    /// The linker script that has the name, if one does.
    pub script: Option<&'l Path>,
}

impl Locator<'_> {
    /// A search in the library folders goes on past a file unless that `fits`.
    pub fn find(
        &self,
        name: &InputName,
        mode: InputMode,
        fits: &dyn Fn(&Path) -> bool,
    ) -> Option<PathBuf> {
        match name {
            InputName::Library(name) => match name.strip_prefix(':') {
                Some(file) => self.in_folders(&[file], fits),
                None if mode.static_only => self.in_folders(&[&format!("lib{name}.a")], fits),
                None => self.in_folders(&[&format!("lib{name}.so"), &format!("lib{name}.a")], fits),
            },
            InputName::Path(path) if self.script.is_none() => {
                Some(self.under_sysroot(path)).filter(|path| path.is_file())
            }
            InputName::Path(path) | InputName::Script(path) => {
                let places = [self.beside_script(path), Some(self.under_sysroot(path))];
                let found = places.into_iter().flatten().find(|path| path.is_file());
                found.or_else(|| self.in_folders(&[path], fits))
            }
        }
    }

    /// For a script inside the sysroot, an absolute path is inside the sysroot too.
    fn beside_script(&self, path: &str) -> Option<PathBuf> {
        let script = self.script?;
        let sysroot = &self.line.sysroot;
        if path.starts_with('/') && script.starts_with(sysroot) {
            return Some(format!("{sysroot}{path}").into());
        }
        Some(script.with_file_name(path))
    }

    fn in_folders(&self, files: &[&str], fits: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        let named_folders = self.line.folders.iter().map(String::as_str);
        for folder in named_folders.chain(DEFAULT_FOLDERS) {
            let folder = self.under_sysroot(folder);
            for file in files {
                let path = folder.join(file);
                if path.is_file() && fits(&path) {
                    return Some(path);
                }
            }
        }
        None
    }

    fn under_sysroot(&self, path: &str) -> PathBuf {
        match path.strip_prefix('=').or(path.strip_prefix("$SYSROOT")) {
            Some(rest) => format!("{}{rest}", self.line.sysroot).into(),
            None => path.into(),
        }
    }
}

pub(crate) fn has_systems_name(name: &InputName) -> bool {
    let InputName::Library(library) = name else {
        return false;
    };
    SYSTEM_LIBRARIES.split(' ').any(|known| known == library)
}

pub(crate) fn is_of_system(name: &InputName, path: &Path) -> bool {
    has_systems_name(name)
        && SYSTEM_FOLDER_MARKS
            .iter()
            .any(|mark| path.with_file_name(mark).exists())
}
