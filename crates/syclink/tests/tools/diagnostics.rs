//! The text of each diagnostic, a near miss for each, `why` and the link map.

use crate::*;

/// Declares kernels without the cost of compiling `sycl.hpp`.
const PRELUDE: &str = "#define SYCL_EXTERNAL __attribute__((sycl_device))\n\
    template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }\n";

/// Line 3 of `NAME.cpp` is the first of `code`.
fn compile(folder: &Folder, name: &str, flags: &str, code: &str) {
    std::fs::write(folder.path(&format!("{name}.cpp")), format!("{PRELUDE}{code}\n")).unwrap();
    folder.succeed(&format!("icpx -fsycl -fPIC -c {name}.cpp {flags}"));
}

/// What a link prints. Under `--strict` it must print that as errors and write nothing, unless it is nothing.
fn told(folder: &Folder, arguments: &str) -> String {
    let link = format!("icpx -fsycl -shared {arguments} -o out.so");
    let (_, messages) = folder.succeed(&format!("syclink {link}; rm out.so"));
    let strict = folder.run(&format!("SYCLINK_STRICT=1 syclink {link}; rm out.so"));
    let refusal = if messages.is_empty() { "" } else { "syclink: error: nothing is written, because of --strict\n" };
    assert_eq!(
        String::from_utf8_lossy(&strict.stderr),
        messages.replace("syclink: warning:", "syclink: error:") + refusal
    );
    assert!(strict.status.code() == Some((!messages.is_empty()).into()) && !folder.path("out.so").exists());
    messages
}

const CALLER: &str = "SYCL_EXTERNAL int helper(int);\n\
    [[gnu::noinline]] static int middle(int x) { return helper(x) + 1; }\n\
    void run(int *p) { launch<class Caller>([=] { *p = middle(*p); }); }";

#[test]
fn an_undefined_function() {
    let folder = Folder::new();
    compile(&folder, "caller", "-g -O2", CALLER);
    compile(&folder, "host", "", "int helper(int x) { return x; }");
    compile(&folder, "device", "", "SYCL_EXTERNAL int helper(int x) { return x; }");
    compile(&folder, "cpu", "-fsycl-targets=spir64_x86_64", "SYCL_EXTERNAL int helper(int x) { return x; }");
    folder.succeed(
        "ar rc libcaller.a caller.o; ar rc libdevice.a device.o; syclink icpx -fsycl -shared device.o -o libplain.so
        syclink icpx -fsycl -shared device.o -fsycl-allow-device-image-dependencies -o libexports.so",
    );
    assert_eq!(
        told(&folder, "-u _Z3runPi libcaller.a host.o"),
        "syclink: warning: libcaller.a(caller.o): undefined device function 'helper(int)', used by 'middle(int)'; \
        kernels that need it will fail to build\n  \
        = called at: caller.cpp:4\n  \
        = path: kernel 'run(int*)::Caller'\n      -> 'middle(int)'\n      -> 'helper(int)'\n  \
        = hint: host.o defines it for the host only; mark it SYCL_EXTERNAL there\n"
    );
    let hint = |inputs| told(&folder, &format!("caller.o {inputs}")).split_once("= hint: ").unwrap().1.to_owned();
    assert_eq!(hint(""), "no input defines it; add the object that does, and mark it SYCL_EXTERNAL there\n");
    assert_eq!(
        hint("libexports.so"),
        "libexports.so exports it; add -fsycl-allow-device-image-dependencies to this link\n"
    );
    assert_eq!(
        hint("libplain.so"),
        "libplain.so defines it for the host only; mark it SYCL_EXTERNAL, and link that library and this with \
        -fsycl-allow-device-image-dependencies\n"
    );
    assert_eq!(hint("cpu.o -w"), "cpu.o defines it for other targets only; compile that for this one too\n");
    assert_eq!(told(&folder, "caller.o libdevice.a"), "");
    assert_eq!(told(&folder, "caller.o libexports.so -fsycl-allow-device-image-dependencies"), "");
}

#[test]
fn one_name_for_different_kernels() {
    let folder = Folder::new();
    let kernel = |name: &str, flags, body: &str| {
        let code = format!(
            "class K; SYCL_EXTERNAL int outer(int);\n[[gnu::noinline]] static int inner(int a, int b) {{ return {body}; }}\n\
            void run_{name}(int *p, int q) {{ launch<K>([=] {{ *p = inner(p[1], p[2]) MORE; }}); }}\nEXTRA"
        );
        compile(&folder, name, &format!("-w -DMORE= -DEXTRA= {flags}"), &code);
    };
    kernel("a", "", "a - b + outer(2)");
    for (name, flags, body) in [
        ("order", "", "b - a + outer(2)"),
        ("number", "", "a - b + outer(3)"),
        ("captures", "-O0 -DMORE=+q", "a - b + outer(2)"),
    ] {
        kernel(name, flags, body);
        let dependencies = "-fsycl-allow-device-image-dependencies";
        assert_eq!(
            told(&folder, &format!("a.o {name}.o {dependencies}")),
            format!(
                "syclink: warning: kernel 'K' has different code in a.o and in {name}.o\n  \
                = note: {name}.o will launch the kernel of a.o\n  \
                = hint: give each kernel a name of its own, or compile both sources with the same macros\n"
            )
        );
    }
    let near_misses =
        ["", "-O0", "-O3", "-Os", "-g -O2", "-fp-model=precise", "'-DEXTRA=int outer(int x) { return x; }'"];
    for (number, flags) in near_misses.into_iter().enumerate() {
        kernel(&format!("same{number}"), flags, "a - b + outer(2)");
    }
    assert_eq!(told(&folder, "a.o same*.o"), "");
}

#[test]
fn targets_that_do_not_match() {
    let folder = Folder::new();
    let kernel = |name: &str| format!("void run_{name}(int *p) {{ launch<class K_{name}>([=] {{ *p = 1; }}); }}");
    compile(&folder, "jit", "", &kernel("jit"));
    compile(&folder, "both", "-fsycl-targets=spir64,spir64_x86_64", &kernel("both"));
    compile(&folder, "empty", "-fsycl-targets=spir64_x86_64", "");
    let notes = "\n  = note: that code gets no image for this target\n  \
        = hint: give -fsycl-targets the same value when compiling and when linking, or link with -Wno-sycl-target\n";
    let expected = "syclink: warning: target spir64_x86_64 is not linked, although code was compiled for it in both.o";
    assert_eq!(told(&folder, "jit.o both.o"), [expected, notes].concat());
    let expected = "syclink: warning: target spir64_x86_64 is linked, but was not compiled for in jit.o";
    assert_eq!(told(&folder, "jit.o both.o -fsycl-targets=spir64,spir64_x86_64"), [expected, notes].concat());
    folder.succeed("ar rc libboth.a both.o");
    for near_miss in ["jit.o empty.o", "jit.o -u _Z8run_bothPi libboth.a", "jit.o both.o -Wno-sycl-target"] {
        assert_eq!(told(&folder, near_miss), "", "{near_miss}");
    }
}

#[test]
fn an_image_scope_variable_in_several_images() {
    let folder = Folder::new();
    folder.object("globals.o", "parts/image_scope.cpp", NO_FLAGS);
    folder.object("static.o", "parts/image_scope.cpp", &["-DLINKAGE=static"]);
    assert_eq!(
        told(&folder, "globals.o -fsycl-device-code-split=per_kernel"),
        "syclink: warning: globals.o: 'scoped' has device_image_scope, but is in 2 images\n  \
        = note: the host may write to another copy than the one that a kernel reads\n  \
        = hint: make the variable static, or link with -fsycl-device-code-split=off\n"
    );
    assert_eq!(told(&folder, "globals.o"), "");
    assert_eq!(told(&folder, "static.o -fsycl-device-code-split=per_kernel"), "");
}

#[test]
fn why_follows_a_kernel_to_a_function_a_member_and_an_aspect() {
    let folder = Folder::new();
    let precise = "\n[[gnu::noinline]] static float scale(float x) {\nreturn x * 0.1; }\n\
        void more(float *p) { launch<class Precise>([=] { *p = scale(*p); }); }";
    compile(&folder, "caller", "-g -O2 -fp-model=precise -w -include sycl/sycl.hpp", &[CALLER, precise].concat());
    compile(&folder, "device", "", "SYCL_EXTERNAL int helper(int x) { return x; } SYCL_EXTERNAL void spare() {}");
    compile(&folder, "unused", "", "SYCL_EXTERNAL void unused() {}");
    let link = "icpx -fsycl -shared caller.o libd.a -o out.so";
    let why = |subject| {
        folder.succeed(&format!("ar rc libd.a device.o unused.o; syclink why {subject} -- {link}; test ! -e out.so")).0
    };
    let way = "\n  kernel 'run(int*)::Caller' (caller.o)\n  calls 'middle(int)' (caller.o) at caller.cpp:5\n  \
        calls 'helper(int)' (libd.a(device.o)) at caller.cpp:4\n";
    assert_eq!(why("helper"), format!("libd.a(device.o): 'helper(int)' is needed:{way}"));
    assert_eq!(
        why("device.o"),
        format!("the host linker takes libd.a(device.o), which gives 0 entry points; other device code needs it:{way}")
    );
    assert_eq!(
        why("'libd.a(unused.o)'"),
        "the host linker does not take libd.a(unused.o); no other device code needs it\n"
    );
    assert_eq!(why("_Z5sparev"), "libd.a(device.o): 'spare()' is in no image: no entry point reaches it\n");
    assert_eq!(
        why("fp64"),
        "caller.o: 'more(float*)::Precise' needs fp64:\n  kernel 'more(float*)::Precise' (caller.o)\n  \
        calls 'scale(float)' (caller.o) at caller.cpp:8\n  has the fmul of a double at caller.cpp:7\n"
    );
    folder.fail(&format!("syclink why fp16 -- syclink {link}"), 1, "fp16: no kernel needs");

    let (map, _) = folder.succeed(&format!("syclink --map out.map {link}; cat out.map"));
    let image = map.split("\n\n").find(|image| image.contains("Caller")).unwrap();
    assert!(
        map.starts_with(
            "target sycl-spir64-unknown-unknown\n  object  caller.o\n  member  libd.a(device.o)\n\nimage 0: "
        ),
        "{map}"
    );
    assert!(image.contains("  function        1  libd.a(device.o): helper(int)") && !image.contains("scale"), "{map}");
}
