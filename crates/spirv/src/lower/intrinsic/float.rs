//! Floating-point intrinsics.

use spirv::{Decoration, Op, OpenclStd100Op as Cl};
use syclink_ir::{Call, Flags, Place};

use crate::builder::{Operands, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::Word;
use crate::lower::builtin::open_cl::open_cl_function;
use crate::lower::lowering::Lowering;
use crate::lower::site::Site;

/// The function of `OpenCL.std` that means the same as an intrinsic.
fn library_function(name: &str) -> Option<Cl> {
    Some(match name {
        "fmuladd" => Cl::mad,
        "maxnum" => Cl::fmax,
        "minnum" => Cl::fmin,
        "nearbyint" | "roundeven" => Cl::rint,
        "acos" | "asin" | "atan" | "atan2" | "ceil" | "copysign" | "cos" | "cosh" | "exp"
        | "exp2" | "exp10" | "fabs" | "floor" | "fma" | "log" | "log2" | "log10" | "pow"
        | "rint" | "round" | "sin" | "sinh" | "sqrt" | "tan" | "tanh" | "trunc" => {
            return open_cl_function(name);
        }
        _ => return None,
    })
}

/// The quicker, less exact form that `afn` allows for single precision.
fn approximation(function: Cl) -> Cl {
    match function {
        Cl::cos => Cl::native_cos,
        Cl::exp => Cl::native_exp,
        Cl::exp2 => Cl::native_exp2,
        Cl::log => Cl::native_log,
        Cl::log2 => Cl::native_log2,
        Cl::log10 => Cl::native_log10,
        Cl::sin => Cl::native_sin,
        Cl::sqrt => Cl::native_sqrt,
        Cl::tan => Cl::native_tan,
        exact => exact,
    }
}

impl<'a> Lowering<'_, 'a> {
    /// The result of an intrinsic, or `None` if it is not one of these.
    pub fn float_intrinsic(&mut self, name: &str, site: Site<'a>, ty: Ty) -> Result<Option<Val>> {
        if let Some(mut function) = library_function(name) {
            if site.flags.contains(Flags::APPROXIMATE) && self.out.bits(ty) == 32 {
                function = approximation(function);
            }
            return self.library_call(function, site, ty).map(Some);
        }
        if let Some(name) = name.strip_prefix("fpbuiltin.") {
            return self.with_stated_accuracy(name, site, ty);
        }
        if let Some(name) = name.strip_prefix("vector.reduce.f") {
            return self.float_reduction(name, site);
        }
        Ok(Some(match name {
            "maximum" | "minimum" => {
                let [left, right] = self.arguments(site)?;
                self.extremum_with_nans(name == "maximum", left, right)
            }
            "maximumnum" | "minimumnum" => {
                let [left, right] = self.arguments(site)?;
                // A number wins over a NaN, as in `fmax`. Unlike there, the two zeros are ordered.
                let [left, right] = [(left, right), (right, left)].map(|(own, other)| {
                    let is_nan = self.out.compare(Op::Unordered, own, own);
                    self.out.select(is_nan, other, own)
                });
                self.extremum_with_nans(name == "maximumnum", left, right)
            }
            "powi" => self.with_exponent(Cl::pown, site)?,
            "ldexp" => self.with_exponent(Cl::ldexp, site)?,
            "frexp" | "modf" | "sincos" => self.with_two_results(name, site, ty)?,
            "lround" | "llround" | "lrint" | "llrint" => {
                let [value] = self.arguments(site)?;
                let rounding = if name.ends_with("round") {
                    Cl::round
                } else {
                    Cl::rint
                };
                let rounded = self.out.open_cl(rounding, value.ty, &words![value]);
                self.out.op(Op::ConvertFToS, ty, &words![rounded])
            }
            "fptosi.sat" | "fptoui.sat" => {
                let [value] = self.arguments(site)?;
                self.saturating_conversion(name == "fptosi.sat", value, self.out.bits(ty))?
            }
            "is.fpclass" => {
                let [value, classes] = site.first()?;
                let value = self.value(value)?;
                let classes = self.literal(classes)?;
                self.is_in_classes(value, classes)?
            }
            "canonicalize" => {
                let [value] = self.arguments(site)?;
                self.out.open_cl(Cl::fmax, ty, &words![value, value])
            }
            "arithmetic.fence" => {
                let [value] = self.arguments(site)?;
                if self.use_if_allowed(Feature::ArithmeticFence) {
                    self.out.unary(Op::ArithmeticFenceEXT, value)
                } else {
                    value
                }
            }
            _ => return Ok(None),
        }))
    }

    fn library_call(&mut self, function: Cl, site: Site<'a>, ty: Ty) -> Result<Val> {
        let arguments = self.values(site.arguments)?;
        let operands: Operands = arguments.into_iter().map(Word::from).collect();
        let result = self.out.open_cl(function, ty, &operands);
        self.fast_math(result, site.flags);
        Ok(result)
    }

    /// The error that a call of `llvm.fpbuiltin` may have.
    pub fn stated_max_error(&self, call: Call) -> Option<f32> {
        let attributes = self
            .scope
            .module
            .attributes
            .at(call.attributes, Place::Whole);
        let text = attributes.text("fpbuiltin-max-error")?;
        str::from_utf8(text).ok()?.parse().ok()
    }

    fn with_stated_accuracy(&mut self, name: &str, site: Site<'a>, ty: Ty) -> Result<Option<Val>> {
        let op = match name {
            "fadd" => Some(Op::FAdd),
            "fsub" => Some(Op::FSub),
            "fmul" => Some(Op::FMul),
            "fdiv" => Some(Op::FDiv),
            "frem" => Some(Op::FRem),
            _ => None,
        };
        let result = match (op, open_cl_function(name)) {
            (Some(op), _) => {
                let [left, right] = self.arguments(site)?;
                let result = self.out.binary(op, left, right);
                // Fast-math flags would let a consumer exceed the stated error.
                self.float_flags(op, result, Flags::default());
                result
            }
            (None, Some(Cl::sincos)) => {
                let [angle, sine_at, cosine_at] = site.first()?;
                let angle = self.value(angle)?;
                let sine_at = self.pointer_to(sine_at, angle.ty)?;
                let cosine_at = self.pointer_to(cosine_at, angle.ty)?;
                let sine = self
                    .out
                    .open_cl(Cl::sincos, angle.ty, &words![angle, cosine_at]);
                self.out.statement(Op::Store, &words![sine_at, sine]);
                sine
            }
            (None, Some(function)) => self.library_call(function, site, ty)?,
            (None, None) => return Ok(None),
        };
        if let Some(ulps) = self.stated_max_error(site.call) {
            self.max_error(result, ulps);
        }
        Ok(Some(result))
    }

    fn float_reduction(&mut self, name: &str, site: Site<'a>) -> Result<Option<Val>> {
        // A sum or a product has its starting value before the vector.
        let mut terms = Vec::new();
        for argument in self.values(site.arguments)? {
            terms.extend(self.out.lanes_of(argument));
        }
        let mut result = *terms.first().ok_or_else(ill_formed)?;
        for &term in &terms[1..] {
            result = match name {
                "add" | "mul" => {
                    let op = if name == "add" { Op::FAdd } else { Op::FMul };
                    let result = self.out.binary(op, result, term);
                    self.float_flags(op, result, site.flags);
                    result
                }
                "max" => self.out.open_cl(Cl::fmax, term.ty, &words![result, term]),
                "min" => self.out.open_cl(Cl::fmin, term.ty, &words![result, term]),
                "maximum" | "minimum" => self.extremum_with_nans(name == "maximum", result, term),
                _ => return Ok(None),
            };
        }
        Ok(Some(result))
    }

    /// Unlike `fmax` and `fmin`, this yields a NaN if either operand is one, and orders the two
    /// zeros.
    pub fn extremum_with_nans(&mut self, largest: bool, left: Val, right: Val) -> Val {
        let out = &mut *self.out;
        // Of two equal numbers, only the zeros differ in a bit: their sign.
        let (wins, breaks_tie) = if largest {
            (Op::FOrdGreaterThan, Op::BitwiseAnd)
        } else {
            (Op::FOrdLessThan, Op::BitwiseOr)
        };
        let winner = out.pick(wins, left, right);
        let left_bits = out.bits_of(left);
        let right_bits = out.bits_of(right);
        let tie = out.binary(breaks_tie, left_bits, right_bits);
        let tie = out.bitcast(tie, left.ty);
        let is_tie = out.compare(Op::FOrdEqual, left, right);
        let number = out.select(is_tie, tie, winner);
        // All bits but the sign make a quiet NaN.
        let width = out.bits(left.ty).clamp(2, 64);
        let nan = out.number(left.ty, (1u128 << (width - 1)) - 1);
        let has_nan = out.compare(Op::Unordered, left, right);
        out.select(has_nan, nan, number)
    }

    /// `pown` and `ldexp` want one 32-bit exponent for each lane.
    fn with_exponent(&mut self, function: Cl, site: Site<'a>) -> Result<Val> {
        let [value, mut exponent] = self.arguments(site)?;
        if self.out.bits(exponent.ty) > 32 {
            return Err(unsupported("an exponent of more than 32 bits"));
        }
        exponent = self.out.resize_signed(exponent, 32);
        if let Some(lanes) = self.out.lanes(value.ty)
            && self.out.lanes(exponent.ty).is_none()
        {
            exponent = self.out.splat(exponent, lanes);
        }
        Ok(self
            .out
            .open_cl(function, value.ty, &words![value, exponent]))
    }

    /// LLVM returns a pair where OpenCL writes the second result through a pointer.
    fn with_two_results(&mut self, name: &str, site: Site<'a>, pair: Ty) -> Result<Val> {
        let [value] = self.arguments(site)?;
        let stated = site
            .result
            .and_then(|pair| self.scope.module.types.member(pair, 1))
            .ok_or_else(ill_formed)?;
        let (function, second) = match name {
            "frexp" => (Cl::frexp, self.out.int_like(value.ty, 32)),
            "modf" => (Cl::modf, value.ty),
            _ => (Cl::sincos, value.ty),
        };
        let slot = self.out.variable(second);
        let first = self.out.open_cl(function, value.ty, &words![value, slot]);
        let second = self.out.op(Op::Load, second, &words![slot]);
        let stated = self.ty(stated)?;
        let second = self.out.resize_signed(second, self.out.bits(stated));
        Ok(self.out.composite_of(pair, &words![first, second]))
    }

    fn saturating_conversion(&mut self, signed: bool, value: Val, bits: u32) -> Result<Val> {
        let width = bits.next_power_of_two().max(8);
        if !(1..=64).contains(&bits) {
            return Err(unsupported("a saturating conversion to a wide integer"));
        }
        let out = &mut *self.out;
        // SPIR-V says that a NaN becomes zero, but Intel's CPU device makes it the largest unsigned
        // number.
        let is_nan = out.compare(Op::Unordered, value, value);
        let zero = out.zero(value.ty);
        let value = out.select(is_nan, zero, value);
        let ty = out.int_like(value.ty, width);
        let (convert, is_less) = if signed {
            (Op::ConvertFToS, Op::SLessThan)
        } else {
            (Op::ConvertFToU, Op::ULessThan)
        };
        let mut result = out.op(convert, ty, &words![value]);
        out.decorate(result, Decoration::SaturatedConversion, &[]);
        if width != bits {
            let largest = (1u128 << (bits - u32::from(signed))) - 1;
            let above = out.number(ty, largest);
            let below = out.number(ty, !largest);
            result = out.pick(is_less, result, above);
            if signed {
                result = out.pick(Op::SGreaterThan, result, below);
            }
        }
        Ok(out.resize(result, bits))
    }
}
