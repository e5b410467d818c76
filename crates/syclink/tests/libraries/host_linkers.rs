//! Wrapper objects go through each host linker, register their images and are read back.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use syclink_formats::abi::Abi;
use syclink_formats::image::Image;
use syclink_formats::wrapper::{self, Descriptor};
use syclink_formats::{property, registered};

const RUNTIME: &str = include_str!("runtime.c");
const PROPERTIES: &str = "[a]\nmask=2|JAAAAAAAAAgzAA\nn=1|7\n[empty]\n[b]\nnone=2|AAAAAAAAAAA\n";
const KINDS_OF_OUTPUT: [&[&str]; 4] = [
    &["-no-pie"],
    &["-pie"],
    &["-shared"],
    &["-shared", "-Wl,-z,pack-relative-relocs"],
];

fn sample_images() -> [Image; 3] {
    let plain = Image {
        code: vec![1, 2, 3],
        entries: vec!["k".into(), "é".into()],
        properties: property::parse(PROPERTIES).unwrap(),
    };
    let mut compressed = Image {
        code: vec![9; 1000],
        entries: vec!["k".into()],
        ..plain.clone()
    };
    compressed.compress(3).unwrap();
    [plain, compressed, Image::default()]
}

fn assert_registers(file: &[u8], descriptors: &[Descriptor<'_>]) {
    let mut registered = registered::images(file).unwrap().into_iter();
    for descriptor in descriptors {
        for image in descriptor.images {
            let found = registered.next().unwrap();
            assert_eq!(found.target, descriptor.target);
            assert_eq!(found.compile_options, descriptor.compile_options);
            assert_eq!(found.link_options, descriptor.link_options);
            assert_eq!(found.code, image.code);
            assert_eq!(found.entries, image.entries);
            assert_eq!(found.properties, image.properties);
        }
    }
    assert!(registered.next().is_none());
}

fn run(folder: &Path, command: &mut Command) -> String {
    let output = command.current_dir(folder).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{command:?}: {output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_linker_keeps_and_registers_the_images() {
    let images = sample_images();
    let descriptors = [
        Descriptor {
            target: "spir64",
            compile_options: "-g",
            link_options: "",
            images: &images,
        },
        Descriptor {
            target: "spir64_gen",
            compile_options: "",
            link_options: "-x",
            images: &images[..1],
        },
    ];
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mut object = File::create(folder.join("wrapper.o")).unwrap();
    wrapper::write(
        &descriptors,
        &wrapper::Origins::default(),
        Abi::V8,
        &mut object,
    )
    .unwrap();
    fs::write(folder.join("runtime.c"), RUNTIME).unwrap();
    run(
        folder,
        Command::new("cc").args(["-fPIC", "-c", "runtime.c"]),
    );

    for linker in ["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold"] {
        for kind in KINDS_OF_OUTPUT {
            let mut link = Command::new("cc");
            link.args([linker, "-s", "-Wl,--gc-sections,-z,text"]);
            link.args(kind);
            link.args(["runtime.o", "wrapper.o", "-o", "out"]);
            run(folder, &mut link);
            assert_registers(&fs::read(folder.join("out")).unwrap(), &descriptors);
            if kind[0] != "-shared" {
                assert_eq!(
                    run(folder, &mut Command::new(folder.join("out"))),
                    "+spir64:3 +spir64_gen:1 constructor -spir64_gen:1 -spir64:3 ",
                    "{linker} {kind:?}"
                );
            }
        }
    }
}
