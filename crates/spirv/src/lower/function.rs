//! The frame of a function: its signature, parameters and attributes.

use spirv::{Decoration, FunctionControl, FunctionParameterAttribute as Parameter, Op};
use syclink_ir::{
    self as ir, AttributeKind, AttributeSet, Body, Id, NodeId, Place, Type, TypeId, ValueId,
};

use super::Lowering;
use crate::builder::{Operands, words};
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::fragment::{Kind, Section, Word};
use crate::words::string_words;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn function(&mut self, body: Option<&'a Body<'a>>) -> Result<()> {
        let (module, global) = (self.scope.module, self.itself().global);
        let attributes = |place| module.attributes.at(global.attributes, place);
        if attributes(Place::Whole).text("VCFunction").is_some() {
            return Err(unsupported("the vector-compute calling convention"));
        }
        // Nothing calls a kernel, so its pointers may have the types that suit its code.
        let pointees = body
            .filter(|_| global.is_kernel())
            .map(|body| self.argument_pointees(body))
            .unwrap_or_default();
        let guess = |index: u32| *pointees.get(index as usize)?;
        let signature = self.signature_with(module, global.value_type, global.attributes, guess)?;
        let control = self.function_control(attributes(Place::Whole));
        self.out.statement(
            Op::Function,
            &words![signature.result, self.id, control.bits(), signature.ty],
        );
        self.parameter_attributes(self.id, attributes(Place::Result));

        self.known
            .local_values
            .resize(body.map_or(0, |body| body.value_types.len()), None);
        let listed = self
            .attachment("spirv.ParameterDecorations")
            .map_or(&[][..], |list| self.scope.tuple(list));
        for (index, &ty) in signature.parameters.iter().enumerate() {
            let parameter = self.out.op(Op::FunctionParameter, ty, &[]);
            let attributes = attributes(Place::Parameter(index as u32));
            self.parameter_attributes(parameter.id, attributes);
            self.decorate_address(
                parameter.id,
                attributes.integer(AttributeKind::ALIGNMENT),
                listed.get(index).copied().flatten(),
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
            None => self.out.summary.forbids_contraction = true,
        }
        self.out.write(Section::Code, Op::FunctionEnd, &[], &[]);
        Ok(())
    }

    /// An attachment of the function's definition.
    fn attachment(&self, name: &str) -> Option<NodeId> {
        self.scope
            .body?
            .attachments
            .iter()
            .find(|&&it| self.scope.name_of(it) == name)
            .map(|it| it.node)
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
            if let Some(pointee) = argument
                .and_then(|index| pointees.get_mut(index))
                .filter(|_| is_number)
            {
                *pointee = Some(ty);
            }
        }
        pointees
    }

    fn function_control(&mut self, attributes: AttributeSet<'_>) -> FunctionControl {
        let mut control = FunctionControl::NONE;
        control.set(
            FunctionControl::INLINE,
            attributes.has(AttributeKind::ALWAYS_INLINE),
        );
        control.set(
            FunctionControl::DONT_INLINE,
            attributes.has(AttributeKind::NO_INLINE),
        );
        let unoptimised =
            attributes.has(AttributeKind::OPTIMIZE_NONE) && self.use_if_allowed(Feature::OptNone);
        control.set(FunctionControl::OPT_NONE_EXT, unoptimised);
        control
    }

    fn parameter_attributes(&mut self, target: Word, attributes: AttributeSet<'_>) {
        for attribute in attributes_in_spirv(attributes) {
            self.out
                .decorate(target, Decoration::FuncParamAttr, &words![attribute as u32]);
        }
        let bytes = attributes
            .integer(AttributeKind::DEREFERENCEABLE)
            .and_then(|bytes| u32::try_from(bytes).ok());
        if let Some(bytes) = bytes.filter(|_| target != self.id)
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
        let threads = match self
            .attachment("RegisterAllocMode")
            .and_then(|mode| self.numbers(mode).next())
        {
            Some(0) => Some(b"num-thread-per-eu 0"),
            Some(1) => Some(b"num-thread-per-eu 8"),
            Some(2) => Some(b"num-thread-per-eu 4"),
            _ => None,
        };
        if let Some(text) = threads {
            self.out.need(Feature::Version1_4);
            self.out.decorate(
                self.id,
                Decoration::UserSemantic,
                &string_words(text).map(Word::from).collect::<Operands>(),
            );
        }
        self.decorate_address(self.id, None, self.attachment("spirv.Decorations"))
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
