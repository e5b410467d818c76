//! `why` on a file, and its list of all kernels.

use crate::*;

const LINK: &str = "-- icpx -fsycl -shared k.o";

/// Seven kernels need fp64 through `scale`, and one does not.
fn library() -> Folder {
    let folder = Folder::new();
    compile(
        &folder,
        "k",
        "-O2 -fp-model=precise -include sycl/aspects.hpp",
        "[[gnu::noinline]] SYCL_EXTERNAL float scale(float x) { return x * 0.1; }
        template <int> class Precise; class Cheap;
        template <int... N> void all(float *p) { (launch<Precise<N>>([=] { p[N] = scale(*p); }), ...); }
        void run(float *p) { all<1, 2, 3, 4, 5, 6, 7>(p); launch<Cheap>([=] { *p = 1; }); }",
    );
    folder
        .succeed("syclink icpx -fsycl -shared k.o -o lib.so; icpx -fsycl -shared k.o -o stock.so");
    folder
}

#[test]
fn a_finished_file_needs_no_link_command() {
    let folder = library();
    for file in ["lib.so", "stock.so", "k.o"] {
        let why = |arguments: &str| folder.succeed(&format!("syclink why {arguments} {file}")).0;
        let answer = why("fp64");
        let start =
            "Kernels that need fp64: 7\nkernel 'Precise<1>'\n  uses 'scale(float)'\n  has FMul f64";
        assert!(
            answer.starts_with(start) && answer.ends_with("and 2 more; --all lists them\n"),
            "{answer}"
        );
        for subject in ["fp64", "scale"] {
            let answer = why(&format!("--all {subject}"));
            assert_eq!(answer.matches("kernel 'Precise<").count(), 7, "{answer}");
            assert!(!answer.contains("Cheap"));
        }
        assert_eq!(why("fp16"), "No kernel needs fp16.\n");
        folder.fail(
            &format!("syclink why fp65 {file}"),
            1,
            "'fp65' is no aspect",
        );
    }
    let (answer, _) = folder.succeed(
        "syclink icpx -fsycl -fsycl-device-code-split=off -shared k.o -o one.so
        syclink why --all fp64 one.so",
    );
    assert!(
        answer.starts_with("Kernels that need fp64: 8\nkernel 'Precise<1>'"),
        "{answer}"
    );
    assert!(
        answer.ends_with("or another kernel of the image has it\n"),
        "{answer}"
    );
    let (answer, _) =
        folder.succeed("syclink extract one.so -o images; syclink why fp64 images/*.spv");
    assert!(
        answer.starts_with("Kernels that need fp64: 7\n"),
        "{answer}"
    );
    folder.fail(
        "syclink why atomic64 images/*.spv",
        1,
        "does not record aspects",
    );
    folder.fail(
        "c++ main.cpp; syclink why fp64 a.out",
        1,
        "no SYCL device code",
    );
    let (answer, _) = folder.succeed("syclink why k.cpp lib.so");
    assert!(
        answer.starts_with("Kernels that come from k.cpp: 8\n"),
        "{answer}"
    );

    for subject in ["fp64", "scale"] {
        let (answer, _) = folder.succeed(&format!("syclink why --all {subject} {LINK}"));
        assert!(
            (1..=7).all(|number| answer.contains(&format!("Precise<{number}>"))),
            "{answer}"
        );
    }
    let (answer, _) = folder.succeed(&format!("syclink why fp16 {LINK}"));
    assert_eq!(answer, "No kernel needs fp16.\n");
}
