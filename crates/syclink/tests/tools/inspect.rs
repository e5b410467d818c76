//! `inspect`, `extract` and `diff`, on each kind of file.

use crate::*;
use serde_json::{Value, json};

const KERNEL: &str = "run_other_kernel(int)::AddsHundred";

/// A file of each kind, with the one kernel of `other_kernel.o`.
fn folder() -> Folder {
    let folder = folder_with(&["other_kernel"]);
    folder.object("new.o", "parts/other_kernel.cpp", &["--offload-new-driver"]);
    folder.succeed(
        "mv other_kernel.o k.o
        ar rc libk.a k.o
        mkdir t
        ar rcT t/thin.a k.o
        icpx -fsycl main.cpp k.o -o stock
        syclink icpx -fsycl -shared -fuse-ld=lld k.o -o libk.so
        llvm-objcopy --strip-sections libk.so bare.so
        syclink link k.o --syclbin=input -o k.syclbin
        syclink extract k.o -o modules
        syclink extract stock -o images
        cp modules/*.bc k.bc
        cp images/*.spv k.spv",
    );
    folder
}

#[test]
fn each_kind_of_file_shows_its_kernel() {
    let folder = folder();
    let kinds = [
        ("k.o new.o", "object", "bitcode"),
        ("libk.a t/thin.a", "archive", "bitcode"),
        ("stock libk.so bare.so", "linked", "spirv"),
        ("k.syclbin", "syclbin", "spirv"),
        ("k.spv", "spirv", "spirv"),
        ("k.bc", "bitcode", "bitcode"),
    ];
    for (files, kind, format) in kinds {
        for file in files.split(' ') {
            let json = folder.stats(&format!("syclink inspect --json {file}"));
            let [image] = &json["images"].as_array().unwrap()[..] else {
                panic!("{json}")
            };
            let facts = [
                &json["kind"],
                &image["format"],
                &image["target"],
                &image["kernels"][0]["demangled"],
            ];
            assert_eq!(facts, [kind, format, "spir64", KERNEL], "{file}");
            assert_eq!(image["kernels"][0]["bytes"], image["bytes"]);
            assert!(
                folder
                    .succeed(&format!("syclink inspect {file}"))
                    .0
                    .ends_with(&format!("kernels:\n  {KERNEL}\n")),
                "{file}"
            );
        }
    }
    for pair in ["k.o new.o", "k.bc libk.a", "k.bc k.spv", "stock bare.so"] {
        folder.succeed(&format!("syclink diff {pair}"));
    }
    let (shown, _) = folder
        .succeed("syclink link k.o --syclbin=object -o other; fails syclink diff k.syclbin other");
    assert_eq!(
        shown,
        "--- k.syclbin\n+++ other\n- state: input\n+ state: object\n"
    );
    assert_eq!(
        folder
            .succeed("ls images; cat images/*.sym; spirv-val k.spv")
            .0,
        "0-spir64.prop\n0-spir64.spv\n0-spir64.sym\n_ZTSZ16run_other_kerneliE11AddsHundred\n"
    );
    assert!(
        folder
            .succeed("icpx -c main.cpp; syclink inspect main.o")
            .0
            .ends_with("\nIt has no SYCL device code.\n")
    );
}

#[test]
fn properties_are_decoded_and_sizes_add_up() {
    let folder = Folder::new();
    folder.object("main.o", "ahead_of_time.cpp", NO_FLAGS);
    folder.succeed("syclink icpx -fsycl -shared --offload-compress main.o -o lib.so; strip lib.so");
    let (shown, _) = folder.succeed("syclink inspect lib.so --kernels --properties --sizes");
    let expected = [
        "aspects needed: fp64\n",
        "  kernel main::Doubles\n",
        "    aspects: fp64\n",
        "    reqd_sub_group_size: 64\n",
        "id 0: 4 bytes at 0\n",
        "  import __devicelib_ConvertFToBF16INTEL\n",
        " uncompressed, 1 kernels\n",
    ];
    for line in expected {
        assert!(shown.contains(line), "{line}{shown}");
    }

    let json = folder.stats("syclink inspect --json lib.so");
    let images = json["images"].as_array().unwrap();
    assert!(images.iter().any(
        |image| image["properties"]["SYCL/device requirements"]["aspects"] == json!(["fp64"])
    ));
    for image in images.iter().filter(|image| image["kernels"] != json!([])) {
        let shares = image["kernels"]
            .as_array()
            .unwrap()
            .iter()
            .map(|kernel| kernel["bytes"].as_u64().unwrap());
        assert_eq!(Value::from(shares.sum::<u64>()), image["bytes"]);
    }
    let sizes = folder
        .succeed("syclink extract lib.so -o out; cat out/*.spv | wc -c")
        .0;
    assert_eq!(
        sizes.trim().parse(),
        Ok(images
            .iter()
            .map(|image| image["uncompressed_bytes"].as_u64().unwrap())
            .sum::<u64>())
    );
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    let module = r#"target triple = "../spir64"
        define spir_kernel void @"<script>\22 onclick=&\1B[2J"() { ret void }"#;
    std::fs::write(folder.path("k.ll"), module).unwrap();
    let (page, _) = folder.succeed(
        "llvm-as k.ll -o '<b>.bc'
        syclink inspect --html -o page '<b>.bc'
        cat page",
    );
    assert!(
        page.contains("&lt;script&gt;") && page.contains("&quot; onclick=&amp;"),
        "{page}"
    );
    assert!(
        !["<script", "<b>", "http", "src="]
            .iter()
            .any(|markup| page.contains(markup)),
        "{page}"
    );
    assert!(
        !folder
            .succeed("syclink inspect '<b>.bc'")
            .0
            .contains('\x1b')
    );
    assert_eq!(
        folder.succeed("syclink extract '<b>.bc' -o out; ls out").0,
        "0-___spir64.bc\n"
    );
}

#[test]
fn damage_is_told_with_its_offset() {
    let folder = folder();
    for file in [
        "k.syclbin",
        "k.spv",
        "k.bc",
        "libk.a",
        "k.o",
        "stock",
        "main.cpp",
    ] {
        for command in ["inspect cut", "extract cut -o out", "diff k.o cut"] {
            let output = folder.run(&format!(
                "head -c $(($(wc -c < {file}) / 8 * 4 + 2)) {file} > cut; syclink {command}"
            ));
            let message = String::from_utf8_lossy(&output.stderr);
            let has_place = message.contains("offset ") || message.contains("at byte ");
            assert!(
                output.status.code() == Some(1)
                    && message.starts_with("syclink: error: cut")
                    && has_place,
                "{file}: {message}"
            );
        }
    }
    assert!(!folder.path("out").exists());
}

#[test]
fn properties_show_the_flags_of_each_driver() {
    let folder = Folder::new();
    compile(
        &folder,
        "k",
        "-O2",
        "void run(int *p) { launch<class K>([=] { *p = 1; }); }",
    );
    let flags = |options: &str| {
        let link = format!("syclink {options} -shared k.o; syclink inspect --properties a.out");
        let (shown, _) = folder.succeed(&link);
        Vec::from_iter(
            shown
                .lines()
                .filter(|line| line.contains(" flags"))
                .map(String::from),
        )
    };
    let exact = "-fp32-correctly-rounded-divide-sqrt";
    assert_eq!(
        flags(
            "--device-opt-level 0 icpx -fsycl -foffload-fp32-prec-div -ftarget-register-alloc-mode=pvc:large"
        ),
        [
            format!("  OpenCL flags: -cl{exact} -cl-opt-disable"),
            format!(
                "  OpenCL flags on pvc: -ze-opt-large-register-file -cl{exact} -cl-opt-disable"
            ),
            format!("  Level Zero flags: -ze{exact} -ze-opt-disable"),
            format!(
                "  Level Zero flags on pvc: -ze-opt-large-register-file -ze{exact} -ze-opt-disable"
            ),
        ]
    );
    let optimised = flags("icpx -fsycl");
    assert!(
        optimised.iter().any(
            |line| line.starts_with("  Level Zero flags:") && line.ends_with("-ze-opt-level=2")
        )
    );
}
