//! All that a tool sees of its surroundings, when its result may be kept.
//!
//! A list of the variables that matter will always miss one. So the tool is given these and no
//! others, and a variable is either part of the cache's key or not seen at all.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The starts of the names of the user's settings for a tool. They are what the tools were seen to
/// ask `getenv` for, less what only places their threads.
const SETTINGS: [&str; 19] = [
    // ocloc
    "IGC_",
    "NEO_",
    "OCLOC_",
    "ONEAPI_PVC_",
    "ZET_",
    // opencl-aot
    "CL_CONFIG_",
    "CL_DISABLE_",
    "DISABLE_INFER_AS",
    "OCLBACKEND_",
    "OPENCL_LAYER",
    "OPENCL_PROGRAM_",
    "VOLCANO_",
    // ptxas
    "DUMP_KNOBS_",
    "PTXAS_",
    // LLVM's tools
    "LLD_",
    "LLVM_OVERRIDE_",
    "NO_OVERRIDE_CLANG_",
    "OFFLOAD_BUNDLER_",
    "SOURCE_DATE_EPOCH",
];
/// Lists of the places in which a tool's own parts are looked for. The key has the content of what
/// is found there.
const PLACES: [&str; 6] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "OCL_ICD_FILENAMES",
    "OCL_ICD_VENDORS",
    "OPENCL_VENDOR_PATH",
];
/// Files of settings that the back ends look for in the current folder.
const FILES: [&str; 3] = ["cl.cfg", "igdrcl.config", "neo.config"];

/// With one of these set, Intel's GPU compiler takes hundreds of variables of any name.
const ANY_VARIABLE_COUNTS: [&str; 2] = ["NEOReadDebugKeys", "NEO_OCLOC_NEOReadDebugKeys"];
/// Parts of the names of settings that make a tool write files beside its output, or read some that
/// no key has.
const SIDE_EFFECTS: [&str; 5] = [
    "dump",
    "shaderoverride",
    "libraryname",
    "plugins",
    "opencl_layer",
];

/// The user's settings for the tools.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Environment {
    pub variables: BTreeMap<String, OsString>,
    /// The content of each file of settings, by its name.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Environment {
    pub fn of_user() -> Self {
        let mut environment = Self::default();
        for (name, value) in std::env::vars_os() {
            let Some(name) = name.to_str() else { continue };
            if !SETTINGS.iter().any(|start| name.starts_with(start)) {
                continue;
            }
            // The tool runs in another folder.
            let value = if Path::new(&value).is_file() {
                absolute(value.into()).into()
            } else {
                value
            };
            environment.variables.insert(name.into(), value);
        }
        for name in FILES {
            if let Ok(content) = std::fs::read(name) {
                environment.files.insert(name.into(), content);
            }
        }
        environment
    }

    /// Whether the settings ask for a run that must really happen, in the user's own folder and
    /// environment.
    pub fn is_for_debugging(&self) -> bool {
        let has_side_effect = |text: &str| {
            SIDE_EFFECTS
                .iter()
                .any(|part| text.to_ascii_lowercase().contains(part))
        };
        ANY_VARIABLE_COUNTS
            .iter()
            .any(|name| std::env::var_os(name).is_some())
            || self.variables.keys().any(|name| has_side_effect(name))
            || self
                .files
                .values()
                .any(|content| has_side_effect(&String::from_utf8_lossy(content)))
    }
}

/// The variables that lead a tool to its parts. Their paths are absolute, since the tool runs in
/// another folder.
pub(crate) fn places() -> impl Iterator<Item = (&'static str, OsString)> {
    PLACES.into_iter().filter_map(|name| {
        let lists_folders = name.ends_with("PATH");
        // A library's bare name is for the loader to find.
        let anchored = |path: PathBuf| {
            if lists_folders || has_folder(&path) {
                absolute(path)
            } else {
                path
            }
        };
        let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
        let joined = std::env::join_paths(std::env::split_paths(&value).map(anchored));
        Some((name, joined.unwrap_or(value)))
    })
}

fn has_folder(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().contains(&b'/')
}

/// An empty entry of a list stands for the current folder.
fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(Path::new(".").join(&path)).unwrap_or(path)
}
