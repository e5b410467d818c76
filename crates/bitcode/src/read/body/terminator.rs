//! The records of the instructions that end a basic block.

use syclink_ir::{BlockId, ConstantId, ConstantKind, Flags, Id, Op, ValueId};

use super::reader::BodyReader;
use crate::codes::function as code;
use crate::error::{Error, Result};
use crate::read::record::Record;

impl BodyReader<'_, '_> {
    #[inline]
    pub fn terminator(&mut self, record: &mut Record<'_, '_>) -> Result<()> {
        let op = match (record.code, record.fields.len()) {
            (code::RETURN, 0) => Op::Return(None),
            (code::RETURN, _) => Op::Return(Some(self.values.any(record)?)),
            (code::BRANCH, 1) => Op::Jump(self.target(record)?),
            (code::BRANCH, _) => Op::Branch {
                then: self.target(record)?,
                otherwise: self.target(record)?,
                condition: self.values.relative(record)?,
            },
            (code::SWITCH, _) => self.switch(record)?,
            _ => Op::Unreachable,
        };
        self.body.terminators.push(self.next_instruction());
        self.add(op, Flags::empty(), None)
    }

    #[inline]
    fn target(&mut self, record: &mut Record<'_, '_>) -> Result<BlockId> {
        Ok(BlockId(self.used_blocks.note(record.number()?)))
    }

    fn switch(&mut self, record: &mut Record<'_, '_>) -> Result<Op> {
        let _type = record.number()?;
        let value = self.values.relative(record)?;
        let default = self.target(record)?;
        let cases = record.each(|record| {
            let case = self.values.absolute(record.number()?);
            let target = BlockId(self.used_blocks.note(record.number()?));
            Ok((case, target))
        });
        let cases = self.body.edges.try_add::<Error>(cases)?;
        for &(case, _) in &self.body.edges[cases] {
            let is_integer = matches!(
                self.constant(case),
                Some(ConstantKind::Zero | ConstantKind::Integer(_) | ConstantKind::Wide(_))
            );
            if !is_integer {
                return Err(Error::damaged(
                    "a case of a switch is not an integer constant",
                ));
            }
        }
        Ok(Op::Switch {
            value,
            default,
            cases,
        })
    }

    /// The constant that an id stands for. Unlike `Scope::constant`, this takes ids that have not
    /// been checked yet.
    fn constant(&self, value: ValueId) -> Option<ConstantKind> {
        let first_own = self.module.value_count() + self.body.argument_count as usize;
        let (constants, first) = if value.index() >= first_own {
            (&self.body.constants, first_own)
        } else {
            (&self.module.constants, self.module.globals.len())
        };
        let id = ConstantId::from_index(value.index().checked_sub(first)?);
        Some(constants.table.get(id)?.kind)
    }
}
