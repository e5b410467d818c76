//! Paths through the graph of calls and references: how entry points reach a symbol, and where in
//! the source that happens.

use std::collections::VecDeque;

use syclink_ir::{InstructionId, Scope, SymbolId, Table, debug};

use crate::names::demangled;
use crate::resolve::program::Program;
use crate::split::marked::Marked;

/// The shortest paths from some symbols to all that they reach.
pub(crate) struct CallPaths {
    /// The symbol by which each was first reached. A start has itself.
    users: Table<SymbolId, Option<SymbolId>>,
    /// All that were reached, the nearest first.
    pub order: Vec<SymbolId>,
}

impl CallPaths {
    /// The paths from kernels. What no kernel reaches is reached from another entry point, or else
    /// from a variable.
    pub fn new(marked: &Marked<'_>, entries: &[SymbolId]) -> Self {
        let program = marked.program;
        let (kernels, others): (Vec<_>, Vec<_>) = entries
            .iter()
            .partition(|&&entry| program.global(entry).is_kernel());
        let is_pinned = |&symbol: &SymbolId| {
            let global = program.global(symbol);
            !global.is_function()
                && global.is_definition()
                && !global.linkage.is_discardable()
                && global.name != "llvm.used"
        };
        let mut paths = Self::none(program);
        for starts in [
            kernels,
            others,
            program.symbols.ids().filter(is_pinned).collect(),
        ] {
            paths.extend(marked, starts);
        }
        paths
    }

    /// The paths from one symbol.
    pub fn from(marked: &Marked<'_>, start: SymbolId) -> Self {
        let mut paths = Self::none(marked.program);
        paths.extend(marked, vec![start]);
        paths
    }

    fn none(program: &Program<'_>) -> Self {
        Self {
            users: vec![None; program.symbols.len()].into(),
            order: Vec::new(),
        }
    }

    fn extend(&mut self, marked: &Marked<'_>, starts: Vec<SymbolId>) {
        let mut pending: VecDeque<_> = starts.into_iter().map(|start| (start, start)).collect();
        while let Some((user, symbol)) = pending.pop_front() {
            if self.users[symbol].is_none() {
                self.users[symbol] = Some(user);
                self.order.push(symbol);
                let used = marked
                    .program
                    .references(symbol)
                    .iter()
                    .chain(&marked.marks[symbol].indirect_callees);
                pending.extend(used.map(|&used| (symbol, used)));
            }
        }
    }

    /// The path from its start to `symbol`, both included. It is empty if there is none.
    pub fn to(&self, symbol: SymbolId) -> Vec<SymbolId> {
        let mut path = Vec::new();
        let mut current = symbol;
        while let Some(user) = self.users[current] {
            path.push(current);
            if user == current {
                break;
            }
            current = user;
        }
        path.reverse();
        path
    }
}

/// The place of the first call from `user` to `used`, if the code has debug information.
pub(crate) fn call_site(program: &Program<'_>, user: SymbolId, used: SymbolId) -> Option<String> {
    let mut calls = program
        .calls(user)
        .filter(|&(_, _, callee)| callee == Some(used));
    calls.find_map(|(call, ..)| position(program.scope(user), call))
}

/// `file:line` of an instruction of the scope's body.
pub(crate) fn position(scope: Scope<'_>, instruction: InstructionId) -> Option<String> {
    let location = scope.body?.location_of(instruction)?;
    // Line 0 marks code that belongs to no line.
    if location.line == 0 {
        return None;
    }
    let enclosing = debug::Record::at(scope, location.scope)?;
    // A function outside any class or namespace has a file as its scope.
    let declared_in = match enclosing {
        debug::Record::Subprogram(function) => debug::File::at(scope, function.scope()),
        _ => None,
    };
    let file = declared_in.or_else(|| debug::File::at(scope, enclosing.file_of_scope()))?;
    let name = String::from_utf8_lossy(scope.node_text(file.name())?);
    Some(format!("{name}:{}", location.line))
}

/// A line for each step of a path.
pub(super) fn describe(marked: &Marked<'_>, path: &[SymbolId]) -> String {
    let program = marked.program;
    let mut text = String::new();
    let mut previous = None;
    for &symbol in path {
        let global = program.global(symbol);
        let name = demangled(global.name);
        let file = if global.is_definition() {
            program.unit(symbol).name
        } else {
            "undefined"
        };
        let role = match previous {
            None if global.is_kernel() => "kernel ",
            None => "",
            Some(user) if program.has_call(user, symbol) => "calls ",
            Some(_) => "uses ",
        };
        text += &format!("\n  {role}'{name}' ({file})");
        if let Some(user) = previous
            && let Some(site) = call_site(program, user, symbol)
        {
            text += &format!(" at {site}");
        }
        previous = Some(symbol);
    }
    text
}
