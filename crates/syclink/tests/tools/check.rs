//! `syclink check`, beside what the programs really do.

use crate::*;

const RUN_PATH: &str = "-L. -Wl,-rpath,'$ORIGIN'";

fn faults(folder: &Folder, program: &str) -> String {
    let output = folder.run(&format!("syclink check {program}"));
    let text = String::from_utf8(output.stdout).unwrap();
    let faults = text
        .trim_end()
        .rsplit_once('\n')
        .map_or("", |(faults, _)| faults);
    assert_eq!(
        (
            output.status.code(),
            &*String::from_utf8_lossy(&output.stderr)
        ),
        (Some((!faults.is_empty()).into()), "")
    );
    // Libraries are named by their whole paths.
    faults.replace(
        &format!("{}/", folder.path(".").canonicalize().unwrap().display()),
        "",
    )
}

#[test]
fn a_kernel_without_an_image() {
    let folder = folder_with(&["other_kernel"]);
    folder.write(
        "main.cpp",
        "int run_other_kernel(int); int main() { return run_other_kernel(7) != 107; }",
    );
    folder.succeed(&format!(
        "icpx -shared other_kernel.o -lsycl -o libk.so
        icpx main.cpp {RUN_PATH} -lk -o app
        strip libk.so"
    ));
    folder.fail(
        "./app || exit 1",
        1,
        "No kernel named _ZTSZ16run_other_kerneliE11AddsHundred was found",
    );
    assert_eq!(
        faults(&folder, "app"),
        "error: libk.so: kernel 'run_other_kernel(int)::AddsHundred' has no image\n  \
        = hint: it has no images at all: was it linked without -fsycl?"
    );
    for link in ["icpx", "syclink icpx --offload-compress -fuse-ld=lld"] {
        folder.succeed(&format!(
            "{link} -fsycl -shared other_kernel.o -o libk.so; ./app"
        ));
        assert_eq!(faults(&folder, "app"), "");
    }
    folder.fail(
        "syclink check other_kernel.o",
        1,
        "not a program or a shared library",
    );
    folder.succeed("rm libk.so");
    assert!(faults(&folder, "app").starts_with("error: app: libk.so is not found\n"));
}

#[test]
fn an_unresolved_import() {
    let folder = folder_with(&["kernel", "triple"]);
    let link = |library: &str, program: &str| {
        folder.succeed(&format!(
            "syclink icpx -fsycl -shared triple.o {library} -o libt.so
            syclink --allow undefined icpx -fsycl main.cpp kernel.o {program} {RUN_PATH} \
            -Wl,--no-as-needed -lt -o app 2> /dev/null"
        ));
        faults(&folder, "app")
    };
    let flag = "-fsycl-allow-device-image-dependencies";
    assert_eq!(link(flag, flag), "");
    let fault = link("", flag);
    assert!(
        fault.starts_with(
            "error: app: unresolved import 'triple(int)'\n  = in the image of: 'run_kernel(int)::"
        ),
        "{fault}"
    );
    assert!(fault.ends_with(&format!(
        "no image exports it; mark it SYCL_EXTERNAL, and link the file that defines it with {flag}"
    )));
    assert!(link(flag, "").ends_with(&format!("= hint: libt.so exports it; link app with {flag}")));
}

#[test]
fn a_name_that_two_libraries_use() {
    let folder = Folder::new();
    for (name, flags) in [("one", "-O2"), ("longer", "-DINSERT"), ("edited", "-DEDIT")] {
        folder.object(&format!("{name}.o"), "parts/twelve_kernels.cpp", &[flags]);
        folder.succeed(&format!(
            "syclink icpx -fsycl -shared {name}.o -o lib{name}.so"
        ));
    }
    let with = |other| {
        folder.succeed(&format!(
            "icpx main.cpp {RUN_PATH} -Wl,--no-as-needed -lone -l{other} -o app"
        ));
        faults(&folder, "app")
    };
    folder.succeed("icpx -fsycl -shared one.o -o libstock.so");
    assert_eq!(with("longer"), "");
    assert_eq!(with("stock"), "");
    assert_eq!(
        with("edited"),
        "error: kernel 'Kernel<5>' is in both libedited.so and libone.so\n  \
        = note: its code differs, and one file will launch the other's kernel"
    );
}

#[test]
fn a_relative_library_path_is_followed() {
    let folder = folder_with(&["other_kernel"]);
    folder.succeed(
        "mkdir lib
        icpx -shared other_kernel.o -lsycl -o lib/libk.so
        icpx main.cpp -Llib -Wl,--no-as-needed -lk",
    );
    let (text, _) =
        folder.succeed("LD_LIBRARY_PATH=$LD_LIBRARY_PATH:lib fails syclink check a.out");
    assert!(text.contains("AddsHundred' has no image"), "{text}");
}

#[test]
fn the_sets_of_virtual_functions_are_no_kernels() {
    let folder = Folder::new();
    folder.object("main.o", "virtual_functions.cpp", NO_FLAGS);
    folder.succeed("syclink icpx -fsycl main.o -o app");
    assert_eq!(faults(&folder, "app"), "");
}

#[test]
fn a_free_function_kernel_without_an_image() {
    let folder = Folder::new();
    folder.object("k.o", "parts/launched_functions.cpp", NO_FLAGS);
    folder.succeed("syclink icpx -fsycl k.o -o app; ./app; icpx k.o -lsycl -o bare");
    assert_eq!(faults(&folder, "app"), "");
    let found = faults(&folder, "bare");
    for kernel in ["__sycl_kernel_plain'", "__sycl_kernel_mangled(int*)'"] {
        assert!(found.contains(&format!("{kernel} has no image")), "{found}");
    }
}

#[test]
fn an_undefined_variable() {
    let folder = Folder::new();
    let code = "struct [[__sycl_detail__::device_global, __sycl_detail__::global_variable_allowed]] Table { int first; };
        extern SYCL_EXTERNAL Table table;
        void run(int *p) { launch<class Reads>([=] { *p = table.first; }); }";
    compile(&folder, "k", "-O2", code);
    for linker in ["", "syclink --allow undefined"] {
        folder.succeed(&format!("{linker} icpx -fsycl -shared k.o -o libk.so"));
        let found = faults(&folder, "libk.so");
        assert!(
            found.starts_with("error: libk.so: undefined variable 'table'\n"),
            "{found}"
        );
    }
}

#[test]
fn libraries_are_found_where_the_loader_finds_them() {
    let folder = Folder::new();
    folder.write("b.c", "int b() { return 0; }");
    folder.write("a.c", "int b(); int a() { return b(); }");
    folder.write("main.c", "int a(); int main() { return a(); }");
    folder.succeed(
        "mkdir a b both
        cc -shared -fPIC b.c -o b/libb.so
        cc -shared -fPIC a.c -Lb -lb -o a/liba.so
        cc -shared -fPIC a.c b.c -o both/liba.so",
    );
    let two_folders = "-La -la -Wl,-rpath-link,b -Wl,-rpath,'$ORIGIN/a:${ORIGIN}/b'";
    for (options, runs) in [
        (format!("{two_folders} -Wl,--disable-new-dtags"), true),
        (format!("{two_folders} -Wl,--enable-new-dtags"), false),
        ("both/liba.so".into(), true),
        ("-Lboth -la -Wl,-rpath,both".into(), true),
        ("-Lboth -la".into(), false),
    ] {
        folder.succeed(&format!("cc main.c {options} -o app"));
        assert_eq!(folder.run("./app").status.success(), runs, "{options}");
        assert_eq!(faults(&folder, "app").is_empty(), runs, "{options}");
    }
    // This comes before `DT_RUNPATH`, and leads to a library that needs no other.
    folder.succeed(&format!(
        "cc main.c {two_folders} -Wl,--enable-new-dtags -o app
        export LD_LIBRARY_PATH=both
        ./app
        syclink check app"
    ));
}
