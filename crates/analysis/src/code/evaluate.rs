//! Computes what the instructions give that either translator uses in place of an intrinsic.

use super::listing::{Item, Operation, Shape};
use spirv::{Op, OpenclStd100Op as Cl};

/// The bits of a number, or the parts of a vector, an array or a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Datum {
    Number(u64),
    Parts(Vec<Datum>),
}

impl Datum {
    /// One of a shape, whose numbers come from `number`. That is given each one's shape.
    pub fn of(shape: &Shape, number: &mut impl FnMut(&Shape) -> u64) -> Self {
        match shape {
            Shape::Parts(parts) => {
                Self::Parts(parts.iter().map(|part| Self::of(part, number)).collect())
            }
            _ => Self::Number(number(shape) & mask(shape.bits())),
        }
    }

    /// Whether it has the parts that a shape has.
    pub fn fits(&self, shape: &Shape) -> bool {
        match (self, shape) {
            (Self::Parts(parts), Shape::Parts(shapes)) => {
                parts.len() == shapes.len()
                    && parts
                        .iter()
                        .zip(shapes)
                        .all(|(part, shape)| part.fits(shape))
            }
            (Self::Number(number), _) => shape.part(0).is_none() && *number <= mask(shape.bits()),
            _ => false,
        }
    }

    fn part(&self, index: usize) -> Option<&Self> {
        match self {
            Self::Parts(parts) => parts.get(index),
            Self::Number(_) => None,
        }
    }

    /// A scalar counts for each lane.
    fn lane(&self, index: usize) -> &Self {
        self.part(index).unwrap_or(self)
    }

    fn with(&self, path: &[u32], member: &Self) -> Option<Self> {
        let Some((&index, rest)) = path.split_first() else {
            return Some(member.clone());
        };
        let Self::Parts(mut parts) = self.clone() else {
            return None;
        };
        let part = parts.get_mut(index as usize)?;
        *part = part.with(rest, member)?;
        Some(Self::Parts(parts))
    }
}

/// The result of `item`, or `None` if its operation is not known here. `first` is the shape of its
/// first operand.
pub(super) fn evaluate(item: &Item, first: &Shape, operands: &[Datum]) -> Option<Datum> {
    match (&item.operation, operands) {
        (Operation::Core(Op::CompositeExtract), [whole]) => item
            .literals
            .iter()
            .try_fold(whole, |whole, &index| whole.part(index as usize))
            .cloned(),
        (Operation::Core(Op::CompositeInsert), [member, whole]) => {
            whole.with(&item.literals, member)
        }
        (Operation::Core(Op::CompositeConstruct | Op::ConstantComposite), _) => {
            Some(Datum::Parts(operands.into()))
        }
        (Operation::Core(Op::Select), [Datum::Number(condition), then, otherwise]) => {
            Some(if *condition != 0 {
                then.clone()
            } else {
                otherwise.clone()
            })
        }
        (Operation::Core(Op::Bitcast), _) if first.bits() != item.shape.bits() => None,
        (operation, _) if has_two_results(operation) => {
            let results = [0, 1].map(|which| {
                let shape = item.shape.part(which)?;
                each_lane(shape, operands, &|numbers| {
                    Some(two_results(operation, first.bits(), numbers)?[which])
                })
            });
            results.into_iter().collect::<Option<_>>().map(Datum::Parts)
        }
        (operation, _) => each_lane(&item.shape, operands, &|numbers| {
            one_result(operation, first.bits(), numbers)
        }),
    }
}

fn each_lane(
    shape: &Shape,
    operands: &[Datum],
    compute: &dyn Fn(&[u64]) -> Option<u64>,
) -> Option<Datum> {
    if let Shape::Parts(lanes) = shape {
        let lane = |(index, shape)| {
            each_lane(
                shape,
                &Vec::from_iter(operands.iter().map(|operand| operand.lane(index).clone())),
                compute,
            )
        };
        return lanes
            .iter()
            .enumerate()
            .map(lane)
            .collect::<Option<_>>()
            .map(Datum::Parts);
    }
    let mut numbers = Vec::new();
    for operand in operands {
        let Datum::Number(number) = operand else {
            return None;
        };
        numbers.push(*number);
    }
    Some(Datum::Number(compute(&numbers)? & mask(shape.bits())))
}

pub(super) fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

fn signed(number: u64, bits: u32) -> i64 {
    (number << (64 - bits)).cast_signed() >> (64 - bits)
}

/// The bits of a float's infinity.
pub(super) fn infinity(bits: u32) -> u64 {
    mask(bits - 1) & !mask(fraction_bits(bits))
}

pub(super) fn fraction_bits(bits: u32) -> u32 {
    match bits {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

fn has_two_results(operation: &Operation) -> bool {
    match operation {
        Operation::Core(op) => matches!(op, Op::IAddCarry | Op::ISubBorrow),
        Operation::Intrinsic(name) => name.ends_with("with_overflow"),
        _ => false,
    }
}

fn two_results(operation: &Operation, bits: u32, numbers: &[u64]) -> Option<[u64; 2]> {
    let &[a, b] = numbers else { return None };
    let name = match operation {
        Operation::Core(Op::IAddCarry) => "uadd",
        Operation::Core(Op::ISubBorrow) => "usub",
        Operation::Intrinsic(name) => name.strip_suffix("_with_overflow")?,
        _ => return None,
    };
    let widen = |number| {
        if name.starts_with('s') {
            i128::from(signed(number, bits))
        } else {
            i128::from(number)
        }
    };
    // Even a product that wraps in 128 bits does not come back into the range of 64.
    let exact = match name.get(1..)? {
        "add" => widen(a) + widen(b),
        "sub" => widen(a) - widen(b),
        "mul" => widen(a).wrapping_mul(widen(b)),
        _ => return None,
    };
    let result = exact as u64 & mask(bits);
    Some([result, u64::from(widen(result) != exact)])
}

fn one_result(operation: &Operation, bits: u32, numbers: &[u64]) -> Option<u64> {
    let signed = |number| signed(number, bits);
    Some(match (operation, numbers) {
        (Operation::Core(Op::Select), &[condition, then, otherwise]) => match condition {
            0 => otherwise,
            _ => then,
        },
        (&Operation::Core(op), &[a]) => unary(op, bits, a)?,
        (&Operation::Core(op), &[a, b]) => binary(op, bits, a, b)?,
        (Operation::Library(Cl::s_abs), &[a]) => signed(a).unsigned_abs(),
        (Operation::Library(Cl::clz), &[a]) => {
            u64::from(a.leading_zeros().saturating_sub(64 - bits))
        }
        (Operation::Library(Cl::ctz), &[a]) => a.trailing_zeros().min(bits).into(),
        (Operation::Library(Cl::u_mul_hi), &[a, b]) => {
            ((u128::from(a) * u128::from(b)) >> bits) as u64
        }
        (Operation::Intrinsic(name), &[a]) if name == "bswap" => a.swap_bytes() >> (64 - bits),
        (Operation::Intrinsic(name), &[a]) if name == "bitreverse" => {
            unary(Op::BitReverse, bits, a)?
        }
        (Operation::Intrinsic(name), &[high, low, amount]) => {
            let joined = u128::from(high) << bits | u128::from(low);
            let amount = amount % u64::from(bits);
            match name.as_str() {
                "fshl" => (joined << amount >> bits) as u64,
                "fshr" => (joined >> amount) as u64,
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn unary(op: Op, bits: u32, a: u64) -> Option<u64> {
    let magnitude = a & mask(bits) >> 1;
    Some(match op {
        Op::UConvert | Op::Bitcast => a,
        Op::SConvert => signed(a, bits).cast_unsigned(),
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - bits),
        Op::SignBitSet => a >> (bits - 1),
        Op::IsNan => u64::from(magnitude > infinity(bits)),
        Op::IsInf => u64::from(magnitude == infinity(bits)),
        Op::IsFinite => u64::from(magnitude < infinity(bits)),
        Op::IsNormal => u64::from((1 << fraction_bits(bits)..infinity(bits)).contains(&magnitude)),
        _ => return None,
    })
}

fn binary(op: Op, bits: u32, a: u64, b: u64) -> Option<u64> {
    let signed_a = signed(a, bits);
    let signed_b = signed(b, bits);
    let shift = (b < u64::from(bits)).then_some(b);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UMod => a.checked_rem(b)?,
        Op::ShiftLeftLogical => a << shift?,
        Op::ShiftRightLogical => a >> shift?,
        Op::ShiftRightArithmetic => (signed_a >> shift?).cast_unsigned(),
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor | Op::LogicalNotEqual => a ^ b,
        Op::IEqual | Op::LogicalEqual => u64::from(a == b),
        Op::INotEqual => u64::from(a != b),
        Op::ULessThan => u64::from(a < b),
        Op::ULessThanEqual => u64::from(a <= b),
        Op::UGreaterThan => u64::from(a > b),
        Op::UGreaterThanEqual => u64::from(a >= b),
        Op::SLessThan => u64::from(signed_a < signed_b),
        Op::SLessThanEqual => u64::from(signed_a <= signed_b),
        Op::SGreaterThan => u64::from(signed_a > signed_b),
        Op::SGreaterThanEqual => u64::from(signed_a >= signed_b),
        _ => return None,
    })
}
