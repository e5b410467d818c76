//! Keeps what the stock toolchain made, by the content that it was made from.

use super::{CASES, Result, process};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static COMPILER_VERSION: LazyLock<Result<String>> =
    LazyLock::new(|| Ok(process::succeed(Command::new("icpx").arg("--version"))?.stdout));

pub fn root() -> PathBuf {
    let cache = std::env::var_os("SYCLINK_DEV_CACHE").unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
    Path::new(&cache).join("link-tests")
}

/// The folder for `key`, which `fill` makes once. Other threads and processes wait for it.
pub fn folder(key: impl Hash, fill: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (COMPILER_VERSION.as_ref().map_err(ToString::to_string)?, key).hash(&mut hasher);
    let folder = root().join(format!("{:016x}", hasher.finish()));
    fs::create_dir_all(root())?;
    let lock = File::create(folder.with_extension("lock"))?;
    lock.lock()?;
    if !folder.exists() {
        let partial = tempfile::tempdir_in(root())?;
        fill(partial.path())?;
        fs::rename(partial.keep(), &folder)?;
    }
    Ok(folder)
}

/// The code of a source and of our headers in it. A change of directives or comments alone does not
/// show.
pub fn code(source: &Path) -> Result<String> {
    let text =
        fs::read_to_string(source).map_err(|error| format!("{}: {error}", source.display()))?;
    let mut lines = Vec::new();
    for line in text.lines() {
        if line.is_empty() || line.starts_with("//") {
            continue;
        }
        let header = line
            .strip_prefix("#include \"")
            .and_then(|rest| rest.strip_suffix('"'));
        match header {
            Some(header) => lines.push(code(&Path::new(CASES).join(header))?),
            None => lines.push(line.into()),
        }
    }
    Ok(lines.join("\n"))
}

pub fn compiled(name: &str, original: &Path, flags: &[String]) -> Result<PathBuf> {
    let folder = folder((name, code(original)?, flags), |folder| {
        // Device code is split by its source's name, so objects of one source must not share it.
        let source = Path::new(name).with_extension("cpp");
        fs::copy(original, folder.join(&source))?;
        let mut command = Command::new("icpx");
        command
            .args(["-fsycl", "-fPIC", "-I", CASES, "-c", "-o", name])
            .arg(source)
            .args(flags);
        process::succeed(command.current_dir(folder)).map(drop)
    })?;
    Ok(folder.join(name))
}
