//! Two intrinsics that `llvm-spirv` expands wrongly. A trial computes what they were meant to be,
//! so that a right kernel is not called different.

use super::evaluate::{Datum, fraction_bits, mask};
use super::listing::{Operation, Shape};
use super::trial::Value;
use rustc_hash::FxHashMap;
use spirv::Op;

/// What has been computed, by the positions among the values.
type Data = FxHashMap<usize, Datum>;

/// `None` unless a value is such an expansion.
pub(super) fn meant(values: &[Value<'_>], value: &Value<'_>, data: &Data) -> Option<Datum> {
    subnormal_test(values, value, data).or_else(|| saturating_sum(values, value, data))
}

/// `llvm.is.fpclass` becomes `bits - 1 < fraction mask`, which misses negative subnormal numbers.
fn subnormal_test(values: &[Value<'_>], value: &Value<'_>, data: &Data) -> Option<Datum> {
    let [difference, limit] = operands(value, Op::ULessThan)?;
    let [bits, one] = operands(&values[difference], Op::ISub)?;
    let [float] = operands(&values[bits], Op::Bitcast)?;
    let Shape::Float(width) = values[float].item.shape else {
        return None;
    };
    let fraction = mask(fraction_bits(width));
    if !is_constant(&values[one], 1) || !is_constant(&values[limit], fraction) {
        return None;
    }
    let magnitude = number(data, bits)? & mask(width - 1);
    Some(Datum::Number((1..=fraction).contains(&magnitude).into()))
}

/// `llvm.uadd.sat(x, y)` becomes `x + y > x ? x + y : MAX`, which is wrong if `y` is zero.
fn saturating_sum(values: &[Value<'_>], value: &Value<'_>, data: &Data) -> Option<Datum> {
    let [condition, sum, limit] = operands(value, Op::Select)?;
    let [compared, first] = operands(&values[condition], Op::UGreaterThan)?;
    let [summand, _] = operands(&values[sum], Op::IAdd)?;
    let largest = mask(value.item.shape.bits());
    if compared != sum || summand != first || !is_constant(&values[limit], largest) {
        return None;
    }
    let sum = number(data, sum)?;
    let has_wrapped = sum < number(data, first)?;
    Some(Datum::Number(if has_wrapped { largest } else { sum }))
}

fn operands<const COUNT: usize>(value: &Value<'_>, op: Op) -> Option<[usize; COUNT]> {
    if value.item.operation != Operation::Core(op) {
        return None;
    }
    value.operands[..].try_into().ok()
}

fn is_constant(value: &Value<'_>, bits: u64) -> bool {
    value.item.operation == Operation::Constant(bits)
}

fn number(data: &Data, position: usize) -> Option<u64> {
    match data.get(&position)? {
        Datum::Number(number) => Some(*number),
        Datum::Parts(_) => None,
    }
}
