//! The folder in which one side of a test links and runs.

use crate::case::{Link, Run, Step, Variant};
use crate::support::release::Release;
use crate::{CASES, Result, ensure, process};
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// A wrong kernel may never end.
const HANG_SECONDS: &str = "600";

pub struct Workspace<'a> {
    pub variant: &'a Variant,
    folder: TempDir,
    pub cache: TempDir,
}

impl<'a> Workspace<'a> {
    pub fn new(variant: &'a Variant) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder
            .prefix("syclink-test-")
            .disable_cleanup(std::env::var_os("SYCLINK_TEST_KEEP").is_some());
        Ok(Self {
            variant,
            folder: builder.tempdir()?,
            cache: TempDir::new()?,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.folder)
            .env("CPLUS_INCLUDE_PATH", CASES);
        command
    }

    /// Takes the steps in order. `link` is given each link and its number.
    pub fn take_steps(
        &self,
        steps: &[Step],
        mut link: impl FnMut(&Link, usize) -> Result,
    ) -> Result {
        let mut links = 0;
        for step in steps {
            match step {
                Step::Object(object) => {
                    fs::copy(object.compiled(self.variant)?, self.path(&object.name))?;
                }
                Step::Source(source) => {
                    fs::copy(
                        source,
                        self.folder
                            .path()
                            .join(source.file_name().unwrap_or_default()),
                    )?;
                }
                Step::Shell(script) => {
                    _ = process::succeed(self.command("bash").args(["-ec", script]))?
                }
                Step::Link(step) => {
                    link(step, links)?;
                    links += 1;
                }
            }
        }
        Ok(())
    }

    pub fn check_program(&self) -> Result {
        let variables = self.variant.release.map(Release::variables).transpose()?;
        let run = || {
            let mut command = self.command("timeout");
            process::run(
                command
                    .args([HANG_SECONDS, "./app"])
                    .envs(variables.clone().into_iter().flatten()),
            )
        };
        let expected = match &self.variant.run {
            Run::PrintsOk => "ok\n",
            Run::Prints(text) => text,
            Run::Fails(text) => {
                let outcome = run()?;
                let said = outcome.stdout.contains(text) || outcome.stderr.contains(text);
                ensure!(
                    said && !outcome.status.success(),
                    "expected a failure with {text:?}, but {outcome}"
                );
                return Ok(());
            }
            Run::Skipped => return Ok(()),
        };
        let outcome = run()?;
        ensure!(
            outcome.status.success() && outcome.stdout == expected,
            "expected {expected:?}, but {outcome}"
        );
        Ok(())
    }
}
