//! Calls of `__spirv_` functions, each of which stands for one SPIR-V instruction.

use spirv::{Decoration, FPRoundingMode, GroupOperation, ImageOperands, Op};
use syclink_ir::ConstantKind;

use super::table::{Form, instruction};
use crate::builder::{Operands, Shape, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::{Identity, Word};
use crate::lower::lowering::Lowering;
use crate::lower::site::Site;
use crate::mangling::{self, Element, Kind};

/// The argument of a matrix multiplication that says how to read the components.
const MATRIX_OPERANDS: usize = 3;

impl<'a> Lowering<'_, 'a> {
    /// Translates a call of `__spirv_<full_name>`, whose mangled parameters are `signature`.
    pub fn builtin(
        &mut self,
        full_name: &str,
        signature: &str,
        site: Site<'a>,
    ) -> Result<Option<Val>> {
        if let Some(name) = full_name.strip_prefix("ocl_") {
            return self.open_cl_builtin(name, signature, site).map(Some);
        }
        if let Some(name) = full_name.strip_prefix("BuiltIn") {
            return self.read_builtin_variable(name, site).map(Some);
        }
        // What follows an underscore is the result's type, which we know, and the modes of a
        // conversion.
        let (name, suffixes) = full_name.split_once('_').unwrap_or((full_name, ""));
        let unknown = || unsupported(format!("the builtin __spirv_{full_name}"));
        let (opcode, form, feature) = instruction(name).ok_or_else(unknown)?;
        let is_in_memory = |index| {
            let attributes = self.argument_attributes(site, index);
            attributes.type_in_memory().is_some()
        };
        if form != Form::Pair && (0..site.arguments.len() as u32).any(is_in_memory) {
            return Err(unsupported(format!(
                "the builtin __spirv_{full_name} on a struct"
            )));
        }
        let is_clustered = feature == Feature::NonUniformArithmetic
            && self.literal(site.argument(1)?)? == GroupOperation::ClusteredReduce as u32;
        if is_clustered {
            self.out.need(Feature::NonUniformClustered);
        } else {
            self.out.need(feature);
        }

        let ty = self.result_type(site)?;
        let op = Op::from_u32(opcode).unwrap_or(Op::Nop);
        // Earlier versions broadcast only from a constant lane.
        if op == Op::GroupNonUniformBroadcast && self.scope.integer(site.argument(2)?).is_none() {
            self.out.need(Feature::Version1_5);
        }
        // What the pointer arguments point to, and which argument is a literal.
        let (pointee, literal) = match form {
            Form::Plain => (None, None),
            Form::Literal(index) => (None, Some(index)),
            Form::Atomic | Form::Block => {
                let accessed = match (site.result, site.arguments.last()) {
                    (None, Some(&stored)) => self.type_of(stored)?,
                    _ => ty,
                };
                if form == Form::Atomic {
                    self.need_atomic(op, accessed)?;
                }
                (Some(self.out.scalar(accessed)), None)
            }
            Form::Elements(literal) => {
                let element = mangling::first_pointee(signature).ok_or_else(unknown)?;
                (Some(self.element_type(element)), literal)
            }
            Form::WaitEvents => (
                Some(self.out.compound(Op::TypeEvent, &[], Identity::None)),
                None,
            ),
            Form::MatrixMulAdd => {
                self.need_matrix_components(site)?;
                (None, Some(MATRIX_OPERANDS))
            }
            Form::Image(mask) => return self.image_access(op, mask, signature, site, ty),
            Form::Test => return self.test_builtin(op, site, ty).map(Some),
            Form::Conversion => return self.conversion(op, suffixes, site, ty).map(Some),
            Form::Pair => return self.pair_builtin(op, site, ty),
            Form::GenericCast => return self.generic_cast(op, site, ty).map(Some),
            Form::SpecConstant => return self.builtin_spec_constant(site, ty).map(Some),
            Form::MatrixLength => {
                let [matrix] = self.arguments(site)?;
                let length = self.out.int(32);
                let length = self.out.op(op, length, &words![matrix.ty]);
                return Ok(Some(self.out.resize(length, self.out.bits(ty))));
            }
        };
        let operands = self.builtin_operands(site, pointee, literal)?;
        Ok(self.write_builtin(opcode, site, ty, &operands))
    }

    fn write_builtin(
        &mut self,
        opcode: impl Into<u32>,
        site: Site<'_>,
        ty: Ty,
        operands: &[Word],
    ) -> Option<Val> {
        if site.result.is_some() {
            return Some(self.out.op(opcode, ty, operands));
        }
        self.out.statement(opcode, operands);
        None
    }

    /// The arguments, with every pointer pointing to `pointee` and the one at index `literal` as a
    /// literal.
    pub fn builtin_operands(
        &mut self,
        site: Site<'_>,
        pointee: Option<Ty>,
        literal: Option<usize>,
    ) -> Result<Operands> {
        let mut operands = Operands::new();
        for (index, &argument) in site.arguments.iter().enumerate() {
            if literal == Some(index) {
                operands.push(Word::Literal(self.literal(argument)?));
                continue;
            }
            let mut value = self.value(argument)?;
            if let Some(pointee) = pointee
                && let Shape::Pointer(..) = self.out.shape(value.ty)
            {
                value = self.point_to(value, pointee)?;
            }
            operands.push(value.id);
        }
        Ok(operands)
    }

    pub fn element_type(&mut self, element: Element) -> Ty {
        let scalar = if element.kind == Kind::Float {
            self.out.float(element.bits)
        } else {
            self.out.int(element.bits)
        };
        self.out.vector(scalar, element.lanes)
    }

    /// As integers, truth is 1 in a scalar and all ones in a vector.
    fn test_builtin(&mut self, op: Op, site: Site<'_>, ty: Ty) -> Result<Val> {
        let operands = self.builtin_operands(site, None, None)?;
        let boolean = self.out.int_like(ty, 1);
        let result = self.out.op(op, boolean, &operands);
        let bits = self.out.bits(ty);
        Ok(if self.out.lanes(ty).is_some() {
            self.out.resize_signed(result, bits)
        } else {
            self.out.resize(result, bits)
        })
    }

    fn conversion(&mut self, op: Op, suffixes: &str, site: Site<'_>, ty: Ty) -> Result<Val> {
        let [value] = self.arguments(site)?;
        if value.ty == ty && matches!(op, Op::FConvert | Op::SConvert | Op::UConvert) {
            return Ok(value);
        }
        let result = self.out.op(op, ty, &words![value]);
        let rounds = matches!(
            op,
            Op::ConvertFToS | Op::ConvertFToU | Op::ConvertSToF | Op::ConvertUToF | Op::FConvert
        );
        let saturates = matches!(
            op,
            Op::ConvertFToS | Op::ConvertFToU | Op::SConvert | Op::UConvert
        );
        for suffix in suffixes.split('_') {
            let rounding = match suffix {
                "rte" => FPRoundingMode::RTE,
                "rtz" => FPRoundingMode::RTZ,
                "rtp" => FPRoundingMode::RTP,
                "rtn" => FPRoundingMode::RTN,
                "sat" if saturates => {
                    self.out
                        .decorate(result, Decoration::SaturatedConversion, &[]);
                    continue;
                }
                _ => continue,
            };
            if rounds {
                self.out
                    .decorate(result, Decoration::FPRoundingMode, &words![rounding as u32]);
            }
        }
        Ok(result)
    }

    fn pair_builtin(&mut self, op: Op, site: Site<'_>, ty: Ty) -> Result<Option<Val>> {
        if site.result.is_some() {
            let [left, right] = self.arguments(site)?;
            return Ok(Some(self.out.op(op, ty, &words![left, right])));
        }
        let [slot, left, right] = self.arguments(site)?;
        let pair = self
            .out
            .compound(Op::TypeStruct, &words![left.ty, left.ty], Identity::None);
        let slot = self.point_to(slot, pair)?;
        let result = self.out.op(op, pair, &words![left, right]);
        self.out.statement(Op::Store, &words![slot, result]);
        Ok(None)
    }

    /// The result's type says which storage class is meant.
    fn generic_cast(&mut self, op: Op, site: Site<'_>, ty: Ty) -> Result<Val> {
        let [pointer] = self.arguments(site)?;
        // Readers make a call of it, named by its operand's type. Intel's GPU compiler has only the
        // one for bytes.
        let byte = self.out.int(8);
        let pointer = self.point_to(pointer, byte)?;
        let (class, _) = self.pointer_parts(ty)?;
        let ty = self.out.pointer(class, byte);
        if op == Op::GenericCastToPtr {
            Ok(self.out.op(op, ty, &words![pointer]))
        } else {
            Ok(self.out.op(op, ty, &words![pointer, class as u32]))
        }
    }

    fn builtin_spec_constant(&mut self, site: Site<'_>, ty: Ty) -> Result<Val> {
        let [id, default] = site.first()?;
        let (default, _) = self.scope.constant(default).ok_or_else(ill_formed)?;
        let bits = match default {
            ConstantKind::Integer(bits) | ConstantKind::Float(bits) => bits,
            _ => 0,
        };
        Ok(self.out.spec_constant(ty, bits, self.literal(id)?))
    }

    fn need_matrix_components(&mut self, site: Site<'_>) -> Result<()> {
        const TF32: u32 = 0x20;
        const BFLOAT16: u32 = 0x40 | 0x80 | 0x100;
        let Some(&mask) = site.arguments.get(MATRIX_OPERANDS) else {
            return Ok(());
        };
        let mask = self.literal(mask)?;
        if mask & TF32 != 0 {
            self.out.need(Feature::MatrixTf32);
        }
        if mask & BFLOAT16 != 0 {
            self.out.need(Feature::MatrixBFloat16);
        }
        Ok(())
    }

    /// Integer texels have no sign in SPIR-V, so the access says how to extend them.
    fn image_access(
        &mut self,
        op: Op,
        mask_at: usize,
        signature: &str,
        site: Site<'_>,
        ty: Ty,
    ) -> Result<Option<Val>> {
        let mut operands = self.builtin_operands(site, None, Some(mask_at))?;
        let texel = if op == Op::ImageWrite {
            self.type_of(site.argument(2)?)?
        } else {
            ty
        };
        if matches!(self.out.shape(self.out.scalar(texel)), Shape::Int(_))
            && operands.len() >= mask_at
        {
            let kind = mangling::texel_kind(signature, op == Op::ImageWrite);
            let kind = kind.ok_or_else(|| unsupported("an image access of unknown signedness"))?;
            let extension = match kind {
                Kind::Unsigned => ImageOperands::ZERO_EXTEND,
                _ => ImageOperands::SIGN_EXTEND,
            };
            if self.use_if_allowed(Feature::Version1_4) {
                match operands.get_mut(mask_at) {
                    Some(Word::Literal(mask)) => *mask |= extension.bits(),
                    _ => operands.push(extension.bits().into()),
                }
            }
        }
        Ok(self.write_builtin(op, site, ty, &operands))
    }
}
