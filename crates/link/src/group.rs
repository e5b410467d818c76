//! Finds the entry points and decides which of them share an image.

use std::borrow::Cow;
use std::io::Write;

use rayon::prelude::*;
use syclink_ir::{Id, SymbolId};
use syclink_plan::Split;

use crate::marks::Marked;
use crate::names::is_mangled_builtin;

/// Entry points that share an image, in link order.
pub(crate) type Group = Vec<SymbolId>;

/// The groups, in the order of the stock tool. There is always at least one.
pub(crate) fn groups(marked: &Marked<'_>) -> Vec<Group> {
    let symbols = (0..marked.marks.len())
        .into_par_iter()
        .map(SymbolId::from_index);
    let mut entries: Vec<_> = symbols
        .filter(|&symbol| is_entry_point(marked, symbol))
        .map(|entry| (key(marked, entry), entry))
        .collect();
    if entries.is_empty() {
        return vec![Group::new()];
    }
    entries.par_sort_by(|(left, _), (right, _)| right.cmp(left));
    let groups = entries.chunk_by(|(left, _), (right, _)| left == right);
    groups
        .map(|group| group.iter().map(|&(_, entry)| entry).collect())
        .collect()
}

fn is_entry_point(marked: &Marked<'_>, symbol: SymbolId) -> bool {
    let (global, marks) = (marked.program.global(symbol), &marked.marks[symbol]);
    let is_external = || {
        marks.module_id.is_some()
            && !is_mangled_builtin(global.name)
            && !global.name.starts_with("__builtin_")
    };
    global.is_function()
        && global.is_definition()
        && (global.is_kernel()
            || if marked.options.post_link.kernels_only {
                marks.virtual_set.is_some()
            } else {
                is_external()
            })
}

/// Entry points with equal keys share an image. The text is the stock tool's, because it decides
/// the images' order.
fn key<'a>(marked: &Marked<'a>, entry: SymbolId) -> Cow<'a, [u8]> {
    match marked.options.split() {
        Split::Off => return Cow::default(),
        Split::PerKernel => return marked.program.name(entry).as_bytes().into(),
        Split::Auto | Split::PerSource => {}
    }
    let marks = &marked.marks[entry];
    let mut key = Vec::with_capacity(marks.module_id.map_or(0, <[u8]>::len) + 32);
    let text = |key: &mut Vec<u8>, text: Option<&[u8]>| {
        key.extend(text.unwrap_or_default());
        key.push(b'-');
    };
    let numbers = |key: &mut Vec<u8>, numbers: &mut dyn Iterator<Item = u64>| {
        numbers.for_each(|number| write!(key, "-{number}").expect("a vector takes every write"));
        key.push(b'-');
    };
    for attribute in [
        marks.module_id,
        marks.virtual_set,
        marks.register_alloc_mode,
        marks.grf_size,
    ] {
        text(&mut key, attribute);
    }
    let mut aspects: Vec<_> = marked.numbers(entry, marks.aspects).collect();
    aspects.sort_unstable();
    numbers(&mut key, &mut aspects.into_iter());
    for node in [
        marks.work_group_size,
        marks.work_group_dimensions,
        marks.sub_group_size,
    ] {
        numbers(&mut key, &mut marked.numbers(entry, node));
    }
    text(&mut key, marks.opt_level);
    for node in [marks.joint_matrix, marks.joint_matrix_mad] {
        key.extend(
            marked
                .texts(entry, node)
                .flat_map(|text| b"-".iter().chain(text)),
        );
        key.push(b'-');
    }
    key.into()
}
