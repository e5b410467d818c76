//! `inspect --sizes` on a library with many kernels.

use crate::*;
use std::collections::BTreeSet;

/// `small.cpp` has 2 kernels, and `large.cpp` has 200 whose names are long.
fn library() -> Folder {
    let folder = Folder::new();
    compile(
        &folder,
        "small",
        "-O2",
        "void small(int *p) { launch<class One>([=] { *p = 1; }); launch<class Two>([=] { *p = 2; }); }",
    );
    let long = "a_rather_long_name_for_what_is_after_all_only_a_tag_of_a_kernel";
    compile(
        &folder,
        "large",
        "-O2",
        &format!(
            "namespace lib::ops {{ template <int> struct {long}; template <class, class> struct Scale;
            template <int N> void scale(int *p) {{
                launch<Scale<{long}<N>, {long}<0>>>([=] {{ p[N] *= p[0] + N; }});
                if constexpr (N > 1) scale<N - 1>(p);
            }} }}
            void large(int *p) {{ lib::ops::scale<200>(p); }}"
        ),
    );
    folder.succeed("syclink icpx -fsycl -shared small.o large.o -o lib.so");
    folder
}

/// The number of kernels and the name in each row of the last table.
fn rows(folder: &Folder, arguments: &str) -> Vec<String> {
    let (report, _) = folder.succeed(&format!("syclink inspect {arguments}"));
    let lines = report.rsplit("\n\n").next().unwrap().lines();
    let cells = lines.filter_map(|line| line.split_once("%  "));
    cells.map(|(_, rest)| rest.trim_start().into()).collect()
}

#[test]
fn sizes_are_grouped_and_fit_a_screen() {
    let folder = library();
    for report in ["--sizes", "--by kernel", "--by image", "--resources"] {
        let (text, _) = folder.succeed(&format!("syclink inspect {report} lib.so"));
        assert!(
            text.lines().count() <= 24 && text.lines().all(|line| line.len() <= 120),
            "{text}"
        );
    }
    let largest = "200  lib::ops::Scale";
    assert_eq!(rows(&folder, "--sizes lib.so")[0], largest);
    assert_eq!(
        rows(&folder, "--by template --top 1 lib.so"),
        [largest, "2  (2 others)"]
    );
    assert_eq!(
        rows(&folder, "--by namespace lib.so"),
        ["200  lib::ops", "2  (global)"]
    );
    assert_eq!(rows(&folder, "--by device lib.so"), ["202  spir64"]);
    assert_eq!(
        rows(
            &folder,
            "--by kernel --filter small.cpp --filter Two lib.so"
        ),
        ["1  small(int*)::Two"]
    );
    folder.fail(
        "syclink inspect --sizes --filter absent lib.so",
        1,
        "no kernel has this",
    );

    let names = BTreeSet::from_iter(rows(&folder, "--by kernel --all lib.so"));
    assert_eq!(names.len(), 202);
    let full = rows(
        &folder,
        "--by kernel --full-names --top 1 --filter large.cpp lib.so",
    );
    assert!(full[0].len() > 150, "{full:?}");
    let (page, _) = folder.succeed("syclink inspect --html lib.so");
    for label in [
        ">large.cpp, ",
        ">lib::ops::Scale, ",
        ">lib::ops, ",
        ">spir64, ",
    ] {
        assert!(page.contains(label), "{label}");
    }
}

#[test]
fn sources_are_known_until_the_file_is_stripped() {
    let folder = library();
    let by_source = ["200  large.cpp", "2  small.cpp"];
    folder.succeed(
        "ar rc lib.a small.o large.o
        syclink archive lib.a -o converted.a
        syclink icpx -fsycl -shared -fuse-ld=lld -Wl,--gc-sections small.o large.o -o lld.so
        syclink icpx -fsycl -shared -fuse-ld=mold -Wl,--gc-sections small.o large.o -o mold.so
        syclink icpx -fsycl -shared -Wl,--gc-sections small.o large.o -o bfd.so
        strip lib.so -o stripped.so
        fails grep -q large.cpp stripped.so",
    );
    for file in [
        "lib.a",
        "converted.a",
        "lld.so",
        "mold.so",
        "bfd.so",
        "stripped.so --objects lib.a",
    ] {
        assert_eq!(
            rows(&folder, &format!("--by source {file}")),
            by_source,
            "{file}"
        );
    }
    assert_eq!(rows(&folder, "--by source stripped.so"), ["202  (unknown)"]);
    let json = folder.stats("syclink inspect --json small.o");
    assert_eq!(json["images"][0]["kernels"][0]["source"], "small.cpp");
}
