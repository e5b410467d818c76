//! Device code that reaches the host linker in ways that a forecast does not show.

use crate::*;

const OBJECTS: &str = "main.o kernel.o triple.o -o app";

fn folder_with_archive() -> Folder {
    let folder = folder();
    folder.succeed("mkdir lib; ar rc lib/libk.a kernel.o triple.o");
    folder
}

#[test]
fn any_name_of_a_driver() {
    let folder = folder();
    folder.script("bin/mpiCC", r#"exec g++ "$@""#);
    folder.script("bin/distcc", r#"exec "$@""#);
    for driver in [
        "bin/mpiCC",
        "bin/distcc g++",
        "env -u UNSET A=1 g++",
        "icpx",
        "icpx -fsycl -fno-sycl",
    ] {
        expect_app(&folder, &format!("syclink {driver} {OBJECTS}"));
    }
    folder.install("bin/mute", "mute-driver.sh", &[]);
    folder.fail(
        &format!("syclink bin/mute {OBJECTS}"),
        1,
        "so the device code of kernel.o cannot be linked",
    );
    folder.succeed("syclink ar rc libk.a kernel.o; test -s libk.a");
}

#[test]
fn libraries_that_only_the_linker_finds() {
    let folder = folder_with_archive();
    folder.succeed(
        "mkdir lib32 own
        echo 'int f;' | cc -m32 -xc -c - -o f.o
        ar rc lib32/libk.a f.o
        cp lib/libk.a own/libirc.a",
    );
    folder.write(
        "more.ld",
        "SECTIONS { .more : { kernel.o(.text) triple.o(.text) } } INSERT AFTER .text",
    );
    // It stands for a linker with a default folder that syclink does not know.
    folder.script("bin/ld", r#"exec /usr/bin/ld "$@" -L"$HERE/lib""#);
    let runtime = r#"-Wl,"$(dirname "$(command -v icpx)")/../lib/libsycl.so""#;
    for driver in ["g++", "icpx -fsycl -pie"] {
        for inputs in ["-Llib32 -Llib -lk", "-Bbin -lk", "-Wl,-T,more.ld"] {
            expect_app(
                &folder,
                &format!(
                    "syclink {driver} main.o {inputs} {runtime} -o app 2> said
                    fails grep syclink said"
                ),
            );
        }
    }
    expect_app(&folder, "syclink g++ main.o -Lown -lirc -o app");
}

#[test]
fn members_that_gccs_lto_needs() {
    let folder = folder_with_archive();
    folder.object("new.o", "parts/kernel.cpp", &["--offload-new-driver"]);
    folder.succeed("g++ -flto -c main.cpp; ar rc libnew.a new.o triple.o");
    expect_app(&folder, "syclink g++ -flto main.cpp libnew.a -o app");
    expect_app(
        &folder,
        "syclink link main.o libnew.a -o images.o
        syclink g++ -flto main.o images.o libnew.a -o app",
    );
    assert_eq!(
        folder.stats("syclink --stats - g++ -flto main.o libnew.a")["host_links"],
        1
    );
}

#[test]
fn a_member_that_is_not_taken_overrides_nothing() {
    let folder = folder();
    folder.object("wrong.o", "parts/triple.cpp", &["-DWRONG"]);
    folder.object("both.o", "parts/other_kernel.cpp", &["-DWITH_TRIPLE"]);
    let link = "main.o kernel.o -u _Z16run_other_kerneli libk.a -o app";
    expect_app(
        &folder,
        &format!("ar rc libk.a wrong.o both.o; syclink icpx -fsycl {link}"),
    );
}

#[test]
fn inputs_that_cannot_be_searched_must_hold_no_device_code() {
    let folder = folder();
    folder.succeed(
        "echo 'int z;' | cc -xc -c - -o z.o
        ar rc inner.a z.o
        ar rcT outer.a inner.a
        cp main.o $'\\351.o'",
    );
    const LIBRARIES: &str = "$(dirname $(command -v icpx))/../lib";
    for inputs in [r"$'\351.o'", "main.o outer.a"] {
        let link = format!(
            "echo earlier > app
            syclink g++ {inputs} kernel.o triple.o -lsycl -L{LIBRARIES} -o app"
        );
        folder.fail(
            &link,
            1,
            "kernel.o: it may hold device code, and syclink cannot search the link's inputs",
        );
        assert_eq!(folder.succeed("cat app").0, "earlier\n");
    }
    expect_app(
        &folder,
        "echo 'int main() {}' > plain.cpp; syclink g++ plain.cpp outer.a -o app",
    );
}

#[test]
fn what_the_user_has_the_linker_print_comes_through() {
    let folder = folder_with_archive();
    for linker in ["bfd", "gold", "lld", "mold"] {
        let printed = |option: &str| {
            folder
                .succeed(&format!(
                    "syclink g++ -fuse-ld={linker} main.o lib/libk.a {option}; ./a.out"
                ))
                .0
        };
        assert!(
            printed("-Wl,--trace").contains("kernel.o") && printed("-Wl,-M").contains(".text"),
            "{linker}"
        );
        assert_eq!(printed(""), "", "{linker}");
    }
}

#[test]
fn sound_commands_of_unusual_shapes() {
    let folder = folder();
    folder.script("bin/ccache", r#"exec "$@""#);
    folder.succeed("printf 'a\\0b' > blob; echo 'static int z;' | cc -xc -c - -o z.o");
    let long = format!("$(yes {}z.o | head -n 900)", "./".repeat(40));
    for link in [
        "syclink icpx -fsycl -Wl,-bbinary,blob,-belf64-x86-64,-z,noexecstack",
        "syclink g++ -fuse-ld=gold -Wl,--icf,all",
        "syclink g++ -fuse-ld=lld -Wl,--lto-partitions=2,--compress-debug-sections,zlib",
        &format!("syclink bin/ccache g++ {long}"),
        "syclink -Wl,--as-needed",
        "TMPDIR= syclink icpx -fsycl",
        "TMPDIR=/absent syclink g++",
    ] {
        expect_app(&folder, &format!("{link} {OBJECTS}"));
    }
    expect_app(
        &folder,
        &format!("(ulimit -v 1200000; syclink --threads 64 icpx -fsycl {OBJECTS})"),
    );
}

#[test]
fn more_inputs_than_a_process_can_map() {
    let folder = folder();
    folder.succeed("list-many-inputs.sh");
    expect_app(
        &folder,
        &format!("syclink g++ -fuse-ld=lld @inputs {OBJECTS}"),
    );
}
