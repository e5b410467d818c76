//! The releases of 2026, of which the headers, the runtime and the front end are at hand, but no
//! compiler driver.

use super::{CASES, Result, installed, objects, process};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const FRONT_END: &str = include_str!("front_end.cpp");
const DEVICE_SECTION: &str = "__CLANG_OFFLOAD_BUNDLE__sycl-spir64-unknown-unknown";

/// A release, such as `2026.2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Release(pub &'static str);

impl Release {
    pub const NEWEST: Self = Self("2026.2");
    pub const ALL: [Self; 3] = [Self("2026.0"), Self("2026.1"), Self::NEWEST];

    /// The folder with its `include` and `lib`.
    pub fn prefix(self) -> Result<String> {
        installed(&format!(
            "SYCLINK_TEST_RUNTIME_{}",
            self.0.replace('.', "_")
        ))
    }

    /// The flags with which `icpx` compiles against its headers. Only the newest release has those
    /// of OpenCL.
    pub fn compile_flags(self) -> Result<Vec<String>> {
        let own = self.prefix()?;
        let newest = Self::NEWEST.prefix()?;
        Ok(vec![
            format!("-isystem{own}/include"),
            format!("-idirafter{newest}/include"),
        ])
    }

    /// The flags with which `icpx` links its runtime, and the libraries that this needs.
    pub fn link_flags(self) -> Result<Vec<String>> {
        let own = self.prefix()?;
        let newest = Self::NEWEST.prefix()?;
        Ok(vec![
            format!("-L{own}/lib"),
            format!("-Wl,-rpath-link,{own}/lib:{newest}/lib"),
        ])
    }

    /// The variables with which a program finds its runtime, and the newest release's CPU device.
    pub fn variables(self) -> Result<[(&'static str, String); 2]> {
        let own = self.prefix()?;
        let newest = Self::NEWEST.prefix()?;
        let device = format!("{newest}/lib/libintelocl.so");
        Ok([
            ("LD_LIBRARY_PATH", format!("{own}/lib:{newest}/lib")),
            ("OCL_ICD_FILENAMES", device),
        ])
    }

    /// The same as the start of a line of a script.
    pub fn in_script(self) -> Result<String> {
        let assignments = self
            .variables()?
            .map(|(name, value)| format!("{name}={value}"));
        Ok(format!(
            "env {}",
            shlex::try_join(assignments.iter().map(String::as_str))?
        ))
    }

    /// Its front end and its splitter, as `front_end.cpp` describes them.
    pub fn front_end(self) -> Result<Command> {
        let folder = objects::folder(FRONT_END, |folder| {
            fs::write(folder.join("front_end.cpp"), FRONT_END)?;
            let arguments = ["front_end.cpp", "-o", "front_end", "-ldl"];
            process::succeed(Command::new("g++").args(arguments).current_dir(folder)).map(drop)
        })?;
        let mut command = Command::new(folder.join("front_end"));
        command.envs(self.variables()?);
        Ok(command)
    }

    /// An object whose host code is from `icpx` with this release's headers, and whose device code
    /// is from its front end.
    pub fn compiled(self, name: &str, original: &Path, flags: &[String]) -> Result<PathBuf> {
        let flags = [flags, &["-DWITH_2026".into()]].concat();
        // The front end gives private names no prefix, so the host code must not look for one.
        let no_prefix = ["-Xclang".into(), "-fsycl-unique-prefix=".into()];
        let host = objects::compiled(
            name,
            original,
            &[&flags[..], &self.compile_flags()?, &no_prefix].concat(),
        )?;
        // These objects have no section that could be swapped.
        if flags
            .iter()
            .any(|flag| ["--offload-new-driver", "-flto", "-fno-sycl"].contains(&flag.as_str()))
        {
            return Ok(host);
        }
        let folder = objects::folder((&host, FRONT_END, self), |folder| {
            let source = Path::new(name).with_extension("cpp");
            fs::copy(original, folder.join(&source))?;
            let mut front_end = self.front_end()?;
            // Without names for values, its translator fails on a bit reversal.
            front_end
                .arg(source)
                .args(["device.bc", "-I", CASES, "-fno-discard-value-names"])
                .args(&flags);
            process::succeed(front_end.current_dir(folder))?;
            let mut objcopy = Command::new("objcopy");
            objcopy
                .arg(format!("--update-section={DEVICE_SECTION}=device.bc"))
                .arg(&host)
                .arg(name);
            process::succeed(objcopy.current_dir(folder)).map(drop)
        })?;
        Ok(folder.join(name))
    }
}
