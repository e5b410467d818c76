//! Chooses the images to build for a kernel on a device.

#[cfg(test)]
mod tests;

use crate::{Backend, BuildOptions, Description, Error, Image, ImageSet, Kind, Result, names};
use std::sync::Arc;
use syclink_formats::names::demangled;
use syclink_formats::property::{
    self, HAS_DEFAULT_CONSTANTS, IMPORTS, IS_ESIMD, LIBRARY_MASK, MISC, Meaning, REQUIREMENTS,
    aspect_name,
};

const VIRTUAL_FUNCTIONS: &str = "SYCL/virtual functions";

/// One way to build a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The kernel's symbol.
    pub kernel: String,
    /// The image that holds it.
    pub image: Arc<Image>,
    /// The images that provide its imports, and theirs.
    pub libraries: Vec<Arc<Image>>,
    /// What the device's compiler is given for all of them.
    pub options: BuildOptions,
}

impl Choice {
    pub(crate) fn images(&self) -> impl Iterator<Item = &Arc<Image>> {
        std::iter::once(&self.image).chain(&self.libraries)
    }
}

impl ImageSet {
    /// The ways to build a kernel for a device, the best first. If there is none, the error says
    /// what each image lacks.
    ///
    /// `kernel` is its symbol or its name in the source.
    pub fn choose(&self, kernel: &str, device: &Description) -> Result<Vec<Choice>> {
        let (symbol, holders) = self.holders(kernel)?;
        let mut holders = Vec::from_iter(holders);
        holders.sort_by_key(|image| preference(image));
        let (mut choices, mut refusals) = (Vec::new(), String::new());
        for image in holders {
            match fit(image, device).and_then(|()| self.libraries(image, device)) {
                Ok(libraries) => {
                    let options = BuildOptions::of(image, device);
                    choices.push(Choice {
                        kernel: symbol.into(),
                        image: image.clone(),
                        libraries,
                        options,
                    });
                }
                Err(reason) => refusals += &format!("\n  {image} {reason}"),
            }
        }
        let refusal = || {
            Error::NoImage(format!(
                "no image of '{}' fits {}:{refusals}",
                names::source_name(symbol),
                device.name
            ))
        };
        if choices.is_empty() {
            Err(refusal())
        } else {
            Ok(choices)
        }
    }

    fn libraries(
        &self,
        main: &Arc<Image>,
        device: &Description,
    ) -> std::result::Result<Vec<Arc<Image>>, String> {
        let wants_native = device.extensions.contains("cl_intel_bfloat16_conversions");
        let suits = |image: &&Arc<Image>| {
            image.is_spirv()
                && image
                    .is_native_library()
                    .is_none_or(|it| it == wants_native)
                && fit(image, device).is_ok()
        };
        let (mut all, mut next) = (vec![main.clone()], 0);
        while let Some(image) = all.get(next).cloned() {
            next += 1;
            let is_taken = |all: &[Arc<Image>], image: &Arc<Image>| {
                all.iter().any(|taken| Arc::ptr_eq(taken, image))
            };
            for (function, _) in property::in_set(&image.properties, IMPORTS) {
                let exporters = self.exporters(function);
                if !exporters.iter().any(|exporter| is_taken(&all, exporter)) {
                    let exporter = exporters.iter().filter(|_| main.is_spirv()).find(suits);
                    all.push(
                        exporter
                            .ok_or_else(|| unresolved(function, main, exporters, device))?
                            .clone(),
                    );
                }
            }
            // A kernel that makes an object needs the functions in its table, and so does one that
            // calls them.
            let sets = image
                .property(VIRTUAL_FUNCTIONS, "uses-virtual-functions-set")
                .filter(|_| main.is_spirv());
            for set in sets
                .iter()
                .flat_map(|sets| sets.data().split(|&byte| byte == b','))
            {
                let provides = |image: &&Arc<Image>| {
                    image
                        .property(VIRTUAL_FUNCTIONS, "virtual-functions-set")
                        .is_some_and(|it| it.data() == set)
                };
                let missing = Vec::from_iter(
                    self.images()
                        .filter(provides)
                        .filter(suits)
                        .filter(|it| !is_taken(&all, it))
                        .cloned(),
                );
                all.extend(missing);
            }
        }
        Ok(all.split_off(1))
    }
}

fn unresolved(
    function: &str,
    main: &Image,
    exporters: &[Arc<Image>],
    device: &Description,
) -> String {
    let why = match exporters.first() {
        _ if !main.is_spirv() => "but native code cannot be linked".into(),
        Some(exporter) => {
            format!(
                "and {exporter} {}",
                fit(exporter, device)
                    .err()
                    .unwrap_or("does not suit the device".into())
            )
        }
        None => "which no loaded file exports".into(),
    };
    format!("needs '{}', {why}", demangled(function))
}

/// Native code for one device, other native code, then SPIR-V. An image with fixed constants comes
/// after its twin.
fn preference(image: &Image) -> (bool, bool, bool) {
    let has_fixed_constants = image.property(MISC, HAS_DEFAULT_CONSTANTS).is_some();
    (
        has_fixed_constants,
        image.is_spirv(),
        image.property(REQUIREMENTS, "compile_target").is_none(),
    )
}

/// The error completes a sentence about the image.
fn fit(image: &Image, device: &Description) -> std::result::Result<(), String> {
    let requirement = |key| image.property(REQUIREMENTS, key);
    let is_its_kind = match image.target.as_str() {
        "spir64" | "spirv64" => device.backend != Backend::Cuda,
        "spir64_x86_64" => (device.backend, device.kind) == (Backend::OpenCl, Kind::Cpu),
        "spir64_gen" => device.is_intel_gpu(),
        "nvptx64" => device.backend == Backend::Cuda,
        _ => false,
    };
    if !is_its_kind {
        return Err("is for another kind of device".into());
    }
    if let Some((wanted, _)) = requirement("compile_target")
        .zip(device.architecture.as_ref())
        .filter(|(it, own)| it.text() != **own)
    {
        return Err(format!("is for {}", wanted.text()));
    }
    let aspects = requirement("aspects")
        .map(|it| it.words())
        .unwrap_or_default();
    let aspects = aspects
        .into_iter()
        .map(|number| aspect_name(number, image.abi));
    let lacking = Vec::from_iter(aspects.filter(|aspect| !device.aspects.contains(aspect)));
    if !lacking.is_empty() {
        return Err(format!("needs the aspect {}", lacking.join(" and ")));
    }
    // ESIMD code states a size of one, which no device lists.
    let size = requirement("reqd_sub_group_size")
        .and_then(|it| it.integer())
        .filter(|_| image.property(MISC, IS_ESIMD).is_none());
    if let Some(size) = size.filter(|size| !device.sub_group_sizes.contains(size)) {
        return Err(format!(
            "needs sub-groups of {size}, and the device has {:?}",
            device.sub_group_sizes
        ));
    }
    let size = work_group_size(image)
        .iter()
        .fold(1, |size: u64, &extent| size.saturating_mul(extent));
    if size > device.max_work_group_size {
        return Err(format!(
            "needs work-groups of {size}, and the device allows {}",
            device.max_work_group_size
        ));
    }
    match image.property(LIBRARY_MASK, "DeviceLibReqMask").and_then(|mask| mask.integer()) {
        Some(1..) => {
            Err("leaves device libraries to the runtime; link it as a SYCLBIN file, without -fsycl-device-lib-jit-link"
                .into())
        }
        _ => Ok(()),
    }
}

/// The size that the image's kernels demand, the fastest dimension first. It is empty if they
/// demand none.
pub(crate) fn work_group_size(image: &Image) -> Vec<u64> {
    const KEY: &str = "reqd_work_group_size_uint64_t";
    match image
        .property(REQUIREMENTS, KEY)
        .map(|value| Meaning::of(REQUIREMENTS, KEY, value, image.abi))
    {
        Some(Meaning::Numbers(extents)) => extents,
        _ => Vec::new(),
    }
}
