//! Turns what the search has kept into a [`Program`], whose symbols are numbered in link order.

use rayon::prelude::*;
use syclink_ir::{GlobalId, GlobalKind, Id, Pool, SymbolId, Table};

use super::file::Contents;
use super::files::{FileId, Files, GlobalRef, State};
use super::program::{Program, Symbol, Unit, UnitId};

/// A longer chain of aliases is taken for a cycle.
const MAX_ALIAS_CHAIN: usize = 64;

/// The symbol that each global of a file stands for.
type Bindings = Table<GlobalId, Option<SymbolId>>;

pub(super) fn program<'a>(
    files: Files<'a>,
    mut kept: Vec<(GlobalRef, Contents<'a>)>,
    merged: bool,
) -> Program<'a> {
    kept.par_sort_unstable_by_key(|&(global, _)| {
        (files.file(global).order, global.file, global.global)
    });
    let bindings = bindings(&files, &kept);

    let mut files: Vec<_> = files.all.into_iter().zip(bindings).enumerate().collect();
    files.sort_by_key(|(_, (file, _))| file.order);
    let mut unit_of = vec![UnitId(0); files.len()];
    let mut units = Table::default();
    for (index, (file, bindings)) in files {
        if let Some((module, metadata)) = file.decoded {
            unit_of[index] = units.push(Unit {
                name: file.name,
                module,
                metadata,
                bindings,
            });
        }
    }

    let mut references = Pool::default();
    let mut symbols = Vec::with_capacity(kept.len());
    for (GlobalRef { file, global }, contents) in kept {
        let unit = unit_of[file.index()];
        let bindings = &units[unit].bindings;
        let used = contents.references().iter();
        let references = references.add(used.filter_map(|&global| bindings[global]));
        let body = match contents {
            Contents::Function(body) => Some(body),
            Contents::Data(_) => None,
        };
        symbols.push(Symbol {
            unit,
            global,
            body,
            references,
        });
    }
    Program {
        symbols: symbols.into(),
        units,
        references,
        merged,
    }
}

/// The bindings of each file, given the kept globals in the order of their symbols.
fn bindings(files: &Files<'_>, kept: &[(GlobalRef, Contents<'_>)]) -> Vec<Bindings> {
    let mut symbols: Table<FileId, Bindings> = Table::default();
    for states in files.states.iter() {
        symbols.push(vec![None; states.len()].into());
    }
    for (index, (kept, _)) in kept.iter().enumerate() {
        symbols[kept.file][kept.global] = Some(SymbolId::from_index(index));
    }
    let symbol_of = |state: &State| {
        let target = behind_aliases(files, state.binding?);
        symbols[target.file][target.global]
    };
    let of_file = |states: &Table<GlobalId, State>| states.iter().map(symbol_of).collect();
    files.states.par_iter().map(of_file).collect()
}

/// What a global comes to after aliases. An alias of an expression, or in a cycle, stands for
/// itself.
fn behind_aliases(files: &Files<'_>, start: GlobalRef) -> GlobalRef {
    let mut current = start;
    for _ in 0..MAX_ALIAS_CHAIN {
        let GlobalKind::Alias { target } = files.global(current).kind else {
            return current;
        };
        let Some(global) = files.file(current).scope().global(target) else {
            return current;
        };
        let target = GlobalRef { global, ..current };
        current = files.binding(target).unwrap_or(current);
    }
    start
}
