//! Calls: to functions, through pointers, and to assembly. Intrinsics and builtins are told apart
//! here.

use spirv::Op;
use syclink_ir::{
    AttributeSet, Body, Call, ConstantKind, Flags, InstructionId, Place, Type, TypeId, Value,
    ValueId,
};

use super::Lowering;
use super::function::attributes_in_spirv;
use super::types::Signature;
use crate::builder::{Operands, Ty, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::{Identity, Section, Word};
use crate::mangling;
use crate::subject::Target;
use crate::words::string_words;

/// A call, with its lists looked up.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub call: Call,
    pub arguments: &'a [ValueId],
    pub flags: Flags,
    /// The type of the result, unless that is `void`.
    pub result: Option<TypeId>,
}

impl Site<'_> {
    /// The first `N` arguments.
    pub fn first<const N: usize>(&self) -> Result<[ValueId; N]> {
        self.arguments.first_chunk().copied().ok_or_else(ill_formed)
    }
}

impl<'a> Lowering<'_, 'a> {
    /// Translates a call, and returns its result if it has one.
    pub(super) fn call(
        &mut self,
        body: &'a Body<'a>,
        id: InstructionId,
        call: Call,
    ) -> Result<Option<Val>> {
        let instruction = body.instructions[id];
        let result = instruction.result.map(|result| self.scope.type_of(result));
        let site = Site {
            call,
            arguments: &body.operands[call.arguments],
            flags: instruction.flags,
            result,
        };
        if self.passes_metadata(call) {
            return self.call_with_metadata(call).map(|()| None);
        }
        if let Some(replacement) = self.replacement_of(id) {
            return self.spec_call(replacement, site);
        }
        match self.scope.value(call.callee) {
            Value::Global(global)
                if self.scope.module.globals[global].is_function()
                    || self.target(global)?.global.is_function() =>
            {
                self.direct_call(self.target(global)?, site)
            }
            Value::Constant(constant, table)
                if matches!(constant.kind, ConstantKind::InlineAssembly { .. }) =>
            {
                let ConstantKind::InlineAssembly {
                    text,
                    constraints,
                    flags,
                    ..
                } = constant.kind
                else {
                    return Err(ill_formed());
                };
                self.assembly_call(
                    [&table.bytes[text], &table.bytes[constraints]],
                    flags & 1 != 0,
                    site,
                )
                .map(Some)
            }
            _ => self.indirect_call(site).map(Some),
        }
    }

    /// Whether some arguments are numbers of metadata nodes, which must not be taken for values.
    pub(super) fn passes_metadata(&self, call: Call) -> bool {
        let types = &self.scope.module.types;
        let Type::Function { parameters, .. } = types[call.function_type] else {
            return false;
        };
        types.lists[parameters]
            .iter()
            .any(|&parameter| matches!(types[parameter], Type::Metadata))
    }

    /// Only intrinsics take metadata. Those that are known are hints for LLVM's own passes.
    fn call_with_metadata(&self, call: Call) -> Result<()> {
        let Value::Global(callee) = self.scope.value(call.callee) else {
            return Err(ill_formed());
        };
        match self.scope.module.globals[callee].name {
            "llvm.experimental.noalias.scope.decl"
            | "llvm.dbg.declare"
            | "llvm.dbg.value"
            | "llvm.dbg.assign"
            | "llvm.dbg.label" => Ok(()),
            name => Err(unsupported(format!("the intrinsic {name}"))),
        }
    }

    fn direct_call(&mut self, target: Target<'a>, site: Site<'a>) -> Result<Option<Val>> {
        let global = target.global;
        if !global.is_definition() {
            if let Some(name) = global.name.strip_prefix("llvm.") {
                return self.intrinsic(name, site);
            }
            let (name, signature) = mangling::split(global.name);
            if let Some(name) = name.strip_prefix("__spirv_") {
                return self.builtin(name, signature, site);
            }
            // The stock translator turns these into instructions on 8-bit and 4-bit floats. No
            // driver defines them.
            if name.starts_with("__builtin_spirv_") {
                return Err(unsupported(format!("the conversion {name}")));
            }
            if name == "printf" {
                return self.open_cl_builtin("printf", signature, site).map(Some);
            }
            if !signature.is_empty()
                && self
                    .out
                    .summary
                    .source
                    .is_none_or(|[language, _]| language == spirv::SourceLanguage::OpenCL_C as u32)
                && !self.scope.metadata.named("opencl.ocl.version").is_empty()
            {
                return Err(unsupported(format!("the OpenCL C function {name}")));
            }
        }
        if global.name == "joint_matrix_layout_to_spv"
            && let Some(layout) = self.constant_layout(site)
        {
            return self.value(layout).map(Some);
        }
        let signature = self.signature(target.module, global.value_type, global.attributes)?;
        let callee = self.out.symbol(target.symbol);
        self.invoke(Op::FunctionCall, callee, &signature, site)
            .map(Some)
    }

    fn indirect_call(&mut self, site: Site<'a>) -> Result<Val> {
        /// Says of one argument what `FuncParamAttr` says of a parameter.
        const ARGUMENT_ATTRIBUTE: u32 = 6409;
        self.out.need(Feature::FunctionPointers);
        self.out.summary.forbids_contraction = true;
        let signature = self.signature(
            self.scope.module,
            site.call.function_type,
            site.call.attributes,
        )?;
        let callee = self.pointer_to(site.call.callee, signature.ty)?;
        let result = self.invoke(Op::FunctionPointerCallINTEL, callee.id, &signature, site)?;
        for index in 0..site.arguments.len() as u32 {
            for attribute in attributes_in_spirv(self.argument_attributes(site, index)) {
                self.out.write(
                    Section::Decorations,
                    Op::Decorate,
                    &words![result, ARGUMENT_ATTRIBUTE, index, attribute as u32],
                    &[],
                );
            }
        }
        Ok(result)
    }

    fn assembly_call(
        &mut self,
        texts: [&[u8]; 2],
        has_side_effects: bool,
        site: Site<'a>,
    ) -> Result<Val> {
        self.out.need(Feature::InlineAssembly);
        self.out.summary.forbids_contraction = true;
        let signature = self.signature(self.scope.module, site.call.function_type, None)?;
        let triple: Operands = string_words(self.scope.module.triple.as_bytes())
            .map(Word::from)
            .collect();
        let target = self
            .out
            .compound(Op::AsmTargetINTEL, &triple, Identity::None);
        let texts = texts.into_iter().flat_map(string_words).map(Word::from);
        let operands: Operands = words![signature.ty, target]
            .into_iter()
            .chain(texts)
            .collect();
        let identity = if has_side_effects {
            Identity::SideEffects
        } else {
            Identity::None
        };
        let assembly = self
            .out
            .declare(Op::AsmINTEL, signature.result, &operands, identity);
        self.invoke(Op::AsmCallINTEL, assembly.id, &signature, site)
    }

    fn invoke(
        &mut self,
        op: Op,
        callee: Word,
        signature: &Signature,
        site: Site<'a>,
    ) -> Result<Val> {
        if signature.parameters.len() != site.arguments.len() {
            return Err(unsupported(
                "a call with another number of arguments than its callee has",
            ));
        }
        let mut operands = Operands::from_slice(&[callee]);
        for (&argument, &ty) in site.arguments.iter().zip(&signature.parameters) {
            operands.push(self.value_as(argument, ty)?.id);
        }
        let result = self.out.op(op, signature.result, &operands);
        match site.result {
            Some(ty) => self.ty(ty).and_then(|ty| self.coerce(result, ty)),
            None => Ok(result),
        }
    }

    pub(super) fn argument_attributes(&self, site: Site<'_>, index: u32) -> AttributeSet<'a> {
        self.scope
            .module
            .attributes
            .at(site.call.attributes, Place::Parameter(index))
    }

    /// The type of a call's result, `void` included.
    pub(super) fn result_type(&mut self, site: Site<'_>) -> Result<Ty> {
        match site.result {
            Some(ty) => self.ty(ty),
            None => Ok(self.out.void()),
        }
    }

    /// The values of the first `N` arguments.
    pub(super) fn arguments<const N: usize>(&mut self, site: Site<'_>) -> Result<[Val; N]> {
        let values = site
            .first::<N>()?
            .into_iter()
            .map(|argument| self.value(argument));
        let values = values.collect::<Result<smallvec::SmallVec<[Val; 4]>>>()?;
        Ok(std::array::from_fn(|index| values[index]))
    }

    /// An argument that SPIR-V wants as a literal.
    pub(super) fn literal(&self, argument: ValueId) -> Result<u32> {
        let literal = self.scope.integer(argument).map(|value| value as u32);
        literal.ok_or_else(|| unsupported("a builtin with a variable where it needs a constant"))
    }
}
