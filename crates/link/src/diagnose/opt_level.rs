//! Finds code that would be compiled at another optimisation level than it was built at.

use std::collections::BTreeSet;

use syclink_plan::Split;

use crate::split::group::Group;
use crate::split::marked::Marked;

/// An image has one optimisation level, so without splitting some code may get another than it was
/// built at.
pub(crate) fn mixed_levels(marked: &Marked<'_>, groups: &[Group]) -> Option<String> {
    let Marked {
        program,
        marks,
        options,
        ..
    } = marked;
    if options.split() != Split::Off || options.opt_level.is_some() {
        return None;
    }
    let mut levels = groups
        .iter()
        .flatten()
        .filter_map(|&entry| Some((marks[entry].opt_level?, program.unit(entry).name)));
    let (chosen, first) = levels.next()?;
    let others: BTreeSet<_> = levels.filter(|&(level, _)| level != chosen).collect();
    let &(level, file) = others.first()?;
    let more = if others.len() > 1 {
        format!(" and {} more", others.len() - 1)
    } else {
        String::new()
    };
    Some(format!(
        "without device code splitting, all kernels get optimisation level {} from {first}, \
         although {file} was built at level {}{more}; split the code, or choose a level with \
         --device-opt-level",
        chosen.escape_ascii(),
        level.escape_ascii(),
    ))
}
