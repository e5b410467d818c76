//! Files that an earlier release of syclink wrote. `stored/kernel.ll` tells how they were made.

use crate::*;
use serde_json::Value;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/releases/stored");
const LAUNCH: &str = "--kernel answer --range 1 --arg out:i32:1";

fn folder_with_stored_files() -> Folder {
    let folder = Folder::new();
    folder.succeed(&format!("cp '{STORED}'/* ."));
    folder
}

/// Whether `new` has all that `old` has. The schema may only gain fields.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old
            .iter()
            .all(|(key, old)| new.get(key).is_some_and(|new| extends(new, old))),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| extends(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn inspect_still_tells_all_that_it_told() {
    let folder = folder_with_stored_files();
    for file in ["kernel.syclbin", "wrapper.o", "libstored.a"] {
        let new = folder.stats(&format!("syclink inspect --json {file}"));
        let old = folder.stats(&format!("cat {file}.json"));
        assert_eq!(
            old["images"][0]["kernels"][0]["name"],
            "__sycl_kernel_answer"
        );
        assert!(extends(&new, &old), "{new:#}\n{old:#}");
    }
}

#[test]
fn a_syclbin_file_runs_and_can_be_joined() {
    let folder = folder_with_stored_files();
    expect(
        &folder,
        &format!("syclink run kernel.syclbin {LAUNCH}"),
        "42",
    );
    expect(
        &folder,
        "syclink link --syclbin=object kernel.syclbin -o joined; cmp joined kernel.syclbin",
        "",
    );
}

#[test]
fn a_wrapper_object_and_an_archive_link_and_run() {
    let folder = folder_with_stored_files();
    folder.write(
        "main.c",
        "int stored(); int main() { return stored() != 1; }",
    );
    folder.succeed("cc -c main.c; cc -c main.cpp -o empty.o");
    for link in [
        "icpx -fsycl empty.o wrapper.o",
        "icpx -fsycl main.o libstored.a",
        "g++ main.o libstored.a",
    ] {
        expect(
            &folder,
            &format!("syclink {link} -o app; ./app; syclink run app {LAUNCH}"),
            "42",
        );
    }
}
