//! The state of the body being read, which the decoders of its records share.

use syclink_ir::{Body, Flags, Id, Instruction, InstructionId, Module, Op, TypeId};

use super::values::Values;
use crate::error::Result;
use crate::read::index::BodyIndex;
use crate::read::limits::Demand;
use crate::read::metadata::NodeReader;

pub struct BodyReader<'r, 'a> {
    pub module: &'r Module<'a>,
    pub index: &'r BodyIndex,
    /// The number of names that attachments can have.
    pub kind_count: usize,
    pub body: Body<'a>,
    pub values: Values<'r>,
    pub nodes: NodeReader<'a>,
    /// The basic blocks that instructions name.
    pub used_blocks: Demand,
    pub declared_blocks: u64,
    /// A bit for the id of each nested block that has been read.
    pub nested_blocks: u32,
}

impl BodyReader<'_, '_> {
    /// The id that the next instruction will have.
    #[inline(always)]
    pub fn next_instruction(&self) -> InstructionId {
        InstructionId::from_index(self.body.instructions.len())
    }

    /// Adds an instruction whose result has the type `ty`. Each decoder ends in this, so that its
    /// instruction is built in place.
    #[inline(always)]
    pub fn add(&mut self, op: Op, flags: Flags, ty: Option<TypeId>) -> Result<()> {
        let mut result = None;
        if let Some(ty) = ty {
            result = Some(self.values.define(ty));
            self.body.results.push(self.next_instruction());
        }
        self.body
            .instructions
            .push(Instruction { op, flags, result });
        Ok(())
    }
}
