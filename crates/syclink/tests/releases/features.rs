//! What is new in the device code and in the plans of 2026.

use crate::*;
use std::collections::BTreeSet;
use syclink_formats::property::Value;
use syclink_formats::syclbin::Syclbin;

const SOURCE: &str = "parts/new_in_2026.cpp";
const PROBE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../pipeline/src/self_check/probe.ll"
);

/// Each image's entries and properties, as `front_end.cpp` prints them.
type Images = BTreeSet<BTreeSet<String>>;

fn images_of_syclbin(bytes: &[u8]) -> Images {
    let mut images = Images::new();
    for image in Syclbin::read(bytes).unwrap().images() {
        let mut facts = BTreeSet::new();
        for set in &image.properties {
            for (key, value) in &set.properties {
                let value = match value {
                    Value::Integer(number) => number.to_string(),
                    Value::Bytes { data, .. } => {
                        data.iter().map(|byte| format!("{byte:02x}")).collect()
                    }
                };
                facts.insert(format!("{}/{key}={value}", set.name));
            }
        }
        images.insert(facts);
    }
    images
}

/// The run-time compiler splits with the same library as `sycl-post-link`. If the two agree on the
/// module of the self-check, a real compiler of that release can be expected to pass it.
#[test]
fn images_have_the_groups_and_properties_that_each_release_gives_them() {
    let folder = Folder::new();
    folder.write("more.ll", include_str!("beyond_probe.ll"));
    // The run-time compiler has no specialization constants.
    let without = r"/^define .*@constants\(/,/^}/d";
    folder.succeed(&format!(
        "sed -E '{without}' '{PROBE}' | cat - more.ll | llvm-as > module.bc"
    ));
    // The module calls none of the functions of this library.
    folder.succeed(&format!(
        "mkdir lib; cp '{}/lib/libsycl-itt-stubs.bc' lib",
        installed_prefix()
    ));
    for release in Release::ALL {
        let options = [
            "-fsycl-device-code-split=per_source",
            "-fsycl-allow-device-image-dependencies",
        ];
        let mut front_end = release.front_end().unwrap();
        let theirs = support::process::succeed(
            front_end
                .arg(folder.path("module.bc"))
                .arg("/dev/null")
                .args(options),
        );
        let is_compared =
            |fact: &&str| fact.starts_with("SYCL/") && !fact.starts_with("SYCL/program metadata");
        let facts = |line: &str| {
            line.split(';')
                .filter(is_compared)
                .map(String::from)
                .collect()
        };
        let theirs: Images = theirs.unwrap().stdout.lines().map(facts).collect();

        add_compiler(
            &folder,
            "icpx",
            "",
            &states_release(&format!("{}.0", release.0)),
        );
        let link = "--toolchain ./icpx --runtime 9 --image-dependencies \
            --syclbin=object module.bc -o ours";
        folder.succeed(&format!(
            "syclink link --delegate never --allow undefined --device-libraries lib {link}"
        ));
        assert_eq!(
            images_of_syclbin(&std::fs::read(folder.path("ours")).unwrap()),
            theirs,
            "{release:?}"
        );
        assert_eq!(theirs.len(), 10);
    }
}

#[test]
fn the_bitcode_of_each_device_library_of_2026_is_read() {
    for release in Release::ALL {
        let script = format!(
            "find {}/lib -name '*.bc' -exec \"$SYCLINK\" inspect {{}} \\;",
            release.prefix().unwrap()
        );
        let (summaries, messages) = Folder::new().succeed(&script);
        assert!(
            summaries.matches("bitcode modules").count() >= 10 && messages.is_empty(),
            "{summaries}{messages}"
        );
    }
}

#[test]
fn a_limit_on_registers_reaches_the_image() {
    let folder = Folder::new();
    add_object(
        &folder,
        Release::NEWEST,
        "k.o",
        SOURCE,
        &["-DLIMITS", "-std=c++20"],
    );
    add_compiler(
        &folder,
        "icpx",
        "",
        "s/-spirv-ext=-all/&,+SPV_INTEL_maximum_registers/",
    );
    let link = "-fsycl -fsycl-link k.o -o device.o";
    let modes = "spirv-dis images/*.spv | grep -o '\\w*MaximumRegistersINTEL.*'";
    let script = format!(
        "syclink ./icpx {link}
        syclink extract device.o -o images > /dev/null
        {modes}"
    );
    expect(
        &folder,
        &script,
        "MaximumRegistersINTEL 256\nNamedMaximumRegistersINTEL AutoINTEL",
    );
    // Without the extension it is for the stock translator to drop the limit.
    folder.fail(
        &format!("syclink --delegate never icpx {link}"),
        1,
        "SPV_INTEL_maximum_registers, which is not allowed",
    );
}

#[test]
fn the_runtime_checks_launches_by_the_new_properties() {
    let folder = Folder::new();
    let release = Release::NEWEST;
    add_object(&folder, release, "k.o", SOURCE, &["-std=c++20"]);
    let library = release.link_flags().unwrap().join(" ");
    let run = release.in_script().unwrap();
    let link = format!("syclink icpx -fsycl {library} k.o");
    expect(&folder, &link, "");
    for (launch, result) in [
        ("with-scratch", "6"),
        ("without-scratch", "refused"),
        ("wide", "refused"),
    ] {
        expect(&folder, &format!("{run} ./a.out {launch}"), result);
    }
    for (range, number) in [("uint", 1), ("size_t", 2)] {
        let stated = "syclink inspect --properties a.out | grep -o 'idQ.*'";
        let script = format!(
            "{link} -Xdevice-post-link -id-queries-range={range}
            {stated}
            {run} ./a.out wide"
        );
        expect(&folder, &script, &format!("idQueriesRange: {number}\n7"));
    }
}

#[test]
fn small_floats_and_sanitizers_are_delegated() {
    let folder = Folder::new();
    let float8 = "declare spir_func i8 @_Z36__builtin_spirv_ConvertFP16ToE4M3EXTDh(half)
        define spir_kernel void @k(half %x) {
            call spir_func i8 @_Z36__builtin_spirv_ConvertFP16ToE4M3EXTDh(half %x)
            ret void
        }";
    let sanitized = |kind| {
        format!(
            "@__{kind}KernelMetadata_0a1b = addrspace(1) global i64 0
            define spir_kernel void @k() {{ ret void }}"
        )
    };
    let modules = ["Asan", "Msan", "Tsan"].map(|kind| (sanitized(kind), "(sanitizer)"));
    for (module, reason) in modules
        .into_iter()
        .chain([(float8.into(), "(spirv-unsupported)")])
    {
        let assemble =
            format!("llvm-as <<< 'target triple = \"spir64-unknown-unknown\" {module}' > k.bc");
        folder.fail(
            &format!("{assemble}; syclink link --delegate never k.bc -o k.o"),
            1,
            reason,
        );
    }
}

#[test]
fn the_tools_own_option_allows_undefined_functions() {
    let folder = Folder::new();
    folder.object("k.o", "parts/kernel.cpp", NO_FLAGS);
    let link = "syclink icpx -fsycl -fsycl-link k.o -o device.o";
    folder.fail(link, 1, "undefined device function");
    expect(
        &folder,
        &format!("{link} -Xdevice-post-link -suppress-undefined-func-warnings"),
        "",
    );
}

#[test]
fn fallback_libraries_that_the_runtime_no_longer_loads_are_missed() {
    let folder = Folder::new();
    folder.object("k.o", "math.cpp", NO_FLAGS);
    let link =
        "syclink --strict icpx -fsycl -fsycl-link -fsycl-device-lib-jit-link k.o -o device.o";
    folder.succeed(link);
    folder.fail(
        &format!("SYCLINK_RUNTIME=9 {link}"),
        1,
        "undefined device function '__devicelib_",
    );
}

/// A delegated image, and one for NVIDIA or AMD, goes to the release's own tools as bitcode that
/// syclink has written.
#[test]
fn the_tools_of_2026_2_read_what_syclink_writes_of_their_bitcode() {
    let folder = Folder::new();
    let release = Release::NEWEST;
    folder.succeed("ln -s \"$SYCLINK\" sycl-post-link");
    for (source, flags) in [
        ("debug_information.cpp", &["-g", "-O0"][..]),
        ("math.cpp", &["-fp-model=precise"]),
    ] {
        add_object(&folder, release, "main.o", source, flags);
        let split = "SYCLINK_ALLOW=undefined ./sycl-post-link -symbols 0-spir64.bc -o image.table
            cat image_0.sym";
        let (entries, _) =
            folder.succeed(&format!("syclink extract main.o -o . > /dev/null; {split}"));
        let mut front_end = release.front_end().unwrap();
        let read =
            support::process::succeed(front_end.arg(folder.path("image_0.bc")).arg("/dev/null"))
                .unwrap();
        assert!(
            entries.lines().count() > 0 && entries.lines().all(|entry| read.stdout.contains(entry)),
            "{read}"
        );
        assert_eq!(read.stderr, "");
    }
}
