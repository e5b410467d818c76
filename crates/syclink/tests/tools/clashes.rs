//! One kernel name with different code, and the near misses in which one source gives different
//! code.

use crate::*;

const DEPENDENCIES: &str = "-fsycl-allow-device-image-dependencies";

/// `NAME.o` has the kernel `K`, which stores `value`.
fn kernel(folder: &Folder, name: &str, flags: &str, value: &str) {
    let code = format!(
        "class K; SYCL_EXTERNAL int outer(int);
        [[gnu::noinline]] static int inner(int a, int b) {{ return {value}; }}
        void run_{name}(int *p, int q) {{ launch<K>([=] {{ *p = inner(p[1], p[2]) MORE; }}); }}
        EXTRA"
    );
    compile(folder, name, &format!("-w -DMORE= -DEXTRA= {flags}"), &code);
}

/// `NAME.o` has an unnamed kernel in a static function.
fn local_kernel(folder: &Folder, name: &str, flags: &str, value: &str) {
    let code = format!(
        "static void step(int *p) {{ launch<class K>([=] {{ *p = {value}; }}); }}
        void run_{name}(int *p) {{ step(p); }}"
    );
    compile(folder, name, flags, &code);
}

#[test]
fn other_code_from_the_same_options() {
    let folder = Folder::new();
    kernel(&folder, "a", "", r#"a - b + outer(2) + "abcdefghi"[a]"#);
    for (name, flags, value) in [
        ("order", "", r#"b - a + outer(2) + "abcdefghi"[a]"#),
        ("number", "-g -O2", r#"a - b + outer(3) + "abcdefghi"[a]"#),
        ("text", "", r#"a - b + outer(2) + "abcdefghj"[a]"#),
        (
            "captures",
            "-O0 -DMORE=+q",
            r#"a - b + outer(2) + "abcdefghi"[a]"#,
        ),
    ] {
        kernel(&folder, name, flags, value);
        for mode in ["", "-fno-sycl-rdc"] {
            assert_eq!(
                refused(&folder, &format!("a.o {name}.o {DEPENDENCIES} {mode}")),
                format!(
                    "syclink: error: kernel 'K' has different code in a.o and in {name}.o\n  \
                    = note: both will launch the same one of the two\n  \
                    = hint: give each kernel a name of its own, or compile both sources with the \
                    same macros and options\n"
                )
            );
        }
    }
}

#[test]
fn other_values_from_other_options() {
    let folder = Folder::new();
    kernel(&folder, "a", "", "a * 3 - b + int(a * 0.5f)");
    let others = [
        ("-O0", "a * 3 + b + int(a * 0.5f)"),
        ("-g", "a * 3 - b + int(a * 1.5f)"),
        ("-O3", "a * 2 - b + int(a * 0.5f)"),
    ];
    for (flags, value) in others {
        kernel(&folder, "b", flags, value);
        assert!(
            refused(&folder, "a.o b.o").contains("'K' has different code in a.o and in b.o"),
            "{flags}"
        );
    }
}

#[test]
fn a_struct_that_is_passed_by_value_takes_part_in_the_trial() {
    let folder = Folder::new();
    // The callee changes its own copy, which must not reach the caller's.
    let code = "class K; struct Pair { int a, b; };
        [[gnu::noinline]] static int spoil(Pair pair) { return pair.a += STEP; }
        void NAME(int *p, Pair pair) {
          launch<K>([=] { p[0] = spoil(pair); p[1] = pair.a + pair.b; });
        }";
    for (name, level, step) in [("a", "-O2", 1), ("same", "-O0", 1), ("other", "-O0", 2)] {
        compile(
            &folder,
            name,
            &format!("{level} -DNAME={name} -DSTEP={step}"),
            code,
        );
    }
    assert_eq!(told(&folder, "a.o same.o"), "");
    assert!(refused(&folder, "a.o other.o").contains("'K' has different code"));
}

#[test]
fn one_source_is_no_clash() {
    let folder = Folder::new();
    let near_misses = [
        "",
        "-O0",
        "-g",
        "-O3",
        "-Os",
        "-g -O2",
        "-fp-model=precise",
        "-fno-sycl-instrument-device-code",
        "'-DEXTRA=int outer(int x) { return x; }'",
        "'-DEXTRA=SYCL_EXTERNAL int also(int a) { return inner(a, a); }'",
    ];
    for (number, flags) in near_misses.into_iter().enumerate() {
        kernel(
            &folder,
            &format!("same{number}"),
            flags,
            "a / 3 - b + int(a * 0.1f * 10) + (a > 9 ? outer(2) : 0)",
        );
    }
    assert_eq!(told(&folder, "same*.o"), "");
    // `__FILE__` has the path by which a header was found.
    kernel(&folder, "near", "", r#"outer(long("in/k.h: failed"))"#);
    kernel(&folder, "far", "", r#"outer(long("../in/k.h: failed"))"#);
    assert_eq!(told(&folder, &format!("near.o far.o {DEPENDENCIES}")), "");
}

#[test]
fn a_local_name_must_be_shown_to_have_the_same_code() {
    let folder = Folder::new();
    for (name, flags) in [("a", ""), ("same", "-g -O2"), ("slow", "-O0")] {
        local_kernel(&folder, name, flags, "p[1] + 1");
    }
    assert_eq!(told(&folder, "a.o same.o"), "");
    assert!(refused(&folder, "a.o slow.o").contains("its name is local to each source"));
}

#[test]
fn copies_in_shared_libraries() {
    let folder = Folder::new();
    let value = "__builtin_bswap32(p[1]) + __builtin_rotateleft32(p[2], p[3]) + ";
    for (name, last) in [("a", 1), ("same", 1), ("other", 2)] {
        local_kernel(&folder, name, "", &format!("{value}{last}"));
        folder.succeed(&format!(
            "syclink icpx -fsycl -shared {name}.o -o lib{name}.so
            icpx -fsycl -shared {name}.o -o libstock{name}.so"
        ));
    }
    for near_miss in [
        "a.o libsame.so",
        "a.o libstocksame.so",
        "liba.so libsame.so",
        "libstocka.so libstocksame.so",
    ] {
        assert_eq!(told(&folder, near_miss), "", "{near_miss}");
    }
    for clash in [
        "a.o libother.so",
        "a.o libstockother.so",
        "liba.so libother.so",
    ] {
        assert!(
            refused(&folder, clash).contains("'step(int*)::K' has different code in"),
            "{clash}"
        );
    }
    folder.fail(
        "syclink g++ main.cpp liba.so libother.so",
        1,
        "different code in liba.so and in libother.so",
    );

    for (name, flags, value) in [
        ("k", "", "a - b"),
        ("slow", "-O0", "a - b"),
        ("sum", "", "a + b"),
    ] {
        kernel(&folder, name, flags, value);
        folder.succeed(&format!("icpx -fsycl -shared {name}.o -o lib{name}.so"));
    }
    assert_eq!(told(&folder, "k.o libslow.so"), "");
    assert!(
        refused(&folder, "k.o libsum.so")
            .contains("'K' has different code in this link and in libsum.so")
    );
}

#[test]
fn a_free_functions_template_may_be_in_two_sources() {
    let folder = Folder::new();
    let code = r#"template <class T>
        [[__sycl_detail__::add_ir_attributes_function("sycl-nd-range-kernel", 1)]]
        void put(T *p) { *p = VALUE; } template void put<int>(int *);"#;
    for (name, value) in [("a", 1), ("same", 1), ("other", 2)] {
        compile(
            &folder,
            name,
            &format!("-DVALUE={value} -include sycl/sycl.hpp"),
            code,
        );
    }
    assert_eq!(told(&folder, "a.o same.o"), "");
    assert!(refused(&folder, "a.o other.o").contains("has different code in a.o and in other.o"));
}
