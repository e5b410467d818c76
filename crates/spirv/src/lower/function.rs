//! The frame of a function: its signature, parameters and attributes.

use spirv::{Decoration, FunctionControl, FunctionParameterAttribute as Parameter, Op};
use syclink_ir::{self as ir, AttributeKind, AttributeSet, Body, Id, Place, Type, TypeId, ValueId};

use super::lowering::Lowering;
use crate::builder::{Operands, words};
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::fragment::{Kind, Section, Word};
use crate::words::string_words;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn function(&mut self, body: Option<&'a Body<'a>>) -> Result<()> {
        let module = self.scope.module;
        let global = self.itself().global;
        let attributes = |place| module.attributes.at(global.attributes, place);
        if attributes(Place::Whole).text("VCFunction").is_some() {
            return Err(unsupported("the vector-compute calling convention"));
        }
        // Nothing calls a kernel, so its pointers may have the types that suit its code.
        let pointees = match body {
            Some(body) if global.is_kernel() => self.argument_pointees(body),
            _ => Vec::new(),
        };
        let guess = |index: u32| *pointees.get(index as usize)?;
        let signature = self.signature_with(module, global.value_type, global.attributes, guess)?;
        let control = self.function_control(attributes(Place::Whole));
        self.out.statement(
            Op::Function,
            &words![signature.result, self.id, control.bits(), signature.ty],
        );
        self.parameter_attributes(self.id, attributes(Place::Result));

        if let Some(body) = body {
            self.known.local_values.resize(body.value_types.len(), None);
        }
        let decorations = self.scope.function_attachment("spirv.ParameterDecorations");
        for (index, &ty) in signature.parameters.iter().enumerate() {
            let parameter = self.out.op(Op::FunctionParameter, ty, &[]);
            let attributes = attributes(Place::Parameter(index as u32));
            self.parameter_attributes(parameter.id, attributes);
            self.decorate_address(
                parameter.id,
                attributes.integer(AttributeKind::ALIGNMENT),
                self.scope.tuple_operand(decorations, index),
            )?;
            if body.is_some() {
                self.bind(ValueId::from_index(module.value_count() + index), parameter);
            }
        }
        self.function_decorations(attributes(Place::Whole))?;
        match body {
            Some(body) => {
                if global.is_kernel() {
                    self.out.summary.kind = Kind::Kernel;
                    self.execution_modes(body)?;
                }
                self.blocks(body, signature.result)?;
            }
            // Nothing is known of the code behind a declaration.
            None => self.out.summary.forbids_contraction = true,
        }
        self.out.write(Section::Code, Op::FunctionEnd, &[], &[]);
        Ok(())
    }

    /// For each argument, the scalar or vector type that it is first used to address.
    fn argument_pointees(&self, body: &Body<'_>) -> Vec<Option<TypeId>> {
        let mut pointees = vec![None; body.argument_count as usize];
        for instruction in body.instructions.iter().rev() {
            let (pointer, ty) = match (instruction.op, instruction.result) {
                (ir::Op::Load { pointer, .. }, Some(result)) => {
                    (pointer, self.scope.type_of(result))
                }
                (ir::Op::Store { pointer, value, .. }, _) => (pointer, self.scope.type_of(value)),
                (ir::Op::GetElementPtr { source, operands }, _) if !operands.is_empty() => {
                    (body.operands[operands][0], source)
                }
                _ => continue,
            };
            let is_number = match self.scope.module.types[self.scope.module.types.scalar(ty)] {
                Type::Integer { bits } => matches!(bits, 8 | 16 | 32 | 64),
                Type::Float(_) => true,
                _ => false,
            };
            let argument = pointer.index().checked_sub(self.scope.module.value_count());
            if is_number
                && let Some(index) = argument
                && let Some(pointee) = pointees.get_mut(index)
            {
                *pointee = Some(ty);
            }
        }
        pointees
    }

    fn function_control(&mut self, attributes: AttributeSet<'_>) -> FunctionControl {
        let mut control = FunctionControl::NONE;
        if attributes.has(AttributeKind::ALWAYS_INLINE) {
            control |= FunctionControl::INLINE;
        }
        if attributes.has(AttributeKind::NO_INLINE) {
            control |= FunctionControl::DONT_INLINE;
        }
        if attributes.has(AttributeKind::OPTIMIZE_NONE) && self.use_if_allowed(Feature::OptNone) {
            control |= FunctionControl::OPT_NONE_EXT;
        }
        control
    }

    fn parameter_attributes(&mut self, target: Word, attributes: AttributeSet<'_>) {
        for attribute in attributes_in_spirv(attributes) {
            self.out
                .decorate(target, Decoration::FuncParamAttr, &words![attribute as u32]);
        }
        let is_result = target == self.id;
        if !is_result
            && let Some(bytes) = attributes.integer(AttributeKind::DEREFERENCEABLE)
            && let Ok(bytes) = u32::try_from(bytes)
            && self.use_if_allowed(Feature::Version1_1)
        {
            self.out
                .decorate(target, Decoration::MaxByteOffset, &words![bytes]);
        }
    }

    fn function_decorations(&mut self, attributes: AttributeSet<'_>) -> Result<()> {
        if attributes.text("referenced-indirectly").is_some() {
            self.out.need(Feature::IndirectReferences);
            self.out
                .decorate(self.id, Decoration::ReferencedIndirectlyINTEL, &[]);
        }
        // Intel's GPU compiler reads the size of the register file from this text, as the threads
        // that share it.
        let mode = self.scope.function_attachment("RegisterAllocMode");
        let threads = match mode.and_then(|mode| self.numbers(mode).next()) {
            Some(0) => Some(b"num-thread-per-eu 0"),
            Some(1) => Some(b"num-thread-per-eu 8"),
            Some(2) => Some(b"num-thread-per-eu 4"),
            _ => None,
        };
        if let Some(text) = threads {
            self.out.need(Feature::Version1_4);
            let text: Operands = string_words(text).map(Word::from).collect();
            self.out.decorate(self.id, Decoration::UserSemantic, &text);
        }
        let decorations = self.scope.function_attachment("spirv.Decorations");
        self.decorate_address(self.id, None, decorations)
    }
}

/// The attributes of a parameter or result that SPIR-V has too.
pub(super) fn attributes_in_spirv(attributes: AttributeSet<'_>) -> impl Iterator<Item = Parameter> {
    attributes.all.iter().filter_map(|attribute| {
        Some(match *attribute {
            ir::Attribute::Flag(AttributeKind::ZERO_EXTEND) => Parameter::Zext,
            ir::Attribute::Flag(AttributeKind::SIGN_EXTEND) => Parameter::Sext,
            ir::Attribute::Type(AttributeKind::BY_VAL, _) => Parameter::ByVal,
            ir::Attribute::Type(AttributeKind::STRUCT_RETURN, _) => Parameter::Sret,
            ir::Attribute::Flag(AttributeKind::NO_ALIAS) => Parameter::NoAlias,
            ir::Attribute::Flag(AttributeKind::NO_CAPTURE)
            | ir::Attribute::Integer(AttributeKind::CAPTURES, 0) => Parameter::NoCapture,
            ir::Attribute::Flag(AttributeKind::READ_ONLY) => Parameter::NoWrite,
            ir::Attribute::Flag(AttributeKind::READ_NONE) => Parameter::NoReadWrite,
            _ => return None,
        })
    })
}
