//! Finds the entry points and decides which of them share an image.

use std::borrow::Cow;
use std::io::Write;

use rayon::prelude::*;
use syclink_formats::kernel_sources::{KernelHash, KernelsBySource};
use syclink_ir::{Id, SymbolId};
use syclink_plan::Split;

use super::marked::Marked;
use crate::names::is_mangled_builtin;

/// Room for what a key has beyond the name of its source file.
const USUAL_KEY_BYTES: usize = 32;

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

/// The entry points of each source file.
pub(crate) fn by_source(marked: &Marked<'_>, groups: &[Group]) -> KernelsBySource {
    let describe = |&entry: &SymbolId| {
        let source = marked.marks[entry].module_id?;
        Some((source, KernelHash::of(marked.program.name(entry))))
    };
    let mut entries: Vec<_> = groups.par_iter().flatten().filter_map(describe).collect();
    entries.par_sort_unstable();
    let mut sources = KernelsBySource::new();
    for own in entries.chunk_by(|(left, _), (right, _)| left == right) {
        let source = String::from_utf8_lossy(own[0].0).into();
        sources.insert(source, own.iter().map(|&(_, kernel)| kernel).collect());
    }
    sources
}

fn is_entry_point(marked: &Marked<'_>, symbol: SymbolId) -> bool {
    let global = marked.program.global(symbol);
    let marks = &marked.marks[symbol];
    let is_external = || {
        marks.module_id.is_some()
            && !is_mangled_builtin(global.name)
            && !global.name.starts_with("__builtin_")
    };
    if !global.is_function() || !global.is_definition() {
        false
    } else if global.is_kernel() {
        true
    } else if marked.options.post_link.kernels_only {
        marks.virtual_set.is_some()
    } else {
        is_external()
    }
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
    let mut key = Vec::with_capacity(marks.module_id.map_or(0, <[u8]>::len) + USUAL_KEY_BYTES);
    for attribute in [
        marks.module_id,
        marks.virtual_set,
        marks.register_alloc_mode,
        marks.grf_size,
    ] {
        push_text(&mut key, attribute);
    }
    let mut aspects: Vec<_> = marked.numbers(entry, marks.aspects).collect();
    aspects.sort_unstable();
    push_numbers(&mut key, aspects);
    for node in [
        marks.work_group_size,
        marks.work_group_dimensions,
        marks.sub_group_size,
    ] {
        push_numbers(&mut key, marked.numbers(entry, node));
    }
    push_text(&mut key, marks.opt_level);
    for node in [marks.joint_matrix, marks.joint_matrix_mad] {
        for text in marked.texts(entry, node) {
            key.push(b'-');
            key.extend(text);
        }
        key.push(b'-');
    }
    key.into()
}

fn push_text(key: &mut Vec<u8>, text: Option<&[u8]>) {
    key.extend(text.unwrap_or_default());
    key.push(b'-');
}

fn push_numbers(key: &mut Vec<u8>, numbers: impl IntoIterator<Item = u64>) {
    for number in numbers {
        write!(key, "-{number}").expect("a vector takes every write");
    }
    key.push(b'-');
}
