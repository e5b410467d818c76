//! What the cache keeps, and what makes it miss.

use crate::*;
use serde_json::json;

#[test]
fn an_edit_costs_only_the_kernels_that_it_touches() {
    let flags = support::target_flags("spir64_x86_64,nvidia_gpu_sm_80").unwrap();
    let folder = Folder::new();
    let relink = |object: &str, change: &str| {
        folder.object(object, "parts/twelve_kernels.cpp", &[&flags[..], &[change.into()]].concat());
        let flags = shlex::try_join(flags.iter().map(String::as_str)).unwrap();
        let jobs = jobs(
            &folder,
            "",
            &format!("icpx -fsycl -fsycl-device-code-split=per_kernel {flags} {object} -o {object}.app"),
        );
        assert_eq!(folder.succeed(&format!("./{object}.app")).0, "ok\n");
        jobs
    };
    assert_eq!(relink("k.o", "-O2"), 2 * KERNELS);
    assert_eq!(folder.succeed("cp k.o.app cold").1, "");
    assert_eq!(relink("k.o", "-O2"), 0);
    folder.succeed("cmp cold k.o.app");
    // These come from sources of other names, too.
    assert_eq!(relink("edited.o", "-DEDIT"), 2);
    assert_eq!(relink("longer.o", "-DINSERT"), 2);
}

#[test]
fn the_command_and_its_variables_count() {
    let folder = folder_with_back_end("");
    assert_eq!([jobs(&folder, "", GPU), jobs(&folder, "UNRELATED=1", GPU)], [KERNELS, 0]);
    assert_eq!(jobs(&folder, "IGC_ForceOCLSIMDWidth=16", GPU), KERNELS);
    assert_eq!(jobs(&folder, "", &format!("{GPU} -O0")), KERNELS);
    let with_file = format!("{GPU} -Xs @options");
    for (content, expected) in [("a", KERNELS), ("a", 0), ("b", KERNELS)] {
        assert_eq!(jobs(&folder, &format!("echo {content} > options;"), &with_file), expected);
    }
    assert_eq!(jobs(&folder, "SYCLINK_CACHE=off", GPU), KERNELS);
}

#[test]
fn a_request_for_dumps_is_always_met_in_the_users_folder() {
    let folder = folder_with_back_end("test -s \"$input\"; echo >> dump");
    assert_eq!([(); 2].map(|()| jobs(&folder, "IGC_ShaderDumpEnable=1", GPU)), [KERNELS; 2]);
    assert_eq!(folder.succeed("wc -l < dump").0, "24\n");
}

#[test]
fn compression_and_delegated_images_are_kept() {
    let folder = folder_with_back_end("seq 20000 > \"$output\"");
    let hits = |command: &str| link(&folder, "", command).0["cache_hits"].take();
    let compressed = format!("{GPU} --offload-compress");
    assert_eq!(hits(&format!("{compressed} -o cold"))["compression"], Value::Null);
    assert_eq!(hits(&format!("{compressed} -o warm"))["compression"], KERNELS);

    folder.object("main.o", "esimd.cpp", &[""; 0]);
    assert_eq!(hits("icpx -fsycl -shared main.o -o cold.so")["delegated"], Value::Null);
    assert_eq!(hits("icpx -fsycl -shared main.o -o warm.so")["delegated"], 1);
    folder.succeed("cmp cold warm; cmp cold.so warm.so");
}

#[test]
fn the_plan_is_kept_until_the_toolchain_changes() {
    let folder = Folder::new();
    folder.succeed("icpx -fsycl -c main.cpp; mkdir tools; touch icpx.cfg");
    let command = "icpx -fsycl -Btools main.o";
    let is_recalled = |settings: &str| {
        link(&folder, &format!("export ICPXCFG=icpx.cfg; {settings}"), command).0["cache_hits"]["plan"] == 1
    };
    // A plan is not kept while something that it depends on has just changed.
    let settle = || assert!((0..100).any(|_| is_recalled("sleep 0.2;")));
    settle();
    assert!(!is_recalled("LIBRARY_PATH=/usr"));
    folder.succeed("echo -Wl,-Map=map > icpx.cfg");
    assert!(!is_recalled("") && folder.path("map").exists());
    settle();
    folder.script("tools/ld", "echo 'another linker' >&2; exit 1");
    folder.fail(&format!("{OWN} export ICPXCFG=icpx.cfg; syclink {command}"), 1, "another linker");
}

#[test]
fn the_folder_is_managed_and_keeps_to_its_limit() {
    let folder = folder_with_back_end("seq 20000 > \"$output\"");
    let figure = |name: &str| {
        let (text, _) = folder.succeed("syclink --cache 'my cache' cache stats");
        text.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim().to_owned()
    };
    let kilobytes = || figure("size").strip_suffix(" kB").unwrap().parse::<f64>().unwrap();
    assert_eq!([figure("entries"), figure("limit"), figure("folder")], ["0", "5.0 GB", "my cache"]);
    let (stats, _) = link(&folder, "SYCLINK_CACHE_SIZE=900kB", &format!("--cache 'my cache' {GPU}"));
    assert_eq!((&stats["back_end_jobs"], &stats["cluster_jobs"]), (&json!(KERNELS), &json!({})));
    assert!((500.0..=900.0).contains(&kilobytes()));
    folder.succeed("SYCLINK_CACHE='my cache' syclink --cache-size 300kB cache prune");
    assert!((100.0..=300.0).contains(&kilobytes()));
    folder.succeed(
        "touch 'my cache/mine'; syclink --cache 'my cache' cache clear; test -e 'my cache/mine'; test ! -e home",
    );
    assert_eq!(figure("entries"), "0");
    folder.fail("syclink --cache off cache stats", 1, "the cache is off");
    folder.fail("syclink --cache ftp://host/x cache stats", 2, "'ftp' is not one of");
    folder.fail("SYCLINK_CACHE_SIZE=lots syclink cache stats", 2, "lots");
}
