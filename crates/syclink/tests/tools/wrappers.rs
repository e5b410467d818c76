//! Images from an earlier device link, beside the objects that they were made from or beside
//! changed ones.

use crate::*;

fn edit(folder: &Folder, name: &str, flags: &str, value: u32) {
    let code = format!(
        "void run_{name}(int *p) {{
            launch<class K>([=] {{ *p = __builtin_bswap32(*p) + {value}; }});
        }}"
    );
    compile(folder, name, flags, &code);
}

#[test]
fn a_wrapper_object_must_be_of_the_objects_as_they_are() {
    let cpu = "-fsycl-targets=spir64_x86_64";
    for (flags, linker) in [("", "syclink"), ("", ""), (cpu, "syclink"), (cpu, "")] {
        let folder = Folder::new();
        edit(&folder, "a", flags, 2);
        folder.succeed("mv a.o edited.o");
        edit(&folder, "a", flags, 1);
        folder.succeed(&format!(
            "{linker} icpx -fsycl -fsycl-link -fPIC {flags} a.o -o images.o"
        ));
        let count = "syclink g++ -shared a.o images.o -o out.so
            syclink inspect --kernels out.so | grep -c '^  kernel'
            rm out.so";
        let (kernels, messages) = folder.succeed(count);
        assert_eq!(kernels, "1\n");
        // The only message is the hint at how to reach a step of the stock tools.
        assert_eq!(messages.is_empty(), linker == "syclink", "{messages}");

        // Only for native code from the stock tools does the time count.
        folder.succeed(if (flags, linker) == (cpu, "") {
            "cp edited.o a.o"
        } else {
            "mv edited.o a.o"
        });
        folder.fail(
            "syclink g++ -shared a.o images.o -o out.so",
            1,
            "images.o is out of date: its 'run_a(int*)::K'",
        );
        assert!(
            refused(&folder, &format!("{flags} a.o images.o")).contains("images.o is out of date")
        );
    }
}

#[test]
fn a_converted_archive_is_updated_or_refused() {
    let folder = Folder::new();
    for name in ["a", "b", "c"] {
        edit(&folder, name, "", 1);
    }
    folder.succeed(
        "ar rc libk.a a.o b.o
        syclink archive libk.a -o libk.a
        cp libk.a added.a",
    );
    assert_eq!(
        folder
            .succeed("ar r added.a c.o; syclink archive added.a -o added.a")
            .1,
        ""
    );

    edit(&folder, "a", "", 2);
    let outdated =
        "libk.a(sycl_images.o) is out of date: a member that it was made from has been replaced";
    folder.fail(
        "ar r libk.a a.o; syclink archive libk.a -o libk.a",
        1,
        outdated,
    );
    folder.fail(
        "syclink g++ -shared -u _Z5run_aPi -u _Z5run_bPi libk.a -o out.so",
        1,
        outdated,
    );
    folder.succeed(
        "ar r libk.a a.o b.o
        syclink archive libk.a -o libk.a
        syclink archive a.o b.o -o fresh.a
        cmp libk.a fresh.a",
    );
}

#[test]
fn a_wrapper_object_without_device_code_needs_no_runtime() {
    let script = "c++ -c main.cpp
        syclink icpx -fsycl -fsycl-link main.o -o images.o
        c++ main.o images.o
        ./a.out";
    Folder::new().succeed(script);
}
