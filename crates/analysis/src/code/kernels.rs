//! The kernels of one file, by name and device.

use super::image::ImageCode;
use super::listing::hash;
use super::spirv::expanded_intrinsic;
use super::verdict::CodeSize;
use crate::contents::FileContents;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};
use syclink_files::Store;
use syclink_formats::native::{NativeKernel, Resources};
use syclink_formats::property::{self, HAS_DEFAULT_CONSTANTS, MISC};
use syclink_plan::Result;

/// The kernels and exported functions of a file.
pub struct FileCode<'a> {
    pub(super) images: Vec<ImageCode<'a>>,
    /// By name and device. Several images may have a kernel.
    pub(super) kernels: BTreeMap<(&'a str, String), Vec<KernelCopy>>,
}

pub(super) struct KernelCopy {
    pub(super) image: usize,
    /// A second image of a kernel has the default values of its specialization constants.
    pub(super) has_default_constants: bool,
    pub(super) native: Option<MachineCode>,
}

pub(super) struct MachineCode {
    pub(super) kernel: NativeKernel,
    pub(super) shared_digest: u64,
    /// Of all kernels for this device in the image.
    pub(super) kernels_digest: u64,
}

/// What is known of a kernel on one side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measures {
    /// It is not measured if the kernel is the same on both.
    pub size: Option<CodeSize>,
    /// Only machine code for a GPU has them.
    pub resources: Option<Resources>,
}

impl<'a> FileCode<'a> {
    /// Reads the machine code. Other code is decoded when it is compared.
    pub fn read(contents: &'a FileContents<'a>, store: &'a Store) -> Result<Self> {
        let mut code = Self {
            images: Vec::new(),
            kernels: BTreeMap::new(),
        };
        let natives = contents.native_images()?;
        let ignores_modules = contents.is_finished();
        for ((number, item), native) in contents.items.iter().enumerate().zip(natives) {
            code.images
                .push(ImageCode::new(item, contents.place_of_item(number), store));
            if ignores_modules && !item.is_linked {
                continue;
            }
            let has_default_constants =
                property::find(&item.image.properties, MISC, HAS_DEFAULT_CONSTANTS).is_some();
            let mut add = |name, device, native| {
                code.kernels
                    .entry((name, device))
                    .or_default()
                    .push(KernelCopy {
                        image: number,
                        has_default_constants,
                        native,
                    });
            };
            let entries = FxHashSet::from_iter(item.image.entries.iter().copied());
            // A bfloat16 library has exports, but no entries.
            let mut others = entries.clone();
            others.extend(item.exports.iter().map(String::as_str));
            for device in native.devices {
                let digests = device
                    .kernels
                    .iter()
                    .map(|kernel| (&kernel.name, kernel.digest));
                let kernels_digest = hash(BTreeSet::from_iter(digests));
                for kernel in device.kernels {
                    if let Some(&name) = entries.get(kernel.name.as_str()) {
                        others.remove(name);
                        let native = MachineCode {
                            kernel,
                            shared_digest: device.shared_digest,
                            kernels_digest,
                        };
                        add(name, device.device.clone(), Some(native));
                    }
                }
            }
            // The stock translator exports the functions that it has written for intrinsics.
            others.retain(|name| expanded_intrinsic(name).is_none());
            for name in others {
                add(name, item.device(), None);
            }
        }
        Ok(code)
    }

    /// The names of its kernels and exported functions.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.kernels.keys().map(|&(name, _)| name)
    }

    pub(super) fn copies(&self, key: &(&'a str, String)) -> &[KernelCopy] {
        self.kernels.get(key).map_or(&[], Vec::as_slice)
    }

    /// Without the copies whose images equal that of an earlier one.
    pub(super) fn distinct<'k>(&self, copies: &'k [KernelCopy]) -> Vec<&'k KernelCopy> {
        let mut seen = FxHashSet::default();
        let is_new = |copy: &&KernelCopy| seen.insert(self.images[copy.image].stored_digest());
        copies.iter().filter(is_new).collect()
    }

    pub(super) fn measure(
        &self,
        name: &str,
        copy: Option<&KernelCopy>,
        with_size: bool,
    ) -> Result<Measures> {
        let Some(copy) = copy else {
            return Ok(Measures::default());
        };
        let mut measures = Measures::default();
        if let Some(MachineCode { kernel, .. }) = &copy.native {
            measures.resources = kernel.resources;
            measures.size = Some(CodeSize {
                amount: kernel.code_bytes,
                is_bitcode: false,
            });
        } else if with_size && let Some((program, entry)) = self.images[copy.image].entry(name)? {
            measures.size = Some(program.size(entry)?);
        }
        Ok(measures)
    }
}
