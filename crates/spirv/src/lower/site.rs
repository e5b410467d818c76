//! A call that is being translated, and its arguments.

use smallvec::SmallVec;
use syclink_ir::{AttributeSet, Call, Flags, Place, TypeId, ValueId};

use super::lowering::Lowering;
use crate::builder::{Ty, Val};
use crate::error::{Result, ill_formed, unsupported};

/// A call, with its lists looked up.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub call: Call,
    pub arguments: &'a [ValueId],
    pub flags: Flags,
    /// The type of the result, unless that is `void`.
    pub result: Option<TypeId>,
}

impl Site<'_> {
    pub fn argument(&self, index: usize) -> Result<ValueId> {
        self.arguments.get(index).copied().ok_or_else(ill_formed)
    }

    /// The first `N` arguments.
    pub fn first<const N: usize>(&self) -> Result<[ValueId; N]> {
        self.arguments.first_chunk().copied().ok_or_else(ill_formed)
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn argument_attributes(&self, site: Site<'_>, index: u32) -> AttributeSet<'a> {
        let attributes = &self.scope.module.attributes;
        attributes.at(site.call.attributes, Place::Parameter(index))
    }

    /// The type of a call's result, `void` included.
    pub(super) fn result_type(&mut self, site: Site<'_>) -> Result<Ty> {
        match site.result {
            Some(ty) => self.ty(ty),
            None => Ok(self.out.void()),
        }
    }

    /// The values of the first `N` arguments.
    pub(super) fn arguments<const N: usize>(&mut self, site: Site<'_>) -> Result<[Val; N]> {
        let values = self.values(&site.first::<N>()?)?;
        Ok(std::array::from_fn(|index| values[index]))
    }

    /// An argument that SPIR-V wants as a literal.
    pub(super) fn literal(&self, argument: ValueId) -> Result<u32> {
        let literal = self.scope.integer(argument).map(|value| value as u32);
        literal.ok_or_else(|| unsupported("a builtin with a variable where it needs a constant"))
    }

    /// The values of some arguments.
    pub(super) fn values(&mut self, arguments: &[ValueId]) -> Result<SmallVec<[Val; 4]>> {
        arguments
            .iter()
            .map(|&argument| self.value(argument))
            .collect()
    }
}
