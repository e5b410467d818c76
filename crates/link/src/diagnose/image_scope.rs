//! A variable with `device_image_scope` lives in one image. This finds those that would not.

use std::collections::BTreeMap;

use syclink_ir::{SymbolId, Table};

use super::diagnostic::{Diagnostic, Fault};
use crate::error::Error;
use crate::names::demangled;
use crate::resolve::program::Program;
use crate::split::group::Group;
use crate::split::marked::Marked;
use crate::split::plan::Planned;

/// An entry point that reaches a symbol.
#[derive(Clone, Copy)]
struct User {
    group: usize,
    entry: SymbolId,
}

/// Fails if several groups use such a variable. Returns those that no group uses and that may not
/// be discarded.
pub(crate) fn check_groups(marked: &Marked<'_>, groups: &[Group]) -> Result<Vec<SymbolId>, Error> {
    let program = marked.program;
    let variables = Vec::from_iter(image_scoped(marked));
    if groups.len() < 2 || variables.is_empty() {
        return Ok(Vec::new());
    }
    let users = first_users(program, groups);
    let mut unused = Vec::new();
    for variable in variables {
        match users[variable] {
            [Some(first), Some(second)] => {
                return Err(shared_variable(program, variable, first, second));
            }
            [None, _] if !program.global(variable).linkage.is_discardable() => {
                unused.push(variable)
            }
            _ => {}
        }
    }
    Ok(unused)
}

fn image_scoped(marked: &Marked<'_>) -> impl Iterator<Item = SymbolId> {
    let symbols = marked.program.symbols.ids();
    symbols.filter(|&symbol| marked.is_image_scoped(symbol))
}

/// For each symbol, a user in each of the first two groups that reach it. So no symbol is visited
/// more than twice.
fn first_users(program: &Program<'_>, groups: &[Group]) -> Table<SymbolId, [Option<User>; 2]> {
    let mut users: Table<SymbolId, [Option<User>; 2]> =
        vec![[None; 2]; program.symbols.len()].into();
    for (group, entries) in groups.iter().enumerate() {
        let mut pending = Vec::from_iter(entries.iter().map(|&entry| (entry, entry)));
        while let Some((entry, symbol)) = pending.pop() {
            match &mut users[symbol] {
                [Some(first), _] if first.group == group => continue,
                [free @ None, _] | [_, free @ None] => *free = Some(User { group, entry }),
                [Some(_), Some(_)] => continue,
            }
            pending.extend(program.references(symbol).iter().map(|&used| (entry, used)));
        }
    }
    users
}

fn shared_variable(program: &Program<'_>, variable: SymbolId, first: User, second: User) -> Error {
    let [first, second] = [first, second].map(|User { entry, .. }| {
        let name = demangled(program.name(entry));
        format!("'{name}' ({})", program.unit(entry).name)
    });
    let name = demangled(program.name(variable));
    Error::Input(format!(
        "device_global variable '{name}' with property \"device_image_scope\" is used in more \
         than one device image: by {first} and by {second}"
    ))
}

/// The variables that are in several images all the same. The host writes to one image's copy,
/// which need not be the one that is read.
pub(crate) fn copied_variables(marked: &Marked<'_>, planned: &[Planned]) -> Vec<Diagnostic> {
    const NOTE: &str = "the host may write to another copy than the one that a kernel reads";
    const HINT: &str =
        "let no other variable point to it, or link with -fsycl-device-code-split=off";
    if image_scoped(marked).next().is_none() {
        return Vec::new();
    }
    let mut counts: BTreeMap<SymbolId, usize> = BTreeMap::new();
    for image in planned {
        for symbol in image.closure().definitions() {
            if marked.is_image_scoped(symbol) {
                *counts.entry(symbol).or_default() += 1;
            }
        }
    }
    let mut diagnostics = Vec::new();
    for (variable, count) in counts {
        if count > 1 {
            let place = marked.place(variable);
            let title = format!("{place} has device_image_scope, but is in {count} images");
            let name = marked.program.name(variable);
            let diagnostic = Diagnostic::of_fault(Fault::ImageScope, name, title);
            diagnostics.push(diagnostic.note("note", NOTE).note("hint", HINT));
        }
    }
    diagnostics
}
