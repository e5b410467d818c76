//! Pairs the kernels of two files by name and device, and compares each pair.

use super::image::ImageCode;
use super::instructions;
use super::kernels::{FileCode, KernelCopy, Measures};
use super::program::{KnownVerdicts, compare_entries};
use super::verdict::{Obstacle, Verdict};
use crate::item::CodeFormat;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use syclink_plan::Result;

/// What two files are to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builds {
    /// Anything may have changed between them.
    Any,
    /// The stock tools and syclink have linked the same objects.
    OfTwoLinkers,
}

/// A kernel or an exported function, for one device.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct ComparedKernel<'a> {
    pub name: &'a str,
    pub device: String,
    pub change: Change,
    pub before: Measures,
    pub after: Measures,
}

/// What has become of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Change {
    Kept(Verdict),
    Added,
    Removed,
}

impl Change {
    /// False if the kernel is the same, or may be.
    pub fn is_difference(self) -> bool {
        !matches!(self, Self::Kept(Verdict::Same | Verdict::NotProvable(_)))
    }
}

struct Comparer<'c, 'a> {
    left: &'c FileCode<'a>,
    right: &'c FileCode<'a>,
    builds: Builds,
    known: KnownVerdicts,
    /// The stored digests of the images that both files have.
    unchanged: FxHashSet<u64>,
}

#[derive(Clone, Copy)]
struct CopyPair<'k> {
    verdict: Verdict,
    before: &'k KernelCopy,
    after: &'k KernelCopy,
}

/// All kernels of two files, sorted by name and device.
pub fn compare_code<'a>(
    left: &FileCode<'a>,
    right: &FileCode<'a>,
    builds: Builds,
) -> Result<Vec<ComparedKernel<'a>>> {
    let comparer = Comparer::new(left, right, builds);
    let keys = BTreeSet::from_iter(left.kernels.keys().chain(right.kernels.keys()));
    let keys = Vec::from_iter(keys);
    // Otherwise all threads might wait for the first image.
    comparer.decode_changed_images();
    let compared: Vec<_> = keys.par_iter().map(|key| comparer.kernel(key)).collect();
    compared.into_iter().collect()
}

/// The kernels that both files have for a device, and how they compare.
pub(crate) fn compare_shared_kernels<'a>(
    left: &FileCode<'a>,
    right: &FileCode<'a>,
) -> Result<Vec<(&'a str, Verdict)>> {
    let comparer = Comparer::new(left, right, Builds::Any);
    let mut verdicts = Vec::new();
    for (key, before) in &left.kernels {
        if let Some(after) = right.kernels.get(key) {
            verdicts.push((key.0, comparer.worst_pair(key.0, before, after)?.verdict));
        }
    }
    Ok(verdicts)
}

/// The kernels that need other resources in the right file than in the left one.
pub fn compare_resources<'a>(
    left: &FileCode<'a>,
    right: &FileCode<'a>,
) -> Result<Vec<ComparedKernel<'a>>> {
    let mut changed = Vec::new();
    for (key, copies) in &left.kernels {
        let (name, device) = key;
        let before = left.measure(name, copies.first(), false)?;
        let after = right.measure(name, right.copies(key).first(), false)?;
        if before
            .resources
            .zip(after.resources)
            .is_some_and(|(old, new)| old != new)
        {
            changed.push(ComparedKernel {
                name,
                device: device.clone(),
                change: Change::Kept(Verdict::Different),
                before,
                after,
            });
        }
    }
    Ok(changed)
}

/// The instructions in which a kernel differs between two files, for each device on which it does.
pub fn explain_kernel<'a>(
    left: &FileCode<'a>,
    right: &FileCode<'a>,
    name: &'a str,
) -> Result<String> {
    let comparer = Comparer::new(left, right, Builds::Any);
    let mut sections = Vec::new();
    let own = left.kernels.range((name, String::new())..);
    for (key, before) in own.take_while(|(key, _)| key.0 == name) {
        let Some(after) = right.kernels.get(key) else {
            continue;
        };
        let pair = comparer.worst_pair(name, before, after)?;
        let old = left.images[pair.before.image].entry(name)?;
        let new = right.images[pair.after.image].entry(name)?;
        let Some(((old, old_entry), (new, new_entry))) = old.zip(new) else {
            continue;
        };
        for pair in compare_entries(old, new, (old_entry, new_entry), &comparer.known)?.differing {
            let section = instructions::section(old, new, pair)?;
            // The code for several devices is often made of one image.
            if !sections.contains(&section) {
                sections.push(section);
            }
        }
    }
    Ok(sections.concat())
}

impl<'c, 'a> Comparer<'c, 'a> {
    fn new(left: &'c FileCode<'a>, right: &'c FileCode<'a>, builds: Builds) -> Self {
        let digests = |file: &FileCode<'_>| -> FxHashSet<u64> {
            file.images
                .par_iter()
                .map(ImageCode::stored_digest)
                .collect()
        };
        Self {
            left,
            right,
            builds,
            known: KnownVerdicts::default(),
            unchanged: &digests(left) & &digests(right),
        }
    }

    fn decode_changed_images(&self) {
        let images = self.left.images.par_iter().chain(&self.right.images);
        images.for_each(|image| {
            if image.item.format() != CodeFormat::Native
                && !self.unchanged.contains(&image.stored_digest())
            {
                // The fault comes again if a kernel needs the image.
                _ = image.programs();
            }
        });
    }

    fn kernel(&self, key: &(&'a str, String)) -> Result<ComparedKernel<'a>> {
        let (name, device) = key.clone();
        let before = self.left.copies(key);
        let after = self.right.copies(key);
        let (change, before, after) = match (before, after) {
            ([], _) => (Change::Added, None, after.first()),
            (_, []) => (Change::Removed, before.first(), None),
            _ => {
                let pair = self.worst_pair(name, before, after)?;
                (
                    Change::Kept(pair.verdict),
                    Some(pair.before),
                    Some(pair.after),
                )
            }
        };
        let with_size = change != Change::Kept(Verdict::Same);
        Ok(ComparedKernel {
            name,
            device,
            change,
            before: self.left.measure(name, before, with_size)?,
            after: self.right.measure(name, after, with_size)?,
        })
    }

    /// The runtime may launch any copy, so each must have its like on the other side. This is the
    /// copy that has the worst such partner, with that partner.
    fn worst_pair<'k>(
        &self,
        name: &str,
        before: &'k [KernelCopy],
        after: &'k [KernelCopy],
    ) -> Result<CopyPair<'k>> {
        let before = self.left.distinct(before);
        let after = self.right.distinct(after);
        let mut best_before: Vec<Option<CopyPair<'k>>> = vec![None; before.len()];
        let mut best_after = vec![None; after.len()];
        // An image that both files have needs no decoding.
        let digests = after
            .iter()
            .map(|other| self.right.images[other.image].stored_digest());
        let positions: FxHashMap<u64, usize> = digests.zip(0..).collect();
        for (&one, best) in before.iter().zip(&mut best_before) {
            if let Some(&position) = positions.get(&self.left.images[one.image].stored_digest()) {
                *best = Some(CopyPair {
                    verdict: Verdict::Same,
                    before: one,
                    after: after[position],
                });
                best_after[position] = *best;
            }
        }
        let is_settled =
            |best: &Option<CopyPair<'_>>| best.is_some_and(|best| best.verdict == Verdict::Same);
        for (&one, best_of_one) in before.iter().zip(&mut best_before) {
            for (&other, best_of_other) in after.iter().zip(&mut best_after) {
                let is_alike = one.has_default_constants == other.has_default_constants;
                if !is_alike || is_settled(best_of_one) && is_settled(best_of_other) {
                    continue;
                }
                let pair = CopyPair {
                    verdict: self.copies(name, one, other)?,
                    before: one,
                    after: other,
                };
                for best in [&mut *best_of_one, best_of_other] {
                    if best.is_none_or(|best| self.rank(pair) < self.rank(best)) {
                        *best = Some(pair);
                    }
                }
            }
        }
        let pairs = best_before.into_iter().chain(best_after).flatten();
        Ok(pairs.max_by_key(|pair| pair.verdict).unwrap_or(CopyPair {
            verdict: Verdict::Different,
            before: before[0],
            after: after[0],
        }))
    }

    /// Of equally good pairs, one with an image that both files have is the less likely to be
    /// meant.
    fn rank(&self, pair: CopyPair<'_>) -> (Verdict, bool) {
        let images = [
            &self.left.images[pair.before.image],
            &self.right.images[pair.after.image],
        ];
        (
            pair.verdict,
            images
                .iter()
                .any(|image| self.unchanged.contains(&image.stored_digest())),
        )
    }

    fn copies(&self, name: &str, one: &KernelCopy, other: &KernelCopy) -> Result<Verdict> {
        let old = &self.left.images[one.image];
        let new = &self.right.images[other.image];
        if old.stored_digest() == new.stored_digest() {
            return Ok(Verdict::Same);
        }
        let natives = one.native.as_ref().zip(other.native.as_ref());
        let has_same_bytes = natives.is_some_and(|(one, other)| {
            one.kernel.digest == other.kernel.digest
                && one.kernel.resources == other.kernel.resources
        });
        if has_same_bytes
            && natives.is_some_and(|(one, other)| one.shared_digest == other.shared_digest)
        {
            return Ok(Verdict::Same);
        }

        let mut has_two_linkers = self.builds == Builds::OfTwoLinkers;
        let mut by_meaning = None;
        if let Some(((left, left_entry), (right, right_entry))) =
            old.entry(name)?.zip(new.entry(name)?)
        {
            has_two_linkers |= left.writer != right.writer;
            let entries = (left_entry, right_entry);
            let verdict = compare_entries(left, right, entries, &self.known)?.verdict;
            let is_emulated = !left.has_native_constants() && !one.has_default_constants;
            if verdict == Verdict::Different
                && has_two_linkers
                && is_emulated
                && has_moved_constants(old, new)
            {
                return Ok(Verdict::NotProvable(Obstacle::MovedConstants));
            }
            by_meaning = Some(verdict);
        }
        let Some((one, other)) = natives else {
            return Ok(by_meaning.unwrap_or(Verdict::NotProvable(Obstacle::OtherFormat)));
        };
        if by_meaning == Some(Verdict::Different) || old.has_same_input(new)? {
            return Ok(Verdict::Different);
        }
        Ok(match (has_same_bytes, by_meaning) {
            // A back end's output changes with the mere order of its input.
            (false, _) if has_two_linkers => Verdict::NotProvable(Obstacle::OtherMachineCode),
            (false, _) => Verdict::Different,
            // The SPIR-V shows whether the kernel uses the data that has changed.
            (true, Some(verdict)) => verdict,
            // Nothing else has changed, so some kernel of the image is affected.
            (true, None) if one.kernels_digest == other.kernels_digest && !has_two_linkers => {
                Verdict::Different
            }
            (true, None) => Verdict::NotProvable(Obstacle::SharedData),
        })
    }
}

/// The offsets of emulated specialization constants are in the code, and depend on the image.
fn has_moved_constants(old: &ImageCode<'_>, new: &ImageCode<'_>) -> bool {
    let offsets = new.constant_offsets();
    let has_moved =
        |(name, offset): (&str, usize)| offsets.get(name).is_some_and(|&other| other != offset);
    old.constant_offsets().into_iter().any(has_moved)
}
