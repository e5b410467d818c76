//! Compiles the kernels and links them into a SYCLBIN file. `icpx` and `syclink` must be on `PATH`.

use std::{env, path::PathBuf, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=kernels.cpp");
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let (object, syclbin) = (folder.join("kernels.o"), folder.join("kernels.syclbin"));
    run(Command::new("icpx")
        .args(["-fsycl", "-O2", "-c", "kernels.cpp", "-o"])
        .arg(&object));
    run(Command::new("syclink")
        .args(["link", "--syclbin=executable", "-o"])
        .args([syclbin, object]));
}

fn run(command: &mut Command) {
    let status = command
        .status()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
