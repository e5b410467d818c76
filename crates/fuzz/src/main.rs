//! Feeds the parser that `SYCLINK_FUZZ_TARGET` names. `scripts/fuzz` builds and runs this.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use syclink_analysis::{Builds, FileCode, FileContents, KernelNames, compare_code, explain_kernel};
use syclink_bitcode::Bitcode;
use syclink_files::Store;
use syclink_formats::abi::Abi;
use syclink_formats::native::NativeImage;
use syclink_formats::property::{self, Meaning, PropertySet};
use syclink_formats::syclbin::Syclbin;
use syclink_formats::{
    archive::Archive, bundle, fat::FatObject, offload_binary, registered, spirv,
};
use syclink_link::{Code, Delegate, DelegateError, Delegation, Input, Modules, Options};
use syclink_plan::DeviceOptions;

/// An error is as good an answer as any, so a target only shows how far it came.
type FuzzTarget = fn(&[u8]) -> Option<()>;

static TARGET: LazyLock<FuzzTarget> =
    LazyLock::new(|| match std::env::var("SYCLINK_FUZZ_TARGET").as_deref() {
        Ok("bitcode") => bitcode,
        Ok("offload-binaries") => offload_binaries,
        Ok("bundles") => bundles,
        Ok("syclbin") => syclbin,
        Ok("properties") => properties,
        Ok("plans") => |bytes| syclink_frontend::fuzzing::read_plan(str::from_utf8(bytes).ok()?),
        Ok("scripts") => |bytes| syclink_host::fuzzing::read_script(str::from_utf8(bytes).ok()?),
        Ok("link") => link,
        Ok("native") => |bytes| NativeImage::read(bytes).ok().map(drop),
        Ok("code") => code,
        other => panic!("SYCLINK_FUZZ_TARGET is {other:?}"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    TARGET(bytes);
});

fn bitcode(bytes: &[u8]) -> Option<()> {
    for bytes in syclink_bitcode::split_modules(bytes).ok()? {
        let bitcode = Bitcode::open(bytes).ok()?;
        let module = bitcode.read_module().ok()?;
        let metadata = bitcode.read_metadata(&module).ok()?;
        for (id, _) in module.globals.entries() {
            _ = bitcode.read_body(&module, &metadata, id);
        }
    }
    Some(())
}

fn offload_binaries(bytes: &[u8]) -> Option<()> {
    let embedded = offload_binary::embedded_in(bytes);
    offload_binary::read_all(embedded.as_deref().unwrap_or(bytes))
        .ok()
        .map(drop)
}

/// Also the objects and archives that bundles come in.
fn bundles(bytes: &[u8]) -> Option<()> {
    _ = FatObject::read(bytes);
    _ = bundle::decompress(bytes);
    let archive = Archive::read(bytes).ok()?;
    for member in archive.members().map_while(Result::ok) {
        _ = member.bytes.map(FatObject::read);
    }
    archive
        .index()
        .ok()??
        .map_while(Result::ok)
        .last()
        .map(drop)
}

/// Also the other files that hold images, and the images' SPIR-V.
fn syclbin(bytes: &[u8]) -> Option<()> {
    let images = Syclbin::read(bytes)
        .map(|file| file.images())
        .or_else(|_| registered::images(bytes))
        .ok()?;
    _ = registered::kernels_named(bytes, &images);
    for image in images {
        decode(&image.properties);
        let code = image.plain_code().ok()?;
        let outline = spirv::SpirvOutline::read(&code).ok()?;
        let fingerprints = spirv::KernelFingerprints::read(&code).ok()?;
        for &(name, kernel) in &outline.kernels {
            outline.parameters(kernel);
            outline.reached_bytes(kernel);
            fingerprints.of(name);
        }
    }
    Some(())
}

/// Compares SPIR-V or bitcode with a copy that seems to be from the other translator, and in which
/// one byte is changed. The last two bytes of the input say which.
fn code(bytes: &[u8]) -> Option<()> {
    const GENERATOR: std::ops::Range<usize> = 8..12;
    let (original, &place) = bytes.split_last_chunk()?;
    let mut changed = original.to_vec();
    *changed.get_mut(usize::from(u16::from_le_bytes(place)))? ^= 1;
    if spirv::in_image(original).is_some() {
        changed
            .get_mut(GENERATOR)?
            .fill(spirv::is_from_syclink(original).into());
    }
    let store = Store::default();
    let left = FileContents::of(Path::new("left"), original, &store).ok()?;
    let right = FileContents::of(Path::new("right"), &changed, &store).ok()?;
    let left = FileCode::read(&left, &store).ok()?;
    let right = FileCode::read(&right, &store).ok()?;
    KernelNames::new(left.names());
    let kernels = compare_code(&left, &right, Builds::Any).ok()?;
    let different = kernels
        .iter()
        .find(|kernel| kernel.change.is_difference())?;
    explain_kernel(&left, &right, different.name).ok().map(drop)
}

fn properties(bytes: &[u8]) -> Option<()> {
    let sets = property::parse(str::from_utf8(bytes).ok()?).ok()?;
    decode(&sets);
    assert_eq!(property::parse(&property::to_text(&sets)).ok(), Some(sets));
    Some(())
}

fn decode(sets: &[PropertySet]) {
    for set in sets {
        for (key, value) in &set.properties {
            _ = Meaning::of(&set.name, key, value, Abi::V9).to_string();
        }
    }
}

struct EmptyDelegate;

impl Delegate for EmptyDelegate {
    fn finish(
        &self,
        _: Delegation<'_>,
    ) -> Result<Vec<syclink_formats::image::Image>, DelegateError> {
        Ok(Vec::new())
    }

    fn kernels_fit_for(&self, _: &str, _: &str) -> Result<Vec<String>, DelegateError> {
        Ok(Vec::new())
    }
}

/// The whole path from bitcode to SPIR-V, and to bitcode for a back end.
fn link(bitcode: &[u8]) -> Option<()> {
    const COMMON: &str = "-properties -symbols -device-globals -emit-param-info \
        -emit-exported-symbols -emit-imported-symbols -split-esimd -lower-esimd";
    const TRANSLATOR: [&str; 2] = [
        "-spirv-ext=+all",
        "-spirv-debug-info-version=nonsemantic-shader-200",
    ];
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .stack_size(syclink_link::STACK_SIZE)
            .build()
            .unwrap()
    });
    let inputs = Modules {
        objects: vec![Input {
            name: "input",
            bitcode,
        }],
        merged: true,
        ..Modules::default()
    };
    for (code, own) in [
        (
            Code::Spirv,
            "-spec-const=native -split=auto -generate-device-image-default-spec-consts",
        ),
        (
            Code::BareBitcode,
            "-spec-const=emulation -split=kernel -allow-device-image-dependencies \
            -emit-program-metadata",
        ),
    ] {
        let words = Vec::from_iter(COMMON.split_whitespace().chain(own.split(' ')));
        let mut options = Options::new(DeviceOptions::parse(words).unwrap(), &TRANSLATOR).unwrap();
        options.code = code;
        options.map = true;
        POOL.install(|| syclink_link::link(&inputs, &options, &EmptyDelegate))
            .ok()?;
    }
    Some(())
}
