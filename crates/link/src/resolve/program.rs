//! The result of resolution: every symbol that the link keeps, and what each refers to.

use syclink_ir::{
    AttributeSet, Body, Call, Global, GlobalId, GlobalKind, InstructionId, List, Metadata, Module,
    Op, Place, Pool, Scope, SymbolId, Table, ValueId, id,
};

use crate::parallel::drop_in_parallel;

id! {
    /// A module that contributes to the program, in link order.
    pub(crate) UnitId
}

/// A module that contributes to the program.
pub(crate) struct Unit<'a> {
    pub name: &'a str,
    pub module: Module<'a>,
    pub metadata: Metadata<'a>,
    /// The symbol that each global stands for. It is known for all that kept code refers to.
    pub bindings: Table<GlobalId, Option<SymbolId>>,
}

/// The definition that won a name, or the first declaration of a name that nothing defines.
pub(crate) struct Symbol<'a> {
    pub unit: UnitId,
    pub global: GlobalId,
    pub body: Option<Box<Body<'a>>>,
    pub references: List<SymbolId>,
}

/// What a merged module would hold, without the merging. Symbols are numbered in link order.
pub(crate) struct Program<'a> {
    pub units: Table<UnitId, Unit<'a>>,
    pub symbols: Table<SymbolId, Symbol<'a>>,
    pub references: Pool<SymbolId>,
    /// Whether it was read from a merged module, so that its symbols have the order that
    /// `llvm-link` gives them.
    pub merged: bool,
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        let symbols = std::mem::take(&mut self.symbols);
        let units = std::mem::take(&mut self.units);
        rayon::join(|| drop_in_parallel(symbols.into()), || drop(units));
    }
}

impl<'a> Program<'a> {
    pub fn unit(&self, symbol: SymbolId) -> &Unit<'a> {
        &self.units[self.symbols[symbol].unit]
    }

    pub fn global(&self, symbol: SymbolId) -> &Global<'a> {
        &self.unit(symbol).module.globals[self.symbols[symbol].global]
    }

    pub fn name(&self, symbol: SymbolId) -> &'a str {
        self.global(symbol).name
    }

    pub fn references(&self, symbol: SymbolId) -> &[SymbolId] {
        &self.references[self.symbols[symbol].references]
    }

    pub fn attributes(&self, symbol: SymbolId, place: Place) -> AttributeSet<'_> {
        self.unit(symbol)
            .module
            .attributes
            .at(self.global(symbol).attributes, place)
    }

    /// Looks up the ids in the symbol's definition.
    pub fn scope(&self, symbol: SymbolId) -> Scope<'_> {
        let unit = self.unit(symbol);
        Scope {
            module: &unit.module,
            metadata: &unit.metadata,
            body: self.symbols[symbol].body.as_deref(),
        }
    }

    /// The calls in a function, each with its callee unless it is indirect.
    pub fn calls(
        &self,
        function: SymbolId,
    ) -> impl Iterator<Item = (InstructionId, Call, Option<SymbolId>)> {
        let instructions = self.symbols[function]
            .body
            .iter()
            .flat_map(|body| body.instructions.entries());
        instructions.filter_map(move |(id, instruction)| match instruction.op {
            Op::Call(call) => Some((id, call, self.symbol_at(function, call.callee))),
            _ => None,
        })
    }

    /// Whether a function calls another directly.
    pub fn has_call(&self, caller: SymbolId, callee: SymbolId) -> bool {
        self.calls(caller)
            .any(|(_, _, called)| called == Some(callee))
    }

    /// The symbol whose address a value of `user` is, looking through casts.
    pub fn symbol_at(&self, user: SymbolId, pointer: ValueId) -> Option<SymbolId> {
        let scope = self.scope(user);
        let global = scope.global(scope.strip_casts(pointer))?;
        self.unit(user).bindings[global]
    }

    pub fn initializer(&self, variable: SymbolId) -> Option<ValueId> {
        match self.global(variable).kind {
            GlobalKind::Variable { initializer, .. } => initializer,
            _ => None,
        }
    }

    /// Whether the code is for a SPIR or SPIR-V target.
    pub fn is_spir(&self) -> bool {
        self.units.is_empty() || self.is_for("spir")
    }

    /// Whether the target triple names this architecture.
    pub fn is_for(&self, architecture: &str) -> bool {
        self.units
            .first()
            .is_some_and(|unit| unit.module.triple.contains(architecture))
    }
}
