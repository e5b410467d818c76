//! Lists of devices, which are compiled one device at a time, and why jobs run.

use crate::*;
use serde_json::json;
use syclink_formats::fat_binary;

fn one_kernel() -> Folder {
    let folder = Folder::new();
    folder.write("k.cpp", &kernel("First", 1));
    folder.succeed(COMPILE);
    folder
}

const COMPILE: &str = "icpx -fsycl -fsycl-targets=spir64_gen -fsycl-device-only -c k.cpp -o k.bc";

fn kernel(name: &str, value: u32) -> String {
    format!(
        "template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) {{ body(); }}
        void run{name}(int *out) {{ launch<class {name}>([=] {{ *out = {value}; }}); }}"
    )
}

fn link_for(options: &str) -> String {
    format!("link k.bc -o device.o --back-end-options '{options}'")
}

#[test]
fn the_fat_binary_is_that_of_ocloc() {
    let folder = one_kernel();
    // The compiler adds this by itself wherever pvc is in the list.
    let for_pvc = "-device_options pvc -ze-intel-enable-auto-large-GRF-mode";
    for (options, expected_jobs) in [
        ("-device bmg,pvc,dg2", 3),
        ("-device pvc,xe-lpg -options -cl-fast-relaxed-math", 2),
        (
            "-device 20.1.0,pvc,dg2 -device_options dg2,20.1.0 -cl-opt-disable",
            3,
        ),
        // These name one device twice, and a range.
        ("-device pvc,dg2,ats-m150", 1),
        ("-device pvc:pvc", 1),
    ] {
        let (stats, _) = link(&folder, "export SYCLINK_CACHE=off;", &link_for(options));
        assert_eq!(stats["back_end_jobs"], expected_jobs, "{options}");
        folder.succeed("rm -rf images; syclink extract device.o -o images; cp images/*.bin ours");
        let ours = std::fs::read(folder.path("ours")).unwrap();
        std::fs::write(folder.path("k.spv"), fat_binary::spirv(&ours).unwrap()).unwrap();
        let added = if options.contains(':') { "" } else { for_pvc };
        folder.succeed(&format!(
            "ocloc -output theirs -file k.spv -output_no_suffix -spirv_input {added} {options}
            cmp ours theirs"
        ));
    }
}

#[test]
fn each_job_has_its_reason() {
    let folder = one_kernel();
    let misses = |settings: &str, options: &str| {
        let (mut stats, messages) = link(&folder, settings, &link_for(options));
        assert_eq!(messages, "");
        stats["back_end_misses"].take()
    };
    assert_eq!(misses("", "-device bmg,dg2"), json!({"new-kernel": 2}));
    assert_eq!(misses("", "-device dg2,bmg"), json!({}));
    assert_eq!(misses("", "-device bmg,pvc,dg2"), json!({"new-device": 1}));
    let for_one = "-device bmg,dg2 -device_options dg2 -cl-opt-disable";
    assert_eq!(misses("", for_one), json!({"other-options": 1}));
    assert_eq!(
        misses("SYCLINK_CACHE=off", "-device bmg"),
        json!({"uncached": 1})
    );

    folder.write("k.cpp", &kernel("First", 2));
    folder.succeed(COMPILE);
    let (_, messages) = link(&folder, "SYCLINK_EXPLAIN_CACHE=1", &link_for("-device bmg"));
    assert!(
        messages.starts_with("syclink: note: changed-code: the bmg image of '")
            && messages.contains("First"),
        "{messages}"
    );
    folder.install("bin/ocloc", "ocloc-copy.sh", &[]);
    assert_eq!(misses("", "-device bmg"), json!({"other-back-end": 1}));
}

#[test]
fn an_unknown_device_is_for_ocloc_to_report() {
    let command = format!("syclink {}", link_for("-device bmg,abacus"));
    one_kernel().fail(&command, 1, "abacus");
}

#[test]
fn verify_catches_a_doctored_image() {
    let folder = Folder::new();
    folder.write("k.cpp", &kernel("First", 12345));
    let link = "syclink --verify icpx -fsycl -fsycl-targets=intel_gpu_bmg_g21 -shared k.o -o k.so";
    let (real, note) = folder.succeed(&format!(
        "icpx -fsycl -fsycl-targets=intel_gpu_bmg_g21 -fPIC -c k.cpp; {link}; rm k.so; command -v ocloc"
    ));
    assert!(
        note.ends_with(": 1 same, 0 different, 0 not provable\n"),
        "{note}"
    );

    folder.install(
        "bin/ocloc",
        "ocloc-doctoring.sh",
        &[("real", real.trim_end())],
    );
    let (_, message) = folder.succeed(&format!("{OWN} fails {link}; test ! -e k.so"));
    for part in [
        ": 0 same, 1 different, 0 not provable\n",
        "k.so: --verify finds other code than the stock link's in:\n  'runFirst(int*)::First' for bmg-g21\n",
        ", i32 12345\n+ ",
        ", i32 12346\n",
    ] {
        assert!(message.contains(part), "{message}");
    }
}
