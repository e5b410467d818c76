//! Finds at link time what would go wrong at run time.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use syclink_ir::SymbolId;

use crate::closure::Closure;
use crate::group::Group;
use crate::marks::{Foreign, Marked};
use crate::names::{demangled, is_reserved};
use crate::options::{Rules, Split};
use crate::route::{self, Routes};
use crate::{Diagnostic, Error};

/// A long call path shows this many steps of each end.
const PATH_END_STEPS: usize = 12;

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

/// The host writes to one image's copy of a variable with `device_image_scope`, which need not be the one that is read.
pub(crate) fn copied_globals<'c>(
    marked: &Marked<'_>,
    images: impl Iterator<Item = &'c Closure> + Clone,
) -> Vec<Diagnostic> {
    let Marked { program, marks, options, .. } = marked;
    let is_scoped = |&symbol: &SymbolId| marks[symbol].image_scope && marks[symbol].device_global_size.is_some();
    // The sanitizers have such variables, and their runtime knows of the copies.
    let variables =
        program.symbols.ids().filter(is_scoped).filter(|&it| options.device_globals && !is_reserved(program.name(it)));
    let diagnostic = |variable| {
        let count = images.clone().filter(|image| image.defines(variable)).count();
        (count > 1).then(|| {
            Diagnostic::new(format!("{} has device_image_scope, but is in {count} images", marked.place(variable)))
                .note("note", "the host may write to another copy than the one that a kernel reads")
                .note("hint", "make the variable static, or link with -fsycl-device-code-split=off")
        })
    };
    variables.filter_map(diagnostic).collect()
}

/// One for each function that an image calls and nothing defines.
pub(crate) fn undefined_functions<'c>(
    marked: &Marked<'_>,
    images: impl Iterator<Item = &'c Closure> + Clone,
) -> Vec<Diagnostic> {
    let Marked { program, marks, options, .. } = marked;
    if options.hides_undefined_functions {
        return Vec::new();
    }
    let is_missing = |symbol: SymbolId| {
        let global = program.global(symbol);
        global.is_function()
            && !global.is_definition()
            && !marks[symbol].importable
            && marks[symbol].foreign.is_none_or(|feature| feature == Foreign::Unknown)
            && marks[symbol].virtual_set.is_none()
            // Only the runtime of 2025 links the fallback libraries in.
            && (!is_reserved(global.name) || marks[symbol].library_bit != 0 && options.rules != Rules::Dpcpp2025)
            // NVIDIA's driver has these.
            && !(program.is_for("nvptx") && matches!(global.name, "vprintf" | "malloc" | "free"))
    };
    let mut missing: FxHashSet<_> = program.symbols.ids().filter(|&symbol| is_missing(symbol)).collect();
    let mut uses = Vec::new();
    for image in images.clone() {
        if missing.is_empty() {
            break;
        }
        for user in image.definitions() {
            uses.extend(
                program.references(user).iter().filter(|&function| missing.remove(function)).map(|&it| (user, it)),
            );
        }
    }
    if uses.is_empty() {
        return Vec::new();
    }
    let routes = Routes::new(marked, &Vec::from_iter(images.flat_map(|image| &image.entries).copied()));
    let diagnostic = |(user, function): (SymbolId, SymbolId)| {
        let way = Some(routes.to(function)).filter(|way| way.len() > 1).unwrap_or(vec![user, function]);
        let (user, name) = (way[way.len() - 2], |symbol| demangled(program.name(symbol)));
        let title = format!(
            "{}: undefined device function '{}', used by '{}'; kernels that need it will fail to build",
            program.unit(user).name,
            name(function),
            name(user),
        );
        let kind = if program.global(way[0]).is_kernel() { "kernel " } else { "" };
        let step = |&symbol: &SymbolId| format!("'{}'", name(symbol));
        let path = match way.len().checked_sub(2 * PATH_END_STEPS + 2) {
            None => Vec::from_iter(way.iter().map(step)),
            Some(more) => {
                let (first, last) = (&way[..PATH_END_STEPS], &way[way.len() - PATH_END_STEPS..]);
                first
                    .iter()
                    .map(step)
                    .chain([format!("{} more calls", more + 2)])
                    .chain(last.iter().map(step))
                    .collect()
            }
        };
        let path = path.join("\n      -> ");
        let site = route::call_site(program, user, function).map(|site| ("called at", site));
        let notes = site.into_iter().chain([("path", format!("{kind}{path}"))]).collect();
        Diagnostic { title, notes, undefined: Some(program.name(function).into()) }
    };
    uses.into_iter().map(diagnostic).collect()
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
