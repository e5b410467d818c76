//! What the program does around a link: options, reports, exit status, and standing in for another
//! program.

#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};
use support::shell::Folder;

#[test]
fn help_version_and_wrong_usage() {
    let folder = Folder::new();
    assert!(
        folder
            .succeed("syclink --help")
            .0
            .contains("SYCLINK_THREADS")
    );
    assert_eq!(
        folder.succeed("syclink --version").0,
        concat!("syclink ", env!("CARGO_PKG_VERSION"), "\n")
    );
    folder.fail("syclink", 2, "Usage");
    folder.fail("syclink --fast icpx", 2, "--fast");
    folder.fail("syclink --threads 0 icpx", 2, "--threads");
    folder.fail("syclink --device-opt-level=4 icpx", 2, "--device-opt-level");
    folder.fail("SYCLINK_DELEGATE=often syclink icpx", 2, "often");
    folder.fail("syclink ./absent -fsycl main.cpp", 1, "./absent");
}

#[test]
fn other_commands_run_unchanged_and_silently() {
    let folder = Folder::new();
    let never = "SYCLINK_THREADS= SYCLINK_DELEGATE=never syclink --time";
    assert_eq!(
        folder.succeed(&format!("{never} icpx -fsycl -c main.cpp; test -f main.o")),
        Default::default()
    );
    assert_eq!(
        folder.succeed(&format!("c++ -c main.cpp; {never} icpx main.o; ./a.out")),
        Default::default()
    );
    assert_eq!(
        folder.succeed(&format!("{never} icpx -fsycl --version")),
        folder.succeed("icpx -fsycl --version")
    );
    folder.fail(&format!("{never} sh -c 'echo mine >&2; exit 7'"), 7, "mine");
}

#[test]
fn reports_statistics_and_times() {
    let folder = Folder::new();
    let stats = folder.stats("syclink --threads=1 --stats - icpx -fsycl main.cpp");
    assert_eq!([&stats["images"], &stats["host_links"]], [1, 1]);
    assert_eq!(
        [&stats["delegations"], &stats["handed_over"]],
        [&json!({}), &Value::Null]
    );
    assert!(stats["image_bytes"].as_u64() > Some(0));
    assert!(
        ["plan", "compile", "host link", "total"]
            .iter()
            .all(|phase| stats["seconds"][phase].is_f64())
    );

    let (stdout, table) =
        folder.succeed("SYCLINK_TIME=1 syclink icpx -fsycl -fsycl-link main.cpp -o device.o");
    assert!(
        stdout.is_empty() && table.ends_with(" ms  total\n") && !table.contains("host link"),
        "{table}"
    );
}

#[test]
fn a_trace_has_the_phases_and_the_steps_within_them() {
    let trace = Folder::new().stats("syclink --trace - icpx -fsycl main.cpp");
    let interval = |name: &str| {
        let events = trace["traceEvents"].as_array().unwrap();
        let [start, end] = ["B", "E"].map(|kind| {
            let event = events
                .iter()
                .find(|event| event["name"] == name && event["ph"] == kind);
            event.unwrap()["ts"].as_f64().unwrap()
        });
        start..end
    };
    assert!(interval("emit").contains(&interval("assemble image").start));
    assert!(interval("emit").end <= interval("host link").start);
}

#[test]
fn a_handover_is_explained_and_counted_or_refused() {
    let folder = Folder::new();
    let link = "icpx -fsycl -save-temps main.cpp -o app";
    folder.fail(
        &format!("syclink --delegate never {link}"),
        1,
        "-save-temps",
    );
    let (_, message) = folder.succeed(&format!(
        "test ! -e app; syclink --stats stats.json {link}; ./app"
    ));
    assert_eq!(
        message,
        "syclink: warning: the stock tools make this link: the command has -save-temps\n"
    );
    let stats = folder.stats("cat stats.json");
    assert_eq!(
        [&stats["delegations"], &stats["handed_over"]],
        [&json!({"save-temps": 1}), &json!("save-temps")]
    );
}

#[test]
fn only_a_device_link_is_handed_over_for_its_encoding() {
    let folder = Folder::new();
    folder.succeed(r"printf -- 'main.cpp -o caf\351' > latin.rsp");
    assert_eq!(
        folder.succeed("syclink --delegate never icpx @latin.rsp"),
        Default::default()
    );
    assert_eq!(
        folder.stats("syclink --stats - icpx -fsycl @latin.rsp")["handed_over"],
        "encoding"
    );
}

#[test]
fn a_verbose_link_shows_the_linkers_line() {
    let (_, messages) = Folder::new().succeed("syclink icpx -fsycl -v main.cpp");
    assert!(
        messages.contains("Target: ") && messages.lines().any(|line| line.contains(" -lsycl ")),
        "{messages}"
    );
}

#[test]
fn the_linkers_status_comes_through() {
    let folder = Folder::new();
    folder.script("linker", "echo refused >&2; exit 5");
    folder.fail(
        "syclink icpx -fsycl main.cpp --ld-path=./linker",
        5,
        "refused",
    );
}

#[test]
fn an_interrupt_ends_the_linker_and_keeps_the_earlier_output() {
    let folder = Folder::new();
    folder.script("linker", "kill -INT $PPID; exec sleep 600");
    folder.write("app", "earlier");
    let script = "syclink icpx -fsycl main.cpp --ld-path=./linker -o app || echo $?; cat app";
    assert_eq!(folder.succeed(script).0, "130\nearlier\n");
}

#[test]
fn a_wrong_forecast_costs_a_second_host_link() {
    let folder = Folder::new();
    folder.succeed("echo '__attribute__((sycl_device)) int f() { return 1; }' > f.cpp");
    folder.succeed("icpx -fsycl -c main.cpp f.cpp; ar rc libf.a f.o");
    let host_links = |flag| {
        folder.stats(&format!(
            "syclink --stats - icpx -fsycl main.o {flag} libf.a"
        ))["host_links"]
            .take()
    };
    assert_eq!(
        // The prediction does not evaluate expressions.
        ["", "-Wl,--defsym,g=_Z1fv", "-Wl,--defsym,g=_Z1fv+1"].map(host_links),
        [1, 1, 2]
    );
}

#[test]
fn the_dependency_file_names_only_files_that_last() {
    let folder = Folder::new();
    folder.succeed("icpx -fsycl -c main.cpp");
    for linker in ["bfd", "lld", "mold"] {
        folder.succeed(&format!(
            "syclink icpx -fsycl main.o -fuse-ld={linker} -Wl,--dependency-file=app.d -o app"
        ));
        let (rules, _) = folder.succeed("cat app.d");
        assert!(
            rules.starts_with("app:")
                && rules.contains("\nmain.o:\n")
                && !rules.contains("temporary"),
            "{linker}: {rules}"
        );
    }
}

#[test]
fn stands_in_for_the_linker_wrapper() {
    let folder = Folder::new();
    folder.write(
        "main.cpp",
        "int run_kernel(int); int main() { return run_kernel(7) != 21; }",
    );
    folder.succeed(
        "mkdir bin
        ln -s \"$SYCLINK\" bin/clang-linker-wrapper
        icpx -fsycl -c \"$CASES/parts/kernel.cpp\" \"$CASES/parts/triple.cpp\" main.cpp
        icpx -fsycl --offload-new-driver -c \"$CASES/parts/triple.cpp\" -o new.o
        ar rc libk.a kernel.o",
    );
    let stand_in = "SYCLINK_STATS=- icpx -fsycl --offload-new-driver -Bbin";
    for flags in [
        "",
        "-g -O2 --offload-compress -Xs -cl-mad-enable -fsycl-allow-device-image-dependencies",
    ] {
        let stats = folder.stats(&format!(
            "SYCLINK_DELEGATE=never {stand_in} {flags} main.o new.o libk.a -o app"
        ));
        assert_eq!(stats["host_links"], 1);
        folder.succeed(&format!(
            "./app
            icpx -fsycl {flags} main.o triple.o kernel.o -o stock
            syclink diff app stock"
        ));
    }
    let stats = folder.stats(&format!(
        "{stand_in} -fsycl-link kernel.o new.o -o device.o"
    ));
    assert_eq!([&stats["images"], &stats["host_links"]], [1, 0]);
    let stats = folder.stats(&format!(
        "{stand_in} -save-temps new.o main.o kernel.o -o kept; test -s kept"
    ));
    assert_eq!(stats["handed_over"], "unknown-option");
    folder.fail(
        "SYCLINK_DELEGATE=never bin/clang-linker-wrapper --linker-path=ld --sycl-fast",
        1,
        "has --sycl-fast",
    );
}
