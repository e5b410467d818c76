//! The device link of one module, in this process.

use crate::tools::{device_libraries, run};
use std::process::Command;
use std::sync::LazyLock;
use syclink_formats::image::Image;
use syclink_link::{Delegate, DelegateError, Delegation, Input, Modules, Options};
use syclink_plan::{DeviceOptions, Reason};

/// The words of the compiler's plan for a link.
static PLAN: LazyLock<Vec<String>> = LazyLock::new(|| {
    let listing =
        run(Command::new("icpx").args(["-fsycl", "-###", "-x", "c++", "/dev/null"])).stderr;
    String::from_utf8(listing)
        .unwrap()
        .split('"')
        .map(Into::into)
        .collect()
});

/// The device libraries of that link, with their names.
pub static LIBRARIES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let names = PLAN
        .iter()
        .filter_map(|word| word.rsplit('/').next())
        .filter(|name| name.starts_with("libsycl-") && name.ends_with(".bc"));
    names
        .map(|name| {
            (
                name.into(),
                std::fs::read(device_libraries().join(name)).unwrap(),
            )
        })
        .collect()
});

/// What the compiler passes to `llvm-spirv`.
pub fn translator_options() -> Vec<&'static str> {
    PLAN.iter()
        .map(String::as_str)
        .filter(|word| word.starts_with("-spirv-"))
        .collect()
}

struct WithoutEsimd;

impl Delegate for WithoutEsimd {
    fn finish(&self, delegation: Delegation<'_>) -> Result<Vec<Image>, DelegateError> {
        match delegation.cause.reason {
            Reason::Esimd | Reason::InvokeSimd => Ok(Vec::new()),
            _ => Err(format!("delegated: {}", delegation.cause.detail).into()),
        }
    }

    fn kernels_fit_for(&self, device: &str, _: &str) -> Result<Vec<String>, DelegateError> {
        Err(format!("these links are not for {device}").into())
    }
}

/// The images that syclink emits itself. Only ESIMD code may be left out.
pub fn native_images(
    module: &[u8],
    post_link_options: &str,
    with_libraries: bool,
) -> Result<Vec<Image>, String> {
    let options = Options::new(
        DeviceOptions::parse(post_link_options.split_whitespace()).unwrap(),
        &translator_options(),
    )
    .unwrap();
    let mut libraries = Vec::new();
    if with_libraries {
        for (name, bitcode) in LIBRARIES.iter() {
            libraries.push(Input { name, bitcode });
        }
    }
    let objects = vec![Input {
        name: "module",
        bitcode: module,
    }];
    let inputs = Modules {
        objects,
        libraries,
        merged: true,
        ..Modules::default()
    };
    let linked = syclink_link::link(&inputs, &options, &WithoutEsimd);
    Ok(linked
        .map_err(|error| error.to_string())?
        .groups
        .into_iter()
        .flatten()
        .collect())
}
