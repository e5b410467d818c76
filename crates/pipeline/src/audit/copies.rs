//! Compares the copies of a kernel in images, by the fingerprints of their SPIR-V.
//!
//! syclink and the stock translator write some constructs differently. So where a new image differs
//! from a stock one, the stock tools translate those kernels too, and it is their result that is
//! compared.

use super::image_ref::{ImageRef, KernelCopy, Likeness, compare};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};
use syclink_formats::image::Image;
use syclink_formats::target::TargetId;
use syclink_host::FinishedInput;
use syclink_plan::Target;

/// The images that the stock tools make of some kernels of a target, if they can.
pub(crate) type ByStockTools<'f> = dyn Fn(&Target, &HashSet<&str>) -> Vec<Image> + Sync + 'f;

/// The kernels that are to be compared, by the address of their image's code and their name.
struct KernelCopies<'a>(HashMap<(usize, &'a str), KernelCopy>);

/// A new image and an earlier one for the same device, which both have a kernel.
struct CopyPair<'a> {
    /// The position of the input with the earlier image.
    input: usize,
    kernel: &'a str,
    target: &'a Target,
    new: ImageRef<'a>,
    earlier: ImageRef<'a>,
}

/// For each input, its kernels that have a new image too. `matters` chooses among them, given the
/// position of the input and the kernel.
pub(super) fn beside_new<'a>(
    finished: &'a [FinishedInput<'a>],
    groups: &'a [(&'a Target, Vec<Image>)],
    matters: impl Fn(usize, &str) -> bool,
    by_stock_tools: &ByStockTools<'_>,
) -> Vec<BTreeMap<&'a str, Likeness>> {
    let mut found = vec![BTreeMap::new(); finished.len()];
    if finished.is_empty() {
        return found;
    }
    let earlier_copies = by_kernel(finished);
    let mut pairs = Vec::new();
    for (target, images) in groups {
        for new in images.iter().map(|image| ImageRef::New(target, image)) {
            for kernel in new.kernels() {
                for &(input, earlier) in earlier_copies.get(kernel).into_iter().flatten() {
                    if !matters(input, kernel) {
                        continue;
                    }
                    found[input].insert(kernel, Likeness::Unknown);
                    if new.target() == earlier.target() {
                        pairs.push(CopyPair {
                            input,
                            kernel,
                            target,
                            new,
                            earlier,
                        });
                    }
                }
            }
        }
    }
    let wanted = pairs
        .iter()
        .flat_map(|pair| [(pair.new, pair.kernel), (pair.earlier, pair.kernel)]);
    let copies = KernelCopies::of(wanted);
    let stock_copies = translate_with_stock_tools(&pairs, &copies, by_stock_tools);

    for pair in pairs {
        let earlier = copies.get(pair.earlier, pair.kernel);
        let own = copies.get(pair.new, pair.kernel);
        let stock = stock_copies.get(&(&pair.target.id, pair.kernel));
        let likeness = compare(own, earlier).max(compare(stock, earlier));
        let known = found[pair.input].entry(pair.kernel);
        known.and_modify(|known| *known = likeness.max(*known));
    }
    found
}

/// The stock tools' copies of the new kernels that differ from an earlier stock image.
fn translate_with_stock_tools<'a>(
    pairs: &[CopyPair<'a>],
    copies: &KernelCopies<'a>,
    by_stock_tools: &ByStockTools<'_>,
) -> HashMap<(&'a TargetId, &'a str), KernelCopy> {
    let mut wanted: BTreeMap<&TargetId, (&Target, HashSet<&str>)> = BTreeMap::new();
    for pair in pairs {
        if let Some(new) = copies.get(pair.new, pair.kernel)
            && let Some(earlier) = copies.get(pair.earlier, pair.kernel)
            && new.hash != earlier.hash
            && new.is_from_syclink
            && !earlier.is_from_syclink
        {
            let empty = (pair.target, HashSet::new());
            let (_, kernels) = wanted.entry(&pair.target.id).or_insert(empty);
            kernels.insert(pair.kernel);
        }
    }
    let mut translated = HashMap::new();
    for (target, kernels) in wanted.into_values() {
        for image in by_stock_tools(target, &kernels) {
            let image = ImageRef::New(target, &image);
            let present = image
                .kernels()
                .filter_map(|kernel| kernels.get(kernel).copied());
            for (kernel, copy) in image.copies(present.collect()) {
                translated.insert((&target.id, kernel), copy);
            }
        }
    }
    translated
}

/// Each kernel that two inputs have, with the first that has it and the other.
pub(super) fn among<'a>(
    finished: &'a [FinishedInput<'a>],
) -> Vec<(&'a str, [&'a FinishedInput<'a>; 2], Likeness)> {
    if finished.len() < 2 {
        return Vec::new();
    }
    // The keys are a kernel and the positions of two inputs.
    let mut found = BTreeMap::new();
    let mut unequal = Vec::new();
    for (kernel, copies) in by_kernel(finished) {
        let (first_input, _) = copies[0];
        let (of_first, others) =
            copies.split_at(copies.partition_point(|&(input, _)| input == first_input));
        for &(input, other) in others {
            let key = (kernel, first_input, input);
            let likeness = found.entry(key).or_insert(Likeness::Unknown);
            for &(_, first) in of_first {
                if first.target() != other.target() {
                    continue;
                }
                if first.bytes() == other.bytes() {
                    *likeness = Likeness::Same;
                } else {
                    unequal.push((key, first, other));
                }
            }
        }
    }
    let wanted = unequal
        .iter()
        .flat_map(|&((kernel, ..), one, other)| [(one, kernel), (other, kernel)]);
    let copies = KernelCopies::of(wanted);
    for (key @ (kernel, ..), one, other) in unequal {
        let likeness = compare(copies.get(one, kernel), copies.get(other, kernel));
        found
            .entry(key)
            .and_modify(|known| *known = likeness.max(*known));
    }

    let mut shared = Vec::new();
    for ((kernel, first, other), likeness) in found {
        shared.push((kernel, [&finished[first], &finished[other]], likeness));
    }
    shared
}

/// The images of each kernel, with the positions of their inputs, in that order.
fn by_kernel<'a>(
    finished: &'a [FinishedInput<'a>],
) -> HashMap<&'a str, Vec<(usize, ImageRef<'a>)>> {
    let mut copies: HashMap<_, Vec<_>> = HashMap::new();
    for (position, input) in finished.iter().enumerate() {
        for image in input.images.iter().map(ImageRef::Earlier) {
            for kernel in image.kernels() {
                copies.entry(kernel).or_default().push((position, image));
            }
        }
    }
    copies
}

impl<'a> KernelCopies<'a> {
    /// Reads each image once.
    fn of(wanted: impl Iterator<Item = (ImageRef<'a>, &'a str)>) -> Self {
        let mut images = HashMap::new();
        for (code, kernel) in wanted {
            let empty = (code, HashSet::new());
            let (_, kernels) = images.entry(code.address()).or_insert(empty);
            kernels.insert(kernel);
        }
        let read = |(address, (code, kernels)): (usize, (ImageRef<'a>, _))| {
            code.copies(kernels)
                .into_iter()
                .map(move |(kernel, copy)| ((address, kernel), copy))
        };
        Self(images.into_par_iter().flat_map_iter(read).collect())
    }

    fn get(&self, code: ImageRef<'_>, kernel: &'a str) -> Option<&KernelCopy> {
        self.0.get(&(code.address(), kernel))
    }
}
