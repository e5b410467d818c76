//! Runs scripts as a user would type them.

use super::{CASES, SYCLINK, objects};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

const PRELUDE: &str =
    r#"unset ${!SYCLINK_*} MAKEFLAGS CARGO_MAKEFLAGS; syclink() { "$SYCLINK" "$@"; }"#;
const FAILS: &str = r#"fails() { ! "$@"; }"#;

/// A folder with a host program, `main.cpp`, and a place for temporary files.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.succeed("mkdir 'temporary files'; echo 'int main() {}' > main.cpp");
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Adds the object of a source in `link/cases`, which is compiled once for all tests.
    pub fn object(&self, name: &str, source: &str, flags: &[impl AsRef<str>]) {
        let flags = Vec::from_iter(flags.iter().map(|flag| flag.as_ref().to_owned()));
        fs::copy(
            objects::compiled(name, &Path::new(CASES).join(source), &flags).unwrap(),
            self.path(name),
        )
        .unwrap();
    }

    /// Adds a shell script.
    pub fn script(&self, name: &str, text: &str) {
        fs::write(
            self.path("script"),
            format!("#!/bin/bash\nset -e\n{FAILS}\n{text}\n"),
        )
        .unwrap();
        // A file that this process has had open for writing may be open in a child of another test,
        // and cannot be run.
        self.succeed(&format!("install -D script '{name}'"));
    }

    /// Runs a script in which `syclink` is the program under test, and the user's cache folder is
    /// `home`. `fails COMMAND` ends the script unless the command fails.
    pub fn run(&self, script: &str) -> Output {
        assert!(
            !script.contains("; ! "),
            "`bash -e` ignores the status of `! COMMAND`; write `fails COMMAND`"
        );
        let script = format!("{PRELUDE}; {FAILS}; {script}");
        let temporaries = self.0.path().join("temporary files");
        let mut command = Command::new("bash");
        command
            .args(["-ec", &script])
            .current_dir(&self.0)
            .envs([("SYCLINK", SYCLINK), ("CASES", CASES)]);
        command
            .env("XDG_CACHE_HOME", self.path("home"))
            .env("HERE", self.0.path());
        let output = command.env("TMPDIR", &temporaries).output().unwrap();
        let is_ours =
            |file: &fs::DirEntry| file.file_name().to_string_lossy().starts_with("syclink");
        assert_eq!(
            fs::read_dir(temporaries)
                .unwrap()
                .flatten()
                .filter(is_ours)
                .count(),
            0,
            "{script}"
        );
        output
    }

    /// Standard output and standard error.
    pub fn succeed(&self, script: &str) -> (String, String) {
        let output = self.run(script);
        let (stdout, stderr) = (
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        );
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
