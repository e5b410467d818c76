//! The programs that the tests run, and the tally of what they find.

use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{LazyLock, Mutex};
use tempfile::TempDir;

const HANG_SECONDS: &str = "120";

/// The folder of the stock link tools.
static STOCK: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = succeed(Command::new("icpx").arg("-print-prog-name=sycl-post-link")).unwrap();
    Path::new(path.trim_end()).parent().unwrap().into()
});

pub fn stock(name: &str) -> Command {
    let mut command = Command::new("timeout");
    command.arg(HANG_SECONDS).arg(STOCK.join(name));
    command
}

pub fn device_libraries() -> PathBuf {
    STOCK.join("../../lib")
}

pub fn stand_in(name: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_syclink"));
    std::os::unix::process::CommandExt::arg0(&mut command, name);
    // Generated modules and single members of a library lack definitions.
    command.env("SYCLINK_ALLOW", "undefined,image-scope");
    command
}

pub fn run(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| {
        panic!(
            "cannot run {:?} (try scripts/test): {error}",
            command.get_program()
        )
    })
}

/// What a command prints, or why it failed.
pub fn succeed(command: &mut Command) -> Result<String, String> {
    let output = run(command);
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    Err(format!(
        "{:?}: {}\n{}",
        command.get_program(),
        output.status,
        String::from_utf8_lossy(&output.stderr)
    ))
}

/// A temporary folder in which commands run.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let keep = std::env::var_os("SYCLINK_TEST_KEEP").is_some();
        Self(
            tempfile::Builder::new()
                .prefix("syclink-test-")
                .disable_cleanup(keep)
                .tempdir()
                .unwrap(),
        )
    }

    pub fn keep(self) -> PathBuf {
        self.0.keep()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn succeed(
        &self,
        mut command: Command,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<String, String> {
        succeed(command.args(arguments).current_dir(&self.0))
    }
}

/// Bitcode as the compiler writes it. That of a newer LLVM would be too new for the stock tools.
pub fn assemble(text: &str) -> Vec<u8> {
    let folder = Folder::new();
    folder.write("module.ll", text);
    let made = folder.succeed(stock("llvm-link"), ["module.ll", "-o", "module.bc"]);
    made.unwrap_or_else(|error| panic!("{error}\n{text}"));
    folder.read("module.bc")
}

/// Numbers the cases, and keeps those that `SYCLINK_TEST_CASES` lists, if it is set.
pub fn selected<T>(cases: impl Iterator<Item = T>) -> Vec<(usize, T)> {
    let listed = std::env::var("SYCLINK_TEST_CASES").ok();
    let is_listed = |number| {
        listed.as_ref().is_none_or(|list| {
            list.split(',')
                .any(|case| case.trim().parse() == Ok(number))
        })
    };
    cases
        .enumerate()
        .filter(|&(number, _)| is_listed(number))
        .collect()
}

/// Counts of what was compared.
#[derive(Default)]
pub struct Tally(Mutex<BTreeMap<String, usize>>);

impl Tally {
    pub fn add(&self, what: &str, count: usize) {
        *self.0.lock().unwrap().entry(what.into()).or_default() += count;
    }

    pub fn get(&self, what: &str) -> usize {
        self.0.lock().unwrap().get(what).copied().unwrap_or(0)
    }

    /// Checks all cases in parallel, prints the counts, and fails if any case did.
    pub fn of<T: Sync>(
        cases: &[(usize, T)],
        check: impl Fn(&T, &Self) -> Result<(), String> + Sync,
    ) -> Self {
        let tally = Self::default();
        let failed = cases.par_iter().with_max_len(1).filter(|(number, case)| {
            check(case, &tally)
                .inspect_err(|error| println!("case {number}: {error}"))
                .is_err()
        });
        let failed: Vec<_> = failed.map(|&(number, _)| number).collect();
        tally.add("cases", cases.len());
        for (what, count) in tally.0.lock().unwrap().iter() {
            println!("{count:9}  {what}");
        }
        assert!(
            failed.is_empty(),
            "{} cases failed: {failed:?}",
            failed.len()
        );
        tally
    }
}
