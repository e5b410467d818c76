//! Machine code: its resources beside what the vendors' tools say, and its comparison.

use crate::support::target_flags;
use crate::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const KERNELS: usize = 5;
const INTEL: &str = "intel_gpu_bmg_g21";
const NVIDIA: &str = "nvidia_gpu_sm_80";
const AMD: &str = "amd_gpu_gfx90a";

/// What a tool says of each kernel, by its symbol.
type Facts = BTreeMap<String, BTreeMap<String, u64>>;

/// Adds `NAME.o`, and gives the command that links it into `NAME.so`.
fn prepare(folder: &Folder, name: &str, target: &str, extra: &[&str]) -> String {
    let mut flags = target_flags(target).unwrap();
    let link = format!(
        "icpx -fsycl -shared {} {name}.o -o {name}.so",
        flags.join(" ")
    );
    flags.extend(extra.iter().map(|&flag| flag.to_owned()));
    folder.object("resources.o", "parts/resources.cpp", &flags);
    folder.succeed(&format!("mv resources.o {name}.o"));
    link
}

/// The resources of each kernel for one device, as the JSON has them.
fn resources(folder: &Folder, file: &str, device: &str) -> BTreeMap<String, Value> {
    let document = folder.stats(&format!("syclink inspect --json {file}"));
    let mut found = BTreeMap::new();
    for image in document["images"].as_array().unwrap() {
        for kernel in image["kernels"].as_array().unwrap() {
            let mut all = kernel["resources"].as_array().unwrap().iter();
            let own = all.find(|resources| resources["device"] == device).unwrap();
            found.insert(kernel["name"].as_str().unwrap().into(), own.clone());
        }
    }
    // The same must hold for an image by itself.
    if file.ends_with(".so") {
        folder.succeed(&format!(
            "syclink extract {file} -o alone; mv alone/0-*.bin image; rm -r alone"
        ));
        assert_eq!(resources(folder, "image", device), found);
    }
    // For NVIDIA and AMD, the compiler adds a copy of each kernel that takes a global offset.
    found.retain(|name, _| !name.ends_with("_with_offset"));
    assert_eq!(found.len(), KERNELS);
    assert!(
        found["_ZTS5Grows"]["spills"].as_u64() > Some(0),
        "{found:?}"
    );
    assert!(found["_ZTS7Private"]["private_bytes"].as_u64() >= Some(12000));
    assert_eq!(found["_ZTS5Local"]["local_bytes"], 1024);
    found
}

/// The numbers in YAML that has a list of kernels. `item` starts the line that starts one.
fn numbers_in_yaml(text: &str, item: &str, name_key: &str) -> Facts {
    let mut facts = Facts::new();
    for kernel in text.split(item).skip(1) {
        let pairs = kernel.lines().filter_map(|line| line.split_once(':'));
        let pairs = BTreeMap::from_iter(pairs.map(|(key, value)| (key.trim(), value.trim())));
        let numbers = pairs
            .iter()
            .filter_map(|(&key, value)| Some((key.into(), value.parse().ok()?)));
        facts
            .entry(pairs[name_key].into())
            .or_default()
            .extend(numbers);
    }
    facts
}

/// The size of a section or a symbol, in the output of `llvm-size -A` or `llvm-nm -P -t d`.
fn size_in(listing: &str, name: &str, column: usize) -> u64 {
    let mut rows = listing
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()));
    rows.find(|row| row.first() == Some(&name)).unwrap()[column]
        .parse()
        .unwrap()
}

#[test]
fn intel_resources_are_those_of_ocloc() {
    let folder = Folder::new();
    let link = prepare(&folder, "k", "spir64_gen", &["-DSPILL"]);
    for (linker, devices, member, device) in [
        ("", "dg2-g10", "", "dg2-g10"),
        ("syclink", "bmg,pvc", "64.bmg", "bmg-g21"),
        ("syclink", "bmg,pvc", "64.12.60.7", "pvc"),
    ] {
        let unpack = match member {
            "" => "cp images/*.bin zebin".into(),
            _ => format!("ar p images/*.bin {member} > zebin"),
        };
        let (sections, _) = folder.succeed(&format!(
            "rm -rf images dump
            SYCLINK_CACHE=$HERE/cache {linker} {link} --offload-compress -Xs '-device {devices}' > log
            syclink extract k.so -o images
            {unpack}
            ocloc disasm -file zebin -dump dump -device {device} > log
            llvm-size -A zebin"
        ));
        let description = std::fs::read_to_string(folder.path("dump/.ze_info")).unwrap();
        let facts = numbers_in_yaml(&description, "\n  - ", "name");
        for (name, ours) in resources(&folder, "k.so", device) {
            let fact = |key: &str| facts[&name].get(key).copied().unwrap_or(0);
            let theirs = json!({
                "device": device,
                "code_bytes": size_in(&sections, &format!(".text.{name}"), 1),
                "simd_width": fact("simd_size"),
                "registers": fact("grf_count"),
                "spills": fact("spill_size"),
                "spill_unit": "bytes",
                "private_bytes": fact("private_size"),
                "local_bytes": fact("slm_size"),
            });
            assert_eq!(ours, theirs, "{name}");
        }
    }
}

/// Each number in the output of `ptxas -v`, by the words after it.
fn numbers_of_ptxas(text: &str) -> Facts {
    let mut facts = Facts::new();
    for kernel in text.split("Compiling entry function '").skip(1) {
        let (name, rest) = kernel.split_once('\'').unwrap();
        let own = facts.entry(name.into()).or_default();
        for phrase in rest.split([',', '\n', ':']) {
            let phrase = phrase.trim().trim_start_matches("Used ");
            if let Some((number, what)) = phrase.split_once(' ')
                && let Ok(number) = number.parse()
            {
                own.entry(what.into()).or_insert(number);
            }
        }
    }
    facts
}

#[test]
fn nvidia_resources_are_those_of_ptxas() {
    let folder = Folder::new();
    let compress = "-Xcuda-fatbinary --compress-all -Xcuda-fatbinary --compress-mode";
    for (linker, device, options) in [
        ("", "sm_80", String::new()),
        ("syclink", "sm_90", String::new()),
        ("syclink", "sm_80", format!("{compress}=speed")),
        ("syclink", "sm_80", format!("{compress}=size")),
    ] {
        let link = prepare(&folder, "k", &format!("nvidia_gpu_{device}"), &["-DSPILL"]);
        let (_, printed) =
            folder.succeed(&format!("{linker} {link} -Xcuda-ptxas --verbose {options}"));
        assert_eq!(
            printed.contains("1 kernel spills registers: 'Grows'"),
            !linker.is_empty()
        );
        let facts = numbers_of_ptxas(&printed);
        for (name, ours) in resources(&folder, "k.so", device) {
            let fact = |key: &str| facts[&name].get(key).copied().unwrap_or(0);
            // Each of these instructions moves one float.
            let spills = (fact("bytes spill stores") + fact("bytes spill loads")) / 4;
            let keys = ["registers", "spills", "private_bytes", "local_bytes"];
            let theirs = [
                fact("registers"),
                spills,
                fact("bytes stack frame"),
                fact("bytes smem"),
            ];
            assert_eq!(
                keys.map(|key| ours[key].as_u64().unwrap()),
                theirs,
                "{name} {options}"
            );
        }
    }
}

#[test]
fn amd_resources_are_those_of_the_notes() {
    let folder = Folder::new();
    let link = prepare(&folder, "k", AMD, &["-DSPILL"]);
    for linker in ["", "syclink"] {
        let (notes, _) = folder.succeed(&format!(
            "{linker} {link}
            syclink extract k.so -o images
            $(icpx -print-prog-name=clang-offload-bundler) --unbundle --type=o \
            --targets=hipv4-amdgcn-amd-amdhsa--gfx90a --input=images/0-amdgcn.bin --output=code
            llvm-readelf --notes code"
        ));
        let (symbols, _) = folder.succeed("llvm-nm -P -t d code");
        let facts = numbers_in_yaml(&notes, "\n  - .", ".name");
        for (name, ours) in resources(&folder, "k.so", "gfx90a") {
            let facts = &facts[&name];
            let theirs = json!({
                "device": "gfx90a",
                "code_bytes": size_in(&symbols, &name, 3),
                "simd_width": facts[".wavefront_size"],
                "registers": facts[".vgpr_count"],
                "spills": facts[".vgpr_spill_count"] + facts[".sgpr_spill_count"],
                "spill_unit": "registers",
                "private_bytes": facts[".private_segment_fixed_size"],
                "local_bytes": facts[".group_segment_fixed_size"],
            });
            assert_eq!(ours, theirs, "{name}");
        }
    }
}

/// The last word of each row that starts with `change`, sorted.
fn listed<'t>(report: &'t str, change: &str) -> Vec<&'t str> {
    let rows = report
        .lines()
        .filter(|line| line.trim_start().starts_with(change));
    let mut names = Vec::from_iter(rows.filter_map(|row| row.split(' ').next_back()));
    names.sort();
    names
}

#[test]
fn an_edit_changes_only_the_machine_code_that_it_reaches() {
    // Only Intel's GPUs keep the SPIR-V, and only the CPU has a relocation for each use of data.
    for (target, options, changed, unproved) in [
        (
            "spir64_gen",
            "-Xs '-device bmg,pvc,dg2'",
            &["Plain", "Plain", "Plain", "Table", "Table", "Table"][..],
            0,
        ),
        ("spir64_x86_64", "", &["Plain", "Table"], 0),
        (NVIDIA, "", &["Plain"], 4),
        (AMD, "", &["Plain"], 4),
    ] {
        let folder = Folder::new();
        for (name, flags) in [("old", &[][..]), ("new", &["-DEDIT"])] {
            folder.succeed(&format!(
                "syclink {} {options}",
                prepare(&folder, name, target, flags)
            ));
        }
        let (report, _) = folder.succeed("fails syclink diff --code old.so new.so");
        assert_eq!(listed(&report, "changed"), changed, "{report}");
        assert_eq!(listed(&report, "not provable").len(), unproved, "{report}");
    }
}

#[test]
fn new_spills_are_told_and_fail_the_check() {
    let folder = Folder::new();
    let (_, quiet) = folder.succeed(&format!("syclink {}", prepare(&folder, "old", INTEL, &[])));
    assert_eq!(quiet, "");
    let link = prepare(&folder, "new", INTEL, &["-DSPILL"]);
    let link = format!("SYCLINK_CACHE=$HERE/cache syclink {link}");
    let (_, cold) = folder.succeed(&link);
    let spilled = &resources(&folder, "new.so", "bmg-g21")["_ZTS5Grows"]["spills"];
    assert_eq!(
        cold,
        format!(
            "syclink: warning: 1 kernel spills registers: 'Grows' ({spilled} B on bmg-g21); \
            see `syclink inspect --resources`\n"
        )
    );
    assert_eq!(folder.succeed(&link).1, cold);

    let (table, _) = folder.succeed("syclink inspect --resources --top 1 new.so");
    assert!(
        table.contains("Spills in 1 of 5 kernels: 1 on bmg-g21\n"),
        "{table}"
    );
    assert!(
        table.ends_with("  Grows\nand 4 more; --all lists them\n"),
        "{table}"
    );
    let (page, _) = folder.succeed("syclink inspect --html new.so");
    assert!(page.contains(&format!("\nspills {spilled} B on bmg-g21\"")));

    let change = format!("spills 0 -> {spilled} B");
    for command in ["syclink diff", "fails syclink diff --code"] {
        let (report, _) = folder.succeed(&format!("{command} old.so new.so"));
        assert!(report.contains(&change), "{report}");
    }
    let (report, _) = folder.succeed("fails syclink diff --fail-on spills,size=5% old.so new.so");
    assert!(
        report.contains(&format!("worse: {change} on bmg-g21: Grows\n")),
        "{report}"
    );
    assert!(report.contains("%: all device code\n") && report.contains("% on bmg-g21: Grows\n"));
    folder.succeed(
        "syclink diff --fail-on spills,size=5% new.so old.so
        syclink diff --fail-on spills new.so new.so
        syclink diff --fail-on local,size=100000% old.so new.so
        syclink diff --fail-on spills,size=5% --filter Plain old.so new.so",
    );
    folder.fail(
        "syclink diff --fail-on spills old.o new.o",
        1,
        "needs machine code for a GPU",
    );
    folder.fail(
        "syclink diff --fail-on size=5 old.so new.so",
        2,
        "such as size=5%",
    );
}

#[test]
fn damage_to_machine_code_is_told_with_its_offset() {
    let folder = Folder::new();
    // Each damage keeps the length of the text that it replaces.
    for (target, text, damage, cause) in [
        (
            INTEL,
            &b"grf_count:       1"[..],
            &b"grf_count:       x"[..],
            "expected a number",
        ),
        (INTEL, b"execution_env:", b"execution_env[", ".ze_info"),
        (NVIDIA, b"\x04\x2f\x08\x00", b"\x04\x2f\xff\x7f", ".nv.info"),
        (
            AMD,
            b"\xab.vgpr_count",
            b"\xc0.vgpr_count",
            "the kernels' metadata",
        ),
    ] {
        let link = prepare(&folder, "k", target, &[]);
        folder.succeed(&format!("SYCLINK_CACHE=$HERE/cache syclink {link}"));
        let mut bytes = std::fs::read(folder.path("k.so")).unwrap();
        let start = memchr::memmem::find(&bytes, text).unwrap();
        bytes[start..][..text.len()].copy_from_slice(damage);
        std::fs::write(folder.path("bad.so"), bytes).unwrap();
        for command in ["inspect --resources", "diff --code k.so"] {
            let (_, message) = folder.succeed(&format!("fails syclink {command} bad.so"));
            let rest =
                message.strip_prefix("syclink: error: bad.so: image 0, which starts at offset ");
            assert!(
                rest.is_some_and(|rest| rest.contains("offset ") && rest.contains(cause)),
                "{message}"
            );
        }
    }
}

#[test]
fn a_source_on_the_link_line_is_compiled_for_nvidia_and_amd() {
    let folder = Folder::new();
    let code = "void run(int *p) { launch<class K>([=] { *p = 1; }); }";
    folder.write("k.cpp", &format!("{PRELUDE}{code}"));
    for (target, device) in [(NVIDIA, "sm_80"), (AMD, "gfx90a")] {
        let flags = target_flags(target).unwrap().join(" ");
        let (table, _) = folder.succeed(&format!(
            "SYCLINK_DELEGATE=never syclink icpx -fsycl -fPIC -shared {flags} k.cpp -o k.so
            syclink inspect --resources k.so"
        ));
        assert!(
            table.contains(device) && table.ends_with("  run(int*)::K\n"),
            "{table}"
        );
    }
}
