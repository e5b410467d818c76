//! `syclink doctor`.

use crate::*;

/// The text after a label of the report.
fn field<'a>(report: &'a str, label: &str) -> &'a str {
    let line = report
        .lines()
        .find_map(|line| line.strip_prefix(label)?.strip_prefix("  "));
    line.unwrap_or_else(|| panic!("no {label} in:\n{report}"))
        .trim_start()
}

#[test]
fn it_names_each_part_of_the_toolchain() {
    let folder = Folder::new();
    let (report, messages) = folder.succeed("syclink doctor");
    assert_eq!(messages, "");
    assert_eq!(
        field(&report, "compiler"),
        folder.succeed("command -v icpx").0.trim_end()
    );
    assert!(
        field(&report, "release").ends_with("; tested with syclink"),
        "{report}"
    );
    assert!(
        field(&report, "runtime").starts_with("libsycl.so.8 (/"),
        "{report}"
    );
    assert!(
        field(&report, "ocloc").contains(folder.succeed("ocloc --version").0.trim_end()),
        "{report}"
    );
    assert!(field(&report, "host linker").contains("GNU ld"), "{report}");
    assert!(
        field(&report, "cache").contains("/home/syclink"),
        "{report}"
    );
    assert_eq!(
        (field(&report, "self-check"), field(&report, "verdict")),
        ("passed", "syclink links for this toolchain")
    );

    let (report, _) = folder.succeed(&format!(
        "syclink doctor --runtime {}",
        Release::NEWEST.prefix().unwrap()
    ));
    assert!(
        field(&report, "runtime").ends_with("with image records of 80 bytes"),
        "{report}"
    );
}

#[test]
fn it_tells_what_is_wrong() {
    let folder = Folder::new();
    let (report, _) = folder.succeed("PATH=/usr/bin:/bin; syclink doctor || echo status  $?");
    assert!(
        field(&report, "verdict").contains("icpx: not on PATH") && report.ends_with("status 1\n"),
        "{report}"
    );

    add_compiler(
        &folder,
        "icpx",
        "",
        &format!("s/ .-split=auto.//; {}", states_release("2031.1.0")),
    );
    let (report, _) = folder.succeed("syclink doctor --toolchain ./icpx || echo status $?");
    assert!(
        field(&report, "self-check").starts_with("failed: it groups the kernels in another way"),
        "{report}"
    );
    assert!(
        field(&report, "verdict").starts_with("links are handed over")
            && report.ends_with("status 1\n"),
        "{report}"
    );
}

#[test]
fn it_prints_no_secret() {
    let folder = Folder::new();
    let secrets =
        "AWS_SECRET_ACCESS_KEY=hidden AWS_SESSION_TOKEN=hidden SYCLINK_DEVICE_FLAGS=-Dhidden";
    let doctor = |url| {
        folder
            .succeed(&format!(
                "{secrets} SYCLINK_CACHE='{url}' syclink doctor 2>&1 || true"
            ))
            .0
    };
    let report = doctor("http://hidden:hidden@127.0.0.1:1/hidden");
    assert!(
        field(&report, "cache").ends_with("shared on http://127.0.0.1:1")
            && !report.contains("hidden"),
        "{report}"
    );
    for invalid in [
        "http://hidden:hidden@127.0.0.1:1/?hidden",
        "http://user:hidden/@127.0.0.1",
    ] {
        let message = doctor(invalid);
        assert!(
            message.contains("invalid value for '--cache'") && !message.contains("hidden"),
            "{message}"
        );
    }
}
