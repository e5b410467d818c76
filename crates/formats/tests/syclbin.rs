//! SYCLBIN files and property sets come back as they were written, and damage is reported with its
//! offset.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use syclink_formats::abi::Abi;
use syclink_formats::property::{self, PropertySet, PropertySets, Value};
use syclink_formats::syclbin::{self, AbstractModule, Binary, BundleState, Syclbin};

fn property_sets() -> impl Strategy<Value = PropertySets> {
    let array = (vec(any::<u8>(), 0..20), 0..8u64).prop_map(|(data, spare)| Value::Bytes {
        bits: (data.len() as u64 * 8).saturating_sub(spare),
        data,
    });
    let properties = btree_map(
        "[a-zA-Z_@é][ -<>-~]{0,12}",
        prop_oneof![any::<u32>().prop_map(Value::Integer), array],
        0..4,
    );
    btree_map("[ -~é]{1,12}", properties, 0..4).prop_map(|sets| {
        let set =
            |(name, properties): (String, std::collections::BTreeMap<String, _>)| PropertySet {
                name: name.into(),
                properties: properties
                    .into_iter()
                    .map(|(key, value)| (key.into(), value))
                    .collect(),
            };
        sets.into_iter().map(set).collect()
    })
}

fn metadata() -> impl Strategy<Value = String> {
    property_sets().prop_map(|sets| property::to_text(&sets))
}

fn binaries() -> impl Strategy<Value = Vec<(String, Vec<u8>)>> {
    vec((metadata(), vec(any::<u8>(), 0..30)), 0..3)
}

fn borrowed(binaries: &[(String, Vec<u8>)]) -> Vec<Binary<'_>> {
    binaries
        .iter()
        .map(|(metadata, code)| Binary { metadata, code })
        .collect()
}

fn version_1(file: &Syclbin<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.write(&mut bytes).unwrap();
    bytes
}

/// Writes what the design document describes, with the entries in reverse, since their order means
/// nothing.
fn version_2(file: &Syclbin<'_>) -> Vec<u8> {
    let mut entries = vec![(
        vec![("role", "global_metadata".to_owned())],
        file.metadata.as_bytes().to_vec(),
    )];
    for (index, module) in file.modules.iter().enumerate().rev() {
        let strings = |role: &str| vec![("am_index", index.to_string()), ("role", role.into())];
        let ir = module.ir.iter().map(|binary| ("ir", binary));
        let native = module.native.iter().map(|binary| ("native", binary));
        for (role, binary) in ir.chain(native) {
            let length = (binary.metadata.len() as u64).to_le_bytes();
            entries.push((
                strings(role),
                [&length, binary.metadata.as_bytes(), binary.code].concat(),
            ));
        }
        entries.push((strings("am_metadata"), module.metadata.into()));
    }
    let start = 32 + 40 * entries.len();
    let mut headers = Vec::new();
    let mut rest = Vec::new();
    let words = |words: &[usize]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let mut add = |bytes: &[u8]| {
        rest.extend([bytes, &[0]].concat());
        start + rest.len() - bytes.len() - 1
    };
    for (strings, image) in &entries {
        let pairs =
            Vec::from_iter(strings.iter().flat_map(|(key, value)| {
                [add(key.as_bytes()), add(value.as_bytes()), value.len()]
            }));
        headers.extend(words(&[
            8 << 16 | 7,
            add(&words(&pairs)),
            strings.len(),
            add(image),
            image.len(),
        ]));
    }
    [
        &b"\x10\xff\x10\xad\x02\0\0\0"[..],
        &words(&[start + rest.len(), 32, entries.len()]),
        &headers,
        &rest,
    ]
    .concat()
}

type OwnedBinaries = Vec<(String, Vec<u8>)>;

/// Reads a file back whole, cut short at `place`, and with the bits `flipped` there.
fn check_every_version(
    global: &str,
    modules: &[(String, OwnedBinaries, OwnedBinaries)],
    (place, flipped): (usize, u8),
) -> Result<(), TestCaseError> {
    let modules = modules.iter().map(|(metadata, ir, native)| AbstractModule {
        metadata,
        ir: borrowed(ir),
        native: borrowed(native),
    });
    let file = Syclbin {
        version: 1,
        abi: Abi::V9,
        metadata: global,
        modules: modules.collect(),
    };
    let older = Syclbin {
        abi: Abi::V8,
        ..file.clone()
    };
    for (version, abi, mut bytes) in [
        (1, Abi::V8, version_1(&older)),
        (1, Abi::V9, version_1(&file)),
        (2, Abi::V9, version_2(&file)),
    ] {
        prop_assert!(syclbin::is_syclbin(&bytes));
        let expected = Syclbin {
            version,
            abi,
            ..file.clone()
        };
        prop_assert_eq!(Syclbin::read(&bytes).unwrap(), expected);

        let place = place % bytes.len();
        let error = Syclbin::read(&bytes[..place]).unwrap_err();
        prop_assert!(error.to_string().contains("offset"));
        bytes[place] ^= flipped;
        if let Err(error) = Syclbin::read(&bytes).map(|file| file.images()) {
            prop_assert!(error.to_string().contains("offset"), "{}", error);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn property_sets_come_back(sets in property_sets()) {
        prop_assert_eq!(property::parse(&property::to_text(&sets)).unwrap(), sets);
    }

    #[test]
    fn files_come_back(
        global in metadata(),
        modules in vec((metadata(), binaries(), binaries()), 0..4),
        damage in any::<(usize, u8)>(),
    ) {
        check_every_version(&global, &modules, damage)?;
    }
}

#[test]
fn a_binary_becomes_an_image_and_a_wrong_field_is_named() {
    let global = BundleState::Object.metadata();
    let native = syclbin::native_metadata("spir64_gen-unknown-unknown", "pvc");
    let metadata = "[SYCL/exported symbols]\nf=1|1\n[SYCL/kernel names]\nk=1|1\n\
        [SYCL/imported symbols]\ng=1|1\n";
    let module = AbstractModule {
        metadata,
        ir: Vec::new(),
        native: vec![Binary {
            metadata: &native,
            code: b"code",
        }],
    };
    let mut bytes = version_1(&Syclbin {
        version: 1,
        abi: Abi::V8,
        metadata: &global,
        modules: vec![module],
    });
    let file = Syclbin::read(&bytes).unwrap();
    let [image] = &file.images()[..] else {
        panic!("{file:?}")
    };
    assert_eq!(
        (file.state(), image.target, &image.entries[..]),
        (Some(BundleState::Object), "spir64_gen", &["f", "k"][..])
    );
    // The offload binary's 80 bytes, the body's header and one module's come before the native
    // image's header, whose last field is the size of its code.
    bytes[80 + 56 + 32 + 24] = 200;
    let expected = "damaged table of SYCLBIN native images: at offset 184, expected an offset and \
        a size within the table of SYCLBIN code of 4 bytes";
    assert_eq!(Syclbin::read(&bytes).unwrap_err().to_string(), expected);
}
