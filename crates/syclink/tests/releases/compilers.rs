//! Compilers with other defaults, names and layouts than the installed one.

use crate::*;

/// Leaves `-split=auto` out of the plan, and spells `off` as `none`, as the driver of 2026.2 does.
const SPLIT_OF_2026_2: &str =
    r#"/sycl-post-link/ { /-split=/! s/"-properties"/& "-split=none"/; s/ "-split=auto"//; }"#;

const COUNT_IMAGES: &str = "syclink inspect --json out | grep -c '\"linked\": true'";

/// A folder whose `a.o` and `b.o` have a kernel each, so that they make two images unless splitting
/// is off.
fn folder_with_two_sources() -> Folder {
    let folder = Folder::new();
    folder.object("a.o", "parts/other_kernel.cpp", NO_FLAGS);
    folder.object("b.o", "parts/free_functions.cpp", NO_FLAGS);
    folder
}

#[test]
fn a_plan_without_a_split_means_what_its_release_means() {
    let folder = folder_with_two_sources();
    let real = installed_tool("sycl-post-link");
    folder.install(
        "new/sycl-post-link",
        "post-link-of-2026-2.sh",
        &[("real", &real)],
    );
    add_compiler(
        &folder,
        "new/icpx",
        &with_tools_in(&folder, "new"),
        &format!("{SPLIT_OF_2026_2}; {}", states_release("2026.2.0")),
    );
    add_compiler(&folder, "silent", "", SPLIT_OF_2026_2);
    add_compiler(&folder, "configured", "-fsycl-device-code-split=off", "");
    let link = "-fsycl -fsycl-link a.o b.o";
    let links = [
        (format!("syclink new/icpx {link}"), 2),
        (
            format!("syclink new/icpx {link} -fsycl-device-code-split=off"),
            1,
        ),
        (format!("syclink ./silent {link}"), 2),
        (format!("syclink ./configured {link}"), 1),
        (
            format!("syclink icpx {link} -fsycl-device-code-split=off"),
            1,
        ),
        ("syclink link --toolchain new a.o b.o".into(), 2),
        ("syclink link --toolchain new --split off a.o b.o".into(), 1),
    ];
    for (link, images) in links {
        expect(
            &folder,
            &format!("{link} -o out; {COUNT_IMAGES}"),
            &images.to_string(),
        );
    }

    // The stand-in has the default of the stock program.
    folder.write(
        "m.ll",
        r#"target triple = "spir64"
        define spir_kernel void @a() "sycl-module-id"="a" { ret void }
        define spir_kernel void @b() "sycl-module-id"="b" { ret void }"#,
    );
    folder.succeed("llvm-as m.ll; ln -s \"$SYCLINK\" sycl-post-link");
    let split = "./sycl-post-link -symbols m.bc -o table";
    for (path, options, images) in [
        ("", "", 1),
        ("$HERE/new:", "", 2),
        ("$HERE/new:", "-split=none", 1),
    ] {
        let path = format!("PATH={path}$PATH");
        expect(
            &folder,
            &format!("{path} {split} {options}; grep -c .bc table"),
            &images.to_string(),
        );
    }
}

#[test]
fn a_delegated_image_is_split_as_the_others_are() {
    let folder = Folder::new();
    folder.object("esimd.o", "esimd.cpp", NO_FLAGS);
    add_compiler(&folder, "silent", "", SPLIT_OF_2026_2);
    folder.succeed(
        "icpx -fsycl -shared esimd.o -o stock
        syclink ./silent -fsycl -shared esimd.o -o app
        syclink diff stock app",
    );
}

#[test]
fn a_compiler_whose_default_is_the_new_model_is_linked_for() {
    let folder = folder();
    add_compiler(&folder, "icpx", "--offload-new-driver", "");
    folder.object("new.o", "parts/other_kernel.cpp", &["--offload-new-driver"]);
    for inputs in ["k.o", "new.o", "\"$CASES/parts/other_kernel.cpp\""] {
        expect(
            &folder,
            &format!("syclink ./icpx -fsycl main.o {inputs} -o app; ./app"),
            "",
        );
    }
    expect(
        &folder,
        "syclink --toolchain ./icpx g++ main.o new.o -o app; ./app",
        "",
    );

    // Its stock link would also take the targets that only the objects name.
    folder.object(
        "cpu.o",
        "parts/other_kernel.cpp",
        &["--offload-new-driver", "-fsycl-targets=spir64_x86_64"],
    );
    assert_eq!(
        folder.stats("syclink --stats - ./icpx -fsycl main.o cpu.o")["handed_over"],
        "aot"
    );
}

/// Makes a toolchain in `open`, with the banner of intel/llvm's builds and the layout in which
/// distributions have them.
fn add_open_source_build(folder: &Folder) {
    let banner = concat!(
        "s/^Intel.* Compiler .*/",
        r"DPC++ compiler 7.2.0 (pre-release) build based on:\nclang version 23.0.0git/"
    );
    let here = folder.here();
    let libraries = format!(r#"s#[^"=]*/lib(/libsycl-[^"]*bc|")#{here}/open/lib/dpcpp-7/sycl\1#g"#);
    let edits = format!("{banner}; /llvm-link|sycl-post-link/ {libraries}");
    add_compiler(
        folder,
        "open/lib/dpcpp-7/bin/clang++",
        &with_tools_in(folder, "open/lib/dpcpp-7/bin"),
        &edits,
    );
    folder.succeed(&format!(
        "lay-out-open-source-build.sh '{}'",
        installed_prefix()
    ));
}

#[test]
fn an_open_source_build_is_found_and_linked_for() {
    let folder = folder();
    add_open_source_build(&folder);
    folder.succeed("syclink stand-ins tools");
    let links = [
        "PATH=$HERE/open/bin:/usr/bin:/bin; syclink dpclang++ -fsycl main.o k.o",
        "PATH=$HERE/open/bin:/usr/bin:/bin; tools/syclink-dpclang++ -fsycl main.o k.o",
        "PATH=$HERE/open/bin:/usr/bin:/bin; syclink g++ main.o k.o",
        "PATH=$HERE/open/lib/dpcpp-7/bin:/usr/bin:/bin; syclink g++ main.o k.o",
        "PATH=/usr/bin:/bin; syclink --toolchain open g++ main.o k.o",
        "syclink link --toolchain open/lib/dpcpp-7 k.o -o device.o
        icpx main.o k.o device.o -lsycl",
    ];
    for link in links {
        expect(&folder, &format!("rm -f app; {link} -o app; ./app"), "");
    }
    let (report, _) = folder.succeed("syclink doctor --toolchain open");
    assert!(
        report.contains("open-source DPC++ 7.2.0, taken for oneAPI 2026.2; not tested"),
        "{report}"
    );
    assert!(report.contains("open/lib/dpcpp-7/sycl\n"), "{report}");
}

#[test]
fn the_device_libraries_are_those_that_the_toolchain_has() {
    let folder = folder();
    // As in 2026.2, which has merged the fallback libraries into the others.
    add_compiler(
        &folder,
        "icpx",
        "",
        r#"s/ "[^"]*libsycl-fallback-[^"]*"//g"#,
    );
    let prefix = installed_prefix();
    folder.succeed(&format!(
        "mkdir -p bare/lib/dpcpp-2026/sycl alone
        ln -s '{prefix}/lib/libsycl.so' bare/lib
        cp '{prefix}'/lib/libsycl-{{crt,cmath,asan}}.bc alone
        cp alone/* bare/lib/dpcpp-2026/sycl"
    ));
    let without_compiler = "env PATH=/usr/bin:/bin \"$SYCLINK\" link";
    let links = [
        "syclink link --toolchain ./icpx".into(),
        "syclink link --device-libraries alone".into(),
        format!("{without_compiler} --device-libraries bare/lib/dpcpp-2026/sycl"),
        format!("{without_compiler} --device-libraries alone --runtime 8"),
    ];
    for link in links {
        expect(
            &folder,
            &format!(
                "{link} k.o -o device.o
                icpx main.o k.o device.o -lsycl
                ./a.out"
            ),
            "",
        );
        expect(
            &folder,
            "icpx -fsycl -fsycl-link k.o -o stock.o; syclink diff stock.o device.o",
            "",
        );
    }
    folder.fail(
        &format!("{without_compiler} --device-libraries alone k.o -o x"),
        1,
        "name it or its number with --runtime",
    );
    folder.fail(
        "syclink link --device-libraries /usr k.o -o x",
        1,
        "/usr/libsycl-crt.bc: no such file",
    );
}

#[test]
fn the_linker_wrapper_stand_in_takes_the_options_of_2026_2() {
    let folder = folder_with_two_sources();
    folder.succeed("ln -s \"$SYCLINK\" clang-linker-wrapper");
    let link = "./clang-linker-wrapper --sycl-device-link a.o b.o -o out";
    let options = "--device-compiler=sycl:spir64-unknown-unknown=-cl-mad-enable \
        --device-linker=sycl:spir64-unknown-unknown=-cl-finite-math-only \
        --sycl-suppress-undefined-func-warnings";
    let shown = "syclink inspect --properties out | grep options: | grep -o -- '-cl-.*' | sort -u";
    expect(
        &folder,
        &format!("{link} {options}; {shown}"),
        "-cl-finite-math-only\n-cl-mad-enable",
    );
    let unsplit = format!("{link} --sycl-post-link-options=-split=none");
    expect(
        &folder,
        &format!("{unsplit}; {COUNT_IMAGES}; {unsplit} -no-sycl-rdc; {COUNT_IMAGES}"),
        "1\n2",
    );
}

#[test]
fn the_sycl_of_upstream_llvm_is_handed_over() {
    let folder = Folder::new();

    let link = format!(
        "c++ -c main.cpp; syclink --delegate never '{}' -fsycl main.o",
        support::newest_clang()
    );
    folder.fail(
        &link,
        1,
        "does not link SYCL with the tools of DPC++; this needs the stock tools (unknown-job)",
    );
}
