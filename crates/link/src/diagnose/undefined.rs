//! Finds the functions and variables that an image uses and nothing defines.

use rustc_hash::FxHashSet;
use syclink_ir::{AddressSpace, SymbolId};

use super::call_graph::{self, CallPaths};
use super::diagnostic::{Diagnostic, Fault};
use crate::names::{demangled, is_from_driver, is_reserved};
use crate::options::Rules;
use crate::split::marked::Marked;
use crate::split::marks::StockOnly;
use crate::split::plan::Planned;

/// A long call path shows this many steps of each end.
const PATH_END_STEPS: usize = 12;
/// Only so many undefined symbols get a call path, which costs a search each. Fewer are shown.
const MAX_PATHS: usize = 100;

/// A diagnostic for each such symbol.
pub(crate) fn undefined_symbols(marked: &Marked<'_>, planned: &[Planned]) -> Vec<Diagnostic> {
    let uses = first_uses(marked, planned);
    if uses.is_empty() {
        return Vec::new();
    }
    let mut entries = Vec::new();
    for image in planned {
        entries.extend_from_slice(&image.closure().entries);
    }
    let paths = CallPaths::new(marked, &entries);
    let mut diagnostics = Vec::new();
    for (user, symbol) in uses {
        let path = if diagnostics.len() < MAX_PATHS {
            paths.to(symbol)
        } else {
            Vec::new()
        };
        diagnostics.push(diagnostic(marked, symbol, user, &path));
    }
    diagnostics
}

/// The first user of each missing symbol, and that symbol.
fn first_uses(marked: &Marked<'_>, planned: &[Planned]) -> Vec<(SymbolId, SymbolId)> {
    let program = marked.program;
    let symbols = program.symbols.ids();
    let mut missing = FxHashSet::from_iter(symbols.filter(|&symbol| is_missing(marked, symbol)));
    let mut uses = Vec::new();
    for image in planned.iter().map(Planned::closure) {
        if missing.is_empty() {
            break;
        }
        for user in image.definitions() {
            for &used in program.references(user) {
                if image.position(used).is_some() && missing.remove(&used) {
                    uses.push((user, used));
                }
            }
        }
    }
    uses
}

/// `path` leads from an entry point to `symbol`, or is empty.
fn diagnostic(
    marked: &Marked<'_>,
    symbol: SymbolId,
    first_user: SymbolId,
    path: &[SymbolId],
) -> Diagnostic {
    let program = marked.program;
    let user = match *path {
        [.., nearest, _] => nearest,
        _ => first_user,
    };
    let kind = if program.global(symbol).is_function() {
        "function"
    } else {
        "variable"
    };
    let title = format!(
        "{}: undefined device {kind} '{}', used by '{}'",
        program.unit(user).name,
        demangled(program.name(symbol)),
        demangled(program.name(user))
    );
    let mut diagnostic = Diagnostic::of_fault(Fault::Undefined, program.name(symbol), title);
    if path.len() > 1 {
        if let Some(site) = call_graph::call_site(program, user, symbol) {
            diagnostic = diagnostic.note("called at", site);
        }
        diagnostic = diagnostic.note("path", describe_path(marked, path));
    }
    diagnostic
}

fn is_missing(marked: &Marked<'_>, symbol: SymbolId) -> bool {
    let Marked {
        program, options, ..
    } = marked;
    let global = program.global(symbol);
    let marks = &marked.marks[symbol];
    // A weak reference counts too: SPIR-V has none, so it becomes an ordinary import.
    if global.is_definition() || marks.importable {
        return false;
    }
    if !global.is_function() {
        let links_variables =
            options.post_link.image_dependencies && options.rules >= Rules::Dpcpp2026_2;
        let is_imported = links_variables && marks.device_global_size.is_some();
        // An array that is only declared in local memory gets its size at the launch.
        let is_sized_at_launch = global.address_space == AddressSpace::LOCAL;
        return !is_imported && !is_reserved(global.name) && !is_sized_at_launch;
    }
    // The runtime finds virtual functions by their sets, and the stock tools lower the others.
    if marks.virtual_set.is_some()
        || marks
            .stock_only
            .is_some_and(|feature| feature != StockOnly::Unknown)
    {
        return false;
    }
    // Only the runtime of 2025 links the fallback libraries in.
    let lacks_library = !marks.library.is_empty() && options.rules != Rules::Dpcpp2025;
    let is_from_nvidia =
        program.is_for("nvptx") && matches!(global.name, "vprintf" | "malloc" | "free");
    !options.post_link.hides_undefined_functions
        && !is_from_nvidia
        && (lacks_library || !is_from_driver(global.name))
}

fn describe_path(marked: &Marked<'_>, path: &[SymbolId]) -> String {
    let step = |&symbol: &SymbolId| format!("'{}'", demangled(marked.program.name(symbol)));
    let mut steps = Vec::new();
    if path.len() < 2 * PATH_END_STEPS + 2 {
        steps.extend(path.iter().map(step));
    } else {
        steps.extend(path[..PATH_END_STEPS].iter().map(step));
        steps.push(format!("{} more calls", path.len() - 2 * PATH_END_STEPS));
        steps.extend(path[path.len() - PATH_END_STEPS..].iter().map(step));
    }
    let kind = if marked.program.global(path[0]).is_kernel() {
        "kernel "
    } else {
        ""
    };
    format!("{kind}{}", steps.join("\n      -> "))
}
