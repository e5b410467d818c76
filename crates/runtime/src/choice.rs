//! Chooses the images to build for a kernel on a device.

#[cfg(test)]
mod tests;

use crate::description::{Backend, Description, Kind};
use crate::error::{Error, Result};
use crate::image::Image;
use crate::image_set::ImageSet;
use crate::names;
use crate::options::BuildOptions;
use crate::range::work_items;
use std::sync::Arc;
use syclink_formats::names::demangled;
use syclink_formats::property::{
    self, HAS_DEFAULT_CONSTANTS, IMPORTS, IS_ESIMD, LIBRARY_MASK, MISC, Meaning, REQUIREMENTS,
    VIRTUAL_FUNCTIONS, aspect_name,
};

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
        let (symbol, candidates) = self.images_of_kernel(kernel)?;
        let mut candidates = Vec::from_iter(candidates);
        candidates.sort_by_key(|image| preference(image));
        let mut choices = Vec::new();
        let mut refusals = String::new();
        for image in candidates {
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
        if choices.is_empty() {
            let name = names::source_name(symbol);
            return Err(Error::NoImage(format!(
                "no image of '{name}' fits {}:{refusals}",
                device.name
            )));
        }
        Ok(choices)
    }

    /// The images that must be linked with `main`. The error completes a sentence about `main`.
    fn libraries(
        &self,
        main: &Arc<Image>,
        device: &Description,
    ) -> std::result::Result<Vec<Arc<Image>>, String> {
        let wants_native = device.extensions.contains("cl_intel_bfloat16_conversions");
        let can_be_linked = |image: &Image| {
            let is_right_library = image
                .is_native_library()
                .is_none_or(|is_native| is_native == wants_native);
            main.is_spirv() && image.is_spirv() && is_right_library && fit(image, device).is_ok()
        };
        let is_among = |all: &[Arc<Image>], image: &Arc<Image>| {
            all.iter().any(|taken| Arc::ptr_eq(taken, image))
        };

        let mut all = vec![main.clone()];
        let mut next = 0;
        while let Some(image) = all.get(next).cloned() {
            next += 1;
            for (function, _) in property::in_set(&image.properties, IMPORTS) {
                let exporters = self.exporters(function);
                if exporters.iter().any(|exporter| is_among(&all, exporter)) {
                    continue;
                }
                let Some(exporter) = exporters.iter().find(|exporter| can_be_linked(exporter))
                else {
                    return Err(unresolved(function, main, exporters, device));
                };
                all.push(exporter.clone());
            }
            // A kernel that makes an object needs the functions in its vtable, and so does one that
            // calls them.
            let Some(sets) = image.property(VIRTUAL_FUNCTIONS, "uses-virtual-functions-set") else {
                continue;
            };
            for set in sets.data().split(|&byte| byte == b',') {
                for provider in self.images() {
                    let provided = provider.property(VIRTUAL_FUNCTIONS, "virtual-functions-set");
                    if provided.is_some_and(|provided| provided.data() == set)
                        && can_be_linked(provider)
                        && !is_among(&all, provider)
                    {
                        all.push(provider.clone());
                    }
                }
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
        Some(exporter) => match fit(exporter, device) {
            Ok(()) => format!("and {exporter} does not suit the device"),
            Err(reason) => format!("and {exporter} {reason}"),
        },
        None => "which no loaded file exports".into(),
    };
    format!("needs '{}', {why}", demangled(function))
}

/// Native code for one device, other native code, then SPIR-V. The copy of an image with the
/// default values of its constants comes last.
fn preference(image: &Image) -> (bool, bool, bool) {
    let has_fixed_constants = image.property(MISC, HAS_DEFAULT_CONSTANTS).is_some();
    (
        has_fixed_constants,
        image.is_spirv(),
        image
            .property(REQUIREMENTS, property::COMPILE_TARGET)
            .is_none(),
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
    if let Some(wanted) = requirement(property::COMPILE_TARGET)
        && let Some(own) = &device.architecture
        && wanted.text() != **own
    {
        return Err(format!("is for {}", wanted.text()));
    }
    let aspects = requirement("aspects")
        .map(|numbers| numbers.words())
        .unwrap_or_default();
    let aspects = aspects
        .into_iter()
        .map(|number| aspect_name(number, image.abi));
    let lacking = Vec::from_iter(aspects.filter(|aspect| !device.aspects.contains(aspect)));
    if !lacking.is_empty() {
        return Err(format!("needs the aspect {}", lacking.join(" and ")));
    }
    // ESIMD code states a size of one, which no device lists.
    if image.property(MISC, IS_ESIMD).is_none()
        && let Some(size) = requirement("reqd_sub_group_size").and_then(|size| size.integer())
        && !device.sub_group_sizes.contains(&size)
    {
        return Err(format!(
            "needs sub-groups of {size}, and the device has {:?}",
            device.sub_group_sizes
        ));
    }
    let size = work_items(work_group_size(image));
    if size > device.max_work_group_size {
        return Err(format!(
            "needs work-groups of {size}, and the device allows {}",
            device.max_work_group_size
        ));
    }
    let library_mask = image.property(LIBRARY_MASK, "DeviceLibReqMask");
    if let Some(1..) = library_mask.and_then(|mask| mask.integer()) {
        let reason = "leaves device libraries to the runtime; link it as a SYCLBIN file, without \
            -fsycl-device-lib-jit-link";
        return Err(reason.into());
    }
    Ok(())
}

/// The size that the image's kernels demand, the fastest dimension first. It is empty if they
/// demand none.
pub(crate) fn work_group_size(image: &Image) -> Vec<u64> {
    const KEY: &str = "reqd_work_group_size_uint64_t";
    let value = image.property(REQUIREMENTS, KEY);
    match value.map(|value| Meaning::of(REQUIREMENTS, KEY, value, image.abi)) {
        Some(Meaning::Numbers(extents)) => extents,
        _ => Vec::new(),
    }
}
