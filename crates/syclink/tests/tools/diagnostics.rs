//! The text of each diagnostic, a near miss for each, `why` and the link map.

use crate::*;

const CALLER: &str = "SYCL_EXTERNAL int helper(int);\n\
    [[gnu::noinline]] static int middle(int x) { return helper(x) + 1; }\n\
    void run(int *p) { launch<class Caller>([=] { *p = middle(*p); }); }";

#[test]
fn an_undefined_function() {
    let folder = Folder::new();
    compile(&folder, "caller", "-g -O2", CALLER);
    compile(&folder, "host", "", "int helper(int x) { return x; }");
    compile(
        &folder,
        "device",
        "",
        "SYCL_EXTERNAL int helper(int x) { return x; }",
    );
    compile(
        &folder,
        "cpu",
        "-fsycl-targets=spir64_x86_64",
        "SYCL_EXTERNAL int helper(int x) { return x; }",
    );
    folder.succeed(
        "ar rc libcaller.a caller.o
        ar rc libdevice.a device.o
        syclink icpx -fsycl -shared device.o -o libplain.so
        syclink icpx -fsycl -shared device.o -fsycl-allow-device-image-dependencies \
        -o libexports.so",
    );
    assert_eq!(
        refused(&folder, "-u _Z3runPi libcaller.a host.o"),
        "syclink: error: libcaller.a(caller.o): undefined device function 'helper(int)', \
        used by 'middle(int)'\n  \
        = called at: caller.cpp:4\n  \
        = path: kernel 'run(int*)::Caller'\n      -> 'middle(int)'\n      -> 'helper(int)'\n  \
        = hint: host.o defines it for the host only; compile that with -fsycl, \
        and as SYCL_EXTERNAL\n"
    );
    let hint = |inputs| {
        refused(&folder, &format!("caller.o {inputs}"))
            .split_once("= hint: ")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(hint(""), "no input defines it; add the object that does\n");
    assert_eq!(
        hint("libexports.so"),
        "libexports.so exports it; add -fsycl-allow-device-image-dependencies to this link\n"
    );
    assert_eq!(
        hint("libplain.so"),
        "libplain.so has it, but no image of that exports it; link its object here, \
        or both that library and this with \
        -fsycl-allow-device-image-dependencies\n"
    );
    assert_eq!(
        hint("cpu.o -w"),
        "cpu.o defines it for other targets only; compile that for this one too\n"
    );
    assert_eq!(told(&folder, "caller.o libdevice.a"), "");
    assert_eq!(
        told(
            &folder,
            "caller.o libexports.so -fsycl-allow-device-image-dependencies"
        ),
        ""
    );
}

#[test]
fn an_undefined_variable_and_the_names_of_a_driver() {
    let folder = Folder::new();
    let kernel = |body: &str| format!("void run(int *p) {{ launch<class K>([=] {{ {body}; }}); }}");
    compile(
        &folder,
        "table",
        "",
        &format!("extern const int table[4]; {}", kernel("*p = table[*p]")),
    );
    assert!(
        refused(&folder, "table.o")
            .contains("table.o: undefined device variable 'table', used by 'run(int*)::K'")
    );

    let builtins = "SYCL_EXTERNAL long get_global_id(unsigned);
        SYCL_EXTERNAL int intel_sub_group_shuffle(int, unsigned);
        extern \"C\" SYCL_EXTERNAL int __builtin_IB_hw_thread_id();
        SYCL_EXTERNAL int mul_hi(int, int);";
    let calls = "*p = get_global_id(0) + intel_sub_group_shuffle(*p, 1)
        + __builtin_IB_hw_thread_id() + mul_hi(*p, 3)";
    compile(
        &folder,
        "driver",
        "",
        &format!("{builtins} {}", kernel(calls)),
    );
    assert_eq!(told(&folder, "driver.o"), "");
}

#[test]
fn only_some_of_many_errors_are_shown() {
    let folder = Folder::new();
    let functions =
        String::from_iter((0..25).map(|number| format!("SYCL_EXTERNAL void f{number}();")));
    let calls = String::from_iter((0..25).map(|number| format!("f{number}();")));
    compile(
        &folder,
        "many",
        "",
        &format!("{functions} void run() {{ launch<class K>([] {{ {calls} }}); }}"),
    );
    let (_, errors) = folder
        .succeed("SYCLINK_ALLOW='undefined=f0(),clash' fails syclink link many.o -o images.o");
    assert_eq!(errors.matches("error: many.o").count(), 20);
    assert!(
        errors.contains("error: 4 more are not shown")
            && errors.contains("warning: many.o: undefined device function 'f0()'")
    );
    folder.fail(
        "syclink --allow everything link many.o -o images.o",
        2,
        "'everything' is not one of clash,",
    );
}

#[test]
fn a_kernel_whose_target_is_not_linked() {
    let folder = Folder::new();
    let kernel = "void run(int *p) { launch<class K>([=] { *p = 1; }); }";
    compile(&folder, "cpu", "-fsycl-targets=spir64_x86_64", kernel);
    compile(&folder, "jit", "", &kernel.replace("run", "other"));
    folder.succeed("ar rc libcpu.a cpu.o");
    for inputs in ["cpu.o", "cpu.o -w", "-u _Z3runPi libcpu.a -Wno-sycl-target"] {
        let error = refused(&folder, &format!("jit.o {inputs}"));
        assert!(
            error.contains(
                "kernel 'run(int*)::K' has no image, since its target spir64_x86_64 is not linked"
            ),
            "{error}"
        );
    }
    compile(
        &folder,
        "early",
        "-fno-sycl-rdc -fsycl-targets=spir64_x86_64",
        kernel,
    );
    folder.succeed("icpx -fsycl -fsycl-link -fPIC -fsycl-targets=spir64_x86_64 cpu.o -o images.o");
    for near_miss in ["libcpu.a", "early.o", "cpu.o images.o"] {
        assert_eq!(
            told(&folder, &format!("jit.o {near_miss}")),
            "",
            "{near_miss}"
        );
    }
    // Another driver names no targets, so all that are needed are linked.
    let kernels = "-o out.so; syclink inspect --kernels out.so | grep -c '^  kernel'";
    for link in [
        "g++ -shared jit.o -u _Z3runPi libcpu.a",
        "g++ -shared jit.o early.o",
        "icpx -fsycl -shared jit.o early.o",
    ] {
        assert_eq!(
            folder.succeed(&format!("syclink {link} {kernels}")).0,
            "2\n",
            "{link}"
        );
    }
}

#[test]
fn targets_that_do_not_match() {
    let folder = Folder::new();
    let kernel = |name: &str| {
        format!("void run_{name}(int *p) {{ launch<class K_{name}>([=] {{ *p = 1; }}); }}")
    };
    compile(&folder, "jit", "", &kernel("jit"));
    compile(
        &folder,
        "both",
        "-fsycl-targets=spir64,spir64_x86_64",
        &kernel("both"),
    );
    compile(&folder, "empty", "-fsycl-targets=spir64_x86_64", "");
    let notes = "\n  = note: that code gets no image for this target\n  \
        = hint: give -fsycl-targets the same value when compiling and when linking, \
        or link with -Wno-sycl-target\n";
    let expected = "syclink: warning: target spir64_x86_64 is not linked, \
        although code was compiled for it in both.o";
    assert_eq!(told(&folder, "jit.o both.o"), [expected, notes].concat());
    let expected =
        "syclink: warning: target spir64_x86_64 is linked, but was not compiled for in jit.o";
    assert_eq!(
        told(&folder, "jit.o both.o -fsycl-targets=spir64,spir64_x86_64"),
        [expected, notes].concat()
    );
    folder.succeed("ar rc libboth.a both.o");
    for near_miss in [
        "jit.o empty.o",
        "jit.o -u _Z8run_bothPi libboth.a",
        "jit.o both.o -Wno-sycl-target",
    ] {
        assert_eq!(told(&folder, near_miss), "", "{near_miss}");
    }
}

#[test]
fn an_image_scope_variable_is_only_in_the_image_that_uses_it() {
    let folder = Folder::new();
    folder.object("globals.o", "parts/image_scope.cpp", NO_FLAGS);
    let per_kernel = "-fsycl-device-code-split=per_kernel";
    let printed = folder.succeed(&format!(
        "syclink icpx -fsycl globals.o {per_kernel} -o app; ./app"
    ));
    assert_eq!(printed, ("7 8\n".into(), String::new()));

    // Every image has `pointer`, and so what it points to.
    let module = r#"target triple = "spir64-unknown-unknown"
        @scoped = addrspace(1) global i32 0
            "sycl-device-global-size"="4" "sycl-unique-id"="s" "sycl-device-image-scope"
        @pointer = addrspace(1) constant ptr addrspace(1) @scoped
        define spir_kernel void @one() "sycl-module-id"="k" { ret void }
        define spir_kernel void @two() "sycl-module-id"="k" { ret void }"#;
    std::fs::write(folder.path("k.ll"), module).unwrap();
    folder.succeed("llvm-as k.ll; syclink link --split off k.bc -o k.o");
    let message = "k.bc: 'scoped' has device_image_scope, but is in 2 images";
    folder.fail("syclink link --split kernel k.bc -o k.o", 1, message);
}

#[test]
fn why_follows_a_kernel_to_a_function_a_member_and_an_aspect() {
    let folder = Folder::new();
    let precise = "\n[[gnu::noinline]] static float scale(float x) {\nreturn x * 0.1; }\n\
        void more(float *p) { launch<class Precise>([=] { *p = scale(*p); }); }";
    compile(
        &folder,
        "caller",
        "-g -O2 -fp-model=precise -w -include sycl/sycl.hpp",
        &[CALLER, precise].concat(),
    );
    compile(
        &folder,
        "device",
        "",
        "SYCL_EXTERNAL int helper(int x) { return x; } SYCL_EXTERNAL void spare() {}",
    );
    compile(&folder, "unused", "", "SYCL_EXTERNAL void unused() {}");
    let link = "icpx -fsycl -shared caller.o libd.a -o out.so";
    let why = |subject| {
        folder
            .succeed(&format!(
                "ar rc libd.a device.o unused.o
                syclink why {subject} -- {link}
                test ! -e out.so"
            ))
            .0
    };
    let way = "\n  kernel 'run(int*)::Caller' (caller.o)\n  \
        calls 'middle(int)' (caller.o) at caller.cpp:5\n  \
        calls 'helper(int)' (libd.a(device.o)) at caller.cpp:4\n";
    assert_eq!(
        why("helper"),
        format!("libd.a(device.o): 'helper(int)' is needed:{way}")
    );
    assert_eq!(
        why("device.o"),
        format!(
            "the host linker takes libd.a(device.o), which gives 0 entry points; \
            other device code needs it:{way}"
        )
    );
    assert_eq!(
        why("'libd.a(unused.o)'"),
        "the host linker does not take libd.a(unused.o); no other device code needs it\n"
    );
    assert_eq!(
        why("_Z5sparev"),
        "libd.a(device.o): 'spare()' is in no image: no entry point reaches it\n"
    );
    assert_eq!(
        why("fp64"),
        "caller.o: 'more(float*)::Precise' needs fp64:\n  \
        kernel 'more(float*)::Precise' (caller.o)\n  \
        calls 'scale(float)' (caller.o) at caller.cpp:8\n  \
        has the fmul of a double at caller.cpp:7\n"
    );
    folder.fail(
        &format!("syclink why absent -- syclink {link}"),
        1,
        "absent: this is no aspect",
    );

    let (map, _) = folder.succeed(&format!("syclink --map out.map {link}; cat out.map"));
    let image = map
        .split("\n\n")
        .find(|image| image.contains("Caller"))
        .unwrap();
    assert!(
        map.starts_with(
            "target sycl-spir64-unknown-unknown\n  object  caller.o\n  member  libd.a(device.o)\n\n\
            image 0: "
        ),
        "{map}"
    );
    assert!(
        image.contains("  function        1  libd.a(device.o): helper(int)")
            && !image.contains("scale"),
        "{map}"
    );
}
