//! Finds at link time what would go wrong at run time.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use syclink_ir::SymbolId;

use crate::Error;
use crate::closure::Closure;
use crate::group::Group;
use crate::marks::Marked;
use crate::names::{demangled, is_reserved};
use crate::options::Split;

/// A variable with `device_image_scope` lives in one image, so only one group may use it.
pub(crate) fn image_scope(marked: &Marked<'_>, groups: &[Group]) -> Result<(), Error> {
    let Marked { program, marks, options, .. } = marked;
    let is_scoped = |&symbol: &SymbolId| marks[symbol].image_scope && marks[symbol].device_global_size.is_some();
    let variables: Vec<_> = program.symbols.ids().filter(is_scoped).collect();
    if !options.device_globals || groups.len() < 2 || variables.is_empty() {
        return Ok(());
    }
    let mut users: FxHashMap<SymbolId, Vec<SymbolId>> = FxHashMap::default();
    for user in program.symbols.ids() {
        program.references(user).iter().for_each(|&used| users.entry(used).or_default().push(user));
    }
    let group_of: FxHashMap<_, _> =
        groups.iter().enumerate().flat_map(|(index, group)| group.iter().map(move |&entry| (entry, index))).collect();

    for variable in variables {
        let (mut pending, mut seen, mut first) = (vec![variable], FxHashSet::default(), None);
        while let Some(symbol) = pending.pop() {
            pending.extend(users.get(&symbol).into_iter().flatten().filter(|&&user| seen.insert(user)));
            let Some(&group) = group_of.get(&symbol) else { continue };
            let (other, other_group) = *first.get_or_insert((symbol, group));
            if other_group != group {
                let place = |symbol| format!("'{}' ({})", demangled(program.name(symbol)), program.unit(symbol).name);
                return Err(Error::Input(format!(
                    "device_global variable '{}' with property \"device_image_scope\" is used in more than one device \
                     image: by {} and by {}",
                    demangled(program.name(variable)),
                    place(other),
                    place(symbol),
                )));
            }
        }
    }
    Ok(())
}

/// One warning for each function that an image calls and nothing defines.
pub(crate) fn undefined_functions<'c>(marked: &Marked<'_>, images: impl Iterator<Item = &'c Closure>) -> Vec<String> {
    let Marked { program, marks, .. } = marked;
    let is_missing = |symbol: SymbolId| {
        let global = program.global(symbol);
        global.is_function()
            && !global.is_definition()
            && !marks[symbol].importable
            && marks[symbol].foreign.is_none()
            && marks[symbol].virtual_set.is_none()
            && !is_reserved(global.name)
            // NVIDIA's driver has these.
            && !(program.is_for("nvptx") && matches!(global.name, "vprintf" | "malloc" | "free"))
    };
    let mut missing: FxHashSet<_> = program.symbols.ids().filter(|&symbol| is_missing(symbol)).collect();
    let mut warnings = Vec::new();
    for image in images {
        if missing.is_empty() {
            break;
        }
        for user in image.definitions() {
            for &function in program.references(user).iter().filter(|&function| missing.remove(function)) {
                warnings.push(format!(
                    "{}: undefined device function '{}', used by '{}'; kernels that need it will fail to build",
                    program.unit(user).name,
                    demangled(program.name(function)),
                    demangled(program.name(user)),
                ));
            }
        }
    }
    warnings
}

/// An image has one optimisation level, so without splitting some code may get another than it was built at.
pub(crate) fn mixed_opt_levels(marked: &Marked<'_>, groups: &[Group]) -> Option<String> {
    let Marked { program, marks, options, .. } = marked;
    if options.split != Split::Off || options.opt_level.is_some() {
        return None;
    }
    let mut levels =
        groups.iter().flatten().filter_map(|&entry| Some((marks[entry].opt_level?, program.unit(entry).name)));
    let (chosen, first) = levels.next()?;
    let others: BTreeSet<_> = levels.filter(|&(level, _)| level != chosen).collect();
    let &(level, file) = others.first()?;
    let more = if others.len() > 1 { format!(" and {} more", others.len() - 1) } else { String::new() };
    Some(format!(
        "without device code splitting, all kernels get optimisation level {} from {first}, although {file} was built \
         at level {}{more}; split the code, or choose a level with --device-opt-level",
        chosen.escape_ascii(),
        level.escape_ascii(),
    ))
}
