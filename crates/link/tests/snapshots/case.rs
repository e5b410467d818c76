//! A case's directives and modules, and their bitcode.

use crate::{FOLDER, REFRESH, Result};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Each module starts with this. `#0` makes a function an entry point, as `SYCL_EXTERNAL` does.
const TARGET: &str = "\
source_filename = \"case\"
target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-n8:16:32:64-G1\"
target triple = \"spir64-unknown-unknown\"
attributes #0 = { \"sycl-module-id\"=\"a.cpp\" }
";

#[derive(Clone, Copy)]
pub enum Role {
    Object,
    Member,
    Library,
}

pub struct Module {
    pub name: String,
    pub role: Role,
    text: String,
}

pub struct Case {
    name: String,
    /// The major version of the LLVM that writes the bitcode.
    llvm: u32,
    /// Those of `sycl-post-link`.
    pub options: Vec<String>,
    pub shows_properties: bool,
    pub modules: Vec<Module>,
}

impl Case {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let mut case = Self {
            name,
            llvm: 21,
            options: Vec::new(),
            shows_properties: false,
            modules: Vec::new(),
        };
        for line in fs::read_to_string(path)?.lines() {
            if let Some(directive) = line.strip_prefix(";#") {
                case.apply(directive)?;
            } else if !line.is_empty() && !line.trim_start().starts_with(';') {
                if case.modules.is_empty() {
                    case.start_module("a.o", Role::Object);
                }
                case.modules.last_mut().unwrap().text.extend([line, "\n"]);
            }
        }
        Ok(case)
    }

    fn apply(&mut self, directive: &str) -> Result {
        match directive.split_once(": ").unwrap_or((directive, "")) {
            ("Object", name) => self.start_module(name, Role::Object),
            ("Member", name) => self.start_module(name, Role::Member),
            ("Library", name) => self.start_module(name, Role::Library),
            ("Options", options) => self.options.extend(options.split(' ').map(Into::into)),
            ("LLVM", major) => self.llvm = major.parse()?,
            ("Properties", "") => self.shows_properties = true,
            _ => return Err(format!("unknown directive: {directive}").into()),
        }
        Ok(())
    }

    fn start_module(&mut self, name: &str, role: Role) {
        self.modules.push(Module {
            name: name.into(),
            role,
            text: TARGET.into(),
        });
    }

    fn folder(&self) -> PathBuf {
        Path::new(FOLDER).join("bitcode").join(&self.name)
    }

    /// The name has a hash of the text, so that stale bitcode is never taken.
    fn bitcode_file(&self, module: &Module) -> PathBuf {
        let hash = blake3::hash(format!("{} {}", self.llvm, module.text).as_bytes()).to_hex();
        self.folder().join(format!("{}.bc", &hash[..8]))
    }

    pub fn bitcode(&self) -> Result<Vec<Vec<u8>>> {
        let read = |module: &Module| {
            let outdated = |_| {
                format!(
                    "the bitcode of {} is out of date; run {REFRESH}",
                    module.name
                )
                .into()
            };
            fs::read(self.bitcode_file(module)).map_err(outdated)
        };
        self.modules.iter().map(read).collect()
    }

    pub fn assemble(&self) -> Result {
        let clangs = std::env::var_os("SYCLINK_TEST_CLANGS")
            .ok_or(format!("there is no clang; run {REFRESH}"))?;
        let clang = std::env::split_paths(&clangs)
            .find(|path| path.ends_with(format!("clang-{}", self.llvm)));
        let clang = clang.ok_or("no clang of that version is installed")?;
        if self.folder().exists() {
            fs::remove_dir_all(self.folder())?;
        }
        fs::create_dir_all(self.folder())?;
        for module in &self.modules {
            let mut command = Command::new(&clang);
            command.args([
                "-cc1",
                "-triple",
                "spir64-unknown-unknown",
                "-disable-llvm-passes",
                "-emit-llvm-bc",
            ]);
            let mut child = command
                .args(["-x", "ir", "-", "-o"])
                .arg(self.bitcode_file(module))
                .stdin(Stdio::piped())
                .spawn()?;
            child
                .stdin
                .take()
                .unwrap()
                .write_all(module.text.as_bytes())?;
            if !child.wait()?.success() {
                return Err(format!("clang refuses {}", module.name).into());
            }
        }
        Ok(())
    }
}
