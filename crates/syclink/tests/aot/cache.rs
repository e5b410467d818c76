//! What the cache keeps, and what makes it miss.

use crate::*;
use serde_json::json;

#[test]
fn an_edit_costs_only_the_kernels_that_it_touches() {
    let flags = support::target_flags("spir64_x86_64,nvidia_gpu_sm_80").unwrap();
    let folder = Folder::new();
    let relink = |object: &str, change: &str| {
        folder.object(
            object,
            "parts/twelve_kernels.cpp",
            &[&flags[..], &[change.into()]].concat(),
        );
        let flags = shlex::try_join(flags.iter().map(String::as_str)).unwrap();
        let jobs = jobs(
            &folder,
            "",
            &format!(
                "icpx -fsycl -fsycl-device-code-split=per_kernel {flags} {object} -o {object}.app"
            ),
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
    let folder = folder_with_back_end("ocloc-copy.sh");
    assert_eq!(jobs(&folder, "", GPU), KERNELS);
    assert_eq!(jobs(&folder, "UNRELATED=1", GPU), 0);
    assert_eq!(jobs(&folder, "IGC_ForceOCLSIMDWidth=16", GPU), KERNELS);
    assert_eq!(jobs(&folder, "", &format!("{GPU} -O0")), KERNELS);
    let with_file = format!("{GPU} -Xs @options");
    for (content, expected) in [("a", KERNELS), ("a", 0), ("b", KERNELS)] {
        assert_eq!(
            jobs(&folder, &format!("echo {content} > options;"), &with_file),
            expected
        );
    }
    assert_eq!(jobs(&folder, "SYCLINK_CACHE=off", GPU), KERNELS);
}

#[test]
fn a_request_for_dumps_is_always_met_in_the_users_folder() {
    let folder = folder_with_back_end("ocloc-dump.sh");
    for _ in 0..2 {
        assert_eq!(jobs(&folder, "IGC_ShaderDumpEnable=1", GPU), KERNELS);
    }
    assert_eq!(folder.succeed("wc -l < dump").0, "24\n");
}

#[test]
fn compression_and_delegated_images_are_kept() {
    let folder = folder_with_large_outputs(20_000);
    let hits = |command: &str| link(&folder, "", command).0["cache_hits"].take();
    let compressed = format!("{GPU} --offload-compress");
    assert_eq!(
        hits(&format!("{compressed} -o cold"))["compression"],
        Value::Null
    );
    assert_eq!(
        hits(&format!("{compressed} -o warm"))["compression"],
        KERNELS
    );

    folder.object("main.o", "esimd.cpp", &[""; 0]);
    assert_eq!(
        hits("icpx -fsycl -shared main.o -o cold.so")["delegated"],
        Value::Null
    );
    assert_eq!(
        hits("icpx -fsycl -shared main.o -o warm.so")["delegated"],
        1
    );
    folder.succeed("cmp cold warm; cmp cold.so warm.so");
}

#[test]
fn a_kept_plan_only_gives_a_head_start() {
    let folder = Folder::new();
    folder.succeed(
        "icpx -fsycl -c main.cpp
        mkdir tools
        touch icpx.cfg
        echo @icpx.cfg > outer.cfg",
    );
    let settings = "export ICPXCFG=outer.cfg;";
    let run = |more: &str| {
        link(
            &folder,
            &format!("{settings} {more}"),
            "icpx -fsycl -Btools main.o",
        )
    };
    assert_eq!(run("").0["cache_hits"]["plan"], Value::Null);
    assert_eq!(run("JOB_NUMBER=7").0["cache_hits"]["plan"], 1);

    let (stats, messages) = run("echo -Wl,-Map=map -Wno-such-warning -Iunused > icpx.cfg;");
    assert!(
        folder.path("map").exists() && stats["host_links"] == 1 && messages.lines().count() <= 1,
        "{messages}"
    );
    folder.script("tools/ld", "echo 'another linker' >&2; exit 1");
    folder.fail(
        &format!("{settings} syclink icpx -fsycl -Btools main.o"),
        1,
        "another linker",
    );
    folder.succeed("rm tools/ld");
    run("");
}

#[test]
fn a_back_end_sees_only_what_its_key_covers() {
    let folder = folder_with_back_end("ocloc-environment.sh");
    let link = |settings: &str| {
        let jobs = jobs(&folder, settings, GPU);
        let (seen, _) = folder
            .succeed("grep -ao 'NEO_OCLOC_Key=.\\|UNRELATED=\\|from the file' a.out | sort -u");
        (jobs, seen)
    };
    assert_eq!(link("UNRELATED=1"), (KERNELS, "".into()));
    assert_eq!(
        link("UNRELATED=2 TERM=other CI_JOB_ID=7 PATH=$PATH:/more"),
        (0, "".into())
    );
    assert_eq!(
        link("NEO_OCLOC_Key=1"),
        (KERNELS, "NEO_OCLOC_Key=1\n".into())
    );
    assert_eq!(
        link("echo from the file > cl.cfg;"),
        (KERNELS, "from the file\n".into())
    );
}

#[test]
fn a_script_that_could_run_anything_is_not_cached() {
    let folder = folder_with_back_end("ocloc-any-tool.sh");
    for tool in ["date", "uname", "uname"] {
        assert_eq!(jobs(&folder, &format!("TOOL={tool}"), GPU), KERNELS);
    }
    folder.succeed("grep -qa Linux a.out");
}

#[test]
fn a_read_only_folder_does_not_change() {
    let folder = folder_with_back_end("ocloc-copy.sh");
    let state = "find team -printf '%p %s %T@\\n' | sort";
    assert_eq!(jobs(&folder, "SYCLINK_CACHE=team", GPU), KERNELS);
    let before = folder.succeed(state);
    let reader = "SYCLINK_CACHE=team SYCLINK_CACHE_READ_ONLY=1 SYCLINK_CACHE_SIZE=1kB";
    assert_eq!(jobs(&folder, reader, GPU), 0);
    assert_eq!(jobs(&folder, reader, &format!("{GPU} -O0")), KERNELS);
    folder.fail(
        &format!("{reader} syclink cache clear"),
        1,
        "the cache is read-only",
    );
    assert_eq!(folder.succeed(state), before);
}

#[test]
fn the_folder_is_managed_and_keeps_to_its_limit() {
    let folder = folder_with_large_outputs(20_000);
    let figure = |name: &str| {
        let (text, _) = folder.succeed("syclink --cache 'my cache' cache stats");
        text.lines()
            .find_map(|line| line.strip_prefix(name))
            .unwrap()
            .trim()
            .to_owned()
    };
    let kilobytes = || {
        figure("size")
            .strip_suffix(" kB")
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    assert_eq!(
        [figure("entries"), figure("limit"), figure("folder")],
        ["0", "5.0 GB", "my cache"]
    );
    let (stats, _) = link(
        &folder,
        "SYCLINK_CACHE_SIZE=900kB",
        &format!("--cache 'my cache' {GPU}"),
    );
    assert_eq!(
        (&stats["back_end_jobs"], &stats["cluster_jobs"]),
        (&json!(KERNELS), &json!({}))
    );
    assert!((500.0..=900.0).contains(&kilobytes()));
    folder.succeed("SYCLINK_CACHE='my cache' syclink --cache-size 300kB cache prune");
    assert!((100.0..=300.0).contains(&kilobytes()));
    folder.succeed(
        "touch 'my cache/mine'
        syclink --cache 'my cache' cache clear
        test -e 'my cache/mine'
        test ! -e home",
    );
    assert_eq!(figure("entries"), "0");
    folder.fail("syclink --cache off cache stats", 1, "the cache is off");
    folder.fail(
        "syclink --cache ftp://host/x cache stats",
        2,
        "a URL must start with s3://",
    );
    folder.fail("SYCLINK_CACHE_SIZE=lots syclink cache stats", 2, "lots");
}
