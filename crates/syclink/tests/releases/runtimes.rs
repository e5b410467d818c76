//! Each output is laid out for the `libsycl` that will load it.

use crate::*;

const RUNTIME_OF: &str = "syclink inspect --json \"$out\" | grep -o 'libsycl.so.[0-9]*' | sort -u";

/// A folder with `main.o`, and with `k.o` as the newest release compiles it. The commands set
/// `$new` to that release's prefix, and `$prefix` to the installed one's.
fn folder_of_2026() -> (Folder, String) {
    let folder = folder_with_main();
    add_object(
        &folder,
        Release::NEWEST,
        "k.o",
        "parts/other_kernel.cpp",
        NO_FLAGS,
    );
    let new = Release::NEWEST.prefix().unwrap();
    let places = format!("new='{new}' prefix='{}'", installed_prefix());
    (folder, places)
}

#[test]
fn a_link_takes_the_layout_of_the_runtime_that_it_finds() {
    let (folder, places) = folder_of_2026();
    let run = Release::NEWEST.in_script().unwrap();
    folder.succeed(&format!(
        "{places}
        mkdir tools lib
        ln -s \"$SYCLINK\" tools/clang-linker-wrapper
        ln -s \"$SYCLINK\" tools/ld
        ln -s $new/lib/libsycl.so.9 lib/libother.so
        echo \"INPUT($new/lib/libsycl.so.9)\" > runtime.ld"
    ));
    let links = [
        "syclink icpx -fsycl -L$new/lib main.o k.o",
        "syclink icpx -fsycl main.o k.o -Wl,--as-needed,-L,$new/lib -l:libsycl.so.9",
        "syclink icpx -fsycl main.o k.o -Wl,--as-needed -Llib -lother",
        "syclink icpx -fsycl main.o k.o -Wl,--as-needed runtime.ld",
        "icpx -fsycl --offload-new-driver -Btools -L$new/lib main.o k.o",
        "syclink g++ main.o k.o -L$new/lib -lsycl",
        "syclink g++ -Wl,--as-needed -L$new/lib -lsycl main.o k.o",
        "SYCLINK_DEVICE_FLAGS=-L$new/lib syclink g++ main.o k.o",
        "g++ -Btools main.o k.o $new/lib/libsycl.so",
        "syclink icpx -fsycl -L$new/lib -r k.o -o joined.o
        icpx -L$new/lib main.o joined.o -lsycl",
        "syclink icpx -fsycl -fsycl-link -L$new/lib k.o -o device.o
        icpx -L$new/lib main.o k.o device.o -lsycl",
        "syclink link --runtime 9 k.o -o device.o; icpx -L$new/lib main.o k.o device.o -lsycl",
        "rm -f libk.a
        syclink archive --runtime $new k.o -o libk.a
        icpx -L$new/lib main.o libk.a -lsycl",
    ];
    for link in links {
        let script = format!(
            "{places}
            export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$new/lib
            rm -f app
            {link} -o app"
        );
        expect(
            &folder,
            &format!(
                "{script}
                {run} ./app
                {run} \"$SYCLINK\" check app > /dev/null"
            ),
            "",
        );
    }
}

#[test]
fn a_link_without_a_runtime_takes_the_named_one_or_that_of_the_toolchain() {
    let (folder, places) = folder_of_2026();
    let cases = [
        ("", 8),
        ("--runtime 9", 9),
        ("--runtime libsycl.so.9", 9),
        ("--runtime $new/lib", 9),
        ("--runtime $new/lib/libsycl-preview.so", 9),
        ("--runtime $prefix/lib/libsycl-preview.so", 8),
        ("$new/lib/libsycl.so", 9),
    ];
    for (options, number) in cases {
        let script = format!(
            "{places}
            out=device.o
            syclink link k.o {options} -o $out
            {RUNTIME_OF}"
        );
        expect(&folder, &script, &format!("libsycl.so.{number}"));
    }
    folder.fail(
        "syclink link --runtime 10 k.o -o x",
        2,
        "syclink knows only libsycl.so.8 and libsycl.so.9",
    );
    folder.fail(
        "syclink link --runtime /usr k.o -o x",
        1,
        "/usr: neither libsycl.so nor a folder that has it",
    );
    folder.fail(
        "syclink --runtime 9 icpx -fsycl main.o k.o",
        1,
        "it asks for libsycl.so.9, but the link takes libsycl.so.8",
    );
}

#[test]
fn the_preview_runtimes_read_the_records_of_their_release() {
    let folder = folder_with_main();
    folder.object(
        "k.o",
        "parts/other_kernel.cpp",
        &["-fpreview-breaking-changes"],
    );
    expect(
        &folder,
        "syclink icpx -fsycl -fpreview-breaking-changes main.o k.o; ./a.out",
        "",
    );
    let release = Release::NEWEST;
    let flags = [
        release.compile_flags().unwrap(),
        vec!["-fpreview-breaking-changes".into()],
    ]
    .concat();
    folder.object("k.o", "parts/other_kernel.cpp", &flags);
    let library = release.link_flags().unwrap().join(" ");
    let run = release.in_script().unwrap();
    expect(
        &folder,
        &format!(
            "syclink icpx -fsycl -fpreview-breaking-changes {library} main.o k.o; {run} ./a.out"
        ),
        "",
    );
}

#[test]
fn a_program_without_device_code_starts_on_each_runtime() {
    let folder = Folder::new();
    for release in Release::ALL {
        let library = release.link_flags().unwrap().join(" ");
        let run = release.in_script().unwrap();
        expect(
            &folder,
            &format!(
                "c++ -c main.cpp
                syclink icpx -fsycl {library} main.o
                {run} ./a.out"
            ),
            "",
        );
    }
}

#[test]
fn an_unknown_runtime_is_handed_over_or_refused() {
    let folder = folder();
    folder.write(
        "runtime.c",
        "void __sycl_register_lib(){} void __sycl_unregister_lib(){}",
    );
    folder.succeed(
        "mkdir lib
        cc -shared -fPIC runtime.c -Wl,-soname,libsycl.so.10 -o lib/libsycl.so",
    );
    let message =
        "lib/libsycl.so is libsycl.so.10, and syclink knows only libsycl.so.8 and libsycl.so.9";
    let (stats, warning) = folder.succeed("syclink --stats - icpx -fsycl -shared -Llib k.o");
    assert!(
        stats.contains(r#""handed_over": "runtime""#) && warning.contains(message),
        "{stats}{warning}"
    );
    for link in [
        "syclink g++ -shared k.o -Llib -lsycl",
        "syclink link --runtime lib k.o",
    ] {
        folder.fail(&format!("{link} -o out"), 1, message);
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn finished_images_for_another_runtime_stop_the_link() {
    let (folder, places) = folder_of_2026();
    folder.object(
        "finished.o",
        "parts/other_kernel.cpp",
        &["-fno-sycl-rdc", "-fsycl-targets=spir64_x86_64"],
    );
    folder.succeed(
        "syclink link k.o -o device.o
        syclink archive k.o -o libk.a
        ar rc libplain.a device.o",
    );
    let inputs = [
        ("k.o device.o", "device.o"),
        ("libk.a", "libk.a(sycl_images.o)"),
        (
            "k.o -Wl,--whole-archive libplain.a -Wl,--no-whole-archive",
            "libplain.a(device.o)",
        ),
        ("finished.o -fsycl-targets=spir64_x86_64", "finished.o"),
    ];
    for (inputs, name) in inputs {
        let message = format!(
            "{name}: its images were linked for libsycl.so.8, and would crash libsycl.so.9"
        );
        folder.fail(
            &format!("{places}; syclink icpx -fsycl -L$new/lib main.o {inputs} -o app"),
            1,
            &message,
        );
    }
    folder.fail(
        &format!("{places}; syclink g++ main.o libk.a -L$new/lib -lsycl -o app"),
        1,
        "would crash",
    );
    assert!(!folder.path("app").exists());

    // Without syclink the link succeeds, and `check` tells what is wrong.
    let link = format!("{places}; icpx -L$new/lib main.o libk.a -lsycl -o app");
    let (report, _) = folder.succeed(&format!("{link}; syclink check app || echo status $?"));
    let fault = "app: its images were linked for libsycl.so.8, and the program loads libsycl.so.9";
    assert!(
        report.contains(fault) && report.ends_with("status 1\n"),
        "{report}"
    );
}

#[test]
fn syclbin_files_run_in_each_state_on_each_runtime() {
    let folder = Folder::new();
    for release in Release::ALL {
        let flags = release.compile_flags().unwrap();
        let library = release.link_flags().unwrap().join(" ");
        folder.object("ramp.o", "parts/free_functions.cpp", &flags);
        folder.object("host.o", "parts/syclbin_host.cpp", &flags);
        folder.succeed(&format!("syclink icpx -fsycl {library} host.o -o host"));
        for state in ["input", "object", "executable"] {
            let link = format!("syclink icpx -fsyclbin={state} {library} ramp.o -o k");
            expect(
                &folder,
                &format!(
                    "{link}; {} ./host {state} ramp 5 k",
                    release.in_script().unwrap()
                ),
                "5 6 7 8",
            );
        }
    }
    expect(
        &folder,
        "syclink run k --kernel ramp --range 4 --local 4 --arg out:i32:4 --arg i32:5",
        "5 6 7 8",
    );
    let join = "syclink link --runtime 9 --syclbin=object ramp.o -o k
        syclink link --syclbin=object k -o joined";
    folder.fail(
        join,
        1,
        "k: it was made for libsycl.so.9, and this link is for libsycl.so.8",
    );
}

#[test]
fn aspects_have_the_numbers_of_their_runtime() {
    let folder = Folder::new();
    for (runtime, atomic64) in [(8, 28), (9, 27)] {
        let module = format!(
            "target triple = \"spir64-unknown-unknown\"
            define spir_kernel void @k(ptr addrspace(1) %out)
                !sycl_used_aspects !{{i32 {atomic64}}} {{
              store i32 1, ptr addrspace(1) %out
              ret void
            }}"
        );
        for output in ["", "--syclbin=executable"] {
            let link = format!(
                "llvm-as <<< '{module}' > k.bc
                syclink link --runtime {runtime} {output} k.bc -o k"
            );
            let look = "syclink inspect k | grep aspects
                syclink run k --kernel k --range 1 --arg out:i32:1";
            expect(
                &folder,
                &format!("{link}; {look}"),
                "aspects needed: atomic64\n1",
            );
        }
    }
}

#[test]
fn a_library_that_dpcpp_2026_has_linked_is_read() {
    let folder = Folder::new();
    let release = Release::NEWEST;
    let library = format!(
        "{}/lib/libmkl_sycl_data_fitting.so.6",
        release.prefix().unwrap()
    );
    let images = folder.stats(&format!("syclink inspect --json {library}"))["images"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!(images.len(), 528);
    assert!(
        images
            .iter()
            .all(|image| image["runtime"] == "libsycl.so.9" && image["kernels"][0].is_object())
    );
    let (report, _) = folder.succeed(&format!(
        "{} \"$SYCLINK\" check {library}",
        release.in_script().unwrap()
    ));
    assert!(
        report.ends_with("528 kernels in 528 images, 0 faults\n"),
        "{report}"
    );
    expect(
        &folder,
        &format!("syclink extract {library} -o images > /dev/null; ls images/*.spv | wc -l"),
        "528",
    );
}
