//! The balanced split as users meet it. The suite `conformance` has its properties.

use crate::*;

/// It leaves the split to the linker. Each kernel weighs more than 100.
const AUTO: &str = "icpx -fsycl -fsycl-targets=spir64_x86_64 -w k.o";
const SMALL_PARTS: &str = "export SYCLINK_PART_SIZE=500;";

#[test]
fn only_an_open_choice_is_balanced() {
    let folder = folder_with_back_end("ocloc-copy.sh");
    folder.object("jit.o", "parts/twelve_kernels.cpp", &["-O2"]);
    let images = |command: &str| {
        let (stats, _) = link(
            &folder,
            SMALL_PARTS,
            &format!("{command} -fsycl-link -o device.o"),
        );
        stats["images"].as_u64().unwrap()
    };
    let gpu = "icpx -fsycl -fsycl-targets=spir64_gen -Xs '-device bmg' -w k.o";
    let parts = images(gpu);
    assert!((3..KERNELS).contains(&parts), "{parts}");
    for (option, flag, expected) in [
        ("", "auto", parts),
        ("", "per_source", 1),
        ("", "off", 1),
        ("--split stock", "auto", 1),
        ("--split stock", "per_kernel", KERNELS),
        ("--split balanced", "off", parts),
        ("--split kernel", "off", KERNELS),
        ("--split source", "per_kernel", 1),
        ("--split off", "per_kernel", 1),
    ] {
        let command = format!("{option} {gpu} -fsycl-device-code-split={flag}");
        assert_eq!(images(&command), expected, "{command}");
    }
    assert_eq!(images("icpx -fsycl jit.o"), 1);
    assert!(images("--split balanced icpx -fsycl jit.o") > 1);
}

#[test]
fn the_parts_run_and_compare_equal_to_the_stock_image() {
    let (printed, messages) = folder().succeed(&format!(
        "{SMALL_PARTS} syclink --verify {AUTO} -o app; {AUTO} -o stock; ./app; syclink diff stock app"
    ));
    assert!(
        printed.starts_with("ok\nnote: the kernels are grouped in another way: 1 against"),
        "{printed}"
    );
    let (warning, note) = messages.split_once('\n').unwrap();
    assert!(one_warning(warning).contains("kernel by kernel"));
    assert!(note.ends_with(": 12 same, 0 different, 0 not provable\n"));
}
