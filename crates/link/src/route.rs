//! How entry points reach a symbol, and where in the source that happens.

use std::collections::VecDeque;

use syclink_ir::{InstructionId, Scope, SymbolId, Table, debug};

use crate::marks::Marked;
use crate::program::Program;

/// The shortest ways from some symbols to all that they reach.
pub(crate) struct Routes {
    /// The symbol by which each was first reached. A start has itself.
    users: Table<SymbolId, Option<SymbolId>>,
    /// All that were reached, the nearest first.
    pub order: Vec<SymbolId>,
}

impl Routes {
    /// The ways from kernels. What no kernel reaches is reached from another entry point, or else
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
        let mut routes = Self::none(program);
        for starts in [
            kernels,
            others,
            program.symbols.ids().filter(is_pinned).collect(),
        ] {
            routes.extend(marked, starts);
        }
        routes
    }

    /// The ways from one symbol.
    pub fn from(marked: &Marked<'_>, start: SymbolId) -> Self {
        let mut routes = Self::none(marked.program);
        routes.extend(marked, vec![start]);
        routes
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

    /// The way from its start to `symbol`, both included. It is empty if there is none.
    pub fn to(&self, symbol: SymbolId) -> Vec<SymbolId> {
        let start = self.users[symbol].map(|_| symbol);
        let mut way = Vec::from_iter(std::iter::successors(start, |&at| {
            self.users[at].filter(|&user| user != at)
        }));
        way.reverse();
        way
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
