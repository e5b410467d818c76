//! Finds what forces entry points into one image.

use syclink_ir::{AddressSpace, GlobalKind, Op, SymbolId};

use super::marked::Marked;
use super::marks::{Special, StockOnly};
use crate::names;

/// The fallback for `assert` notes a failure in this variable.
const ASSERT_RECORD: &str = "SPIR_AssertHappenedMem";
/// Only this function gives the record back.
const ASSERT_READER: &str = "__devicelib_assert_read";

/// Something of which two images would each have their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SharedState {
    /// A variable that may change, or an entry point, which only one image may offer.
    Symbol(SymbolId),
    /// One kernel may store the address of a function for another to call, and an address holds
    /// only in its own image.
    FunctionAddresses,
    /// A feature that syclink does not know may be any of these.
    Unknown,
}

/// The state that each symbol is or uses by itself, without its callees.
pub(super) struct StateFinder<'a> {
    marked: &'a Marked<'a>,
    reads_asserts: bool,
}

impl<'a> StateFinder<'a> {
    pub fn new(marked: &'a Marked<'a>) -> Self {
        let program = marked.program;
        let mut names = program.symbols.ids().map(|symbol| program.name(symbol));
        Self {
            marked,
            reads_asserts: names.any(|name| name == ASSERT_READER),
        }
    }

    pub fn of(&self, symbol: SymbolId) -> Vec<SharedState> {
        let mut state = Vec::new();
        if self.may_change(symbol) {
            state.push(SharedState::Symbol(symbol));
        }
        if self.uses_function_addresses(symbol) {
            state.push(SharedState::FunctionAddresses);
        }
        if self.marked.marks[symbol].stock_only == Some(StockOnly::Unknown) {
            state.push(SharedState::Unknown);
        }
        state
    }

    /// Whether this is a variable in which one launch can leave something for another.
    fn may_change(&self, symbol: SymbolId) -> bool {
        let global = self.marked.program.global(symbol);
        let GlobalKind::Variable { constant, .. } = global.kind else {
            return false;
        };
        // The host writes to these, whatever their type.
        if self.marked.marks[symbol].unique_id.is_some() {
            return true;
        }
        let is_builtin = !global.is_definition() && names::is_reserved(global.name);
        let is_never_read = global.name == ASSERT_RECORD && !self.reads_asserts;
        !constant && global.address_space != AddressSpace::LOCAL && !is_builtin && !is_never_read
    }

    fn uses_function_addresses(&self, symbol: SymbolId) -> bool {
        let Marked { program, marks, .. } = self.marked;
        let marks = &marks[symbol];
        if marks.virtual_set.is_some()
            || marks.used_virtual_sets.is_some()
            || marks.referenced_indirectly
        {
            return true;
        }
        let is_function = |used: SymbolId| program.global(used).is_function();
        let references = program.references(symbol).iter().copied();
        let mut functions = references.filter(|&used| is_function(used));
        let Some(body) = &program.symbols[symbol].body else {
            return marks.special == Special::None && functions.next().is_some();
        };

        let scope = program.scope(symbol);
        let mut callees = Vec::new();
        let mut mentions = 0;
        for instruction in body.instructions.iter() {
            scope.for_each_operand(instruction.op, |operand| {
                if program.symbol_at(symbol, operand).is_some_and(is_function) {
                    mentions += 1;
                }
            });
            let Op::Call(call) = instruction.op else {
                continue;
            };
            match program.symbol_at(symbol, call.callee) {
                Some(callee) => callees.push(callee),
                // Inline assembly is a constant.
                None if scope.constant(call.callee).is_some() => {}
                None => return true,
            }
        }
        // A function may also be named inside a constant, which is no mention.
        callees.sort_unstable();
        mentions > callees.len() || functions.any(|used| callees.binary_search(&used).is_err())
    }
}
