//! Arithmetic for a trial, on the bits of scalars. `None` is a result that another compilation
//! might not give.

use syclink_ir::{BinaryOp, CastOp, Flags, FloatKind, Predicate, Type};

/// Sums and products of multiples of this, below [`MAX_EXACT`], are exact in any order and with or
/// without contraction.
const EXACT_STEP: f64 = 1.0 / 256.0;
const MAX_EXACT: f64 = 32768.0;

/// A scalar of at most 64 bits.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub ty: Type,
    pub bits: u64,
}

impl Scalar {
    fn width(self) -> Option<u32> {
        match self.ty {
            Type::Integer { bits } if (1..=64).contains(&bits) => Some(bits),
            _ => None,
        }
    }

    pub fn unsigned(self) -> Option<i128> {
        Some((self.bits & u64::MAX >> (64 - self.width()?)).into())
    }

    pub fn signed(self) -> Option<i128> {
        let unused = 64 - self.width()?;
        Some(((self.bits << unused).cast_signed() >> unused).into())
    }

    fn float(self) -> Option<f64> {
        match self.ty {
            Type::Float(FloatKind::Single) => exact(f32::from_bits(self.bits as u32).into()),
            Type::Float(FloatKind::Double) => exact(f64::from_bits(self.bits)),
            _ => None,
        }
    }

    fn of_integer(ty: Type, number: i128) -> Option<Self> {
        let bits = number as u64;
        let bits = Self { ty, bits }.unsigned()? as u64;
        Some(Self { ty, bits })
    }

    /// A zero is not known, since its sign depends on the compiler's options.
    fn of_float(ty: Type, number: f64) -> Option<Self> {
        if exact(number)? == 0.0 {
            return None;
        }
        let bits = match ty {
            Type::Float(FloatKind::Single) => (number as f32).to_bits().into(),
            Type::Float(FloatKind::Double) => number.to_bits(),
            _ => return None,
        };
        Some(Self { ty, bits })
    }
}

fn exact(number: f64) -> Option<f64> {
    (number.abs() < MAX_EXACT && (number / EXACT_STEP).fract() == 0.0).then_some(number)
}

pub(super) fn binary(op: BinaryOp, flags: Flags, left: Scalar, right: Scalar) -> Option<Scalar> {
    if let Type::Float(_) = left.ty {
        let a = left.float()?;
        let b = right.float()?;
        let result = match op {
            BinaryOp::FAdd => a + b,
            BinaryOp::FSub => a - b,
            BinaryOp::FMul => a * b,
            // A division may become a product with the reciprocal.
            BinaryOp::FDiv => a * exact(1.0 / b)?,
            _ => return None,
        };
        return Scalar::of_float(left.ty, result);
    }
    let unsigned = (left.unsigned()?, right.unsigned()?);
    let signed = (left.signed()?, right.signed()?);
    // A shift by the width or more gives poison.
    let amount = right.unsigned()?;
    let shift = if amount < left.width()?.into() {
        Some(amount as u32)
    } else {
        None
    };
    let wide = |(a, b): (i128, i128)| match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a.wrapping_mul(b)),
        BinaryOp::UDiv | BinaryOp::SDiv => a.checked_div(b),
        BinaryOp::URem | BinaryOp::SRem => a.checked_rem(b),
        BinaryOp::Shl => Some(a << shift?),
        BinaryOp::LShr | BinaryOp::AShr => Some(a >> shift?),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        _ => None,
    };
    let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr);
    let result = Scalar::of_integer(left.ty, wide(if is_signed { signed } else { unsigned })?)?;
    let forbids_signed_wrap = is_signed || flags.contains(Flags::NO_SIGNED_WRAP);
    if forbids_signed_wrap && wide(signed) != result.signed() {
        return None;
    }
    if flags.contains(Flags::NO_UNSIGNED_WRAP) && wide(unsigned) != result.unsigned() {
        return None;
    }
    Some(result)
}

pub(super) fn negate(value: Scalar) -> Option<Scalar> {
    Scalar::of_float(value.ty, -value.float()?)
}

pub(super) fn cast(op: CastOp, value: Scalar, ty: Type) -> Option<Scalar> {
    match op {
        CastOp::Trunc | CastOp::ZExt => Scalar::of_integer(ty, value.unsigned()?),
        CastOp::SExt => Scalar::of_integer(ty, value.signed()?),
        CastOp::UiToFp => Scalar::of_float(ty, value.unsigned()? as f64),
        CastOp::SiToFp => Scalar::of_float(ty, value.signed()? as f64),
        CastOp::FpTrunc | CastOp::FpExt => Scalar::of_float(ty, value.float()?),
        CastOp::FpToUi | CastOp::FpToSi => {
            let number = value.float()? as i128;
            let result = Scalar::of_integer(ty, number)?;
            let kept = if op == CastOp::FpToSi {
                result.signed()
            } else {
                result.unsigned()
            };
            (kept == Some(number)).then_some(result)
        }
        _ => None,
    }
}

pub(super) fn compare(predicate: Predicate, left: Scalar, right: Scalar) -> Option<Scalar> {
    use Predicate::*;
    let order = match predicate {
        Sgt | Sge | Slt | Sle => left.signed()?.cmp(&right.signed()?),
        Eq | Ne | Ugt | Uge | Ult | Ule => left.unsigned()?.cmp(&right.unsigned()?),
        _ => left.float()?.partial_cmp(&right.float()?)?,
    };
    let holds = match predicate {
        Eq | FOeq | FUeq => order.is_eq(),
        Ne | FOne | FUne => order.is_ne(),
        Ugt | Sgt | FOgt | FUgt => order.is_gt(),
        Uge | Sge | FOge | FUge => order.is_ge(),
        Ult | Slt | FOlt | FUlt => order.is_lt(),
        Ule | Sle | FOle | FUle => order.is_le(),
        True | FOrd => true,
        False | FUno => false,
    };
    Some(Scalar {
        ty: Type::Integer { bits: 1 },
        bits: holds.into(),
    })
}

/// `name` is what follows `llvm.`, without its types.
pub(super) fn intrinsic(name: &str, operands: &[Scalar]) -> Option<Scalar> {
    let choose = |predicate, a, b| {
        let holds = compare(predicate, a, b)?.bits == 1;
        Some(if holds { a } else { b })
    };
    match (name, operands) {
        ("expect", &[value, _]) => Some(value),
        ("smax", &[a, b]) => choose(Predicate::Sgt, a, b),
        ("smin", &[a, b]) => choose(Predicate::Slt, a, b),
        ("umax", &[a, b]) => choose(Predicate::Ugt, a, b),
        ("umin", &[a, b]) => choose(Predicate::Ult, a, b),
        ("fmuladd" | "fma", &[a, b, c]) => {
            let product = binary(BinaryOp::FMul, Flags::empty(), a, b)?;
            binary(BinaryOp::FAdd, Flags::empty(), product, c)
        }
        _ => None,
    }
}
