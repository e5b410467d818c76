//! The outline of a SPIR-V module: what it offers and needs, and what its kernels take and reach.

use super::instructions::{FORMAT, WORD_SIZE, for_each_instruction};
use super::parameters::{DeclaredTypes, Parameter};
use crate::error::Malformed;
use crate::region::FileRegion;
use ::spirv::{Decoration, LinkageType, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

/// A module, as far as it can be read without its grammar.
#[derive(Debug, Default)]
pub struct SpirvOutline<'a> {
    /// The name and the function of each entry point.
    pub kernels: Vec<(&'a str, FunctionId)>,
    /// The functions that it offers to other modules, kernels apart.
    pub exports: Vec<&'a str>,
    /// The functions that it calls and does not define.
    pub imports: Vec<&'a str>,
    /// The variables that it uses and does not define, built-in ones apart.
    pub imported_variables: Vec<&'a str>,
    functions: FxHashMap<u32, FunctionOutline>,
}

/// A function of one [`SpirvOutline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionId(u32);

#[derive(Debug, Default)]
struct FunctionOutline {
    bytes: usize,
    callees: Vec<u32>,
    parameters: Vec<Parameter>,
}

impl<'a> SpirvOutline<'a> {
    /// Reads a module in little-endian order.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut outline = Self::default();
        let mut types = DeclaredTypes::default();
        let mut linkages = FxHashMap::default();
        let mut current = None;
        for_each_instruction(bytes, |instruction| {
            let op = Op::from_u32(instruction.opcode);
            match (op, instruction.operands, &mut current) {
                (Some(Op::EntryPoint), &[_, function, ..], _) => {
                    outline
                        .kernels
                        .push((instruction.text(2)?, FunctionId(function)));
                }
                (Some(Op::Decorate), &[id, kind, .., linkage], _)
                    if kind == Decoration::LinkageAttributes as u32 =>
                {
                    linkages.insert(id, (instruction.text(2)?, linkage));
                }
                (Some(Op::Variable), &[_, id, class, ..], None) => {
                    if let Some(&(name, linkage)) = linkages.get(&id)
                        && linkage == LinkageType::Import as u32
                        && class != StorageClass::Input as u32
                    {
                        outline.imported_variables.push(name);
                    }
                }
                (Some(Op::Function), &[_, id, ..], _) => {
                    current = Some((id, FunctionOutline::default()))
                }
                (Some(op), operands, None) => types.read(op, operands),
                (Some(Op::FunctionParameter), &[ty, id], Some((_, function))) => {
                    function.parameters.push(types.parameter(ty, id));
                }
                (Some(Op::FunctionCall), &[_, _, callee, ..], Some((_, function))) => {
                    function.callees.push(callee);
                }
                _ => {}
            }
            if let Some((_, function)) = &mut current {
                function.bytes += WORD_SIZE * (1 + instruction.operands.len());
            }
            if op == Some(Op::FunctionEnd)
                && let Some((id, function)) = current.take()
            {
                match linkages.get(&id) {
                    Some(&(name, linkage)) if linkage == LinkageType::Import as u32 => {
                        outline.imports.push(name);
                    }
                    Some(&(name, _)) => outline.exports.push(name),
                    None => {}
                }
                outline.functions.insert(id, function);
            }
            Ok(())
        })?;

        let lacks_kernel = outline
            .kernels
            .iter()
            .any(|(_, id)| !outline.functions.contains_key(&id.0));
        if current.is_some() || lacks_kernel {
            let module = FileRegion::new(FORMAT, bytes);
            return Err(module.expected(bytes.len() as u64, "the rest of a function"));
        }
        // The stock translator makes each kernel an exported function too.
        let kernels: FxHashSet<_> = outline.kernels.iter().map(|&(name, _)| name).collect();
        outline.exports.retain(|name| !kernels.contains(name));
        Ok(outline)
    }

    /// What a kernel takes, after the compiler has removed what it does not use.
    pub fn parameters(&self, kernel: FunctionId) -> &[Parameter] {
        self.functions
            .get(&kernel.0)
            .map_or(&[], |function| &function.parameters)
    }

    /// The size of a kernel and of all the functions that it reaches.
    pub fn reached_bytes(&self, kernel: FunctionId) -> usize {
        let mut bytes = 0;
        let mut pending = vec![kernel.0];
        let mut seen = FxHashSet::from_iter([kernel.0]);
        while let Some(id) = pending.pop() {
            let Some(function) = self.functions.get(&id) else {
                continue;
            };
            bytes += function.bytes;
            for &callee in &function.callees {
                if seen.insert(callee) {
                    pending.push(callee);
                }
            }
        }
        bytes
    }
}
