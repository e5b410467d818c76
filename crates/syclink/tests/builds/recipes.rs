//! The projects in `examples`, built as its README says.

use crate::*;

/// The script must print the example's result last, and syclink must have made the image itself.
fn expect_result(folder: &Folder, script: &str) {
    let tools = ["SYCLINK_TEST_BUILD_SYSTEMS", "SYCLINK_TEST_SERVICES"]
        .map(|it| support::installed(it).unwrap());
    let setting = format!(
        "export PATH='{}':$PATH SYCLINK_DELEGATE=never SYCLINK_STATS=$HERE/stats",
        tools.join(":")
    );
    let (printed, _) = folder.succeed(&format!("{setting}; {script}"));
    assert_eq!(printed.lines().last(), Some("385"), "{printed}");
    assert_eq!(folder.stats("cat stats")["images"], 1);
}

/// Builds twice. The second build must not link.
fn build_twice(example: &str, configure: &str, build: &str) {
    let again = format!(
        "mv \"$SYCLINK_STATS\" first; {build}; test ! -e \"$SYCLINK_STATS\"; mv first \"$SYCLINK_STATS\""
    );
    expect_result(
        &Folder::new(),
        &format!(
            "{}; {configure}; {build}; {again}; build/app",
            support::enter_example(example)
        ),
    );
}

fn cmake(generator: &str) {
    let options = "-DCMAKE_CXX_COMPILER=icpx -DCMAKE_CXX_LINKER_LAUNCHER=syclink";
    build_twice(
        "cmake",
        &format!("cmake -B build -G '{generator}' {options}"),
        "cmake --build build",
    );
}

#[test]
fn cmake_with_make() {
    cmake("Unix Makefiles");
}

#[test]
fn cmake_with_ninja() {
    cmake("Ninja");
}

#[test]
fn meson() {
    build_twice(
        "meson",
        "CXX='syclink icpx' meson setup build",
        "meson compile -C build",
    );
}

#[test]
fn cargo() {
    expect_result(&Folder::new(), &support::cargo_run("cargo"));
}

#[test]
fn python_extension() {
    let build = "CXX='syclink g++' python setup.py build_ext --inplace";
    let run = "python -c 'import squares; print(squares.sum(10))'";
    expect_result(
        &Folder::new(),
        &format!("{}; {build}; {run}", support::enter_example("python")),
    );
}
