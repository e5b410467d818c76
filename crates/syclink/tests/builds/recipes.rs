//! The projects in `examples`, built as its README says.

use crate::*;

/// The command must print the example's result last, and syclink must have made the image itself.
fn expect_result(command: &str) {
    expect_images(command, 1);
}

fn expect_images(command: &str, images: u64) {
    let folder = Folder::new();
    let build_systems = support::installed("SYCLINK_TEST_BUILD_SYSTEMS").unwrap();
    let make = support::installed("SYCLINK_TEST_SERVICES").unwrap();
    let (printed, _) = folder.succeed(&format!(
        "PATH='{build_systems}:{make}':$PATH
        SYCLINK_DELEGATE=never SYCLINK_STATS=$HERE/stats {command}"
    ));
    assert_eq!(printed.lines().last(), Some("385"), "{printed}");
    assert_eq!(folder.stats("cat stats")["images"], images);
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

#[test]
fn cmake_under_setup_py() {
    expect_result("build-example.sh python-cmake");
}

#[test]
fn the_commands_of_torch_xpu_ops() {
    expect_images("build-example.sh torch-ops", 2);
}

#[test]
fn the_commands_of_a_sycl_extension() {
    expect_images("build-example.sh torch-extension", 2);
}

#[test]
fn the_commands_of_blender() {
    expect_images("build-example.sh blender", 2);
}
