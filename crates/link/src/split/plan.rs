//! Turns groups of entry points into the images to make, and decides who makes each.

use rayon::prelude::*;
use syclink_ir::SymbolId;

use super::closure::Closure;
use super::group::Group;
use super::marked::Marked;
use super::marks::StockOnly;
use super::splitter::Splitter;

/// An image to make.
pub(crate) struct Planned {
    /// The position of its group among all groups.
    pub group: usize,
    /// All that the entry points may need, as the stock tools would start from it.
    pub extract: Closure,
    pub maker: Maker,
}

/// Who makes an image.
pub(crate) enum Maker {
    /// syclink does, from these symbols.
    Native(Closure),
    /// The stock tools do, because this symbol has that feature.
    Stock(SymbolId, StockOnly),
}

impl Planned {
    /// The symbols of the image, as far as they are known.
    pub fn closure(&self) -> &Closure {
        match &self.maker {
            Maker::Native(closure) => closure,
            Maker::Stock(..) => &self.extract,
        }
    }
}

/// The first image also gets `unused_variables`, which need an image although no entry point brings
/// them into one.
pub(crate) fn plan_images(
    splitter: &Splitter<'_>,
    groups: Vec<Group>,
    unused_variables: &[SymbolId],
) -> Vec<Planned> {
    let marked = splitter.marked;
    let plan = |group, entries| {
        let _step = tracing::debug_span!("closure").entered();
        let variables = if group == 0 { unused_variables } else { &[] };
        let extract = splitter.extract_with(entries, variables);
        let maker = match stock_only_feature(marked, &extract) {
            Some((feature, symbol)) => Maker::Stock(symbol, feature),
            None => Maker::Native(splitter.clean_up(&extract)),
        };
        Planned {
            group,
            extract,
            maker,
        }
    };
    let plan_group = |(group, entries)| {
        let whole = plan(group, entries);
        match esimd_partition(marked, splitter, &whole) {
            Some((esimd, plain)) => [Some(plan(group, esimd)), Some(plan(group, plain))],
            None => [Some(whole), None],
        }
    };
    groups
        .into_par_iter()
        .enumerate()
        .flat_map_iter(|group| plan_group(group).into_iter().flatten())
        .collect()
}

fn stock_only_feature(marked: &Marked<'_>, closure: &Closure) -> Option<(StockOnly, SymbolId)> {
    closure
        .symbols
        .iter()
        .filter_map(|included| Some((marked.marks[included.symbol].stock_only?, included.symbol)))
        .max()
}

/// The entry points with and without ESIMD code, if there are both and they are to have separate
/// images.
fn esimd_partition(
    marked: &Marked<'_>,
    splitter: &Splitter<'_>,
    image: &Planned,
) -> Option<(Group, Group)> {
    if !matches!(image.maker, Maker::Stock(_, StockOnly::Esimd))
        || !marked.options.post_link.split_esimd
        || splitter.whole
    {
        return None;
    }
    let has_esimd = |&entry: &SymbolId| {
        stock_only_feature(marked, &splitter.extract(vec![entry]))
            .is_some_and(|(feature, _)| feature == StockOnly::Esimd)
    };
    let (esimd, plain): (Group, Group) = image.extract.entries.iter().copied().partition(has_esimd);
    if esimd.is_empty() || plain.is_empty() {
        return None;
    }
    Some((esimd, plain))
}
