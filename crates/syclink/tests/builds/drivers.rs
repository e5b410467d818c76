//! Links by drivers and linkers that know nothing of SYCL.

use crate::*;

const OBJECTS: &str = "main.o kernel.o triple.o -o app";

#[test]
fn each_driver_and_linker_gives_the_images_of_the_stock_link() {
    let folder = folder();
    folder.succeed(&format!(
        "icpx -fsycl -pie {OBJECTS}; mv app stock; ln -s '{}' clang++",
        support::newest_clang()
    ));
    let clang = "./clang++ --sysroot=/ --gcc-toolchain=/usr --target=x86_64-linux-gnu";
    for driver in [
        "g++",
        "cc",
        clang,
        "c++ -Wl,--gc-sections -s",
        "g++ -fuse-ld=gold",
        "g++ -fuse-ld=lld",
        "g++ -fuse-ld=mold",
    ] {
        expect_app(
            &folder,
            &format!("syclink {driver} {OBJECTS}; syclink diff stock app"),
        );
    }
    // The program finds the runtime by itself.
    folder.succeed("unset LD_LIBRARY_PATH; ldd app | grep 'libsycl.* => /'");
}

#[test]
fn sources_archives_libraries_and_response_files() {
    let folder = folder();
    folder.object("unused.o", "parts/other_kernel.cpp", OPTIMISED);
    folder.succeed(
        r#"ar rc 'lib é.a' triple.o unused.o kernel.o; printf 'main.o\r\n"lib é.a"\r\n' > inputs"#,
    );
    for command in [
        "g++ main.cpp -L. '-l é'",
        "g++ -x c++ main.cpp -Wl,-L.,'-l é'",
        "g++ @inputs",
    ] {
        expect_app(
            &folder,
            &format!(
                "syclink {command} -o app
                syclink inspect --kernels app > listed
                fails grep Hundred listed"
            ),
        );
    }
    expect_app(
        &folder,
        "syclink g++ -shared kernel.o triple.o -o libk.so; syclink g++ main.o ./libk.so -o app",
    );
    expect_app(
        &folder,
        "syclink g++ -r kernel.o triple.o -o joined.o; syclink g++ main.o joined.o -o app",
    );
}

#[test]
fn host_code_gets_the_libraries_of_its_compiler() {
    let folder = folder();
    folder.write(
        "waves.cpp",
        "#include <cmath>
        #include <cstring>
        void waves(float *to, const float *from, int n) {
            for (int i = 0; i < n; ++i) to[i] = std::sin(from[i]);
        }
        void copy(char *to, const char *from, long n) { std::memcpy(to, from, n); }",
    );
    folder.succeed(
        "icpx -O2 -fPIC -c waves.cpp
        nm waves.o | grep __svml_
        nm waves.o | grep _intel_fast_memcpy",
    );
    expect_app(&folder, &format!("syclink cc waves.o {OBJECTS}"));
}

#[test]
fn targets_come_from_the_objects_and_options_from_the_user() {
    let folder = folder();
    for part in ["kernel", "triple"] {
        folder.object(
            &format!("{part}-cpu.o"),
            &format!("parts/{part}.cpp"),
            &["-fsycl-targets=spir64_x86_64"],
        );
    }
    expect_app(
        &folder,
        "syclink g++ main.o *-cpu.o -o app; syclink inspect app | grep -q spir64_x86_64",
    );
    let flags = "--offload-compress -Xs '-cl-mad-enable -g' -fsycl-allow-device-image-dependencies";
    folder.succeed(&format!("icpx -fsycl -pie {flags} {OBJECTS}; mv app stock"));
    for link in [
        format!("syclink g++ -fsycl {flags}"),
        format!("SYCLINK_DEVICE_FLAGS=\"{flags}\" syclink g++"),
    ] {
        expect_app(
            &folder,
            &format!("{link} {OBJECTS}; syclink diff stock app"),
        );
    }
    folder.fail(
        "syclink g++ -fsycl main.cpp",
        1,
        "g++: it cannot compile SYCL",
    );
    folder.fail(
        &format!("syclink g++ -fsycl-embed-ir {OBJECTS}"),
        1,
        "only the compiler's own link can do that",
    );
}

#[test]
fn the_toolchain_is_on_the_path_or_named() {
    let folder = folder();
    let without = "icpx=$(command -v icpx); PATH=/usr/bin:/bin";
    folder.fail(
        &format!("{without}; syclink g++ {OBJECTS}"),
        1,
        "icpx: not on PATH; name DPC++ with --toolchain",
    );
    folder.fail(
        &format!("syclink --toolchain /usr g++ {OBJECTS}"),
        1,
        "/usr: neither the compiler",
    );
    expect_app(
        &folder,
        &format!("{without}; syclink --toolchain \"${{icpx%/bin/*}}\" g++ {OBJECTS}"),
    );
    expect_app(
        &folder,
        &format!("{without}; SYCLINK_TOOLCHAIN=$icpx syclink g++ {OBJECTS}"),
    );
    folder.succeed(&format!(
        "{without}; syclink link --toolchain \"$icpx\" kernel.o triple.o -o device.o"
    ));
}

#[test]
fn a_link_without_device_code_is_untouched() {
    let folder = Folder::new();
    let links = "PATH=/usr/bin:/bin
        syclink stand-ins bin
        c++ -c main.cpp
        g++ main.o -o plain";
    for link in [
        "syclink g++ main.o",
        "g++ -Bbin main.o",
        "bin/syclink-g++ main.o",
    ] {
        expect_app(&folder, &format!("{links}; {link} -o app; cmp plain app"));
    }
    folder.fail("syclink g++ main.o -labsent", 1, "cannot find -labsent");
    folder.fail(
        "syclink g++ main.o --no-such-option",
        1,
        "unrecognized command-line option",
    );
    expect_app(
        &folder,
        r"cp main.o $'\351.o'; syclink g++ $'\351.o' -o app",
    );
}

#[test]
fn as_one_program_and_as_ld() {
    let folder = folder();
    folder.succeed(
        "syclink stand-ins 'my bin'
        syclink stand-ins 'my bin'
        ar rc libk.a kernel.o triple.o",
    );
    for link in [
        "'my bin/syclink-c++'",
        "'my bin/syclink-icpx' -fsycl",
        "syclink -m64",
        "g++ '-Bmy bin' -fuse-ld=lld",
    ] {
        expect_app(&folder, &format!("{link} {OBJECTS}"));
    }
    // In these, two steps see the device code, and only one may link it.
    let once = "-o app; test $(syclink inspect --images app | grep -c '^image') = 1";
    for link in [
        "g++ '-Bmy bin'",
        "syclink g++ '-Bmy bin'",
        "syclink icpx -fsycl '-Bmy bin'",
    ] {
        expect_app(&folder, &format!("{link} main.o libk.a {once}"));
    }
    let by_stock_tools = "TMPDIR=$HERE icpx -fsycl '-Bmy bin' main.o libk.a 2> messages";
    expect_app(
        &folder,
        &format!("{by_stock_tools} {once}; grep -q overlay messages"),
    );
    expect_app(
        &folder,
        &format!(
            "syclink icpx -fsycl -fPIC -fsycl-link kernel.o triple.o -o w.o
            syclink g++ main.o libk.a w.o {once}"
        ),
    );
    folder.fail(
        "mkdir taken; touch taken/ld; syclink stand-ins taken",
        1,
        "taken/ld: another file has this name",
    );
}

#[test]
fn a_failed_link_leaves_the_earlier_output() {
    let folder = folder();
    for fault in ["absent.o", "-labsent", "main.o"] {
        let script = format!(
            "echo earlier > app
            fails syclink g++ {OBJECTS} {fault} 2> /dev/null
            cat app"
        );
        assert_eq!(folder.succeed(&script).0, "earlier\n", "{fault}");
    }
}

#[test]
fn the_manual_page_and_the_completions_have_the_options_and_commands() {
    let folder = Folder::new();
    let (page, _) = folder.succeed("syclink generate man");
    for text in [".TH syclink 1", "SYCLINK_THREADS", r"\-\-kernel <NAME>"] {
        assert!(page.contains(text), "{page}");
    }
    assert_eq!(folder.succeed("complete.sh ins").0, "inspect\n");
    folder.succeed(
        "syclink generate zsh | grep -e --strict; syclink generate fish | grep -e '-l strict'",
    );
}
