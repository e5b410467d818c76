//! The choice of images, libraries and options, for devices that need not be there.

use super::*;
use crate::options::BuildOptions;
use syclink_formats::property::{EXPORTS, LIBRARY_METADATA, PropertySet, Value};
use syclink_formats::registered::RegisteredImage;

type Property = (&'static str, &'static str, Value);

const CONVERSION: &str = "__devicelib_ConvertFToBF16INTEL";

fn image(
    target: &'static str,
    entry: &'static str,
    properties: &[Property],
) -> RegisteredImage<'static> {
    let mut image = RegisteredImage {
        target,
        entries: vec![entry],
        ..RegisteredImage::default()
    };
    for (set, key, value) in properties.iter().cloned() {
        match image.properties.iter_mut().find(|known| known.name == set) {
            Some(known) => known.properties.push((key.into(), value)),
            None => image.properties.push(PropertySet {
                name: set.into(),
                properties: vec![(key.into(), value)],
            }),
        }
    }
    image
}

fn number(set: &'static str, key: &'static str, number: u32) -> Property {
    (set, key, Value::Integer(number))
}

fn fp64() -> Property {
    (REQUIREMENTS, "aspects", Value::bytes(6u32.to_le_bytes()))
}

fn set_of(images: Vec<RegisteredImage<'_>>) -> ImageSet {
    let mut set = ImageSet::default();
    set.add("f", images);
    set
}

fn cpu() -> Description {
    Description {
        aspects: ["fp64".into()].into(),
        ..Description::new("cpu", Backend::OpenCl, Kind::Cpu)
    }
}

fn intel_gpu(backend: Backend, architecture: &str, device_id: u32) -> Description {
    Description {
        vendor_id: Description::INTEL,
        device_id,
        architecture: Some(architecture.into()),
        sub_group_sizes: vec![16, 32],
        max_work_group_size: 1024,
        ..Description::new(architecture, backend, Kind::Gpu)
    }
}

fn pvc(backend: Backend) -> Description {
    let extensions = ["cl_intel_bfloat16_conversions".into()].into();
    Description {
        aspects: ["fp64".into()].into(),
        extensions,
        ..intel_gpu(backend, "intel_gpu_pvc", 0x0BD5)
    }
}

fn laptop() -> Description {
    intel_gpu(Backend::LevelZero, "intel_gpu_tgllp", 0x9A49)
}

fn nvidia() -> Description {
    Description::new("nvidia", Backend::Cuda, Kind::Gpu)
}

/// The numbers of the images of the kernel `k` that fit, the best first.
fn fitting(set: &ImageSet, device: &Description) -> Vec<usize> {
    set.choose("k", device)
        .unwrap()
        .iter()
        .map(|choice| choice.image.id.1)
        .collect()
}

fn libraries(set: &ImageSet, device: &Description) -> Vec<String> {
    set.choose("k", device).unwrap()[0]
        .libraries
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn native_code_for_the_device_comes_first() {
    let for_pvc = (
        REQUIREMENTS,
        "compile_target",
        Value::bytes("intel_gpu_pvc"),
    );
    let mut images = Vec::from(
        ["spir64", "spir64_gen", "spir64_x86_64", "nvptx64", "amdgcn"]
            .map(|target| image(target, "k", &[])),
    );
    images.push(image("spir64_gen", "k", &[for_pvc]));
    let set = set_of(images);
    assert_eq!(fitting(&set, &cpu()), [2, 0]);
    assert_eq!(fitting(&set, &pvc(Backend::LevelZero)), [5, 1, 0]);
    assert_eq!(fitting(&set, &laptop()), [1, 0]);
    assert_eq!(fitting(&set, &nvidia()), [3]);
}

#[test]
fn an_image_that_asks_too_much_gives_way_or_says_what_is_missing() {
    let large = Value::bytes([64u64, 32].map(u64::to_le_bytes).concat());
    let mut set = set_of(vec![
        image("spir64_gen", "k", &[fp64()]),
        image(
            "spir64",
            "k",
            &[number(REQUIREMENTS, "reqd_sub_group_size", 8)],
        ),
        image(
            "spir64",
            "k",
            &[(REQUIREMENTS, "reqd_work_group_size_uint64_t", large)],
        ),
        image("nvptx64", "k", &[]),
    ]);
    assert_eq!(
        set.choose("k", &laptop()).unwrap_err().to_string(),
        "no image of 'k' fits intel_gpu_tgllp:
  image 0 of f (spir64_gen) needs the aspect fp64
  image 3 of f (nvptx64) is for another kind of device
  image 1 of f (spir64) needs sub-groups of 8, and the device has [16, 32]
  image 2 of f (spir64) needs work-groups of 2048, and the device allows 1024"
    );
    set.add(
        "g",
        vec![image(
            "spir64",
            "k",
            &[number(REQUIREMENTS, "reqd_sub_group_size", 16)],
        )],
    );
    assert_eq!(
        set.choose("k", &laptop()).unwrap()[0].image.to_string(),
        "image 0 of g (spir64)"
    );
}

#[test]
fn imports_are_followed_through_files_and_circles() {
    let library = |name, needs| {
        image(
            "spir64",
            name,
            &[number(EXPORTS, name, 1), number(IMPORTS, needs, 1)],
        )
    };
    let mut set = set_of(vec![
        image("spir64", "k", &[number(IMPORTS, "a", 1)]),
        library("a", "b"),
    ]);
    set.add(
        "doubles",
        vec![image("spir64", "b", &[number(EXPORTS, "b", 1), fp64()])],
    );
    let refusal = set.choose("k", &laptop()).unwrap_err().to_string();
    assert!(
        refusal.ends_with("needs 'b', and image 0 of doubles (spir64) needs the aspect fp64"),
        "{refusal}"
    );
    set.add("floats", vec![library("b", "a")]);
    assert_eq!(
        libraries(&set, &cpu()),
        ["image 1 of f (spir64)", "image 0 of doubles (spir64)"]
    );
    assert_eq!(
        libraries(&set, &laptop()),
        ["image 1 of f (spir64)", "image 0 of floats (spir64)"]
    );
    assert!(matches!(set.choose("a", &cpu()), Err(Error::Name(_))));
}

#[test]
fn there_is_one_copy_of_each_bfloat16_library() {
    let file = |kernel| {
        let library = |kind| {
            image(
                "spir64",
                CONVERSION,
                &[
                    number(EXPORTS, CONVERSION, 1),
                    number(LIBRARY_METADATA, "bfloat16", kind),
                ],
            )
        };
        vec![
            image("spir64", kernel, &[number(IMPORTS, CONVERSION, 1)]),
            library(0),
            library(1),
        ]
    };
    let mut set = ImageSet::default();
    let first = set.add("first", file("other"));
    let second = set.add("second", file("k"));
    for _ in 0..2 {
        assert_eq!(set.exporters(CONVERSION).len(), 2);
        assert_eq!(
            libraries(&set, &cpu()),
            ["image 1 of first (the fallback bfloat16 library)"]
        );
        assert_eq!(
            libraries(&set, &pvc(Backend::OpenCl)),
            ["image 2 of first (the native bfloat16 library)"]
        );
        set.unload(first);
    }
    set.unload(second);
    assert!(set.exporters(CONVERSION).is_empty());
}

fn options(given: &'static str, misc: &[(&'static str, u32)], device: &Description) -> String {
    let properties = Vec::from_iter(misc.iter().map(|&(key, value)| number(MISC, key, value)));
    let images = ["spir64", "nvptx64"].map(|target| RegisteredImage {
        compile_options: given,
        ..image(target, "k", &properties)
    });
    set_of(images.into())
        .choose("k", device)
        .unwrap()
        .remove(0)
        .options
        .compile
}

#[test]
fn properties_become_each_back_ends_flags() {
    let devices = [
        cpu(),
        pvc(Backend::OpenCl),
        pvc(Backend::LevelZero),
        nvidia(),
    ];
    let all = |given, misc: &[_]| {
        devices
            .each_ref()
            .map(|device| options(given, misc, device))
    };
    assert_eq!(
        all("", &[("optLevel", 0)]),
        ["-cl-opt-disable", "-cl-opt-disable", "-ze-opt-disable", ""]
    );
    for level in 1..=3 {
        assert_eq!(
            all("", &[("optLevel", level)]),
            ["", "", "-ze-opt-level=2", ""]
        );
    }
    let large = "-ze-opt-large-register-file";
    let automatic = "-ze-intel-enable-auto-large-GRF-mode";
    assert_eq!(all("", &[("sycl-grf-size", 256)]), ["", large, large, ""]);
    assert_eq!(
        all("", &[("sycl-register-alloc-mode", 0)]),
        ["", automatic, automatic, ""]
    );
    assert_eq!(
        options(
            "",
            &[(IS_ESIMD, 1), ("optLevel", 0), ("sycl-grf-size", 256)],
            &devices[2]
        ),
        "-doubleGRF -vc-codegen -disable-finalizer-msg"
    );

    let registers = "-g -ftarget-register-alloc-mode=pvc:-x";
    assert_eq!(all(registers, &[]), ["-g", "-g -x", "-g -x", ""]);
    assert_eq!(options(registers, &[], &laptop()), "-g");
    assert_eq!(
        options(registers, &[("sycl-grf-size", 128)], &devices[1]),
        "-g"
    );
    let fast = "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'";
    assert_eq!(all("-ftarget-compile-fast", &[]), ["", fast, fast, ""]);
    let [cl, ze] =
        ["cl", "ze"].map(|prefix| format!("-{prefix}-fp32-correctly-rounded-divide-sqrt"));
    assert_eq!(
        all("-foffload-fp32-prec-div -foffload-fp32-prec-sqrt", &[]),
        [&cl, &cl, &ze, ""]
    );
}

#[test]
fn variables_replace_the_options_or_add_to_them() {
    let variables = [
        ("SYCL_PROGRAM_COMPILE_OPTIONS", "-c"),
        ("SYCL_PROGRAM_APPEND_LINK_OPTIONS", "-d"),
    ];
    let variable = |name: String| {
        variables
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value.to_string())
    };
    let options = BuildOptions {
        compile: "-a".into(),
        link: "-b".into(),
    }
    .overridden(variable);
    assert_eq!([options.compile, options.link], ["-c", "-b -d"]);
}
