//! Integer intrinsics.
//!
//! Devices have library functions only for 8, 16, 32 and 64 bits. Other widths are widened first,
//! or get an expression of plain instructions.

use spirv::{Op, OpenclStd100Op as Cl};

use crate::builder::{Builder, Ty, Val, words};
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::lower::lowering::Lowering;
use crate::lower::site::Site;

/// The widest integers for which the expressions here can write their constants.
const MAX_BITS: u32 = 128;

impl<'a> Lowering<'_, 'a> {
    /// The result of an intrinsic, or `None` if it is not one of these.
    pub fn integer_intrinsic(&mut self, name: &str, site: Site<'a>, ty: Ty) -> Result<Option<Val>> {
        let mut values = self.values(site.arguments)?;
        let bits = values.first().map_or(0, |first| self.out.bits(first.ty));
        if let Some(name) = name.strip_prefix("vector.reduce.")
            && let [vector] = *values
        {
            return Ok(reduction(self.out, name, vector));
        }
        if bits == 1 && matches!(name, "smax" | "smin" | "umax" | "umin" | "scmp" | "ucmp") {
            for value in &mut values {
                *value = self.out.resize_signed(*value, 32);
            }
        } else if bits == 1 {
            return Ok(on_booleans(self.out, name, &values, ty));
        } else if !(2..=MAX_BITS).contains(&bits) {
            return Ok(None);
        }
        let has_bit_instructions = name == "bitreverse"
            && has_library(self.out, ty)
            && self.use_if_allowed(Feature::BitInstructions);
        let out = &mut *self.out;
        let signed = name.starts_with('s');
        Ok(Some(match (name, &*values) {
            ("smax" | "smin" | "umax" | "umin", &[left, right]) => {
                let winner = extremum(out, name, left, right);
                out.resize(winner, bits)
            }
            ("abs", &[value, _]) if has_library(out, ty) => {
                out.open_cl(Cl::s_abs, ty, &words![value])
            }
            ("abs", &[value, _]) => {
                let negated = out.unary(Op::SNegate, value);
                let is_negative = out.compare_with(Op::SLessThan, value, 0u8);
                out.select(is_negative, negated, value)
            }
            ("scmp" | "ucmp", &[left, right]) => {
                let is_less = if signed { Op::SLessThan } else { Op::ULessThan };
                let less = out.compare(is_less, left, right);
                let differs = out.compare(Op::INotEqual, left, right);
                let minus_one = out.all_ones(ty);
                let zero_or_one = out.choose(differs, ty, 1, 0);
                out.select(less, minus_one, zero_or_one)
            }
            ("ctpop" | "ctlz" | "cttz", &[value, ..]) => count_bits(out, name, value)?,
            ("bitreverse", &[value]) if has_bit_instructions => out.unary(Op::BitReverse, value),
            ("bitreverse", &[value]) => reverse(out, value, 1),
            ("bswap", &[value]) => reverse(out, value, 8),
            ("fshl" | "fshr", &[high, low, amount]) => {
                funnel_shift(out, name == "fshl", high, low, amount)
            }
            (
                "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat" | "ushl.sat",
                &[left, right],
            ) => saturating(out, signed, &name[1..4], left, right),
            (
                "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow"
                | "usub.with.overflow" | "smul.with.overflow" | "umul.with.overflow",
                &[left, right],
            ) => {
                let (result, overflowed) = match &name[1..4] {
                    "mul" => checked_product(out, signed, left, right)?,
                    operation => checked(out, signed, operation, left, right),
                };
                out.composite_of(ty, &words![result, overflowed])
            }
            _ => return Ok(None),
        }))
    }
}

/// With one bit, every intrinsic is a small truth table.
fn on_booleans(out: &mut Builder, name: &str, values: &[Val], ty: Ty) -> Option<Val> {
    let left = *values.first()?;
    let right = values.get(1).copied().unwrap_or(left);
    let pair = |out: &mut Builder, op, overflowed: Val| {
        let result = out.binary(op, left, right);
        out.composite_of(ty, &words![result, overflowed])
    };
    let and_not = |out: &mut Builder, set, clear| {
        let clear = out.unary(Op::LogicalNot, clear);
        out.binary(Op::LogicalAnd, set, clear)
    };
    Some(match name {
        "abs" | "ctpop" | "bitreverse" | "fshl" | "sshl.sat" | "ushl.sat" => left,
        "fshr" => right,
        "ctlz" | "cttz" => out.unary(Op::LogicalNot, left),
        "sadd.sat" | "uadd.sat" => out.binary(Op::LogicalOr, left, right),
        "ssub.sat" | "usub.sat" => and_not(out, left, right),
        "ssub.with.overflow" | "usub.with.overflow" => {
            let overflowed = and_not(out, right, left);
            pair(out, Op::LogicalNotEqual, overflowed)
        }
        "sadd.with.overflow" | "uadd.with.overflow" | "smul.with.overflow"
        | "umul.with.overflow" => {
            let overflowed = if name.starts_with("umul") {
                out.zero(left.ty)
            } else {
                out.binary(Op::LogicalAnd, left, right)
            };
            let op = if name.contains("mul") {
                Op::LogicalAnd
            } else {
                Op::LogicalNotEqual
            };
            pair(out, op, overflowed)
        }
        _ => return None,
    })
}

fn has_library(out: &Builder, ty: Ty) -> bool {
    matches!(out.bits(ty), 8 | 16 | 32 | 64)
        && matches!(out.lanes(ty), None | Some(2 | 3 | 4 | 8 | 16))
}

fn extremum(out: &mut Builder, name: &str, left: Val, right: Val) -> Val {
    let wins = match name {
        "smax" => Op::SGreaterThan,
        "smin" => Op::SLessThan,
        "umax" => Op::UGreaterThan,
        _ => Op::ULessThan,
    };
    out.pick(wins, left, right)
}

fn reduction(out: &mut Builder, name: &str, vector: Val) -> Option<Val> {
    let op = match name {
        "add" => Some(Op::IAdd),
        "mul" => Some(Op::IMul),
        "and" => Some(Op::BitwiseAnd),
        "or" => Some(Op::BitwiseOr),
        "xor" => Some(Op::BitwiseXor),
        "smax" | "smin" | "umax" | "umin" => None,
        _ => return None,
    };
    let bits = out.bits(vector.ty);
    let vector = out.resize_signed(vector, if bits == 1 { 8 } else { bits });
    let lanes = out.lanes_of(vector);
    let result = lanes.into_iter().reduce(|left, right| match op {
        Some(op) => out.binary(op, left, right),
        None => extremum(out, name, left, right),
    })?;
    Some(out.resize(result, bits))
}

/// The width of the library functions that can serve integers of this type.
fn library_width(out: &Builder, ty: Ty) -> Result<u32> {
    let width = out.bits(ty).next_power_of_two().max(8);
    if width <= 64 {
        Ok(width)
    } else {
        Err(unsupported(
            "a bit count or checked product of more than 64 bits",
        ))
    }
}

fn count_bits(out: &mut Builder, name: &str, value: Val) -> Result<Val> {
    let bits = out.bits(value.ty);
    let width = library_width(out, value.ty)?;
    let wide = out.resize(value, width);
    let count = match name {
        "ctpop" => out.unary(Op::BitCount, wide),
        "ctlz" => {
            let count = out.open_cl(Cl::clz, wide.ty, &words![wide]);
            if width == bits {
                count
            } else {
                out.binary_with(Op::ISub, count, width - bits)
            }
        }
        _ => {
            // A bit just above the value ends the count there.
            let stopped = if width == bits {
                wide
            } else {
                out.binary_with(Op::BitwiseOr, wide, 1u128 << bits)
            };
            out.open_cl(Cl::ctz, wide.ty, &words![stopped])
        }
    };
    Ok(out.resize(count, bits))
}

/// Reverses the order of the pieces of `piece` bits, by swapping halves, then quarters, and so on.
fn reverse(out: &mut Builder, value: Val, piece: u32) -> Val {
    let bits = out.bits(value.ty);
    let width = bits.next_power_of_two().max(8);
    let mut value = out.resize(value, width);
    let mut step = width / 2;
    while step >= piece {
        // A mask of the lower half of each run of `2 * step` bits.
        let low_halves = u128::MAX / ((1 << step) + 1);
        let low = out.binary_with(Op::BitwiseAnd, value, low_halves);
        let low = out.binary_with(Op::ShiftLeftLogical, low, step);
        let high = out.binary_with(Op::ShiftRightLogical, value, step);
        let high = out.binary_with(Op::BitwiseAnd, high, low_halves);
        value = out.binary(Op::BitwiseOr, low, high);
        step /= 2;
    }
    if width != bits {
        value = out.binary_with(Op::ShiftRightLogical, value, width - bits);
    }
    out.resize(value, bits)
}

/// The other operand is shifted in two steps, so that no shift is by the whole width.
fn funnel_shift(out: &mut Builder, left: bool, high: Val, low: Val, amount: Val) -> Val {
    let bits = out.bits(high.ty);
    let amount = out.binary_with(Op::UMod, amount, bits);
    let last = out.number(high.ty, bits - 1);
    let rest = out.binary(Op::ISub, last, amount);
    let up = Op::ShiftLeftLogical;
    let down = Op::ShiftRightLogical;
    let ((kept, towards), (entering, against)) = if left {
        ((high, up), (low, down))
    } else {
        ((low, down), (high, up))
    };
    let kept = out.binary(towards, kept, amount);
    let entering = out.binary_with(against, entering, 1u8);
    let entering = out.binary(against, entering, rest);
    out.binary(Op::BitwiseOr, kept, entering)
}

/// A wrapping `add`, `sub` or `shl`, and whether it overflowed.
fn checked(out: &mut Builder, signed: bool, operation: &str, left: Val, right: Val) -> (Val, Val) {
    if operation == "shl" {
        let result = out.binary(Op::ShiftLeftLogical, left, right);
        let shift_back = if signed {
            Op::ShiftRightArithmetic
        } else {
            Op::ShiftRightLogical
        };
        let restored = out.binary(shift_back, result, right);
        return (result, out.compare(Op::INotEqual, restored, left));
    }
    let adds = operation == "add";
    let result = out.binary(if adds { Op::IAdd } else { Op::ISub }, left, right);
    if !signed {
        let wrapped = if adds {
            Op::ULessThan
        } else {
            Op::UGreaterThan
        };
        return (result, out.compare(wrapped, result, left));
    }
    // Without overflow, the result is below the left operand exactly if a negative number is added
    // or a positive one is subtracted.
    let fell = out.compare(Op::SLessThan, result, left);
    let lowers = if adds {
        Op::SLessThan
    } else {
        Op::SGreaterThan
    };
    let should_fall = out.compare_with(lowers, right, 0u8);
    (result, out.compare(Op::LogicalNotEqual, fell, should_fall))
}

/// This compares magnitudes, because Intel's CPU compiler gets the sign of `x * -1` wrong for the
/// smallest `x`.
fn checked_product(out: &mut Builder, signed: bool, left: Val, right: Val) -> Result<(Val, Val)> {
    let bits = out.bits(left.ty);
    let width = library_width(out, left.ty)?;
    let resize = if signed {
        Builder::resize_signed
    } else {
        Builder::resize
    };
    let result = out.binary(Op::IMul, left, right);
    let mut factors = [left, right].map(|factor| resize(out, factor, width));
    let ty = factors[0].ty;
    let mut limit = out.number(ty, (1u128 << (bits - u32::from(signed))) - 1);
    if signed {
        let signs = out.binary(Op::BitwiseXor, factors[0], factors[1]);
        let is_negative = out.binary_with(Op::ShiftRightLogical, signs, width - 1);
        limit = out.binary(Op::IAdd, limit, is_negative);
        factors = factors.map(|factor| out.open_cl(Cl::s_abs, ty, &words![factor]));
    }
    let [left, right] = factors;
    let low = out.binary(Op::IMul, left, right);
    let high = out.open_cl(Cl::u_mul_hi, ty, &words![left, right]);
    let carries = out.compare_with(Op::INotEqual, high, 0u8);
    let exceeds = out.compare(Op::UGreaterThan, low, limit);
    Ok((result, out.binary(Op::LogicalOr, carries, exceeds)))
}

fn saturating(out: &mut Builder, signed: bool, operation: &str, left: Val, right: Val) -> Val {
    let (result, overflowed) = checked(out, signed, operation, left, right);
    let limit = if signed {
        // A signed overflow always leads away from zero on the side of the left operand.
        let smallest = 1 << (out.bits(left.ty) - 1);
        let is_negative = out.compare_with(Op::SLessThan, left, 0u8);
        out.choose(is_negative, left.ty, smallest, smallest - 1)
    } else {
        out.number(left.ty, if operation == "sub" { 0 } else { u128::MAX })
    };
    out.select(overflowed, limit, result)
}
