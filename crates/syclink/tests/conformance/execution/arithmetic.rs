//! Statements that compute numbers. Each gives one result that LLVM specifies to the bit, or a NaN.

use super::generator::Generator;
use super::types::Ty;

impl Generator {
    fn word<'a>(&mut self, words: &'a str) -> &'a str {
        self.random.pick(&Vec::from_iter(words.split_whitespace()))
    }

    fn shift_amount(&mut self, ty: Ty) -> String {
        if ty.bits == 1 {
            ty.splat(0)
        } else {
            self.index(ty, ty.bits.into())
        }
    }

    pub fn integer_operation(&mut self) -> (Ty, String) {
        let ty = self.ty(false);
        let op = self.word("add sub mul and or xor shl lshr ashr udiv urem sdiv srem");
        let flags = ty.with_bits(1);
        let mut left = self.value(ty);
        let mut right = self.value(ty);
        if op.contains("sh") {
            right = self.shift_amount(ty);
        } else if op.len() == 4 {
            let is_zero = self.op(format_args!("icmp eq {ty} {right}, zeroinitializer"));
            right = self.op(format_args!(
                "select {flags} {is_zero}, {ty} {}, {ty} {right}",
                ty.splat(u64::MAX)
            ));
            // The smallest number may not be divided by minus one.
            let is_smallest = self.op(format_args!(
                "icmp eq {ty} {left}, {}",
                ty.splat(1 << (ty.bits - 1))
            ));
            let is_minus_one =
                self.op(format_args!("icmp eq {ty} {right}, {}", ty.splat(u64::MAX)));
            let overflows = self.op(format_args!("and {flags} {is_smallest}, {is_minus_one}"));
            left = self.op(format_args!(
                "select {flags} {overflows}, {ty} zeroinitializer, {ty} {left}"
            ));
        }
        (ty, self.op(format_args!("{op} {ty} {left}, {right}")))
    }

    pub fn integer_intrinsic(&mut self) -> (Ty, String) {
        let ty = self.ty(false);
        let name = self.word(
            "smax smin umax umin abs ctpop ctlz cttz bitreverse bswap fshl fshr scmp ucmp \
            sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat \
            sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow \
            smul.with.overflow umul.with.overflow",
        );
        let [a, mut b, c] = [(); 3].map(|()| self.value(ty));
        if name.contains("shl.sat") {
            b = self.shift_amount(ty);
        }
        let full = format!("{name}.{}", ty.suffix());
        let all = [(ty, &*a), (ty, &*b), (ty, &*c)];
        let result = match name {
            "bswap" if !ty.bits.is_multiple_of(16) => self.op(format_args!("freeze {ty} {a}")),
            "ctpop" | "bitreverse" | "bswap" => self.intrinsic(ty, &full, &all[..1]),
            "abs" | "ctlz" | "cttz" => self.intrinsic(ty, &full, &[all[0], (Ty::int(1), "false")]),
            "fshl" | "fshr" => self.intrinsic(ty, &full, &all),
            "scmp" | "ucmp" => {
                let sign = ty.with_bits(self.random.pick(&[8, 32]));
                return (
                    sign,
                    self.intrinsic(
                        sign,
                        &format!("{name}.{}.{}", sign.suffix(), ty.suffix()),
                        &all[..2],
                    ),
                );
            }
            _ if name.ends_with("overflow") => {
                let pair_type = format!("{{{ty}, {}}}", ty.with_bits(1));
                let pair = self.intrinsic(&pair_type, &full, &all[..2]);
                let overflowed = self.op(format_args!("extractvalue {pair_type} {pair}, 1"));
                self.keep(ty.with_bits(1), overflowed);
                self.op(format_args!("extractvalue {pair_type} {pair}, 0"))
            }
            _ => self.intrinsic(ty, &full, &all[..2]),
        };
        (ty, result)
    }

    pub fn float_operation(&mut self) -> (Ty, String) {
        let ty = self.ty(true);
        let op = self.word("fadd fsub fmul fdiv frem fneg product");
        let left = self.value(ty);
        let right = self.value(ty);
        let text = match op {
            // The CPU device has no remainder of vectors.
            "frem" if ty.lanes.is_some() => format!("fsub {ty} {left}, {right}"),
            "fneg" => format!("fneg {ty} {left}"),
            // These two must not be fused.
            "product" => {
                format!(
                    "fadd {ty} {}, {}",
                    self.op(format_args!("fmul {ty} {left}, {right}")),
                    self.value(ty)
                )
            }
            _ => format!("{op} {ty} {left}, {right}"),
        };
        (ty, self.op(text))
    }

    pub fn float_intrinsic(&mut self) -> (Ty, String) {
        let ty = self.ty(true);
        let name = self.word(
            "fabs floor ceil trunc rint nearbyint round roundeven sqrt copysign \
            minnum maxnum minimum maximum minimumnum maximumnum fma ldexp is.fpclass",
        );
        let [a, b, c] = [(); 3].map(|()| self.value(ty));
        let full = format!("{name}.{}", ty.suffix());
        let result = match name {
            "copysign" => {
                let sign = self.without_nans(ty, &b, 0);
                self.intrinsic(ty, &full, &[(ty, &a), (ty, &sign)])
            }
            "minnum" | "maxnum" => {
                // Either zero may win. Adding one makes the result positive.
                let winner = self.intrinsic(ty, &full, &[(ty, &a), (ty, &b)]);
                self.op(format_args!("fadd {ty} {winner}, zeroinitializer"))
            }
            "minimum" | "maximum" | "minimumnum" | "maximumnum" => {
                self.intrinsic(ty, &full, &[(ty, &a), (ty, &b)])
            }
            // The host rounds twice when it has no instruction for halves.
            "fma" | "ldexp" if ty.bits == 16 => self.op(format_args!("freeze {ty} {a}")),
            "fma" => self.intrinsic(ty, &full, &[(ty, &a), (ty, &b), (ty, &c)]),
            "ldexp" => {
                let exponent = (ty.with_bits(32), &*self.value(ty.with_bits(32)));
                self.intrinsic(
                    ty,
                    &format!("{full}.{}", exponent.0.suffix()),
                    &[(ty, &a), exponent],
                )
            }
            "is.fpclass" => {
                // Whether a NaN is quiet is not specified.
                let classes = (self.random.below(256) << 2 | self.random.pick(&[0, 3])).to_string();
                return (
                    ty.with_bits(1),
                    self.intrinsic(ty.with_bits(1), &full, &[(ty, &a), (Ty::int(32), &classes)]),
                );
            }
            _ => self.intrinsic(ty, &full, &[(ty, &a)]),
        };
        (ty, result)
    }

    pub fn comparison(&mut self) -> (Ty, String) {
        let ty = self.any_ty();
        let (op, predicate) = match ty.is_float {
            true => (
                "fcmp",
                self.word("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true"),
            ),
            false => ("icmp", self.word("eq ne ugt uge ult ule sgt sge slt sle")),
        };
        let left = self.value(ty);
        let right = self.value(ty);
        let holds = self.op(format_args!("{op} {predicate} {ty} {left}, {right}"));
        self.keep(ty.with_bits(1), holds.clone());
        let mut lanes = ty.lanes;
        if lanes.is_none() && self.random.one_in(3) {
            lanes = Some(4);
        }
        let chosen = Ty {
            lanes,
            ..self.random.pick(&[ty, Ty::int(1), Ty::float(32)])
        };
        let chosen = if super::types::STORED.contains(&chosen.scalar()) || chosen.bits == 1 {
            chosen
        } else {
            ty
        };
        let then = self.value(chosen);
        let otherwise = self.value(chosen);
        (
            chosen,
            self.op(format_args!(
                "select {} {holds}, {chosen} {then}, {chosen} {otherwise}",
                ty.with_bits(1)
            )),
        )
    }

    pub fn conversion(&mut self) -> (Ty, String) {
        let from = self.any_ty();
        let is_float = self.random.one_in(3);
        let signed = self.random.one_in(2);
        let mut to = Ty::any_with(&mut self.random, is_float, from.lanes);
        let mut value = self.value(from);
        let sign = if signed { 's' } else { 'u' };
        let op = match (from.is_float, to.is_float) {
            (true, false) => {
                let name = format!("fpto{sign}i.sat.{}.{}", to.suffix(), from.suffix());
                let saturated = self.intrinsic(to, &name, &[(from, &value)]);
                if self.random.one_in(2) || to.bits < 8 {
                    return (to, saturated);
                }
                // A plain conversion must be in range.
                let zero = self.op(format_args!("icmp eq {to} {saturated}, zeroinitializer"));
                let small = self.op(format_args!("icmp ult {to} {saturated}, {}", to.splat(127)));
                let fits = self.op(format_args!("xor {} {zero}, {small}", to.with_bits(1)));
                value = self.op(format_args!(
                    "select {} {fits}, {from} {value}, {from} zeroinitializer",
                    to.with_bits(1)
                ));
                format!("fpto{sign}i")
            }
            (false, true) => format!("{sign}itofp"),
            (true, true) if from.bits != to.bits => if from.bits < to.bits {
                "fpext"
            } else {
                "fptrunc"
            }
            .into(),
            (false, false) if from.bits > to.bits => "trunc".into(),
            (false, false) if from.bits < to.bits => if signed { "sext" } else { "zext" }.into(),
            _ => {
                if from.is_float {
                    value = self.without_nans(from, &value, 0);
                }
                let total = from.bits * from.lanes.unwrap_or(1);
                let widths = [1, 8, 16, 32, 64].into_iter().filter(|bits| {
                    total.is_multiple_of(*bits) && [1, 2, 3, 4, 8, 16].contains(&(total / bits))
                });
                let shapes = widths.map(|bits| Ty {
                    lanes: Some(total / bits),
                    ..Ty::int(bits)
                });
                let mut shapes = Vec::from_iter(shapes);
                if total <= 64 {
                    shapes.push(Ty::int(total));
                }
                to = self.random.pick(&shapes);
                "bitcast".into()
            }
        };
        (to, self.op(format_args!("{op} {from} {value} to {to}")))
    }

    pub fn vector_operation(&mut self) -> (Ty, String) {
        let lanes = self.random.pick(&[1, 2, 3, 4, 8, 16]);
        let is_float = self.random.one_in(3);
        let ty = Ty::any_with(&mut self.random, is_float, Some(lanes));
        let vector = self.value(ty);
        let other = self.value(ty);
        let scalar = ty.scalar();
        let index_type = Ty::int(self.random.pick(&[8, 32, 64]));
        let index = match self.random.one_in(2) {
            true => self.index(index_type, lanes.into()),
            false => self.random.below(lanes as usize).to_string(),
        };
        match self.random.below(5) {
            0 => (
                scalar,
                self.op(format_args!(
                    "extractelement {ty} {vector}, {index_type} {index}"
                )),
            ),
            1 => {
                let element = self.value(scalar);
                (
                    ty,
                    self.op(format_args!(
                        "insertelement {ty} {vector}, {scalar} {element}, {index_type} {index}"
                    )),
                )
            }
            2 => {
                let result = Ty {
                    lanes: Some(self.random.pick(&[1, 2, 3, 4, 8, 16])),
                    ..ty
                };
                let mask = result
                    .with_bits(32)
                    .constant(|| self.random.below(2 * lanes as usize) as u64);
                (
                    result,
                    self.op(format_args!(
                        "shufflevector {ty} {vector}, {ty} {other}, {} {mask}",
                        result.with_bits(32)
                    )),
                )
            }
            _ => {
                let name = self.word(if is_float {
                    "fadd fmul fmaximum fminimum"
                } else {
                    "add mul and or xor smax smin umax umin"
                });
                let start = self.value(scalar);
                let arguments = &[(scalar, &*start), (ty, &vector)]
                    [usize::from(!matches!(name, "fadd" | "fmul"))..];
                (
                    scalar,
                    self.intrinsic(
                        scalar,
                        &format!("vector.reduce.{name}.{}", ty.suffix()),
                        arguments,
                    ),
                )
            }
        }
    }
}
