//! The image whose properties are being computed.

use syclink_formats::property::Value;
use syclink_ir::{CallingConvention, GlobalKind, NodeId, SymbolId};

use super::sets::Property;
use crate::split::closure::Closure;
use crate::split::marked::Marked;

pub(super) struct ImageView<'a> {
    pub marked: &'a Marked<'a>,
    pub closure: &'a Closure,
}

impl ImageView<'_> {
    pub fn entries(&self) -> impl Iterator<Item = SymbolId> {
        self.closure.entries.iter().copied()
    }

    /// The functions that have their attachments.
    pub fn functions(&self) -> impl Iterator<Item = SymbolId> {
        self.closure.described_functions(self.marked.program)
    }

    pub fn kernels(&self) -> impl Iterator<Item = SymbolId> {
        let definitions = self.closure.definitions();
        definitions.filter(|&symbol| self.has_convention(symbol, CallingConvention::SPIR_KERNEL))
    }

    pub fn has_convention(&self, symbol: SymbolId, wanted: CallingConvention) -> bool {
        match self.marked.program.global(symbol).kind {
            GlobalKind::Function { convention, .. } => convention == wanted,
            _ => false,
        }
    }

    /// The first number in one of a symbol's attachments.
    pub fn first_number(&self, symbol: SymbolId, node: Option<NodeId>) -> Option<Value> {
        let number = self.marked.numbers(symbol, node).next()?;
        Some(Value::Integer(number as u32))
    }

    /// The properties of a set that only lists names.
    pub fn names(
        &self,
        symbols: impl IntoIterator<Item = SymbolId>,
    ) -> impl Iterator<Item = Property> {
        symbols.into_iter().map(|symbol| {
            let name = self.marked.program.name(symbol).to_owned();
            (name.into(), Value::Integer(1))
        })
    }
}
