//! Compares the copies of a kernel in images, by the fingerprints of their SPIR-V.
//!
//! syclink and the stock translator write some constructs differently. So where a new image differs
//! from a stock one, the stock tools translate those kernels too, and it is their result that is
//! compared.

use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use syclink_formats::image::Image;
use syclink_formats::property::{
    self, CONSTANTS, EXPORTS, HAS_DEFAULT_CONSTANTS, IS_ESIMD, MISC, PropertySets, Value,
};
use syclink_formats::registered::RegisteredImage;
use syclink_formats::spirv::{self, Fingerprints};
use syclink_formats::target::TargetId;
use syclink_host::FinishedInput;
use syclink_plan::Target;

/// The images that the stock tools make of some kernels of a target, if they can.
pub type ByStockTools<'f> = dyn Fn(&Target, &HashSet<&str>) -> Vec<Image> + Sync + 'f;
use syclink_link::is_users;

/// What is known of two copies of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Unknown,
    Same,
    /// They differ, and were compiled at other `-O` levels or with another floating-point model.
    OtherOptions,
    Different,
}

/// An image from this link or from an earlier one.
#[derive(Clone, Copy)]
enum Code<'a> {
    New(&'a Target, &'a Image),
    Earlier(&'a RegisteredImage<'a>),
}

/// One kernel of one image.
#[derive(Clone)]
struct Print {
    hash: u64,
    is_from_syclink: bool,
    options: (Option<Value>, bool),
    /// False if the link's own options shape the code, and not only the source.
    is_of_source: bool,
}

/// The kernels that are to be compared, by the address of their image's code.
#[derive(Default)]
struct Prints<'a>(HashMap<(usize, &'a str), Print>);

/// For each input, its kernels that have a new image too.
pub fn beside_new<'a>(
    finished: &'a [FinishedInput<'a>],
    groups: &'a [(&'a Target, Vec<Image>)],
    by_stock_tools: &ByStockTools<'_>,
) -> Vec<BTreeMap<&'a str, Likeness>> {
    let mut found = vec![BTreeMap::new(); finished.len()];
    if finished.is_empty() {
        return found;
    }
    let earlier = by_kernel(finished);
    let mut pairs = Vec::new();
    for new in groups
        .iter()
        .flat_map(|(target, images)| images.iter().map(|image| Code::New(target, image)))
    {
        for kernel in new.kernels() {
            for &(input, code) in earlier.get(kernel).into_iter().flatten() {
                found[input].insert(kernel, Likeness::Unknown);
                if new.target() == code.target() {
                    pairs.push((input, kernel, new, code));
                }
            }
        }
    }
    let prints = Prints::of(
        pairs
            .iter()
            .flat_map(|&(_, kernel, new, code)| [(new, kernel), (code, kernel)]),
    );

    let mut untranslated: BTreeMap<&TargetId, (&Target, HashSet<&str>)> = BTreeMap::new();
    for &(_, kernel, new, code) in &pairs {
        if let (Code::New(target, _), Some(one), Some(other)) =
            (new, prints.get(new, kernel), prints.get(code, kernel))
            && one.hash != other.hash
            && one.is_from_syclink
            && !other.is_from_syclink
        {
            untranslated
                .entry(&target.id)
                .or_insert((target, HashSet::new()))
                .1
                .insert(kernel);
        }
    }
    let mut of_stock = HashMap::new();
    for (target, kernels) in untranslated.into_values() {
        for image in by_stock_tools(target, &kernels) {
            let code = Code::New(target, &image);
            let wanted = code
                .kernels()
                .filter_map(|kernel| kernels.get(kernel).copied());
            of_stock.extend(
                code.prints(wanted.collect())
                    .into_iter()
                    .map(|(kernel, print)| ((&target.id, kernel), print)),
            );
        }
    }

    for (input, kernel, new, code) in pairs {
        let Code::New(target, _) = new else { continue };
        let likeness = compare(prints.get(new, kernel), prints.get(code, kernel)).max(compare(
            of_stock.get(&(&target.id, kernel)),
            prints.get(code, kernel),
        ));
        found[input]
            .entry(kernel)
            .and_modify(|known| *known = likeness.max(*known));
    }
    found
}

/// Each kernel that two finished have, with the first that has it and the other.
pub fn among<'a>(
    finished: &'a [FinishedInput<'a>],
) -> Vec<(&'a str, [&'a FinishedInput<'a>; 2], Likeness)> {
    let (mut found, mut pairs) = (BTreeMap::new(), Vec::new());
    for (kernel, copies) in if finished.len() > 1 {
        by_kernel(finished)
    } else {
        HashMap::new()
    } {
        let (of_first, others) = copies.split_at(
            copies
                .iter()
                .take_while(|(input, _)| *input == copies[0].0)
                .count(),
        );
        for &(input, code) in others {
            let key = (kernel, copies[0].0, input);
            found.insert(key, Likeness::Unknown);
            let counterparts = of_first
                .iter()
                .filter(|(_, first)| first.target() == code.target());
            pairs.extend(counterparts.map(|&(_, first)| (key, first, code)));
        }
    }
    let is_same_image = |one: Code<'_>, other: Code<'_>| one.bytes() == other.bytes();
    let unequal = pairs
        .iter()
        .filter(|&&(_, one, other)| !is_same_image(one, other));
    let prints = Prints::of(
        unequal.flat_map(|&((kernel, ..), one, other)| [(one, kernel), (other, kernel)]),
    );
    for &(key @ (kernel, ..), one, other) in &pairs {
        let likeness = match is_same_image(one, other) {
            true => Likeness::Same,
            false => compare(prints.get(one, kernel), prints.get(other, kernel)),
        };
        found
            .entry(key)
            .and_modify(|known| *known = likeness.max(*known));
    }
    let named = |((kernel, first, other), likeness): ((_, usize, usize), _)| {
        (kernel, [&finished[first], &finished[other]], likeness)
    };
    found.into_iter().map(named).collect()
}

fn compare(one: Option<&Print>, other: Option<&Print>) -> Likeness {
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
    } else if one.options != other.options {
        Likeness::OtherOptions
    } else {
        Likeness::Different
    }
}

/// The images of each kernel, with the positions of their finished, in that order.
fn by_kernel<'a>(finished: &'a [FinishedInput<'a>]) -> HashMap<&'a str, Vec<(usize, Code<'a>)>> {
    let mut copies: HashMap<_, Vec<_>> = HashMap::new();
    for (position, input) in finished.iter().enumerate() {
        for code in input.images.iter().map(Code::Earlier) {
            code.kernels()
                .for_each(|kernel| copies.entry(kernel).or_default().push((position, code)));
        }
    }
    copies
}

impl<'a> Prints<'a> {
    /// Reads each image once.
    fn of(wanted: impl Iterator<Item = (Code<'a>, &'a str)>) -> Self {
        let mut images = HashMap::new();
        for (code, kernel) in wanted {
            images
                .entry(code.address())
                .or_insert((code, HashSet::new()))
                .1
                .insert(kernel);
        }
        let read = |(address, (code, kernels)): (usize, (Code<'a>, _))| {
            code.prints(kernels)
                .into_iter()
                .map(move |(kernel, print)| ((address, kernel), print))
        };
        Self(images.into_par_iter().flat_map_iter(read).collect())
    }

    fn get(&self, code: Code<'_>, kernel: &'a str) -> Option<&Print> {
        self.0.get(&(code.address(), kernel))
    }
}

impl<'a> Code<'a> {
    fn bytes(self) -> &'a [u8] {
        match self {
            Self::New(_, image) => &image.code,
            Self::Earlier(image) => image.code,
        }
    }

    fn address(self) -> usize {
        self.bytes().as_ptr().addr()
    }

    fn properties(self) -> &'a PropertySets {
        match self {
            Self::New(_, image) => &image.properties,
            Self::Earlier(image) => &image.properties,
        }
    }

    /// The target, and the device if the image is for one. Each has macros of its own.
    fn target(self) -> (&'a str, Option<&'a Value>) {
        let device = property::find(self.properties(), property::REQUIREMENTS, "compile_target");
        match self {
            Self::New(target, _) => (target.architecture.name(), device),
            Self::Earlier(image) => (image.target, device),
        }
    }

    /// An image with the default values of specialization constants has none of its own.
    fn kernels(self) -> impl Iterator<Item = &'a str> {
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
    fn prints(self, kernels: HashSet<&str>) -> Vec<(&str, Print)> {
        let plain = match self {
            Self::New(_, image) => Cow::from(&image.code),
            Self::Earlier(image) => image.plain_code().unwrap_or_default(),
        };
        let Some(module) = spirv::in_image(&plain) else {
            return Vec::new();
        };
        let Ok(fingerprints) = Fingerprints::read(module) else {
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
        let print = |kernel| {
            let fingerprint = fingerprints.of(kernel)?;
            let imports_code = fingerprint.imports.iter().any(|name| is_users(name));
            let print = Print {
                hash: fingerprint.hash,
                is_from_syclink: spirv::is_from_syclink(module),
                options: (misc("optLevel").cloned(), fingerprint.has_fast_math),
                is_of_source: !is_of_image && !imports_code,
            };
            Some((kernel, print))
        };
        kernels.into_iter().filter_map(print).collect()
    }
}
