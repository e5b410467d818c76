//! One line that names the kernels which spill, in place of a back end's warning for each.

use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashSet;
use syclink_analysis::KernelNames;
use syclink_backend::AotImage;
use syclink_formats::native::{self, NativeImage, Spills};

/// The line names this many kernels.
const MAX_KERNELS: usize = 3;

/// Parts of what Intel's compiler prints for a kernel that spills, and for one that it compiles
/// again because it did.
const REPLACED_MESSAGES: [&str; 2] = [
    " regs and spilled around ",
    "[RetryManager] Start recompilation",
];

/// The kernels of a link that spill.
pub(crate) struct SpillingKernels {
    /// For each image.
    by_image: Vec<Vec<SpillingKernel>>,
}

struct SpillingKernel {
    name: String,
    device: String,
    spills: Spills,
}

impl SpillingKernels {
    /// `code` is what the back ends have made of the images.
    pub fn find(images: &[AotImage<'_>], code: &[Vec<u8>]) -> Self {
        let entries = Vec::from_iter(images.iter().map(|image| image.entries));
        let images = code.par_iter().zip(entries);
        Self {
            by_image: images
                .map(|(code, entries)| in_image(code, entries))
                .collect(),
        }
    }

    /// What a back end has printed for an image, without what [`Self::warning`] says.
    pub fn other_messages(&self, image: usize, text: &str) -> String {
        let [spilled, retried] = REPLACED_MESSAGES;
        // An image of an unknown format does not show its spills, so then only the back end can.
        let is_replaced = |line: &str| {
            line.contains(retried) || line.contains(spilled) && !self.by_image[image].is_empty()
        };
        Vec::from_iter(text.lines().filter(|line| !is_replaced(line))).join("\n")
    }

    pub fn warning(&self) -> Option<String> {
        let mut all = Vec::from_iter(self.by_image.iter().flatten());
        all.sort_by_key(|kernel| (&kernel.name, Reverse(kernel.spills.amount)));
        all.dedup_by_key(|kernel| &kernel.name);
        all.sort_by_key(|kernel| Reverse(kernel.spills.amount));

        let names = KernelNames::new(all.iter().map(|kernel| kernel.name.as_str()));
        let mut parts = Vec::new();
        for SpillingKernel {
            name,
            device,
            spills,
        } in all.iter().take(MAX_KERNELS)
        {
            parts.push(format!("'{}' ({spills} on {device})", names[name].short));
        }
        if all.len() > MAX_KERNELS {
            parts.push(format!("and {} more", all.len() - MAX_KERNELS));
        }
        let subject = match all.len() {
            0 => return None,
            1 => "1 kernel spills".into(),
            count => format!("{count} kernels spill"),
        };
        Some(format!(
            "{subject} registers: {}; see `syclink inspect --resources`",
            parts.join(", ")
        ))
    }
}

/// Whether the image is sound is for the device's driver to say, so damage is no error here.
fn in_image(image: &[u8], entries: &[String]) -> Vec<SpillingKernel> {
    let mut kernels = Vec::new();
    if !native::may_spill(image) {
        return kernels;
    }
    // A back end adds kernels of its own, such as a copy that takes a global offset.
    let entries = HashSet::<_>::from_iter(entries);
    for code in NativeImage::read(image).unwrap_or_default().devices {
        for kernel in code.kernels {
            if let Some(spills) = kernel.spills()
                && entries.contains(&kernel.name)
            {
                kernels.push(SpillingKernel {
                    name: kernel.name,
                    device: code.device.clone(),
                    spills,
                });
            }
        }
    }
    kernels
}
