//! Has the stock tools make the images that we cannot.
//!
//! Starting `sycl-post-link` costs about as much as lowering a small image, so several images go to
//! it as one module, which it splits again by the rules that grouped them here.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syclink_formats::image::Image;
use syclink_formats::property::{IS_ESIMD, LIBRARY_METADATA};
use syclink_ir::SymbolId;
use syclink_plan::Reason;

use crate::closure::Splitter;
use crate::marks::{Foreign, Marked};
use crate::split::Planned;
use crate::unknown::Unknown;
use crate::{Delegate, Error, extract, first_error};
use syclink_plan::SpecConstantMode;

/// A batch is closed when it has this many instructions. The thread count plays no part, so neither
/// do the bytes.
const BATCH_INSTRUCTIONS: usize = 10_000;

/// Why an image needs the stock tools.
#[derive(Debug)]
pub struct Cause {
    /// A short key for statistics, such as `esimd`.
    pub reason: Reason,
    /// What was met and where, for a message.
    pub detail: String,
}

/// Code that the stock tools must finish.
#[derive(Debug)]
pub struct Delegation<'a> {
    /// One for each image that is asked for.
    pub causes: Vec<&'a Cause>,
    /// A module that holds all that the images need, as input for `sycl-post-link`.
    pub bitcode: Vec<u8>,
    /// The one kind of device that the images are for.
    pub device: Option<&'a str>,
}

impl Cause {
    pub(crate) fn foreign(marked: &Marked<'_>, symbol: SymbolId, feature: Foreign) -> Self {
        let (reason, what) = match feature {
            Foreign::Unknown => {
                let unknown = Unknown::of(marked.program.unit(symbol), marked.options.code);
                let what = unknown
                    .in_symbol(marked.program, symbol)
                    .unwrap_or_default();
                let detail = format!(
                    "{} has {what}, which syclink does not know",
                    marked.place(symbol)
                );
                return Self {
                    reason: Reason::UnknownAttribute,
                    detail,
                };
            }
            Foreign::MatrixAccess => (Reason::JointMatrix, "accesses a joint matrix"),
            Foreign::Esimd => (Reason::Esimd, "is ESIMD code"),
            Foreign::InvokeSimd => (Reason::InvokeSimd, "is an invoke_simd call"),
            Foreign::Sanitizer => (Reason::Sanitizer, "belongs to a device sanitizer"),
        };
        Self {
            reason,
            detail: format!("{} {what}", marked.place(symbol)),
        }
    }
}

/// The stock tools' images for those of `planned` whose indices are `wanted`.
pub(crate) fn finish(
    splitter: &Splitter<'_>,
    planned: &[Planned],
    wanted: Vec<(usize, Cause)>,
    delegate: &dyn Delegate,
) -> Result<Vec<(usize, Vec<Image>)>, Error> {
    let finish_batch = |batch: &[(usize, Cause)]| {
        let _step = tracing::debug_span!("stock tools").entered();
        let parts: Vec<_> = batch.iter().map(|&(index, _)| &planned[index]).collect();
        let mut entries: Vec<_> = parts
            .iter()
            .flat_map(|part| &part.extract.entries)
            .copied()
            .collect();
        entries.sort_unstable();
        let members = parts.iter().flat_map(|part| part.extract.definitions());
        let scoped =
            Vec::from_iter(members.filter(|&symbol| splitter.marked.is_image_scoped(symbol)));
        let bitcode = extract::for_stock_tools(splitter, &splitter.extract_with(entries, &scoped));
        let causes = batch.iter().map(|(_, cause)| cause).collect();
        let device = splitter.marked.options.device.as_deref();
        let images = delegate
            .finish(Delegation {
                causes,
                bitcode,
                device,
            })
            .map_err(Error::Delegate)?;
        Ok(Vec::from_iter(
            batch
                .iter()
                .map(|&(index, _)| index)
                .zip(distribute(splitter.marked, &parts, images)),
        ))
    };
    // Taken from a queue, so that no thread sits on a batch while another is idle.
    let batches = batches(splitter.marked, planned, &wanted)
        .into_iter()
        .enumerate()
        .par_bridge();
    let mut finished: Vec<_> = batches
        .map(|(order, batch)| (order, finish_batch(batch)))
        .collect();
    finished.sort_unstable_by_key(|&(order, _)| order);
    Ok(
        first_error(finished.into_par_iter().map(|(_, images)| images))?
            .into_iter()
            .flatten()
            .collect(),
    )
}

/// Runs of images, the largest first.
fn batches<'w>(
    marked: &Marked<'_>,
    planned: &[Planned],
    wanted: &'w [(usize, Cause)],
) -> Vec<&'w [(usize, Cause)]> {
    let program = marked.program;
    let size = |image: &Planned| {
        let bodies = image
            .extract
            .definitions()
            .filter_map(|symbol| program.symbols[symbol].body.as_ref());
        bodies.map(|body| body.instructions.len()).sum::<usize>()
    };
    // Only its entries tell which image is whose, and those that may be discarded do not always
    // come back.
    let is_traceable = |image: &Planned| {
        image
            .extract
            .entries
            .iter()
            .any(|&entry| !program.global(entry).linkage.is_discardable())
    };
    let (mut batches, mut start, mut instructions) = (Vec::new(), 0, 0);
    for (position, &(index, _)) in wanted.iter().enumerate() {
        let image = &planned[index];
        instructions += size(image);
        let next = wanted.get(position + 1).map(|&(next, _)| &planned[next]);
        // The stock tools would copy a variable with `device_image_scope` into each image of the
        // batch.
        let is_traceable = |image: &Planned| {
            is_traceable(image)
                && !image
                    .extract
                    .definitions()
                    .any(|it| marked.is_image_scoped(it))
        };
        let goes_on = next.is_some_and(|next| {
            is_traceable(image) && is_traceable(next) && next.group != image.group
        });
        // A back end's cache key is the image, which must then owe nothing to its neighbours.
        if !goes_on
            || marked.options.post_link.spec_constants == Some(SpecConstantMode::Emulated)
            || instructions >= BATCH_INSTRUCTIONS
        {
            batches.push((std::mem::take(&mut instructions), &wanted[start..=position]));
            start = position + 1;
        }
    }
    batches.sort_by_key(|&(instructions, _)| std::cmp::Reverse(instructions));
    batches.into_iter().map(|(_, batch)| batch).collect()
}

/// The images that belong to each part. The stock tools also make images of other groups' entry
/// points that the module holds, and of the bfloat16 libraries.
fn distribute(marked: &Marked<'_>, parts: &[&Planned], mut images: Vec<Image>) -> Vec<Vec<Image>> {
    let entries = parts
        .iter()
        .enumerate()
        .flat_map(|(owner, part)| part.extract.entries.iter().map(move |&it| (it, owner)));
    let owners: FxHashMap<_, _> = entries
        .map(|(entry, owner)| (marked.program.name(entry), owner))
        .collect();
    let owner_of = |image: &Image| {
        image
            .entries
            .iter()
            .find_map(|entry| owners.get(entry.as_str()).copied())
    };
    images.retain(|image| {
        image
            .properties
            .iter()
            .all(|set| set.name != LIBRARY_METADATA)
    });

    let mut owned = vec![Vec::new(); parts.len()];
    let mut lacks_image = parts.len() == 1 && !images.iter().any(|image| owner_of(image).is_some());
    let mut images = images.into_iter().peekable();
    while let Some(image) = images.next() {
        let owner = match images.peek() {
            _ if !image.entries.is_empty() => owner_of(&image),
            // An ESIMD part without entry points precedes the plain part of its group.
            Some(plain) if image.has_property(IS_ESIMD) && !plain.entries.is_empty() => {
                owner_of(plain)
            }
            _ if image.has_property(IS_ESIMD) => lacks_image.then_some(0),
            _ => std::mem::take(&mut lacks_image).then_some(0),
        };
        if let Some(owner) = owner {
            owned[owner].push(image);
        }
    }
    owned
}
