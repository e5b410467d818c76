//! Finds at link time what would go wrong at run time.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use syclink_ir::{SymbolId, Table};
use syclink_plan::Split;

use crate::closure::Closure;
use crate::group::Group;
use crate::marks::{Foreign, Marked};
use crate::names::{demangled, is_from_driver, is_reserved};
use crate::options::Rules;
use crate::route::{self, Routes};
use crate::{Diagnostic, Error, Fault};

/// A long call path shows this many steps of each end.
const PATH_END_STEPS: usize = 12;
/// Only so many undefined symbols get a call path, which costs a search each. Fewer are shown.
const MAX_PATHS: usize = 100;
/// The address space of a work-group's memory. An array that is only declared there gets its size
/// at the launch.
const LOCAL_MEMORY: u32 = 3;

/// A variable with `device_image_scope` lives in one image, so only one group may use it.
///
/// Gives those that no group uses and that may not be discarded.
pub(crate) fn image_scope(marked: &Marked<'_>, groups: &[Group]) -> Result<Vec<SymbolId>, Error> {
    let program = marked.program;
    let variables: Vec<_> = program
        .symbols
        .ids()
        .filter(|&symbol| marked.is_image_scoped(symbol))
        .collect();
    if groups.len() < 2 || variables.is_empty() {
        return Ok(Vec::new());
    }
    // For each symbol, an entry point of each of the first two groups that reach it. So none is
    // visited more than twice.
    let mut users: Table<SymbolId, [Option<(usize, SymbolId)>; 2]> =
        vec![[None; 2]; program.symbols.len()].into();
    for (group, entries) in groups.iter().enumerate() {
        let mut pending = Vec::from_iter(entries.iter().map(|&entry| (entry, entry)));
        while let Some((entry, symbol)) = pending.pop() {
            match &mut users[symbol] {
                [Some((first, _)), _] if *first == group => continue,
                [place @ None, _] | [_, place @ None] => *place = Some((group, entry)),
                [Some(_), Some(_)] => continue,
            }
            pending.extend(program.references(symbol).iter().map(|&used| (entry, used)));
        }
    }
    let mut unused = Vec::new();
    for variable in variables {
        match users[variable] {
            [Some((_, first)), Some((_, second))] => {
                let place = |symbol| {
                    format!(
                        "'{}' ({})",
                        demangled(program.name(symbol)),
                        program.unit(symbol).name
                    )
                };
                return Err(Error::Input(format!(
                    "device_global variable '{}' with property \"device_image_scope\" is used in more than one device \
                     image: by {} and by {}",
                    demangled(program.name(variable)),
                    place(first),
                    place(second),
                )));
            }
            [None, _] if !program.global(variable).linkage.is_discardable() => {
                unused.push(variable)
            }
            _ => {}
        }
    }
    Ok(unused)
}

/// The host writes to one image's copy of a variable with `device_image_scope`, which need not be
/// the one that is read.
pub(crate) fn copied_globals<'c>(
    marked: &Marked<'_>,
    images: impl Iterator<Item = &'c Closure>,
) -> Vec<Diagnostic> {
    if !marked
        .program
        .symbols
        .ids()
        .any(|symbol| marked.is_image_scoped(symbol))
    {
        return Vec::new();
    }
    let mut counts: BTreeMap<SymbolId, usize> = BTreeMap::new();
    for variable in images
        .flat_map(Closure::definitions)
        .filter(|&symbol| marked.is_image_scoped(symbol))
    {
        *counts.entry(variable).or_default() += 1;
    }
    let diagnostic = |(variable, count)| {
        let title = format!(
            "{} has device_image_scope, but is in {count} images",
            marked.place(variable)
        );
        Diagnostic::of_fault(Fault::ImageScope, marked.program.name(variable), title)
            .note(
                "note",
                "the host may write to another copy than the one that a kernel reads",
            )
            .note(
                "hint",
                "let no other variable point to it, or link with -fsycl-device-code-split=off",
            )
    };
    counts
        .into_iter()
        .filter(|&(_, count)| count > 1)
        .map(diagnostic)
        .collect()
}

/// One for each function or variable that an image uses and nothing defines.
pub(crate) fn undefined_symbols<'c>(
    marked: &Marked<'_>,
    images: impl Iterator<Item = &'c Closure> + Clone,
) -> Vec<Diagnostic> {
    let program = marked.program;
    let mut missing: FxHashSet<_> = program
        .symbols
        .ids()
        .filter(|&symbol| is_missing(marked, symbol))
        .collect();
    let mut uses = Vec::new();
    for image in images.clone() {
        if missing.is_empty() {
            break;
        }
        for user in image.definitions() {
            let used = program
                .references(user)
                .iter()
                .filter(|&&used| image.position(used).is_some());
            uses.extend(
                used.filter(|&used| missing.remove(used))
                    .map(|&used| (user, used)),
            );
        }
    }
    if uses.is_empty() {
        return Vec::new();
    }
    let routes = Routes::new(
        marked,
        &Vec::from_iter(images.flat_map(|image| &image.entries).copied()),
    );
    let mut diagnostics = Vec::new();
    for (user, symbol) in uses {
        let way = if diagnostics.len() < MAX_PATHS {
            routes.to(symbol)
        } else {
            Vec::new()
        };
        let user = if let [.., nearest, _] = way[..] {
            nearest
        } else {
            user
        };
        let title = format!(
            "{}: undefined device {} '{}', used by '{}'",
            program.unit(user).name,
            if program.global(symbol).is_function() {
                "function"
            } else {
                "variable"
            },
            demangled(program.name(symbol)),
            demangled(program.name(user)),
        );
        let mut diagnostic = Diagnostic::of_fault(Fault::Undefined, program.name(symbol), title);
        if way.len() > 1 {
            if let Some(site) = route::call_site(program, user, symbol) {
                diagnostic = diagnostic.note("called at", site);
            }
            diagnostic = diagnostic.note("path", path(marked, &way));
        }
        diagnostics.push(diagnostic);
    }
    diagnostics
}

fn is_missing(marked: &Marked<'_>, symbol: SymbolId) -> bool {
    let Marked {
        program, options, ..
    } = marked;
    let (global, marks) = (program.global(symbol), &marked.marks[symbol]);
    // A weak reference counts too: SPIR-V has none, so it becomes an ordinary import.
    if global.is_definition() || marks.importable {
        return false;
    }
    if !global.is_function() {
        let links_variables =
            options.post_link.image_dependencies && options.rules >= Rules::Dpcpp2026_2;
        let is_imported = links_variables && marks.device_global_size.is_some();
        return !is_imported && !is_reserved(global.name) && global.address_space.0 != LOCAL_MEMORY;
    }
    // The runtime finds virtual functions by their sets, and the stock tools lower the others.
    if marks.virtual_set.is_some()
        || marks
            .foreign
            .is_some_and(|feature| feature != Foreign::Unknown)
    {
        return false;
    }
    // Only the runtime of 2025 links the fallback libraries in.
    let lacks_library = marks.library_bit != 0 && options.rules != Rules::Dpcpp2025;
    let is_from_nvidia =
        program.is_for("nvptx") && matches!(global.name, "vprintf" | "malloc" | "free");
    !options.post_link.hides_undefined_functions
        && !is_from_nvidia
        && (lacks_library || !is_from_driver(global.name))
}

fn path(marked: &Marked<'_>, way: &[SymbolId]) -> String {
    let step = |&symbol: &SymbolId| format!("'{}'", demangled(marked.program.name(symbol)));
    let mut steps = Vec::new();
    if way.len() < 2 * PATH_END_STEPS + 2 {
        steps.extend(way.iter().map(step));
    } else {
        steps.extend(way[..PATH_END_STEPS].iter().map(step));
        steps.push(format!("{} more calls", way.len() - 2 * PATH_END_STEPS));
        steps.extend(way[way.len() - PATH_END_STEPS..].iter().map(step));
    }
    let kind = if marked.program.global(way[0]).is_kernel() {
        "kernel "
    } else {
        ""
    };
    format!("{kind}{}", steps.join("\n      -> "))
}

/// An image has one optimisation level, so without splitting some code may get another than it was
/// built at.
pub(crate) fn mixed_opt_levels(marked: &Marked<'_>, groups: &[Group]) -> Option<String> {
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
        "without device code splitting, all kernels get optimisation level {} from {first}, although {file} was built \
         at level {}{more}; split the code, or choose a level with --device-opt-level",
        chosen.escape_ascii(),
        level.escape_ascii(),
    ))
}
