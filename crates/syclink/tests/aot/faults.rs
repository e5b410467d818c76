//! A cache that is damaged, full, crowded or out of date gives the right output, or a clear error.

use crate::*;
use std::fs;
use std::path::PathBuf;

/// Makes each job's entry larger than any other.
const MANY_LINES: u32 = 200_000;

fn large_files(folder: &Folder) -> Vec<PathBuf> {
    folder
        .succeed("mkdir -p home; find home -type f -size +400k")
        .0
        .lines()
        .map(|path| folder.path(path))
        .collect()
}

#[test]
fn a_damaged_entry_is_made_again() {
    let folder = folder_with_large_outputs(MANY_LINES);
    assert_eq!(jobs(&folder, "", &format!("{GPU} -o right")), KERNELS);
    let entries = large_files(&folder);
    let mut flipped = fs::read(&entries[0]).unwrap();
    flipped[100_000] ^= 4;
    fs::write(&entries[0], flipped).unwrap();
    fs::File::options()
        .write(true)
        .open(&entries[1])
        .unwrap()
        .set_len(5000)
        .unwrap();
    fs::write(&entries[2], "").unwrap();
    fs::copy(&entries[4], &entries[3]).unwrap();

    let (stats, messages) = link(&folder, "", &format!("{GPU} -o app"));
    assert!(
        stats["back_end_jobs"] == 4 && one_warning(&messages).contains("is damaged"),
        "{stats}"
    );
    assert_eq!(jobs(&folder, "cmp right app;", GPU), 0);
}

#[test]
fn a_kill_in_mid_write_leaves_no_entry() {
    let folder = folder_with_large_outputs(MANY_LINES);
    let killed = format!("{OWN} link-until-killed.sh --threads 1 {GPU}");
    assert_eq!(folder.succeed(&killed).0, "XFSZ\n");
    let [partial] = &large_files(&folder)[..] else {
        panic!("{:?}", large_files(&folder))
    };
    assert_eq!(fs::metadata(partial).unwrap().len(), 500 << 10);

    assert_eq!(jobs(&folder, "", &format!("{GPU} -o app")), KERNELS);
    folder.succeed(&format!(
        "{OWN} syclink --cache off {GPU} -o right
        cmp right app
        syclink cache clear"
    ));
    assert!(!partial.exists());
}

#[test]
fn a_full_cache_costs_one_warning() {
    let folder = folder_with_large_outputs(MANY_LINES);
    let script = format!(
        "{OWN} syclink --cache small {GPU} -o app
        find small -name 'partial*'"
    );
    let (leftovers, messages) = folder.succeed(&folder.with_small_disk("2m", &script));
    assert!(
        leftovers.is_empty() && one_warning(&messages).contains("cache in small: No space left"),
        "{messages}"
    );
    folder.succeed(&format!(
        "{OWN} syclink --cache off {GPU} -o right; cmp right app"
    ));
}

#[test]
fn output_that_a_full_disk_has_cut_is_neither_used_nor_kept() {
    let folder = folder_with_back_end("ocloc-careless.sh");
    let script = format!("{OWN} TMPDIR=small syclink --threads 1 {GPU} -o app");
    folder.fail(&folder.with_small_disk("2m", &script), 1, "No space left");
    assert!(!folder.path("app").exists() && large_files(&folder).is_empty());
}

#[test]
fn eight_links_share_one_cache() {
    let folder = folder_with_large_outputs(20_000);
    folder.succeed(&format!("{OWN} syclink --cache off {GPU} -o right"));
    // Under the smaller limit they evict each other's entries all the time.
    for size in ["400kB", "1GB"] {
        let (_, messages) = folder.succeed(&format!(
            "{OWN} link-eight-at-once.sh --cache-size {size} {GPU}"
        ));
        assert_eq!(messages, "");
    }
    assert_eq!(jobs(&folder, "", GPU), 0);
}

#[test]
fn an_upgraded_back_end_is_run_again() {
    let folder = folder();
    folder.install("bin/ocloc", "ocloc-forwarding.sh", &[]);
    folder.script("real/compiler", "echo one > \"$2\"");
    assert_eq!(jobs(&folder, "", GPU), KERNELS);
    folder.succeed("touch real/compiler bin/ocloc");
    assert_eq!(jobs(&folder, "", GPU), 0);
    // The digest of a file is remembered once it has been left alone. The upgrade then keeps its
    // size and its time.
    assert_eq!(jobs(&folder, "sleep 4;", GPU), 0);
    folder.succeed(
        "cp -p real/compiler old
        sed s/one/two/ old > real/compiler
        touch -r old real/compiler",
    );
    assert_eq!(jobs(&folder, "", GPU), KERNELS);
    folder.succeed("grep -q two a.out");
}

#[test]
fn an_upgraded_library_of_a_real_back_end_counts_and_its_place_does_not() {
    let folder = folder();
    let one_image = |command: &str| format!("{command} -fsycl-device-code-split=off");
    let gpu = one_image(GPU);
    let cpu = one_image(CPU);
    assert_eq!(jobs(&folder, "", &gpu), 1);
    assert_eq!(jobs(&folder, "", &cpu), 1);

    folder.succeed("copy-gpu-library.sh");
    assert_eq!(jobs(&folder, "", &gpu), 1);
    folder.succeed("touch lib/libigc.so.2");
    assert_eq!(jobs(&folder, "", &gpu), 0);
    folder.succeed("echo >> lib/libigc.so.2");
    assert_eq!(jobs(&folder, "", &gpu), 1);

    folder.succeed("copy-cpu-driver.sh");
    let other = "OCL_ICD_FILENAMES=$HERE/driver/libintelocl.so";
    assert_eq!(jobs(&folder, other, &cpu), 0);
    folder.succeed("echo >> driver/cl.cfg");
    assert_eq!(jobs(&folder, other, &cpu), 1);
}
