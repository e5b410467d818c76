//! Toolchains of an unknown release, each with one change that its plan does not show.

use crate::*;
use serde_json::Value;

const LINK: &str = "syclink --stats - ./icpx -fsycl main.o k.o -o app";

/// A folder whose `icpx` states an unknown release, and prefers the tools in `tools`.
fn folder_with_unknown_release() -> Folder {
    let folder = folder();
    edit_plan(&folder, &states_release("2031.1.0"));
    folder
}

fn edit_plan(folder: &Folder, edits: &str) {
    add_compiler(folder, "icpx", &with_tools_in(folder, "tools"), edits);
}

/// Puts `script` in place of `tool`, which it knows as `$real`. A verdict is kept only if the
/// script takes nothing from the environment or from other programs.
fn doctor(folder: &Folder, tool: &str, script: &str, parameters: &[(&str, &str)]) {
    let real = installed_tool(tool);
    let mut all = vec![("real", real.as_str()), ("here", folder.here())];
    all.extend(parameters);
    folder.install(&format!("tools/{tool}"), script, &all);
}

/// A folder with a wrapper whose output, as IR text, `sed` edits.
fn with_records(edits: &str) -> Folder {
    let folder = folder_with_unknown_release();
    doctor(
        &folder,
        "clang-offload-wrapper",
        "wrapper-editing.sh",
        &[("edits", edits)],
    );
    folder
}

/// Has `sed` edit each property file of `sycl-post-link`, and adds `more` to it.
fn doctor_properties(folder: &Folder, edits: &str, more: &str) {
    let parameters = [("edits", edits), ("more", more)];
    doctor(
        folder,
        "sycl-post-link",
        "post-link-editing.sh",
        &parameters,
    );
}

fn ran_check(stats: &Value) -> bool {
    stats["seconds"]["self-check"].is_number()
}

/// The link must be handed over with one line that tells the difference, also when the verdict is
/// from the cache.
fn expect_handover(folder: &Folder, difference: &str) {
    for is_first in [true, false] {
        let (stats, messages) = folder.succeed(LINK);
        let stats: Value = serde_json::from_str(&stats).unwrap();
        assert_eq!(
            (&stats["handed_over"], ran_check(&stats)),
            (&"self-check".into(), is_first),
            "{stats}"
        );
        let line = "syclink: warning: the stock tools make this link: DPC++ 2031.1.0 fails the \
            self-check: ";
        assert!(
            messages.starts_with(line) && messages.contains(difference),
            "{messages}"
        );
        assert_eq!(messages.lines().count(), 1, "{messages}");
    }
}

#[test]
fn a_sound_toolchain_passes_and_is_checked_once() {
    let folder = folder_with_unknown_release();
    doctor(&folder, "sycl-post-link", "post-link-counting.sh", &[]);
    let link = format!("export SYCLINK_DELEGATE=never; {LINK}; ./app");
    assert!(ran_check(&folder.stats(&link)));
    assert!(!ran_check(&folder.stats(&link)));
    assert_eq!(folder.succeed("cat runs").0, "run\n");

    // The verdict is for these very tools, and for these options.
    assert!(ran_check(&folder.stats(&format!(
        "echo '# upgraded' >> tools/sycl-post-link; {LINK}"
    ))));
    assert!(ran_check(
        &folder.stats(&format!("{LINK} -fsycl-device-code-split=per_kernel"))
    ));
    assert!(!ran_check(
        &folder.stats("syclink --stats - icpx -fsycl main.o k.o")
    ));
}

#[test]
fn a_sound_toolchain_passes_under_every_kind_of_plan() {
    let folder = Folder::new();
    add_compiler(&folder, "icpx", "", &states_release("2031.1.0"));
    let mut option_lists = Vec::from(
        [
            "-fsycl-device-code-split=off",
            "-fsycl-allow-device-image-dependencies -fsycl-device-code-split=per_kernel",
            "-fno-sycl-remove-unused-external-funcs --offload-compress -O0",
            "-fsycl-targets=spir64_x86_64 -fsycl-add-default-spec-consts-image",
            "-fsyclbin",
        ]
        .map(String::from),
    );
    option_lists.push(
        support::target_flags("intel_gpu_pvc,nvidia_gpu_sm_80,amd_gpu_gfx90a")
            .unwrap()
            .join(" "),
    );
    option_lists.push(Release::NEWEST.link_flags().unwrap().join(" "));
    folder.succeed("c++ -c main.cpp");
    for options in option_lists {
        let link = format!(
            "syclink --cache off --delegate never --stats - ./icpx -fsycl -w main.o {options}"
        );
        assert!(ran_check(&folder.stats(&link)), "{options}");
    }
}

#[test]
fn records_for_another_runtime_are_caught() {
    let edits = r"s/(image = type . i16, i8, i8), ptr, ptr/\1/
        s/i16 2(, i8 4(, [^,]*){4}), ptr null, ptr null/i16 3\1/g";
    expect_handover(
        &with_records(edits),
        "its image records have another layout: 80 bytes, where libsycl.so.8 reads 96",
    );
}

#[test]
fn a_new_field_under_the_old_version_is_caught() {
    let edits = r"s/(image = type . i16, i8, i8)/\1, i64/; s/i16 2, i8 4, i8 0/&, i64 0/g";
    expect_handover(
        &with_records(edits),
        "its image records have another layout: malformed",
    );
}

#[test]
fn fields_in_another_order_are_caught() {
    let edits = r"s/(ptr @[^,]*opts.compile[^,]*), (ptr [^,]*)/\2, \1/g";
    expect_handover(
        &with_records(edits),
        "the target, the options or the code are not where syclink puts them",
    );
}

#[test]
fn a_new_version_of_the_records_is_caught() {
    expect_handover(
        &with_records("s/i16 2, i8 4/i16 4, i8 4/g"),
        "has version 4",
    );
}

#[test]
fn an_extra_property_is_caught() {
    let folder = folder_with_unknown_release();
    doctor_properties(&folder, "", "[SYCL/novelty]\nfresh=1|7\n");
    expect_handover(
        &folder,
        "it writes the property `[SYCL/novelty] fresh: 7`, and syclink does not",
    );

    // Where there is no stock link, it is an error.
    for link in [
        "syclink --toolchain ./icpx g++ main.o k.o",
        "syclink link --toolchain ./icpx k.o",
    ] {
        folder.fail(
            &format!("{link} -o out"),
            1,
            "fails the self-check: it writes the property",
        );
        assert!(!folder.path("out").exists());
    }
    folder.fail(
        &format!("SYCLINK_DELEGATE=never {LINK}"),
        1,
        "(self-check), and delegation is set to never",
    );
}

#[test]
fn a_change_in_any_set_is_caught() {
    let sets = [
        "device requirements",
        "devicelib req mask",
        "devicelib metadata",
        "specialization constants",
        "specialization constants default values",
        "kernel param opt",
        "exported symbols",
        "imported symbols",
        "misc properties",
        "assert used",
        "implicit local arg",
        "device globals",
        "virtual functions",
        "registered kernels",
    ];
    let folder = folder_with_unknown_release();
    let link = "syclink --cache off --delegate never ./icpx -fsycl main.o k.o";
    for set in sets {
        doctor_properties(&folder, &format!(r"s#^\[SYCL/{set}\]#[SYCL/renamed]#"), "");
        folder.fail(link, 1, "fails the self-check: it writes the property");
    }
}

#[test]
fn an_early_release_may_lack_a_feature_but_not_add_one() {
    let folder = folder_with_unknown_release();
    doctor_properties(&folder, "/registered/d", "");
    let link = "syclink --cache off --delegate never ./icpx -fsycl main.o k.o";
    folder.fail(
        link,
        1,
        "it does not write the property `[SYCL/registered kernels] registered",
    );
    edit_plan(&folder, &states_release("2025.1.1"));
    folder.succeed(link);
    doctor_properties(&folder, "/registered/d", "[SYCL/old]\nkey=1|1\n");
    folder.fail(link, 1, "it writes the property `[SYCL/old] key: 1`");
}

#[test]
fn another_default_split_is_caught() {
    // The driver leaves `auto` to the tool, and the tool takes that for one image, or for one for
    // each kernel.
    for (default, images) in [("", 3), ("-split=kernel", 20)] {
        let folder = folder();
        let parameters = [("default", default)];
        doctor(
            &folder,
            "sycl-post-link",
            "post-link-default.sh",
            &parameters,
        );
        edit_plan(
            &folder,
            &format!("s/ .-split=auto.//; {}", states_release("2031.1.0")),
        );
        expect_handover(
            &folder,
            &format!("it groups the kernels in another way, into {images} images"),
        );
    }
}

#[test]
fn a_tool_that_fails_is_tried_again() {
    let folder = folder_with_unknown_release();
    doctor(&folder, "sycl-post-link", "post-link-failing.sh", &[]);
    folder.fail(
        &format!("SYCLINK_DELEGATE=never {LINK}"),
        1,
        "its tools cannot link a small module",
    );
    assert!(folder.stats(&format!("touch mended; {LINK}"))["handed_over"].is_null());
}
