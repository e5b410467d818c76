//! A cache that is damaged, full, crowded or out of date gives the right output, or a clear error.

use crate::*;
use std::fs;
use std::path::PathBuf;

/// Makes each job's entry larger than any other.
const LARGE_OUTPUT: &str = "ulimit -S -f hard; seq 200000 > \"$output\"";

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
    let folder = folder_with_back_end(LARGE_OUTPUT);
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
    let folder = folder_with_back_end(LARGE_OUTPUT);
    // The kernel kills a process that writes past this limit, which the back end lifts for itself.
    let killed = format!(
        "{OWN} mkdir t; (ulimit -c 0; ulimit -S -f 500; TMPDIR=t syclink --threads 1 {GPU}) || kill -l $?"
    );
    assert_eq!(folder.succeed(&killed).0, "XFSZ\n");
    let [partial] = &large_files(&folder)[..] else {
        panic!("{:?}", large_files(&folder))
    };
    assert_eq!(fs::metadata(partial).unwrap().len(), 500 << 10);

    assert_eq!(jobs(&folder, "", &format!("{GPU} -o app")), KERNELS);
    folder.succeed(&format!(
        "{OWN} syclink --cache off {GPU} -o right; cmp right app; syclink cache clear"
    ));
    assert!(!partial.exists());
}

/// Runs `script` with a file system of two megabytes at `small`.
fn with_small_disk(folder: &Folder, script: &str) -> String {
    folder.script(
        "inside",
        &format!("mkdir -p small; mount -t tmpfs -o size=2m none small; {OWN} {script}"),
    );
    "unshare --map-root-user --mount ./inside".into()
}

#[test]
fn a_full_cache_costs_one_warning() {
    let folder = folder_with_back_end(LARGE_OUTPUT);
    let script = format!("\"$SYCLINK\" --cache small {GPU} -o app; find small -name 'partial*'");
    let (leftovers, messages) = folder.succeed(&with_small_disk(&folder, &script));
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
    let folder = folder_with_back_end("seq 500000 > \"$output\" || exit 0");
    let script = format!("TMPDIR=small \"$SYCLINK\" --threads 1 {GPU} -o app");
    folder.fail(&with_small_disk(&folder, &script), 1, "No space left");
    assert!(!folder.path("app").exists() && large_files(&folder).is_empty());
}

#[test]
fn eight_links_share_one_cache() {
    let folder = folder_with_back_end("seq 20000 > \"$output\"");
    folder.succeed(&format!("{OWN} syclink --cache off {GPU} -o right"));
    // Under the smaller limit they evict each other's entries all the time.
    for size in ["400kB", "1GB"] {
        let (_, messages) = folder.succeed(&format!(
            "{OWN} for n in $(seq 8); do syclink --cache-size {size} {GPU} -o app$n & links+=($!); done
            for link in ${{links[@]}}; do wait $link; done; for n in $(seq 8); do cmp right app$n; done"
        ));
        assert_eq!(messages, "");
    }
    assert_eq!(jobs(&folder, "", GPU), 0);
}

#[test]
fn an_upgraded_back_end_is_run_again() {
    let folder = folder();
    folder.script(
        "bin/ocloc",
        "exec \"$(dirname \"$0\")/../real/compiler\" \"$@\"",
    );
    folder.script("real/compiler", "echo one > \"$2\"");
    assert_eq!(
        [
            jobs(&folder, "", GPU),
            jobs(&folder, "touch real/compiler bin/ocloc;", GPU)
        ],
        [KERNELS, 0]
    );
    // The digest of a file is remembered once it has been left alone. The upgrade then keeps its
    // size and its time.
    assert_eq!(jobs(&folder, "sleep 4;", GPU), 0);
    let upgrade =
        "cp -p real/compiler old; sed s/one/two/ old > real/compiler; touch -r old real/compiler;";
    assert_eq!(jobs(&folder, upgrade, GPU), KERNELS);
    folder.succeed("grep -q two a.out");
}

#[test]
fn an_upgraded_library_of_a_real_back_end_counts_and_its_place_does_not() {
    let folder = folder();
    let one_image = |command: &str| format!("{command} -fsycl-device-code-split=off");
    let (gpu, cpu) = (one_image(GPU), one_image(CPU));
    assert_eq!([jobs(&folder, "", &gpu), jobs(&folder, "", &cpu)], [1, 1]);

    // ocloc is not linked with this library, but opens it. Its script tells the loader where to
    // look.
    let copy = r#"mkdir lib bin; script=$(command -v ocloc); old=$(grep -o 'library-path [^ ]*' "$script" | cut -d' ' -f2)
        cp -L "$old/libigc.so.2" lib; sed "s#--library-path #&$HERE/lib:#" "$script" > script; install script bin/ocloc;"#;
    assert_eq!(
        [
            jobs(&folder, copy, &gpu),
            jobs(&folder, "touch lib/libigc.so.2;", &gpu)
        ],
        [1, 0]
    );
    assert_eq!(jobs(&folder, "echo >> lib/libigc.so.2;", &gpu), 1);

    let copy = r#"mkdir driver; old=$(dirname "$(realpath "$OCL_ICD_FILENAMES")"); ln -s "$old"/* driver
        cp --remove-destination "$old/libintelocl.so" driver; cp --remove-destination "$old/cl.cfg" driver;"#;
    let other = "OCL_ICD_FILENAMES=$HERE/driver/libintelocl.so";
    assert_eq!(jobs(&folder, &format!("{copy} {other}"), &cpu), 0);
    assert_eq!(
        jobs(&folder, &format!("echo >> driver/cl.cfg; {other}"), &cpu),
        1
    );
}
