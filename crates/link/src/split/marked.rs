//! A program with the marks of all its symbols.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syclink_ir::{Id, NodeId, Scope, SymbolId, Table};
use syclink_spirv::DebugLevel;

use super::indirect_calls::indirect_callees;
use super::marks::{Marks, StockOnly};
use super::unknown::Unknown;
use crate::names;
use crate::options::Options;
use crate::resolve::program::Program;

/// A program with the marks of its symbols, and the options of the link: all that the later phases
/// read.
pub(crate) struct Marked<'a> {
    pub program: &'a Program<'a>,
    pub marks: Table<SymbolId, Marks<'a>>,
    /// The names under which kernels were registered for run-time compilation.
    pub registered_kernels: Vec<(&'a [u8], SymbolId)>,
    pub options: &'a Options,
}

impl<'a> Marked<'a> {
    pub fn new(program: &'a Program<'a>, options: &'a Options) -> Self {
        let symbols = (0..program.symbols.len())
            .into_par_iter()
            .map(SymbolId::from_index);
        let unknown: Vec<_> = program
            .units
            .par_iter()
            .map(|unit| Unknown::of(unit, options.code))
            .collect();
        let read = |symbol| {
            let mut marks = Marks::read(program, symbol, options);
            let in_module = &unknown[program.symbols[symbol].unit.index()];
            if in_module.in_symbol(program, symbol).is_some() {
                marks.needs(StockOnly::Unknown);
            }
            marks
        };
        let mut marks: Vec<_> = symbols.map(read).collect();

        let may_be_callee = |&id: &SymbolId| {
            marks[id.index()].referenced_indirectly && !program.global(id).is_kernel()
        };
        let candidates: Vec<_> = program.symbols.ids().filter(may_be_callee).collect();
        if !candidates.is_empty() {
            marks.par_iter_mut().enumerate().for_each(|(index, marks)| {
                marks.indirect_callees =
                    indirect_callees(program, SymbolId::from_index(index), &candidates);
            });
        }
        Self {
            program,
            marks: marks.into(),
            registered_kernels: registered_kernels(program),
            options,
        }
    }

    /// Whether this is a user's variable with `device_image_scope`. Those of the sanitizers do not
    /// count, since their runtime expects a copy in each image.
    pub fn is_image_scoped(&self, symbol: SymbolId) -> bool {
        let marks = &self.marks[symbol];
        marks.image_scope
            && marks.device_global_size.is_some()
            && self.options.post_link.device_globals
            && !names::is_reserved(self.program.name(symbol))
    }

    /// Whether an image gives a symbol a number in place of its name. The compiler derives a
    /// private name from the code around it, as in `.str.7`, so it changes after edits elsewhere.
    pub fn hides_name(&self, symbol: SymbolId) -> bool {
        let global = self.program.global(symbol);
        if !self.options.stable_bytes || !global.linkage.is_local() || global.is_kernel() {
            return false;
        }
        let units = self.program.unit(symbol).metadata.compile_units();
        let is_debugged = !units.is_empty() && self.options.spirv.debug != DebugLevel::None;
        // A back end may know a reserved name. A variable such as `__const.main.table` has none.
        let is_reserved =
            names::is_reserved(global.name) && (global.is_function() || !global.name.contains('.'));
        !is_debugged && !is_reserved && !self.marks[symbol].is_named_by_properties()
    }

    /// A symbol and its file, for a message.
    pub fn place(&self, symbol: SymbolId) -> String {
        format!(
            "{}: '{}'",
            self.program.unit(symbol).name,
            names::demangled(self.program.name(symbol))
        )
    }

    /// The numbers in one of a symbol's attachments. An aspect may be a pair of its name and its
    /// number.
    pub fn numbers(
        &self,
        symbol: SymbolId,
        node: Option<NodeId>,
    ) -> impl Iterator<Item = u64> + use<'a> {
        let scope = self.program.scope(symbol);
        scope.tuple(node).iter().filter_map(move |&operand| {
            let in_pair = || scope.node_integer(scope.tuple_operand(operand, 1));
            scope.node_integer(operand).or_else(in_pair)
        })
    }

    /// The name and the number of each aspect that a function needs. The name is empty if only the
    /// number is given.
    pub fn aspects(&self, function: SymbolId) -> impl Iterator<Item = (&'a [u8], i32)> + use<'a> {
        let scope = self.program.scope(function);
        let aspects = scope.tuple(self.marks[function].aspects);
        aspects.iter().filter_map(move |&aspect| {
            let (name, number) = match *scope.tuple(aspect) {
                [name, number] => (scope.node_text(name)?, number),
                _ => (&[][..], aspect),
            };
            Some((name, scope.node_integer(number)? as i32))
        })
    }

    /// The sub-group size that the first of some entry points to require one requires.
    pub fn sub_group_size(&self, entries: &[SymbolId]) -> Option<u32> {
        let size_of =
            |&entry: &SymbolId| self.numbers(entry, self.marks[entry].sub_group_size).next();
        Some(entries.iter().find_map(size_of)? as u32)
    }

    /// The strings in one of a symbol's attachments.
    pub fn texts(
        &self,
        symbol: SymbolId,
        node: Option<NodeId>,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let scope = self.program.scope(symbol);
        let operands = scope.tuple(node).iter();
        operands.filter_map(move |&operand| scope.node_text(operand))
    }
}

fn registered_kernels<'a>(program: &'a Program<'a>) -> Vec<(&'a [u8], SymbolId)> {
    let mut names = Vec::new();
    for unit in program.units.iter() {
        let scope = Scope {
            module: &unit.module,
            metadata: &unit.metadata,
            body: None,
        };
        for &list in unit.metadata.named("sycl_registered_kernels") {
            for &pair in scope.tuple(list) {
                if let [registered, mangled] = *scope.tuple(pair)
                    && let Some(registered) = scope.node_text(registered)
                    && let Some(mangled) = scope.node_text(mangled)
                {
                    names.push((registered, mangled));
                }
            }
        }
    }
    if names.is_empty() {
        return Vec::new();
    }
    let mut by_name = FxHashMap::default();
    for symbol in program.symbols.ids() {
        by_name.insert(program.name(symbol).as_bytes(), symbol);
    }
    let mut kernels = Vec::new();
    for (registered, mangled) in names {
        if let Some(&kernel) = by_name.get(mangled) {
            kernels.push((registered, kernel));
        }
    }
    kernels
}
