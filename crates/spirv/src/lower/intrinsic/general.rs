//! The intrinsics for memory and for hints.

use spirv::{Op, StorageClass};
use syclink_ir::{self as ir, AttributeKind, Body, ConstantKind, GlobalKind, ValueId};

use crate::builder::{Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::lower::block_copy::Bytes;
use crate::lower::lowering::Lowering;
use crate::lower::site::Site;

/// The name of an intrinsic without the types that it is overloaded for, such as `.v4f32` or `.p1`.
fn without_types(mut name: &str) -> &str {
    let is_type = |part: &str| {
        let is_sized = |prefix| {
            part.strip_prefix(prefix)
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        ["i", "f", "p", "v", "bf"].into_iter().any(is_sized)
    };
    while let Some((stem, last)) = name.rsplit_once('.')
        && is_type(last)
    {
        name = stem;
    }
    name
}

impl<'a> Lowering<'_, 'a> {
    /// Translates a call of `llvm.<full_name>`.
    pub fn intrinsic(&mut self, full_name: &str, site: Site<'a>) -> Result<Option<Val>> {
        let name = without_types(full_name);
        match name {
            "lifetime.start" => self.lifetime(Op::LifetimeStart, site)?,
            "lifetime.end" => self.lifetime(Op::LifetimeStop, site)?,
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.block_operation(name, site)?
            }
            "assume" => {
                let [condition] = site.first()?;
                // A constant condition only carries operand bundles.
                if self.scope.integer(condition).is_none()
                    && self.use_if_allowed(Feature::ExpectAssume)
                {
                    let condition = self.value(condition)?;
                    self.out.statement(Op::AssumeTrueKHR, &words![condition]);
                }
            }
            "stackrestore" => {
                self.out.need(Feature::VariableLengthArrays);
                let state = self.stored_value(site.argument(0)?)?;
                self.out.statement(Op::RestoreMemoryINTEL, &words![state]);
            }
            "masked.scatter" => {
                let (alignment, [values, pointers, mask]) = self.masked_access(site, 1)?;
                let values = self.value(values)?;
                let pointers = self.pointer_to(pointers, self.out.scalar(values.ty))?;
                let operands = words![values, pointers, alignment, self.value(mask)?];
                self.out.statement(Op::MaskedScatterINTEL, &operands);
            }
            // SPIR-V cannot stop a kernel, so a trap does nothing, as with the stock translator.
            "invariant.end"
            | "sideeffect"
            | "donothing"
            | "fake.use"
            | "prefetch"
            | "var.annotation"
            | "trap"
            | "debugtrap"
            | "ubsantrap"
            | "instrprof.increment"
            | "instrprof.increment.step"
            | "instrprof.value.profile" => {}
            _ => {
                let value = self.intrinsic_value(name, site)?;
                return value
                    .map(Some)
                    .ok_or_else(|| unsupported(format!("the intrinsic llvm.{full_name}")));
            }
        }
        Ok(None)
    }

    /// The result of an intrinsic, or `None` if it is unknown.
    fn intrinsic_value(&mut self, name: &str, site: Site<'a>) -> Result<Option<Val>> {
        let ty = self.result_type(site)?;
        Ok(Some(match name {
            "expect" | "expect.with.probability" if self.use_if_allowed(Feature::ExpectAssume) => {
                let [value, expected] = self.arguments(site)?;
                self.out.binary(Op::ExpectKHR, value, expected)
            }
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "ssa.copy" => self.arguments::<1>(site)?[0],
            "ptr.annotation" => {
                let [pointer, text] = site.first()?;
                let text = self
                    .constant_string(text)
                    .ok_or_else(|| unsupported("an annotation that is not a string"))?;
                let pointer = self.value(pointer)?;
                self.annotate(pointer, text)?
            }
            "invariant.start" | "is.constant" => self.out.zero(ty),
            // The size is unknown. The second argument says whether that is 0 or the largest
            // number.
            "objectsize" if self.literal(site.argument(1)?)? == 0 => self.out.all_ones(ty),
            "objectsize" => self.out.zero(ty),
            "stacksave" => {
                self.out.need(Feature::VariableLengthArrays);
                self.out.op(Op::SaveMemoryINTEL, ty, &[])
            }
            "ptrmask" => {
                let [pointer, mask] = self.arguments(site)?;
                let address = self.address_as_integer(pointer);
                let address = self.out.binary(Op::BitwiseAnd, address, mask);
                self.out.op(Op::ConvertUToPtr, pointer.ty, &words![address])
            }
            "masked.gather" => {
                let (alignment, [pointers, mask, otherwise]) = self.masked_access(site, 0)?;
                let pointers = self.pointer_to(pointers, self.out.scalar(ty))?;
                let operands = words![
                    pointers,
                    alignment,
                    self.value(mask)?,
                    self.value(otherwise)?
                ];
                self.out.op(Op::MaskedGatherINTEL, ty, &operands)
            }
            _ => match self.float_intrinsic(name, site, ty)? {
                Some(value) => value,
                None => return self.integer_intrinsic(name, site, ty),
            },
        }))
    }

    /// The alignment of a gather or a scatter, and its other arguments. Before LLVM 22 the
    /// alignment is an argument that follows the pointers. Since then it is their attribute.
    fn masked_access(&self, site: Site<'a>, pointers: usize) -> Result<(u32, [ValueId; 3])> {
        let mut arguments = site.arguments.to_vec();
        let alignment = match arguments.len() {
            4 => self.literal(arguments.remove(pointers + 1))?,
            _ => {
                let stated = self
                    .argument_attributes(site, pointers as u32)
                    .integer(AttributeKind::ALIGNMENT);
                stated
                    .and_then(|bytes| u32::try_from(bytes).ok())
                    .unwrap_or(1)
            }
        };
        Ok((alignment, arguments.try_into().map_err(|_| ill_formed())?))
    }

    /// A variable without marks lives as long as its function, so it is safe to drop them all, but
    /// not just some.
    fn lifetime(&mut self, op: Op, site: Site<'a>) -> Result<()> {
        let body = self.scope.body.ok_or_else(ill_formed)?;
        if self.flow.keeps_lifetimes.is_none() {
            self.flow.keeps_lifetimes = Some(self.all_marks_name_variables(body));
        }
        if self.flow.keeps_lifetimes == Some(true)
            && let Some(variable) = self.marked_variable(body, site.arguments)
        {
            let pointer = self.value(variable)?;
            if self.pointer_parts(pointer.ty)?.0 == StorageClass::Function {
                self.out.statement(op, &words![pointer, 0]);
            }
        }
        Ok(())
    }

    /// Before LLVM 22, a mark could reach its variable through a `select`, a phi or an offset.
    fn all_marks_name_variables(&self, body: &Body<'_>) -> bool {
        for instruction in body.instructions.iter() {
            let ir::Op::Call(call) = instruction.op else {
                continue;
            };
            let callee = self.scope.global_name(call.callee).unwrap_or_default();
            if !callee.starts_with("llvm.lifetime.") {
                continue;
            }
            let arguments = &body.operands[call.arguments];
            if self.passes_metadata(call) || self.marked_variable(body, arguments).is_none() {
                return false;
            }
        }
        true
    }

    /// The `alloca` that the arguments of a mark name. The pointer comes last, after a size that
    /// newer LLVM leaves out.
    fn marked_variable(&self, body: &Body<'_>, arguments: &[ValueId]) -> Option<ValueId> {
        let pointer = self.scope.strip_casts(*arguments.last()?);
        match body.instructions[self.scope.definition(pointer)?].op {
            ir::Op::Alloca { .. } => Some(pointer),
            _ => None,
        }
    }

    fn block_operation(&mut self, name: &str, site: Site<'a>) -> Result<()> {
        let [_, second, size, volatile] = site.first()?;
        let known_size = self.scope.integer(size);
        let volatile = self.literal(volatile)? != 0;
        if known_size == Some(0) {
            return Ok(());
        }
        let size = self.value(size)?;
        let to = self.bytes(site, 0, volatile)?;
        if name.starts_with("memset") {
            return self.fill(to, second, size, known_size);
        }
        let from = self.bytes(site, 1, volatile)?;
        if name == "memmove" {
            return self.move_bytes(to, from, size, known_size);
        }
        self.copy(to, from, size);
        Ok(())
    }

    fn bytes(&mut self, site: Site<'a>, index: u32, volatile: bool) -> Result<Bytes> {
        let byte = self.out.int(8);
        let alignment = self
            .argument_attributes(site, index)
            .integer(AttributeKind::ALIGNMENT)
            .unwrap_or(1);
        Ok(Bytes {
            pointer: self.pointer_to(site.arguments[index as usize], byte)?,
            alignment,
            volatile,
        })
    }

    fn constant_string(&self, pointer: ValueId) -> Option<&'a [u8]> {
        let global = self.scope.global(self.scope.strip_casts(pointer))?;
        let GlobalKind::Variable { initializer, .. } = self.scope.module.globals[global].kind
        else {
            return None;
        };
        let (constant, table) = self.scope.constant(initializer?)?;
        match constant {
            ConstantKind::Bytes(bytes) => table.bytes[bytes].strip_suffix(b"\0"),
            ConstantKind::Zero => Some(b""),
            _ => None,
        }
    }
}
