//! Floating-point intrinsics.

use spirv::{Decoration, Op, OpenclStd100Op as Cl};
use syclink_ir::{Call, Flags, Place};

use super::Lowering;
use super::call::Site;
use super::open_cl::open_cl_function;
use crate::builder::{Operands, Ty, Val, words};
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::fragment::Word;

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
    pub(super) fn float_intrinsic(
        &mut self,
        name: &str,
        site: Site<'a>,
        ty: Ty,
    ) -> Result<Option<Val>> {
        if let Some(function) = library_function(name) {
            let approximates = site.flags.contains(Flags::APPROXIMATE) && self.out.bits(ty) == 32;
            return self
                .library_call(
                    if approximates {
                        approximation(function)
                    } else {
                        function
                    },
                    site,
                    ty,
                )
                .map(Some);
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
            "powi" | "ldexp" => {
                self.with_exponent(if name == "powi" { Cl::pown } else { Cl::ldexp }, site)?
            }
            "frexp" | "modf" | "sincos" => self.with_two_results(name, site, ty)?,
            "lround" | "llround" | "lrint" | "llrint" => {
                let [value] = self.arguments(site)?;
                let rounded = self.out.open_cl(
                    if name.ends_with("round") {
                        Cl::round
                    } else {
                        Cl::rint
                    },
                    value.ty,
                    &words![value],
                );
                self.out.op(Op::ConvertFToS, ty, &words![rounded])
            }
            "fptosi.sat" | "fptoui.sat" => {
                let [value] = self.arguments(site)?;
                self.saturating_conversion(name == "fptosi.sat", value, self.out.bits(ty))?
            }
            "is.fpclass" => {
                let [value, classes] = site.first()?;
                let (value, classes) = (self.value(value)?, self.literal(classes)?);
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
        let operands = site
            .arguments
            .iter()
            .map(|&argument| self.value(argument).map(Word::from));
        let operands = operands.collect::<Result<Operands>>()?;
        let result = self.out.open_cl(function, ty, &operands);
        self.fast_math(result, site.flags);
        Ok(result)
    }

    /// The error that a call of `llvm.fpbuiltin` may have.
    pub(super) fn stated_max_error(&self, call: Call) -> Option<f32> {
        let text = self
            .scope
            .module
            .attributes
            .at(call.attributes, Place::Whole)
            .text("fpbuiltin-max-error")?;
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
                let (sine_at, cosine_at) = (
                    self.pointer_to(sine_at, angle.ty)?,
                    self.pointer_to(cosine_at, angle.ty)?,
                );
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
        let arguments = site
            .arguments
            .iter()
            .map(|&argument| self.value(argument))
            .collect::<Result<Vec<_>>>()?;
        // A sum or a product has its starting value before the vector.
        let terms: Vec<_> = arguments
            .into_iter()
            .flat_map(|argument| self.out.lanes_of(argument))
            .collect();
        let mut result = *terms.first().ok_or_else(crate::error::ill_formed)?;
        for &term in &terms[1..] {
            result = match name {
                "add" | "mul" => {
                    let op = if name == "add" { Op::FAdd } else { Op::FMul };
                    let result = self.out.binary(op, result, term);
                    self.float_flags(op, result, site.flags);
                    result
                }
                "max" | "min" => self.out.open_cl(
                    if name == "max" { Cl::fmax } else { Cl::fmin },
                    term.ty,
                    &words![result, term],
                ),
                "maximum" | "minimum" => self.extremum_with_nans(name == "maximum", result, term),
                _ => return Ok(None),
            };
        }
        Ok(Some(result))
    }

    /// Unlike `fmax` and `fmin`, this yields a NaN if either operand is one, and orders the two
    /// zeros.
    pub(super) fn extremum_with_nans(&mut self, largest: bool, left: Val, right: Val) -> Val {
        let out = &mut *self.out;
        let winner = out.pick(
            if largest {
                Op::FOrdGreaterThan
            } else {
                Op::FOrdLessThan
            },
            left,
            right,
        );
        let (left_bits, right_bits) = (out.bits_of(left), out.bits_of(right));
        let tie = out.binary(
            if largest {
                Op::BitwiseAnd
            } else {
                Op::BitwiseOr
            },
            left_bits,
            right_bits,
        );
        let (tie, is_tie) = (
            out.bitcast(tie, left.ty),
            out.compare(Op::FOrdEqual, left, right),
        );
        let number = out.select(is_tie, tie, winner);
        let (nan, has_nan) = (
            out.number(left.ty, u128::MAX >> (129 - out.bits(left.ty).clamp(2, 64))),
            out.compare(Op::Unordered, left, right),
        );
        out.select(has_nan, nan, number)
    }

    /// `pown` and `ldexp` want one 32-bit exponent for each lane.
    fn with_exponent(&mut self, function: Cl, site: Site<'a>) -> Result<Val> {
        let [value, mut exponent] = self.arguments(site)?;
        if self.out.bits(exponent.ty) > 32 {
            return Err(unsupported("an exponent of more than 32 bits"));
        }
        exponent = self.out.resize_signed(exponent, 32);
        if let (Some(lanes), None) = (self.out.lanes(value.ty), self.out.lanes(exponent.ty)) {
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
            .ok_or_else(crate::error::ill_formed)?;
        let (function, second) = match name {
            "frexp" => (Cl::frexp, self.out.int_like(value.ty, 32)),
            "modf" => (Cl::modf, value.ty),
            _ => (Cl::sincos, value.ty),
        };
        let slot = self.out.variable(second);
        let first = self.out.open_cl(function, value.ty, &words![value, slot]);
        let (second, stated) = (
            self.out.op(Op::Load, second, &words![slot]),
            self.ty(stated)?,
        );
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
        let (is_nan, zero) = (out.compare(Op::Unordered, value, value), out.zero(value.ty));
        let (value, ty) = (
            out.select(is_nan, zero, value),
            out.int_like(value.ty, width),
        );
        let mut result = out.op(
            if signed {
                Op::ConvertFToS
            } else {
                Op::ConvertFToU
            },
            ty,
            &words![value],
        );
        out.decorate(result, Decoration::SaturatedConversion, &[]);
        if width != bits {
            let largest = (1u128 << (bits - u32::from(signed))) - 1;
            let (above, below) = (out.number(ty, largest), out.number(ty, !largest));
            result = out.pick(
                if signed { Op::SLessThan } else { Op::ULessThan },
                result,
                above,
            );
            result = if signed {
                out.pick(Op::SGreaterThan, result, below)
            } else {
                result
            };
        }
        Ok(out.resize(result, bits))
    }

    /// Tests the bits, so that neither fast math nor the flushing of subnormals can change the
    /// answer.
    fn is_in_classes(&mut self, value: Val, classes: u32) -> Result<Val> {
        let out = &mut *self.out;
        let (sign, infinity, smallest_normal): (u64, u64, u64) = match out.bits(value.ty) {
            16 => (1 << 15, 0x1F << 10, 1 << 10),
            32 => (1 << 31, 0xFF << 23, 1 << 23),
            64 => (1 << 63, 0x7FF << 52, 1 << 52),
            _ => return Err(crate::error::ill_formed()),
        };
        let first_quiet = infinity + smallest_normal / 2;
        // The magnitudes of each class, with its bit in the mask for positive and for negative
        // values.
        let table = [
            (0..1, 6, 5),
            (1..smallest_normal, 7, 4),
            (smallest_normal..infinity, 8, 3),
            (infinity..infinity + 1, 9, 2),
            (infinity + 1..first_quiet, 0, 0),
            (first_quiet..sign, 1, 1),
        ];
        let bits = out.bits_of(value);
        let magnitude = out.binary_with(Op::BitwiseAnd, bits, sign - 1);
        let mut result = None;
        let signs = |&(_, positive, negative): &(_, u32, u32)| {
            (classes >> positive & 1 != 0, classes >> negative & 1 != 0)
        };
        for run in table.chunk_by(|left, right| signs(left) == signs(right)) {
            let (start, end) = (run[0].0.start, run[run.len() - 1].0.end);
            let (tested, offset) = match signs(&run[0]) {
                (true, true) => (magnitude, start),
                (true, false) => (bits, start),
                (false, true) => (bits, sign + start),
                (false, false) => continue,
            };
            let distance = out.binary_with(Op::ISub, tested, offset);
            let inside = out.compare_with(Op::ULessThan, distance, end - start);
            result =
                Some(result.map_or(inside, |earlier| out.binary(Op::LogicalOr, earlier, inside)));
        }
        let ty = out.int_like(value.ty, 1);
        Ok(result.unwrap_or_else(|| out.zero(ty)))
    }
}
