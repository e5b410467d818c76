//! What a SPIR-V module means, without its ids, its orders and the types that its pointers point
//! to.

use super::binary::{self, Instruction, string};
use super::debug;
use super::graph::{Code, Counts};
use spirv::{Capability, Decoration, ExecutionMode, MemoryAccess, Op, OpenclStd100Op};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub const ALIAS_LISTS: u32 =
    MemoryAccess::ALIAS_SCOPE_INTEL_MASK.bits() | MemoryAccess::NO_ALIAS_INTEL_MASK.bits();

pub struct Meaning {
    /// Capabilities, extensions, execution modes, variables and the signatures of functions.
    pub facts: Counts,
    pub functions: BTreeMap<String, Code>,
}

/// What one side has more of than the other.
pub fn differences(theirs: &Counts, ours: &Counts) -> BTreeSet<String> {
    let more = |side: &str, these: &Counts, those: &Counts| {
        let surplus = these
            .iter()
            .filter(|&(what, count)| those.get(what).is_none_or(|other| other < count));
        Vec::from_iter(surplus.map(|(what, _)| format!("{side} {what}")))
    };
    more("stock", theirs, ours)
        .into_iter()
        .chain(more("ours", ours, theirs))
        .collect()
}

#[derive(Default)]
pub(super) struct Module<'a> {
    pub definitions: HashMap<u32, Instruction<'a>>,
    names: HashMap<u32, String>,
    pub decorations: HashMap<u32, BTreeSet<String>>,
    /// The calls that have alias lists.
    pub aliased: HashSet<u32>,
    pub used_variables: HashSet<u32>,
    /// The hashes of the values that have been met in the function at hand.
    pub known: HashMap<u32, u64>,
    pub counted: HashSet<u64>,
    pub code: Code,
}

impl Meaning {
    pub fn of(bytes: &[u8]) -> Self {
        let words = binary::words(bytes);
        let mut all = binary::instructions(&words);
        let mut debug = debug::take(&mut all);
        let has_debug = !debug.is_empty();
        let mut module = Module::default();
        for &instruction in &all {
            module.note(instruction);
        }
        let mut meaning = Self {
            facts: Counts::new(),
            functions: BTreeMap::new(),
        };
        let head = Vec::from_iter(
            all.iter()
                .take_while(|instruction| instruction.op() != Op::Function),
        );

        // The stock translator makes each kernel a function, and an entry point of the same name
        // that calls it.
        for function in
            all[head.len()..].split_inclusive(|instruction| instruction.op() == Op::FunctionEnd)
        {
            let name = module.name(function[0].result);
            if !meaning.functions.contains_key(&name) {
                meaning.facts.insert(format!("function {name}"), 1);
                let mut code = module.function(function);
                for remark in debug.remove(&function[0].result).unwrap_or_default() {
                    code.remarks.insert(remark, 1);
                }
                meaning.functions.insert(name, code);
            }
        }

        // Backwards, so that a variable's users are met before it.
        let facts = Vec::from_iter(
            head.iter()
                .rev()
                .filter_map(|instruction| module.fact(instruction)),
        );
        meaning
            .facts
            .extend(facts.into_iter().map(|fact| (fact, 1)));
        // The stock translator declares the types of values that only debug records mention.
        if has_debug {
            for capability in ["GenericPointer", "Int8", "Int64"] {
                meaning.facts.remove(&format!("capability {capability}"));
            }
        }
        meaning
    }
}

impl<'a> Module<'a> {
    fn note(&mut self, instruction: Instruction<'a>) {
        match (instruction.op(), instruction.operands) {
            (Op::Name, [id, text @ ..]) | (Op::EntryPoint, [_, id, text @ ..]) => {
                _ = self.names.insert(*id, string(text).0)
            }
            (Op::Decorate | Op::DecorateId, [id, kind, rest @ ..]) => {
                let text = match Decoration::from_u32(*kind) {
                    Some(Decoration::LinkageAttributes) => format!("Linkage{:?}", string(rest).1),
                    Some(Decoration::AliasScopeINTEL | Decoration::NoAliasINTEL) => {
                        self.aliased.insert(*id);
                        return;
                    }
                    Some(kind) => format!("{kind:?}{rest:?}"),
                    None => format!("{kind}{rest:?}"),
                };
                self.decorations.entry(*id).or_default().insert(text);
            }
            _ => _ = self.definitions.insert(instruction.result, instruction),
        }
    }

    pub(super) fn name(&self, id: u32) -> String {
        self.names.get(&id).cloned().unwrap_or_default()
    }

    pub(super) fn decorations(&self, id: u32) -> String {
        self.decorations
            .get(&id)
            .into_iter()
            .flatten()
            .map(|decoration| format!(" {decoration}"))
            .collect()
    }

    fn fact(&mut self, instruction: &Instruction<'a>) -> Option<String> {
        Some(match (instruction.op(), instruction.operands) {
            (Op::Capability, &[number]) => {
                format!(
                    "capability {}",
                    Capability::from_u32(number)
                        .map_or(number.to_string(), |known| format!("{known:?}"))
                )
            }
            (Op::Extension, text) => format!("extension {}", string(text).0),
            (Op::EntryPoint, [_, id, ..]) => format!("kernel {}", self.name(*id)),
            (Op::ExecutionMode, [id, mode, rest @ ..]) => {
                format!(
                    "mode {:?}{rest:?} of {}",
                    ExecutionMode::from_u32(*mode)?,
                    self.name(*id)
                )
            }
            (Op::Variable, [_, initializer @ ..]) => {
                let id = instruction.result;
                if !self.used_variables.contains(&id) && !self.decorations(id).contains("Linkage") {
                    return None;
                }
                let contents = initializer
                    .first()
                    .filter(|value| !self.is_undefined(**value))
                    .map(|&value| self.value(value));
                format!(
                    "{} {} = {contents:?}",
                    self.label(instruction),
                    self.name(instruction.result)
                )
            }
            _ => return None,
        })
    }

    pub(super) fn ty(&self, id: u32) -> String {
        let ty = self.definitions[&id];
        match (ty.op(), ty.operands) {
            (Op::TypePointer, [class, _]) => format!("p{class}"),
            (Op::TypeInt, [bits, _]) => format!("i{bits}"),
            (Op::TypeFloat, [bits, ..]) => format!("f{bits}"),
            (Op::TypeVector, &[element, lanes]) => format!("<{lanes}x{}>", self.ty(element)),
            (Op::Constant, [number, ..]) => number.to_string(),
            (Op::ConstantNull, _) => "0".into(),
            _ => {
                let part = |(index, &operand): (usize, &u32)| {
                    if ty.is_literal(index) {
                        operand.to_string()
                    } else {
                        self.ty(operand)
                    }
                };
                let parts = Vec::from_iter(ty.operands.iter().enumerate().map(part));
                format!(
                    "{}({}){}",
                    ty.name().trim_start_matches("Type"),
                    parts.join(","),
                    self.decorations(id)
                )
            }
        }
    }

    fn pointee(&self, pointer_type: u32) -> String {
        self.ty(self.definitions[&pointer_type].operands[1])
    }

    /// An instruction without the operands that are ids.
    pub(super) fn label(&self, instruction: &Instruction<'a>) -> String {
        let Instruction {
            ty,
            result,
            operands,
            ..
        } = *instruction;
        let literals = operands
            .iter()
            .enumerate()
            .filter(|&(index, _)| instruction.is_literal(index));
        let mut literals = Vec::from_iter(literals.map(|(_, &literal)| literal));
        let detail = match instruction.op() {
            Op::ExtInst => format!(
                "{:?}",
                OpenclStd100Op::from_u32(std::mem::take(&mut literals)[1]).unwrap()
            ),
            Op::FunctionCall => self.name(operands[0]),
            Op::Variable => self.pointee(ty),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.pointee(self.definitions[&operands[0]].ty)
            }
            Op::FunctionParameter
                if ["[2]", "[3]"]
                    .iter()
                    .any(|kind| self.decorations(result).contains(&format!("Attr{kind}"))) =>
            {
                self.pointee(ty)
            }
            Op::Load | Op::Store | Op::CopyMemorySized => {
                // Alias lists are ids, and are only counted.
                let mask = literals.first().copied().unwrap_or(0);
                literals.resize(1 + usize::from(mask & MemoryAccess::ALIGNED.bits() != 0), 0);
                literals[0] &= !ALIAS_LISTS;
                String::new()
            }
            // The size says nothing that the variable's type does not.
            Op::LifetimeStart | Op::LifetimeStop => {
                literals.clear();
                String::new()
            }
            _ => String::new(),
        };
        let ty = if ty == 0 { String::new() } else { self.ty(ty) };
        let name = if self.is_copy(instruction) {
            "copy".into()
        } else {
            instruction.name()
        };
        format!(
            "{name} {detail} {ty} {literals:?}{}",
            self.decorations(result)
        )
    }

    /// The operands that are ids.
    pub(super) fn ids(&self, instruction: &Instruction<'a>) -> Vec<u32> {
        let operands = instruction.operands;
        match instruction.op() {
            Op::Phi => Vec::new(),
            Op::Switch => [
                &operands[..2],
                &Vec::from_iter(self.cases(instruction).map(|case| case[case.len() - 1])),
            ]
            .concat(),
            // The last operand of these is a literal.
            Op::ExtInst if matches!(operands[1], 171 | 174 | 176 | 178 | 179 | 181) => {
                operands[2..operands.len() - 1].into()
            }
            _ => operands
                .iter()
                .enumerate()
                .filter(|&(index, _)| !instruction.is_literal(index))
                .map(|(_, &id)| id)
                .collect(),
        }
    }

    pub(super) fn cases(
        &self,
        switch: &Instruction<'a>,
    ) -> impl Iterator<Item = &'a [u32]> + use<'a> {
        let bits = self.definitions[&self.definitions[&switch.operands[0]].ty].operands[0];
        switch.operands[2..].chunks(bits.div_ceil(32) as usize + 1)
    }

    pub(super) fn is_undefined(&self, id: u32) -> bool {
        let constant = self.definitions[&id];
        constant.op() == Op::Undef
            || constant.op() == Op::ConstantComposite
                && constant
                    .operands
                    .iter()
                    .all(|&member| self.is_undefined(member))
    }

    pub(super) fn is_zero(&self, id: u32) -> bool {
        let constant = self.definitions[&id];
        match constant.op() {
            Op::ConstantNull | Op::ConstantFalse => true,
            Op::Constant => constant.operands.iter().all(|&word| word == 0),
            Op::ConstantComposite => constant.operands.iter().all(|&member| self.is_zero(member)),
            _ => false,
        }
    }

    /// Whether an instruction only gives a pointer another id.
    pub(super) fn is_copy(&self, instruction: &Instruction<'a>) -> bool {
        matches!(
            instruction.op(),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain
        ) && instruction.operands[1..]
            .iter()
            .all(|&index| self.is_zero(index))
    }
}
