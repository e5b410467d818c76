//! Has the stock tools make the images that we cannot.
//!
//! Each image has a run of its own. What the tools make of it then depends on no other image, and
//! so can be cached by itself.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use syclink_formats::image::Image;
use syclink_formats::property::{IS_ESIMD, LIBRARY_METADATA};
use syclink_ir::SymbolId;
use syclink_plan::Reason;

use super::bitcode;
use crate::delegate::{Cause, Delegate, Delegation};
use crate::error::Error;
use crate::split::marked::Marked;
use crate::split::marks::StockOnly;
use crate::split::plan::Planned;
use crate::split::splitter::Splitter;
use crate::split::unknown::Unknown;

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
    // The largest start first. They are taken from a queue, so that no thread holds one back while
    // another is idle.
    let mut queue = Vec::from_iter(requests);
    queue.sort_by_cached_key(|request| {
        Reverse(instruction_count(splitter.marked, &planned[request.index]))
    });
    let finish = |request: &Request| {
        let images = finish_one(splitter, &planned[request.index], &request.cause, delegate);
        (request.index, images)
    };
    let mut finished: Vec<_> = queue.into_iter().par_bridge().map(finish).collect();
    finished.sort_unstable_by_key(|&(index, _)| index);
    let mut all = Vec::new();
    for (index, images) in finished {
        all.push((index, images?));
    }
    Ok(all)
}

fn finish_one(
    splitter: &Splitter<'_>,
    planned: &Planned,
    cause: &Cause,
    delegate: &dyn Delegate,
) -> Result<Vec<Image>, Error> {
    let _step = tracing::debug_span!("stock tools").entered();
    let delegation = Delegation {
        cause,
        bitcode: bitcode::for_stock_tools(splitter, &planned.extract),
        device: splitter.marked.options.device.as_deref(),
    };
    let images = delegate.finish(delegation).map_err(Error::Delegate)?;
    Ok(own_images(splitter.marked, planned, images))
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

/// The images that were asked for. The stock tools also make images of other groups' entry points
/// that the module holds, and of the bfloat16 libraries.
fn own_images(marked: &Marked<'_>, planned: &Planned, mut images: Vec<Image>) -> Vec<Image> {
    let entries = planned.extract.entries.iter();
    let names: FxHashSet<_> = entries.map(|&entry| marked.program.name(entry)).collect();
    let has_own_entry = |image: &Image| image.entries.iter().any(|entry| names.contains(&**entry));
    images.retain(|image| {
        image
            .properties
            .iter()
            .all(|set| set.name != LIBRARY_METADATA)
    });

    let mut owned = Vec::new();
    // If none of its entry points has come back, it takes the first image without any.
    let mut lacks_image = !images.iter().any(has_own_entry);
    let mut images = images.into_iter().peekable();
    while let Some(image) = images.next() {
        let is_own = match images.peek() {
            _ if !image.entries.is_empty() => has_own_entry(&image),
            // An ESIMD part without entry points precedes the plain part of its group.
            Some(plain) if image.has_property(IS_ESIMD) && !plain.entries.is_empty() => {
                has_own_entry(plain)
            }
            _ if lacks_image => {
                // After an ESIMD part, the plain part is still to come.
                lacks_image = image.has_property(IS_ESIMD);
                true
            }
            _ => false,
        };
        if is_own {
            owned.push(image);
        }
    }
    owned
}
