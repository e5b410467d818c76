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
    let libraries = [
        ("nv", "--cuda-path", "SYCLINK_TEST_CUDA"),
        ("amd", "--rocm-device-lib-path", "SYCLINK_TEST_ROCM"),
    ];
    let mut flags = vec![format!("-fsycl-targets={targets}")];
    for (_, option, variable) in libraries
        .iter()
        .filter(|(vendor, ..)| targets.contains(vendor))
    {
        flags.push(format!("{option}={}", installed(variable)?));
    }
    Ok(flags)
}

/// The folder of a tool that `scripts/test` installs.
pub fn installed(variable: &str) -> Result<String> {
    Ok(std::env::var(variable).map_err(|_| format!("{variable} is not set (try scripts/test)"))?)
}

/// A script that copies the examples into the current folder, enters one, and puts `syclink` on
/// `PATH`.
pub fn enter_example(name: &str) -> String {
    format!(
        "root=$CASES/../../../../..; cp -r \"$root/examples\" .; cd examples/{name}; PATH=${{SYCLINK%/*}}:$PATH"
    )
}

/// A script that builds and runs one of the Cargo examples, with the workspace's versions of all
/// crates.
pub fn cargo_run(example: &str) -> String {
    let (copy, target) = (enter_example(example), objects::root().join(example));
    format!(
        "{copy}; sed -i \"s#\\.\\./\\.\\./#$(realpath \"$root\")/#\" Cargo.toml; cp \"$root/Cargo.lock\" .
        cargo run --quiet --offline --target-dir {}",
        shlex::try_quote(&target.to_string_lossy()).unwrap()
    )
}
