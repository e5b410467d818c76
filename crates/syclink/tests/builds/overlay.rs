//! `syclink overlay`, and links whose device code the build has linked by itself.

use crate::*;

/// Its name is one that a shell would take apart.
const OVERLAY: &str =
    r#"tools="$HERE/o'ver \$lay"; syclink overlay "$tools"; PATH=$tools/bin:$PATH;"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.object("k.o", "parts/twelve_kernels.cpp", &["-O2"]);
    folder
}

#[test]
fn the_compiler_is_syclink_and_the_toolchain_lies_around_it() {
    let folder = folder();
    let (version, _) = folder.succeed("icpx --version");
    let (printed, _) = folder.succeed(&format!(
        r#"{OVERLAY} root=$(dirname "$(realpath "$(command -v icpx)")")/..
        test -f "$root/include/sycl/sycl.hpp"; test -f "$root/lib/libsycl.so"
        SYCLINK_STATS=stats icpx -fsycl k.o -o app
        icpx --version; ./app"#
    ));
    assert_eq!(printed, version + "ok\n");
    assert_eq!(folder.stats("cat stats")["images"], 1);
}

#[test]
fn nothing_calls_itself() {
    let folder = folder();
    // The second overlay is made with the first on `PATH`, and then the first is made anew.
    let (_, messages) = folder.succeed(&format!(
        r#"{OVERLAY} syclink overlay second; syclink overlay "$tools"
        fails grep -q lay/bin second/bin/icpx "$tools/bin/icpx"
        syclink icpx -fsycl k.o -o app; syclink env icpx k.o -o foreign
        syclink diff app foreign
        syclink icpx -fsycl -save-temps k.o -o handed-over"#
    ));
    assert_eq!(
        messages.matches("the stock tools make this link").count(),
        1,
        "{messages}"
    );
    // If the stock link were syclink's too, it would have the same level.
    folder.fail(
        &format!("{OVERLAY} SYCLINK_DEVICE_OPT_LEVEL=0 syclink --verify icpx -fsycl k.o"),
        1,
        "optLevel: 0",
    );
}

#[test]
fn compilations_pass_through_behind_compiler_caches() {
    let folder = Folder::new();
    let tools = support::installed("SYCLINK_TEST_BUILD_SYSTEMS").unwrap();
    let (printed, _) = folder.succeed(&format!("PATH=$PATH:'{tools}' compile-behind-caches.sh"));
    assert!(printed.contains("direct_cache_hit\t2\n"), "{printed}");
    assert!(printed.contains("\"compile_requests\":2"), "{printed}");
}

#[test]
fn only_an_empty_folder_or_an_overlay_is_filled() {
    let folder = Folder::new();
    folder.fail("syclink overlay .", 1, "neither empty nor an overlay");
    let (kept, _) = folder.succeed(
        "syclink overlay tools; echo mine > tools/bin/note; syclink overlay tools; cat tools/bin/note",
    );
    assert_eq!(kept, "mine\n");
}

#[test]
fn a_final_link_adds_nothing_to_a_device_link_of_the_build() {
    let folder = folder();
    for (maker, hints) in [("", 1), ("syclink", 0)] {
        folder.succeed(&format!(
            "{maker} icpx -fsycl -fPIC -fsycl-link -fsycl-device-code-split=per_kernel k.o -o device.o
            rm -f libk.a; ar rcs libk.a k.o device.o"
        ));
        let archive = "-Wl,--whole-archive libk.a -Wl,--no-whole-archive";
        for link in [format!("g++ {archive}"), "icpx -fsycl k.o device.o".into()] {
            let (printed, messages) = folder.succeed(&format!(
                "syclink {link} -o app; syclink diff device.o app; ./app"
            ));
            assert_eq!(printed, "ok\n");
            assert_eq!(
                messages.matches("syclink overlay").count(),
                hints,
                "{messages}"
            );
        }
    }
    // A link that asks for other options gets images with those.
    let stats = folder.stats("syclink --stats - icpx -fsycl k.o device.o -Xs -cl-opt-disable");
    assert_eq!(stats["images"], 1);
}
