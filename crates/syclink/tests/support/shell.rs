//! Runs commands as a user would type them.
//!
//! A test spells out only plain commands. Anything with control flow, and any program that stands
//! for a tool, is a file in the `scripts` folder of its suite, where shellcheck sees it.

use super::{CASES, SYCLINK, objects};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

const PRELUDE: &str = include_str!("scripts/prelude.sh");
const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SHARED_SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/scripts");
const SUITE_SCRIPTS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/",
    env!("CARGO_CRATE_NAME"),
    "/scripts"
);

/// A folder with a host program, `main.cpp`, and a place for temporary files.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("temporary files")).unwrap();
        folder.write("main.cpp", "int main() {}");
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The folder's own path, which commands know as `$HERE`.
    pub fn here(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    /// Adds a text file, and ends its last line.
    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), format!("{text}\n")).unwrap();
    }

    /// Adds the object of a source in `link/cases`, which is compiled once for all tests.
    pub fn object(&self, name: &str, source: &str, flags: &[impl AsRef<str>]) {
        let flags = Vec::from_iter(flags.iter().map(|flag| flag.as_ref().to_owned()));
        let object = objects::compiled(name, &Path::new(CASES).join(source), &flags).unwrap();
        fs::copy(object, self.path(name)).unwrap();
    }

    /// Adds one of the suite's scripts as the program `name`.
    ///
    /// The parameters become assignments at its top, since syclink keeps no result of a script that
    /// takes values from the environment.
    pub fn install(&self, name: &str, script: &str, parameters: &[(&str, &str)]) {
        let original = fs::read_to_string(Path::new(SUITE_SCRIPTS).join(script)).unwrap();
        let (interpreter, commands) = original.split_once('\n').unwrap();
        let mut text = format!("{interpreter}\n");
        for (variable, value) in parameters {
            text += &format!("{variable}='{}'\n", value.replace('\'', r"'\''"));
        }
        self.add_program(name, &(text + commands));
    }

    /// Adds a program that consists of a plain command or two.
    pub fn script(&self, name: &str, commands: &str) {
        self.add_program(name, &format!("#!/bin/bash\nset -e\n{commands}"));
    }

    fn add_program(&self, name: &str, text: &str) {
        // A file that this process has had open for writing may be open in a child of another test,
        // and cannot be run.
        self.write("script", text);
        self.succeed(&format!("install -D script '{name}'"));
    }

    /// A command that runs `script` while `small` is a file system of `size`, such as `2m`.
    pub fn with_small_disk(&self, size: &str, script: &str) -> String {
        self.write("inside", &format!("{PRELUDE}{script}"));
        format!("with-small-disk.sh {size} inside")
    }

    /// Runs commands after `scripts/prelude.sh`. The suite's scripts and the shared ones are on
    /// `PATH`, and the user's cache folder is `home`.
    pub fn run(&self, script: &str) -> Output {
        for command in script.split([';', '\n']) {
            assert!(
                !command.trim_start().starts_with("! "),
                "`bash -e` ignores the status of `! COMMAND`; write `fails COMMAND`"
            );
        }
        let temporaries = self.path("temporary files");
        let path = std::env::var("PATH").unwrap();
        // A job in the background ignores SIGINT, and syclink would rightly go on ignoring it.
        let output = Command::new("env")
            .args(["--default-signal", "bash"])
            .args(["-ec", &format!("{PRELUDE}{script}")])
            .current_dir(&self.0)
            .env("SYCLINK", SYCLINK)
            .env("CASES", CASES)
            .env("CHECKOUT", CHECKOUT)
            .env("HERE", self.here())
            .env("PATH", format!("{path}:{SUITE_SCRIPTS}:{SHARED_SCRIPTS}"))
            .env("TMPDIR", &temporaries)
            .env("XDG_CACHE_HOME", self.path("home"))
            .output()
            .unwrap();
        for file in fs::read_dir(temporaries).unwrap().flatten() {
            let name = file.file_name().display().to_string();
            assert!(!name.starts_with("syclink"), "{name} is left by {script}");
        }
        output
    }

    /// Standard output and standard error.
    pub fn succeed(&self, script: &str) -> (String, String) {
        let output = self.run(script);
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{script}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    pub fn fail(&self, script: &str, status: i32, message: &str) {
        let output = self.run(script);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && stderr.contains(message),
            "{script}\n{output:?}"
        );
    }

    pub fn stats(&self, script: &str) -> Value {
        serde_json::from_str(&self.succeed(script).0).unwrap()
    }
}

/// A command that builds and runs one of the Cargo examples.
pub fn cargo_example(name: &str) -> String {
    let target = objects::root().join(name);
    let target = shlex::try_quote(target.to_str().unwrap()).unwrap();
    format!("run-cargo-example.sh {name} {target}")
}
