//! Wrapper objects go through the host linkers, register their images and are read back.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;
use syclink_formats::abi::Abi;
use syclink_formats::image::Image;
use syclink_formats::wrapper::{self, Descriptor};
use syclink_formats::{property, registered};

fn sample_images() -> Vec<Image> {
    let properties =
        property::parse("[a]\nmask=2|JAAAAAAAAAgzAA\nn=1|7\n[empty]\n[b]\nnone=2|AAAAAAAAAAA\n")
            .unwrap();
    let plain = Image {
        code: vec![1, 2, 3],
        entries: vec!["k".into(), "é".into()],
        properties,
    };
    let mut compressed = Image {
        code: vec![9; 1000],
        entries: vec!["k".into()],
        ..plain.clone()
    };
    compressed.compress(3).unwrap();
    vec![plain, compressed, Image::default()]
}

fn descriptors(images: &[Image]) -> [Descriptor<'_>; 2] {
    [
        Descriptor {
            target: "spir64",
            compile_options: "-g",
            link_options: "",
            images,
        },
        Descriptor {
            target: "spir64_gen",
            compile_options: "",
            link_options: "-x",
            images: &images[..1],
        },
    ]
}

fn wrap(descriptors: &[Descriptor<'_>]) -> Vec<u8> {
    wrap_for(Abi::V8, descriptors)
}

fn wrap_for(abi: Abi, descriptors: &[Descriptor<'_>]) -> Vec<u8> {
    let mut object = Cursor::new(Vec::new());
    wrapper::write(descriptors, &wrapper::Origins::default(), abi, &mut object).unwrap();
    object.into_inner()
}

fn assert_registers(file: &[u8], descriptors: &[Descriptor<'_>]) {
    let found = registered::images(file).unwrap();
    let expected: Vec<_> = descriptors
        .iter()
        .flat_map(|descriptor| {
            descriptor
                .images
                .iter()
                .map(move |image| (descriptor, image))
        })
        .collect();
    assert_eq!(found.len(), expected.len());
    for (found, (descriptor, image)) in found.iter().zip(expected) {
        assert_eq!(found.target, descriptor.target);
        assert_eq!(
            (found.compile_options, found.link_options),
            (descriptor.compile_options, descriptor.link_options)
        );
        assert_eq!(found.code, image.code);
        assert_eq!(found.entries, image.entries);
        assert_eq!(found.properties, image.properties);
    }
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
fn an_object_reads_back() {
    let images = sample_images();
    let object = wrap(&descriptors(&images));
    assert_registers(&object, &descriptors(&images));
    let found = registered::images(&object).unwrap();
    assert_eq!((found[0].compressed, found[1].compressed), (false, true));
    assert_eq!(*found[1].plain_code().unwrap(), [9; 1000]);
}

#[test]
fn records_have_the_layout_of_their_runtime() {
    /// Reads the second record as the runtime declares it.
    const READER: &str = r#"
        #include <stdio.h>
        struct image {
            unsigned short version;
            char kind, format;
            const char *strings[3], MANIFEST *code, *end, *rest[4];
        };
        struct descriptor { unsigned short version, count; struct image *images; };
        void __sycl_register_lib(struct descriptor *d) {
            struct image *second = &d->images[1];
            printf("%zu %d %td", sizeof *second, second->version, second->end - second->code);
        }
        void __sycl_unregister_lib(void *d) {}
        int main(void) { return 0; }"#;
    let images = [3, 5].map(|length| Image {
        code: vec![1; length],
        ..Image::default()
    });
    let descriptors = &descriptors(&images)[..1];
    for (abi, manifest, expected) in [
        (Abi::V8, "*manifest[2],", "96 2 5"),
        (Abi::V9, "", "80 3 5"),
    ] {
        let object = wrap_for(abi, descriptors);
        let folder = tempfile::tempdir().unwrap();
        assert_registers(&object, descriptors);
        assert_eq!(registered::abi(&object).unwrap(), Some(abi));
        fs::write(folder.path().join("wrapper.o"), object).unwrap();
        fs::write(
            folder.path().join("reader.c"),
            READER.replace("MANIFEST", manifest),
        )
        .unwrap();
        run(
            folder.path(),
            Command::new("cc").args(["reader.c", "wrapper.o", "-o", "out"]),
        );
        assert_eq!(
            run(folder.path(), &mut Command::new(folder.path().join("out"))),
            expected
        );
    }
}

#[test]
fn records_of_a_later_version_are_not_passed_over() {
    let mut object = wrap_for(Abi::V9, &descriptors(&sample_images()));
    let head = object
        .windows(8)
        .position(|word| word == [3, 0, 4, 0, 0, 0, 0, 0])
        .unwrap();
    object[head] = 4;
    assert!(
        registered::images(&object)
            .unwrap_err()
            .to_string()
            .contains("has version 4")
    );
}

#[test]
fn more_images_than_a_descriptor_counts() {
    let image = |number: u32| Image {
        code: number.to_le_bytes().into(),
        ..Image::default()
    };
    let images: Vec<_> = (0..70_000).map(image).collect();
    let object = wrap(&descriptors(&images));
    let folder = tempfile::tempdir().unwrap();
    assert_registers(&object, &descriptors(&images));
    fs::write(folder.path().join("wrapper.o"), object).unwrap();
    run(
        folder.path(),
        Command::new("cc").args(["-shared", "-Wl,--gc-sections", "wrapper.o", "-o", "out"]),
    );
    assert_registers(
        &fs::read(folder.path().join("out")).unwrap(),
        &descriptors(&images),
    );
}

#[test]
fn more_descriptors_than_an_object_has_sections() {
    let images = sample_images();
    let descriptors = vec![descriptors(&images)[1]; 70_000];
    assert_registers(&wrap(&descriptors), &descriptors);
}

#[test]
fn damage_never_panics() {
    let object = wrap(&descriptors(&sample_images()));
    assert!(registered::images(&object[..object.len() / 2]).is_err());
    for position in 0..object.len() {
        for value in [0, 0xFF] {
            let mut damaged = object.clone();
            damaged[position] = value;
            _ = registered::images(&damaged);
        }
    }
}
