//! What the test programs share.

// Each program uses a part.
#![allow(dead_code)]

pub mod objects;
pub mod process;
pub mod random;
pub mod readers;
pub mod release;
pub mod shell;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub const SYCLINK: &str = env!("CARGO_BIN_EXE_syclink");
pub const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/link/cases");

/// The flags for `-fsycl-targets=` with this list, and for the vendors' libraries that it needs.
pub fn target_flags(targets: &str) -> Result<Vec<String>> {
    let mut flags = vec![format!("-fsycl-targets={targets}")];
    if targets.contains("nv") {
        flags.push(format!("--cuda-path={}", installed("SYCLINK_TEST_CUDA")?));
    }
    if targets.contains("amd") {
        let libraries = installed("SYCLINK_TEST_ROCM")?;
        flags.push(format!("--rocm-device-lib-path={libraries}"));
    }
    Ok(flags)
}

/// The folder of a tool that `scripts/test` installs.
pub fn installed(variable: &str) -> Result<String> {
    Ok(std::env::var(variable).map_err(|_| format!("{variable} is not set (try scripts/test)"))?)
}

/// The newest release of upstream clang.
pub fn newest_clang() -> String {
    let clangs = installed("SYCLINK_TEST_CLANGS").unwrap();
    clangs.rsplit(':').next().unwrap().into()
}
