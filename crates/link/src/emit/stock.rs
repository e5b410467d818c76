//! Has the stock tools make the images that we cannot.
//!
//! Starting `sycl-post-link` costs about as much as lowering a small image, so several images go to
//! it as one module, which it splits again by the rules that grouped them here.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syclink_formats::image::Image;
use syclink_formats::property::{IS_ESIMD, LIBRARY_METADATA};
use syclink_ir::SymbolId;
use syclink_plan::{Reason, SpecConstantMode};

use super::bitcode;
use crate::delegate::{Cause, Delegate, Delegation};
use crate::error::Error;
use crate::split::marked::Marked;
use crate::split::marks::StockOnly;
use crate::split::plan::Planned;
use crate::split::splitter::Splitter;
use crate::split::unknown::Unknown;

/// A batch is closed when it has this many instructions. The number of threads must play no part,
/// or the images' bytes would depend on it.
const BATCH_INSTRUCTIONS: usize = 10_000;

/// An image that the stock tools are to make.
pub(crate) struct Request {
    /// Its position in the plan.
    pub index: usize,
    pub cause: Cause,
}

/// Says which feature of a symbol needs the stock tools.
pub(super) fn cause(marked: &Marked<'_>, symbol: SymbolId, feature: StockOnly) -> Cause {
    let (reason, what) = match feature {
        StockOnly::Unknown => {
            let unknown = Unknown::of(marked.program.unit(symbol), marked.options.code);
            let what = unknown
                .in_symbol(marked.program, symbol)
                .unwrap_or_default();
            let what = format!("has {what}, which syclink does not know");
            (Reason::UnknownAttribute, what)
        }
        StockOnly::MatrixAccess => (Reason::JointMatrix, "accesses a joint matrix".into()),
        StockOnly::Esimd => (Reason::Esimd, "is ESIMD code".into()),
        StockOnly::InvokeSimd => (Reason::InvokeSimd, "is an invoke_simd call".into()),
        StockOnly::Sanitizer => (Reason::Sanitizer, "belongs to a device sanitizer".into()),
    };
    let detail = format!("{} {what}", marked.place(symbol));
    Cause { reason, detail }
}

/// The stock tools' images for each request, with its position in the plan.
pub(crate) fn finish(
    splitter: &Splitter<'_>,
    planned: &[Planned],
    requests: &[Request],
    delegate: &dyn Delegate,
) -> Result<Vec<(usize, Vec<Image>)>, Error> {
    let batches = batches(splitter.marked, planned, requests);
    // They are taken from a queue, so that no thread holds back a batch while another is idle.
    let queue = batches.iter().enumerate().par_bridge();
    let mut finished: Vec<_> = queue
        .map(|(order, batch)| (order, finish_batch(splitter, planned, batch, delegate)))
        .collect();
    finished.sort_unstable_by_key(|&(order, _)| order);
    let mut all = Vec::new();
    for (batch, (_, images)) in batches.iter().zip(finished) {
        let indices = batch.iter().map(|request| request.index);
        all.extend(indices.zip(images?));
    }
    Ok(all)
}

/// The images for each request of a batch, from one run of the stock tools.
fn finish_batch(
    splitter: &Splitter<'_>,
    planned: &[Planned],
    batch: &[Request],
    delegate: &dyn Delegate,
) -> Result<Vec<Vec<Image>>, Error> {
    let _step = tracing::debug_span!("stock tools").entered();
    let marked = splitter.marked;
    let parts = Vec::from_iter(batch.iter().map(|request| &planned[request.index]));
    let mut entries = Vec::new();
    let mut scoped_variables = Vec::new();
    for part in &parts {
        entries.extend_from_slice(&part.extract.entries);
        scoped_variables.extend(image_scoped_variables(marked, part));
    }
    entries.sort_unstable();
    let closure = splitter.extract_with(entries, &scoped_variables);
    let delegation = Delegation {
        causes: batch.iter().map(|request| &request.cause).collect(),
        bitcode: bitcode::for_stock_tools(splitter, &closure),
        device: marked.options.device.as_deref(),
    };
    let images = delegate.finish(delegation).map_err(Error::Delegate)?;
    Ok(distribute(marked, &parts, images))
}

fn image_scoped_variables(marked: &Marked<'_>, image: &Planned) -> impl Iterator<Item = SymbolId> {
    let definitions = image.extract.definitions();
    definitions.filter(|&symbol| marked.is_image_scoped(symbol))
}

/// Runs of requests, the largest first.
fn batches<'r>(
    marked: &Marked<'_>,
    planned: &[Planned],
    requests: &'r [Request],
) -> Vec<&'r [Request]> {
    let mut batches = Vec::new();
    let mut start = 0;
    let mut instructions = 0;
    for (position, request) in requests.iter().enumerate() {
        let image = &planned[request.index];
        instructions += instruction_count(marked, image);
        let continues = requests.get(position + 1).is_some_and(|next| {
            let next = &planned[next.index];
            next.group != image.group
                && may_share_batch(marked, image)
                && may_share_batch(marked, next)
        });
        if !continues || instructions >= BATCH_INSTRUCTIONS {
            batches.push((instructions, &requests[start..=position]));
            start = position + 1;
            instructions = 0;
        }
    }
    batches.sort_by_key(|&(instructions, _)| Reverse(instructions));
    batches.into_iter().map(|(_, batch)| batch).collect()
}

fn may_share_batch(marked: &Marked<'_>, image: &Planned) -> bool {
    // Constants are emulated for a back end. The image is its cache key, and so must not depend on
    // the other images of a batch.
    if marked.options.post_link.spec_constants == Some(SpecConstantMode::Emulated) {
        return false;
    }
    // The stock tools would copy a variable with `device_image_scope` into each image of the batch.
    if image_scoped_variables(marked, image).next().is_some() {
        return false;
    }
    // An image is matched to its request by its entry points, and those that may be discarded do
    // not always come back.
    let stays = |&entry: &SymbolId| !marked.program.global(entry).linkage.is_discardable();
    image.extract.entries.iter().any(stays)
}

fn instruction_count(marked: &Marked<'_>, image: &Planned) -> usize {
    let mut count = 0;
    for symbol in image.extract.definitions() {
        if let Some(body) = &marked.program.symbols[symbol].body {
            count += body.instructions.len();
        }
    }
    count
}

/// The images that belong to each part. The stock tools also make images of other groups' entry
/// points that the module holds, and of the bfloat16 libraries.
fn distribute(marked: &Marked<'_>, parts: &[&Planned], mut images: Vec<Image>) -> Vec<Vec<Image>> {
    let mut owners = FxHashMap::default();
    for (owner, part) in parts.iter().enumerate() {
        for &entry in &part.extract.entries {
            owners.insert(marked.program.name(entry), owner);
        }
    }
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
    // A single part that no entry point leads to takes the first image without entry points.
    let mut lacks_image = parts.len() == 1 && !images.iter().any(|image| owner_of(image).is_some());
    let mut images = images.into_iter().peekable();
    while let Some(image) = images.next() {
        let owner = match images.peek() {
            _ if !image.entries.is_empty() => owner_of(&image),
            // An ESIMD part without entry points precedes the plain part of its group.
            Some(plain) if image.has_property(IS_ESIMD) && !plain.entries.is_empty() => {
                owner_of(plain)
            }
            _ if lacks_image => {
                // After an ESIMD part, the plain part is still to come.
                lacks_image = image.has_property(IS_ESIMD);
                Some(0)
            }
            _ => None,
        };
        if let Some(owner) = owner {
            owned[owner].push(image);
        }
    }
    owned
}
