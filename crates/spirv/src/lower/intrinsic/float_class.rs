//! `llvm.is.fpclass`.

use spirv::Op;

use crate::builder::Val;
use crate::error::{Result, ill_formed};
use crate::lower::lowering::Lowering;

bitflags::bitflags! {
    /// The classes that a call tests for, as LLVM's `FPClassTest` numbers them.
    #[derive(Clone, Copy)]
    struct Classes: u32 {
        const SIGNALING_NAN = 1 << 0;
        const QUIET_NAN = 1 << 1;
        const NEGATIVE_INFINITY = 1 << 2;
        const NEGATIVE_NORMAL = 1 << 3;
        const NEGATIVE_SUBNORMAL = 1 << 4;
        const NEGATIVE_ZERO = 1 << 5;
        const POSITIVE_ZERO = 1 << 6;
        const POSITIVE_SUBNORMAL = 1 << 7;
        const POSITIVE_NORMAL = 1 << 8;
        const POSITIVE_INFINITY = 1 << 9;
    }
}

impl Lowering<'_, '_> {
    /// Tests the bits, so that neither fast math nor the flushing of subnormals can change the
    /// answer.
    pub fn is_in_classes(&mut self, value: Val, classes: u32) -> Result<Val> {
        let classes = Classes::from_bits_retain(classes);
        let out = &mut *self.out;
        let (sign, infinity, smallest_normal): (u64, u64, u64) = match out.bits(value.ty) {
            16 => (1 << 15, 0x1F << 10, 1 << 10),
            32 => (1 << 31, 0xFF << 23, 1 << 23),
            64 => (1 << 63, 0x7FF << 52, 1 << 52),
            _ => return Err(ill_formed()),
        };
        let first_quiet = infinity + smallest_normal / 2;
        // Ranges of magnitudes, each with the class of its positive and of its negative values.
        let table = [
            (0..1, Classes::POSITIVE_ZERO, Classes::NEGATIVE_ZERO),
            (
                1..smallest_normal,
                Classes::POSITIVE_SUBNORMAL,
                Classes::NEGATIVE_SUBNORMAL,
            ),
            (
                smallest_normal..infinity,
                Classes::POSITIVE_NORMAL,
                Classes::NEGATIVE_NORMAL,
            ),
            (
                infinity..infinity + 1,
                Classes::POSITIVE_INFINITY,
                Classes::NEGATIVE_INFINITY,
            ),
            (
                infinity + 1..first_quiet,
                Classes::SIGNALING_NAN,
                Classes::SIGNALING_NAN,
            ),
            (first_quiet..sign, Classes::QUIET_NAN, Classes::QUIET_NAN),
        ];
        let bits = out.bits_of(value);
        let magnitude = out.binary_with(Op::BitwiseAnd, bits, sign - 1);
        let mut result = None;
        let signs = |&(_, positive, negative): &(_, Classes, Classes)| {
            (classes.contains(positive), classes.contains(negative))
        };
        // Neighbouring ranges that are wanted with the same signs take one test.
        for run in table.chunk_by(|left, right| signs(left) == signs(right)) {
            let start = run[0].0.start;
            let end = run[run.len() - 1].0.end;
            let (tested, offset) = match signs(&run[0]) {
                (true, true) => (magnitude, start),
                (true, false) => (bits, start),
                (false, true) => (bits, sign + start),
                (false, false) => continue,
            };
            let distance = out.binary_with(Op::ISub, tested, offset);
            let inside = out.compare_with(Op::ULessThan, distance, end - start);
            result = match result {
                Some(earlier) => Some(out.binary(Op::LogicalOr, earlier, inside)),
                None => Some(inside),
            };
        }
        let ty = out.int_like(value.ty, 1);
        Ok(result.unwrap_or_else(|| out.zero(ty)))
    }
}
