//! Calls: to functions, through pointers, and to assembly. Those of intrinsics and builtins are
//! passed on from here.

use spirv::{Op, SourceLanguage};
use syclink_ir::{Body, Call, ConstantKind, InstructionId, Type};

use super::function::attributes_in_spirv;
use super::lowering::Lowering;
use super::site::Site;
use super::types::Signature;
use crate::builder::{Operands, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::{Identity, Word};
use crate::mangling;
use crate::subject::Target;
use crate::words::string_words;

/// Among the flags of inline assembly in bitcode.
const HAS_SIDE_EFFECTS: u8 = 1;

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
            self.call_with_metadata(call)?;
            return Ok(None);
        }

        if let Some(callee) = self.scope.global(call.callee) {
            let target = self.target(callee)?;
            if self.scope.module.globals[callee].is_function() || target.global.is_function() {
                return self.direct_call(target, site);
            }
        }
        if let Some((constant, table)) = self.scope.constant(call.callee)
            && let ConstantKind::InlineAssembly {
                text,
                constraints,
                flags,
                ..
            } = constant
        {
            let texts = [&table.bytes[text], &table.bytes[constraints]];
            let has_side_effects = flags & HAS_SIDE_EFFECTS != 0;
            return self.assembly_call(texts, has_side_effects, site).map(Some);
        }
        self.indirect_call(site).map(Some)
    }

    /// Whether some arguments are numbers of metadata nodes, which must not be taken for values.
    pub(super) fn passes_metadata(&self, call: Call) -> bool {
        let types = &self.scope.module.types;
        types
            .parameters(call.function_type)
            .iter()
            .any(|&parameter| matches!(types[parameter], Type::Metadata))
    }

    /// Only intrinsics take metadata. Those that are known are hints for LLVM's own passes.
    fn call_with_metadata(&self, call: Call) -> Result<()> {
        match self.scope.global_name(call.callee).ok_or_else(ill_formed)? {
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
            let is_mangled = !signature.is_empty();
            if is_mangled && self.is_open_cl_c() {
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

    /// Whether the module was compiled from OpenCL C, whose builtins are overloaded functions.
    fn is_open_cl_c(&self) -> bool {
        if let Some([language, _version]) = self.out.summary.source
            && language != SourceLanguage::OpenCL_C as u32
        {
            return false;
        }
        !self.scope.metadata.named("opencl.ocl.version").is_empty()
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
                let operands = words![index, attribute as u32];
                self.out
                    .decorate_by_number(result, ARGUMENT_ATTRIBUTE, &operands);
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
        let mut operands = Operands::from_slice(&words![signature.ty, target]);
        for text in texts {
            operands.extend(string_words(text).map(Word::from));
        }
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
            Some(ty) => {
                let ty = self.ty(ty)?;
                self.coerce(result, ty)
            }
            None => Ok(result),
        }
    }
}
