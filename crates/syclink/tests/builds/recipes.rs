//! The projects in `examples`, built as its README says.

use crate::*;

/// The command must print the example's result last, and syclink must have made the image itself.
fn expect_result(command: &str) {
    let folder = Folder::new();
    let build_systems = support::installed("SYCLINK_TEST_BUILD_SYSTEMS").unwrap();
    let make = support::installed("SYCLINK_TEST_SERVICES").unwrap();
    let (printed, _) = folder.succeed(&format!(
        "PATH='{build_systems}:{make}':$PATH
        SYCLINK_DELEGATE=never SYCLINK_STATS=$HERE/stats {command}"
    ));
    assert_eq!(printed.lines().last(), Some("385"), "{printed}");
    assert_eq!(folder.stats("cat stats")["images"], 1);
}

#[test]
fn cmake_with_make() {
    expect_result("build-example.sh cmake 'Unix Makefiles'");
}

#[test]
fn cmake_with_ninja() {
    expect_result("build-example.sh cmake Ninja");
}

#[test]
fn meson() {
    expect_result("build-example.sh meson");
}

#[test]
fn cargo() {
    expect_result(&support::shell::cargo_example("cargo"));
}

#[test]
fn python_extension() {
    expect_result("build-example.sh python");
}
