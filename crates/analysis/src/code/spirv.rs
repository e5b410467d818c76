//! Reads the functions and variables of a SPIR-V module into listings.

mod detours;
mod function;
mod operations;
mod types;
mod values;
mod variable;

use super::listing::{DefinitionId, Listing, Reader, Unreadable};
pub(super) use operations::expanded_intrinsic;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, ExecutionMode, LinkageType, Op};
use std::collections::BTreeSet;
use std::ops::Range;
use syclink_formats::Malformed;
use syclink_formats::names::without_unique_prefix;
use syclink_formats::spirv::{SpirvInstruction, SpirvModule};
use types::Types;
use values::ListingBuilder;

/// The number that `HostAccessINTEL` had before Khronos published it. DPC++ still writes it.
const PREVIEW_HOST_ACCESS: u32 = 6147;

/// What each `SpecId` stands for. Each linker numbers the specialization constants in its own way.
pub(super) type ConstantNames = FxHashMap<u32, String>;

pub(super) struct SpirvReader {
    module: SpirvModule,
    types: Types,
    definitions: Vec<Definition>,
    definition_of: FxHashMap<u32, DefinitionId>,
    entries: FxHashMap<String, DefinitionId>,
    annotations: Annotations,
}

struct Definition {
    id: u32,
    /// By their positions in the module.
    instructions: Range<usize>,
    /// The execution modes of a kernel.
    modes: Vec<String>,
}

/// What the head of a module says about its ids.
#[derive(Default)]
struct Annotations {
    names: FxHashMap<u32, String>,
    /// Sorted, with spaces between them.
    decorations: FxHashMap<u32, String>,
    imports: FxHashSet<u32>,
    exports: FxHashSet<u32>,
    /// The calls that have alias lists.
    aliased: FxHashSet<u32>,
    /// The name of each set of extended instructions.
    sets: FxHashMap<u32, String>,
    kernels: Vec<(String, u32)>,
    modes: FxHashMap<u32, Vec<String>>,
    has_native_constants: bool,
}

impl SpirvReader {
    pub fn new(bytes: &[u8], constants: &ConstantNames) -> Result<Self, Malformed> {
        let module = SpirvModule::read(bytes)?;
        let annotations = Annotations::read(&module, constants);
        let definitions = definitions(&module)?;
        let numbered = definitions.iter().enumerate();
        let definition_of = numbered
            .map(|(number, definition)| (definition.id, DefinitionId(number)))
            .collect();
        let mut reader = Self {
            types: Types::read(&module, &annotations),
            module,
            definitions,
            definition_of,
            entries: FxHashMap::default(),
            annotations,
        };
        reader.find_entries();
        Ok(reader)
    }

    fn find_entries(&mut self) {
        for id in &self.annotations.exports {
            if let Some(&definition) = self.definition_of.get(id) {
                self.entries.insert(self.name(*id).into(), definition);
            }
        }
        for (name, id) in &self.annotations.kernels {
            let Some(&entry) = self.definition_of.get(id) else {
                continue;
            };
            let kernel = self.wrapped_by(entry, name).unwrap_or(entry);
            self.definitions[kernel.0].modes =
                self.annotations.modes.remove(id).unwrap_or_default();
            self.entries.insert(name.clone(), kernel);
        }
    }

    /// The stock translator makes each kernel a function, and an entry point of the same name that
    /// only calls it.
    fn wrapped_by(&self, entry: DefinitionId, name: &str) -> Option<DefinitionId> {
        let mut parameters = Vec::new();
        let mut callee = None;
        for instruction in self.code(entry) {
            match (instruction.op(), instruction.operands) {
                (Op::Function | Op::Label, _) => {}
                (Op::FunctionParameter, _) => parameters.push(instruction.result),
                (Op::FunctionCall, [function, arguments @ ..])
                    if callee.is_none()
                        && arguments == parameters
                        && self.name(*function) == name =>
                {
                    callee = Some(function);
                }
                (Op::Return, _) => return self.definition_of.get(callee?).copied(),
                _ => return None,
            }
        }
        None
    }

    /// The instructions of a definition, without debug information.
    fn code(&self, definition: DefinitionId) -> impl Iterator<Item = SpirvInstruction<'_>> {
        let is_code =
            |instruction: &SpirvInstruction<'_>| match (instruction.op(), instruction.operands) {
                (Op::Line | Op::NoLine | Op::FunctionEnd, _) => false,
                (Op::ExtInst, [set, ..]) => !self.set_name(*set).contains("DebugInfo"),
                _ => true,
            };
        let positions = self.definitions[definition.0].instructions.clone();
        positions
            .map(|position| self.module.instruction(position))
            .filter(is_code)
    }

    fn name(&self, id: u32) -> &str {
        self.annotations.names.get(&id).map_or("", String::as_str)
    }

    fn set_name(&self, id: u32) -> &str {
        self.annotations.sets.get(&id).map_or("", String::as_str)
    }

    fn decorations(&self, id: u32) -> &str {
        self.annotations.decorations(id)
    }
}

impl Reader for SpirvReader {
    fn names(&self) -> Vec<&str> {
        let definitions = self.definitions.iter();
        definitions
            .map(|definition| self.name(definition.id))
            .collect()
    }

    fn entry(&self, name: &str) -> Option<DefinitionId> {
        self.entries.get(name).copied()
    }

    fn has_native_constants(&self) -> bool {
        self.annotations.has_native_constants
    }

    fn listing(&self, definition: DefinitionId) -> Result<Listing, Unreadable> {
        let code = Vec::from_iter(self.code(definition));
        let mut builder = ListingBuilder::new(self);
        match code[0].op() {
            Op::Function => builder.function(&code)?,
            _ => builder.variable(code[0])?,
        }
        let mut listing = builder.listing;
        for mode in &self.definitions[definition.0].modes {
            listing.remark(mode.clone());
        }
        listing.size += code
            .iter()
            .map(|instruction| instruction.bytes() as u64)
            .sum::<u64>();
        Ok(listing)
    }
}

impl Annotations {
    fn read(module: &SpirvModule, constants: &ConstantNames) -> Self {
        let mut annotations = Self::default();
        let mut decorations: FxHashMap<u32, BTreeSet<String>> = FxHashMap::default();
        let is_head = |instruction: &SpirvInstruction<'_>| instruction.op() != Op::Function;
        for instruction in module.instructions().take_while(is_head) {
            match (instruction.op(), instruction.operands) {
                (Op::ExtInstImport, _) => {
                    annotations
                        .sets
                        .insert(instruction.result, instruction.text(0).0);
                }
                (Op::EntryPoint, &[_, id, ..]) => {
                    let (name, _) = instruction.text(2);
                    annotations.names.insert(id, name.clone());
                    annotations.kernels.push((name, id));
                }
                (Op::ExecutionMode | Op::ExecutionModeId, &[id, mode, ref rest @ ..]) => {
                    let rest = parameters(instruction, rest, module);
                    let text = match ExecutionMode::from_u32(mode) {
                        Some(mode) => format!("mode {mode:?}{rest:?}"),
                        None => format!("mode {mode}{rest:?}"),
                    };
                    annotations.modes.entry(id).or_default().push(text);
                }
                (Op::Name, &[id, ..]) => {
                    annotations
                        .names
                        .entry(id)
                        .or_insert_with(|| instruction.text(1).0);
                }
                (Op::Decorate | Op::DecorateId | Op::DecorateString, &[id, ..]) => {
                    if let Some(text) = annotations.decorate(instruction, module, constants) {
                        decorations.entry(id).or_default().insert(text);
                    }
                }
                _ => {}
            }
        }
        for (id, texts) in decorations {
            annotations
                .decorations
                .insert(id, Vec::from_iter(texts).join(" "));
        }
        annotations
    }

    /// The text of a decoration. `None` for those that are noted in another way.
    fn decorate(
        &mut self,
        instruction: SpirvInstruction<'_>,
        module: &SpirvModule,
        constants: &ConstantNames,
    ) -> Option<String> {
        let &[id, number, ref rest @ ..] = instruction.operands else {
            return None;
        };
        let kind = match number {
            PREVIEW_HOST_ACCESS => Some(Decoration::HostAccessINTEL),
            _ => Decoration::from_u32(number),
        };
        self.has_native_constants |= kind == Some(Decoration::SpecId);
        Some(match (kind, rest) {
            (Some(Decoration::LinkageAttributes), [.., linkage]) => {
                self.names.insert(id, instruction.text(2).0);
                if *linkage == LinkageType::Import as u32 {
                    self.imports.insert(id);
                } else {
                    self.exports.insert(id);
                }
                return None;
            }
            (Some(Decoration::AliasScopeINTEL | Decoration::NoAliasINTEL), _) => {
                self.aliased.insert(id);
                return None;
            }
            (Some(Decoration::SpecId), [number]) if constants.contains_key(number) => {
                format!("SpecId[{}]", constants[number])
            }
            (Some(Decoration::HostAccessINTEL), [access, ..]) => {
                let (name, _) = instruction.text(3);
                format!("HostAccess[{access}, {}]", without_unique_prefix(&name))
            }
            (Some(Decoration::BuiltIn), &[number]) => match BuiltIn::from_u32(number) {
                Some(built_in) => format!("BuiltIn[{built_in:?}]"),
                None => format!("BuiltIn[{number}]"),
            },
            (Some(kind), []) => format!("{kind:?}"),
            (Some(kind), _) => format!("{kind:?}{:?}", parameters(instruction, rest, module)),
            (None, _) => format!("Decoration{number}{rest:?}"),
        })
    }

    fn decorations(&self, id: u32) -> &str {
        self.decorations.get(&id).map_or("", String::as_str)
    }
}

/// The parameters of a decoration or of an execution mode, with numbers in place of constants' ids.
fn parameters(instruction: SpirvInstruction<'_>, words: &[u32], module: &SpirvModule) -> Vec<u32> {
    if !matches!(instruction.op(), Op::DecorateId | Op::ExecutionModeId) {
        return words.into();
    }
    let constants = words.iter().filter_map(|&id| module.definition(id));
    constants
        .flat_map(|constant| constant.operands)
        .copied()
        .collect()
}

/// The functions, and the variables outside of them.
fn definitions(module: &SpirvModule) -> Result<Vec<Definition>, Malformed> {
    let mut definitions = Vec::new();
    let mut open = None;
    for (position, instruction) in module.instructions().enumerate() {
        let (start, first) = match (instruction.op(), open) {
            (Op::Function, None) => {
                open = Some((position, instruction));
                continue;
            }
            (Op::Variable, None) => (position, instruction),
            (Op::FunctionEnd, Some(function)) => function,
            _ => continue,
        };
        open = None;
        definitions.push(Definition {
            id: first.result,
            instructions: start..position + 1,
            modes: Vec::new(),
        });
    }
    match open {
        Some((_, function)) => Err(function.expected("a function that has an end")),
        None => Ok(definitions),
    }
}
