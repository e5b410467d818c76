//! Loops that the IR does not have, for operations that SPIR-V lacks.

use spirv::Op;

use super::lowering::Lowering;
use crate::builder::{Shape, Val, words};
use crate::error::{Result, ill_formed};

impl Lowering<'_, '_> {
    /// Writes a loop that passes a value to `attempt`, which gives the next one and says whether
    /// that is the result.
    pub(super) fn retry(
        &mut self,
        start: Val,
        attempt: impl FnOnce(&mut Self, Val) -> (Val, Val),
    ) -> Result<Val> {
        let before = self.flow.label.ok_or_else(ill_formed)?;
        let again = self.out.local();
        let after = self.out.local();
        self.out.statement(Op::Branch, &[again]);
        self.start_block(again);
        let value = self
            .out
            .op(Op::Phi, start.ty, &words![start, before, start, again]);
        // The phi's second value is a placeholder, which is patched once it is known.
        let next_position = self.out.position() - 2;
        let (next, is_done) = attempt(self, value);
        self.out.patch(next_position, next.id);
        self.out
            .statement(Op::BranchConditional, &words![is_done, after, again]);
        self.start_block(after);
        Ok(next)
    }

    /// Writes a loop that runs `body` for each index below `count`.
    pub(super) fn repeat(&mut self, count: Val, body: impl FnOnce(&mut Self, Val)) -> Result<()> {
        let before = self.flow.label.ok_or_else(ill_formed)?;
        let Shape::Int(_) = self.out.shape(count.ty) else {
            return Err(ill_formed());
        };
        let head = self.out.local();
        let inside = self.out.local();
        let after = self.out.local();
        let zero = self.out.zero(count.ty);
        self.out.statement(Op::Branch, &[head]);

        self.start_block(head);
        let index = self
            .out
            .op(Op::Phi, count.ty, &words![zero, before, zero, inside]);
        // The phi's second value is a placeholder, which is patched once it is known.
        let next_position = self.out.position() - 2;
        let more = self.out.compare(Op::ULessThan, index, count);
        self.out
            .statement(Op::BranchConditional, &words![more, inside, after]);

        self.start_block(inside);
        body(self, index);
        let next = self.out.binary_with(Op::IAdd, index, 1u8);
        self.out.patch(next_position, next.id);
        self.out.statement(Op::Branch, &[head]);
        self.start_block(after);
        Ok(())
    }
}
