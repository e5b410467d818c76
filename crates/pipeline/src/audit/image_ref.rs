//! New and earlier images behind one type, and the comparison of two copies of a kernel.

use std::borrow::Cow;
use std::collections::HashSet;
use syclink_formats::image::Image;
use syclink_formats::property::{
    self, CONSTANTS, EXPORTS, HAS_DEFAULT_CONSTANTS, IS_ESIMD, MISC, PropertySets, Value,
};
use syclink_formats::registered::RegisteredImage;
use syclink_formats::spirv::{self, KernelFingerprints};
use syclink_link::is_users;
use syclink_plan::Target;

/// What is known of two copies of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Unknown,
    Same,
    /// They differ, and were compiled at other `-O` levels or with another floating-point model.
    OtherOptions,
    Different,
}

/// An image from this link or from an earlier one.
#[derive(Clone, Copy)]
pub(super) enum ImageRef<'a> {
    New(&'a Target, &'a Image),
    Earlier(&'a RegisteredImage<'a>),
}

/// One kernel of one image.
pub(super) struct KernelCopy {
    pub hash: u64,
    pub is_from_syclink: bool,
    opt_level: Option<Value>,
    has_fast_math: bool,
    /// False if the link's own options shape the code, and not only the source.
    is_of_source: bool,
}

pub(super) fn compare(one: Option<&KernelCopy>, other: Option<&KernelCopy>) -> Likeness {
    let (Some(one), Some(other)) = (one, other) else {
        return Likeness::Unknown;
    };
    if one.hash == other.hash {
        Likeness::Same
    } else if one.is_from_syclink != other.is_from_syclink
        || !one.is_of_source
        || !other.is_of_source
    {
        Likeness::Unknown
    } else if one.opt_level != other.opt_level || one.has_fast_math != other.has_fast_math {
        Likeness::OtherOptions
    } else {
        Likeness::Different
    }
}

impl<'a> ImageRef<'a> {
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::New(_, image) => &image.code,
            Self::Earlier(image) => image.code,
        }
    }

    pub fn address(self) -> usize {
        self.bytes().as_ptr().addr()
    }

    fn properties(self) -> &'a PropertySets {
        match self {
            Self::New(_, image) => &image.properties,
            Self::Earlier(image) => &image.properties,
        }
    }

    /// The target, and the device if the image is for one. Each has macros of its own.
    pub fn target(self) -> (&'a str, Option<&'a Value>) {
        let device = property::compile_target(self.properties());
        match self {
            Self::New(target, _) => (target.architecture.name(), device),
            Self::Earlier(image) => (image.target, device),
        }
    }

    /// An image with the default values of specialization constants only repeats the kernels of
    /// another, so none is listed.
    pub fn kernels(self) -> impl Iterator<Item = &'a str> {
        let exports: HashSet<_> = property::in_set(self.properties(), EXPORTS)
            .map(|(name, _)| name)
            .collect();
        let entries = match self {
            _ if property::find(self.properties(), MISC, HAS_DEFAULT_CONSTANTS).is_some() => {
                Vec::new()
            }
            Self::New(_, image) => image.entries.iter().map(String::as_str).collect(),
            Self::Earlier(image) => image.entries.clone(),
        };
        entries
            .into_iter()
            .filter(move |entry| !exports.contains(entry))
    }

    /// Nothing for an image that has no SPIR-V, or that cannot be read.
    pub fn copies(self, kernels: HashSet<&str>) -> Vec<(&str, KernelCopy)> {
        let plain = match self {
            Self::New(_, image) => Cow::from(&image.code),
            Self::Earlier(image) => image.plain_code().unwrap_or_default(),
        };
        let Some(module) = spirv::in_image(&plain) else {
            return Vec::new();
        };
        let Ok(fingerprints) = KernelFingerprints::read(module) else {
            return Vec::new();
        };
        let misc = |key| property::find(self.properties(), MISC, key);
        // ESIMD code is optimised together with the rest of its image. Ahead of time, a
        // specialization constant is at an offset that the other constants of the image decide.
        let has_constants = property::in_set(self.properties(), CONSTANTS)
            .next()
            .is_some();
        let is_of_image = misc(IS_ESIMD).is_some()
            || has_constants && !matches!(self.target().0, "spir64" | "spirv64");
        let copy = |kernel| {
            let fingerprint = fingerprints.of(kernel)?;
            let imports_code = fingerprint.imports.iter().any(|name| is_users(name));
            let copy = KernelCopy {
                hash: fingerprint.hash,
                is_from_syclink: spirv::is_from_syclink(module),
                opt_level: misc("optLevel").cloned(),
                has_fast_math: fingerprint.has_fast_math,
                is_of_source: !is_of_image && !imports_code,
            };
            Some((kernel, copy))
        };
        kernels.into_iter().filter_map(copy).collect()
    }
}
