//! `syclink archive`.

use crate::*;

const RUNTIME: &str = "-L\"$(dirname \"$(command -v icpx)\")/../lib\" -lsycl";

#[test]
fn any_linker_keeps_the_kernels() {
    let folder = folder();
    folder.object("new.o", "parts/triple.cpp", &["--offload-new-driver"]);
    folder.succeed(
        "ar rc fat.a kernel.o new.o
        syclink archive fat.a -o libk.a
        syclink archive fat.a -o again.a",
    );
    folder.succeed(&format!(
        "cmp libk.a again.a; g++ main.o fat.a {RUNTIME} -o app; fails ./app"
    ));
    for linker in ["bfd", "gold", "lld", "mold"] {
        expect_app(
            &folder,
            &format!("g++ -fuse-ld={linker} -Wl,--gc-sections main.o libk.a {RUNTIME} -o app"),
        );
    }
    expect_app(&folder, "syclink g++ main.o libk.a -o app");
    expect_app(
        &folder,
        &format!(
            "g++ -shared -u _Z10run_kerneli libk.a {RUNTIME} -o k.so; g++ main.o ./k.so -o app"
        ),
    );
    let once = "test $(syclink inspect --kernels app | grep -c '^  kernel') = 1";
    expect_app(
        &folder,
        &format!("icpx -fsycl main.o libk.a -o app; {once}"),
    );
}

#[test]
fn two_archives_each_bring_their_images_only_if_they_are_used() {
    let folder = folder();
    folder.object("other.o", "parts/other_kernel.cpp", OPTIMISED);
    folder.write("plain.cpp", "int plain() { return 1; }");
    folder.write(
        "both.cpp",
        "int run_kernel(int), run_other_kernel(int), plain();
        int main() { return run_kernel(7) + run_other_kernel(7) + plain() != 129; }",
    );
    folder.succeed(
        "mkdir 'a b'
        c++ -c plain.cpp -o 'a b/kernel.o'
        ar rcT thin.a kernel.o triple.o 'a b/kernel.o'
        syclink archive thin.a -o libk.a
        ar rc libo.a other.o
        syclink archive --compress libo.a -o libo.a
        syclink archive libo.a -o libo.a",
    );
    assert_eq!(
        folder.succeed("ar t libk.a").0,
        "kernel.o\ntriple.o\nkernel.o\nsycl_images.o\n"
    );
    expect_app(
        &folder,
        &format!("g++ both.cpp libk.a libo.a {RUNTIME} -o app"),
    );
    expect_app(
        &folder,
        &format!(
            "g++ main.o libk.a libo.a {RUNTIME} -o app
            syclink inspect app > listed
            fails grep Hundred listed"
        ),
    );
}

#[test]
fn native_code_stays_and_what_cannot_be_kept_is_refused() {
    let folder = folder();
    for part in ["kernel", "triple"] {
        folder.object(
            &format!("{part}-cpu.o"),
            &format!("parts/{part}.cpp"),
            &["-fsycl-targets=spir64_x86_64"],
        );
    }
    folder.succeed(
        "ar rc cpu.a *-cpu.o
        syclink archive cpu.a -o libk.a
        cp libk.a earlier.a",
    );
    expect_app(
        &folder,
        &format!("g++ main.o libk.a {RUNTIME} -o app; syclink inspect app | grep -q spir64_x86_64"),
    );
    folder.object("lto.o", "parts/triple.cpp", &["-flto"]);
    folder.fail(
        "ar rc lto.a lto.o; syclink archive lto.a -o libk.a",
        1,
        "lto.a(lto.o): its host code is not a 64-bit ELF",
    );
    folder.succeed("cmp libk.a earlier.a");
}
