//! What a SPIR-V module means, without its ids, its orders and the types that its pointers point to.
//!
//! Blocks are numbered by a walk from the entry. An instruction that has effects, or is a phi, is known by its place.
//! Any other is known by a hash of its operation and operands, so it does not matter where or how often it is written.
//! Two functions with equal lists of placed instructions compute the same.

use super::binary::{self, Instruction, string};
use super::debug;
use super::edges::Edges;
use spirv::{Capability, Decoration, ExecutionMode, MemoryAccess, Op, OpenclStd100Op};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

const ALIAS_LISTS: u32 = MemoryAccess::ALIAS_SCOPE_INTEL_MASK.bits() | MemoryAccess::NO_ALIAS_INTEL_MASK.bits();

/// How often each thing occurs.
pub type Counts = BTreeMap<String, usize>;

pub struct Meaning {
    /// Capabilities, extensions, execution modes, variables and the signatures of functions.
    pub facts: Counts,
    pub functions: BTreeMap<String, Code>,
}

#[derive(Default)]
pub struct Code {
    pub flow: Vec<u64>,
    /// Each operation with its type, literals and decorations, but without its operands.
    pub operations: Counts,
}

/// What one side has more of than the other.
pub fn differences(theirs: &Counts, ours: &Counts) -> BTreeSet<String> {
    let more = |side: &str, these: &Counts, those: &Counts| {
        let surplus = these.iter().filter(|&(what, count)| those.get(what).is_none_or(|other| other < count));
        Vec::from_iter(surplus.map(|(what, _)| format!("{side} {what}")))
    };
    more("stock", theirs, ours).into_iter().chain(more("ours", ours, theirs)).collect()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Default)]
struct Module<'a> {
    definitions: HashMap<u32, Instruction<'a>>,
    names: HashMap<u32, String>,
    decorations: HashMap<u32, BTreeSet<String>>,
    /// The calls that have alias lists.
    aliased: HashSet<u32>,
    used_variables: HashSet<u32>,
    /// The hashes of the values that have been met in the function at hand.
    known: HashMap<u32, u64>,
    counted: HashSet<u64>,
    code: Code,
}

impl Meaning {
    pub fn of(bytes: &[u8]) -> Self {
        let words = binary::words(bytes);
        let mut all = binary::instructions(&words);
        let mut debug = debug::take(&mut all);
        let has_debug = !debug.is_empty();
        let mut module = Module::default();
        all.iter().for_each(|&instruction| module.note(instruction));
        let mut meaning = Self { facts: Counts::new(), functions: BTreeMap::new() };
        let head = Vec::from_iter(all.iter().take_while(|instruction| instruction.op() != Op::Function));

        // The stock translator makes each kernel a function, and an entry point of the same name that calls it.
        for function in all[head.len()..].split_inclusive(|instruction| instruction.op() == Op::FunctionEnd) {
            let name = module.name(function[0].result);
            if !meaning.functions.contains_key(&name) {
                meaning.facts.insert(format!("function {name}"), 1);
                let mut code = module.function(function);
                code.operations.extend(debug.remove(&function[0].result).into_iter().flatten().map(|it| (it, 1)));
                meaning.functions.insert(name, code);
            }
        }

        // Backwards, so that a variable's users are met before it.
        let facts = Vec::from_iter(head.iter().rev().filter_map(|instruction| module.fact(instruction)));
        meaning.facts.extend(facts.into_iter().map(|fact| (fact, 1)));
        // The stock translator declares the types of values that only debug records mention.
        for capability in ["GenericPointer", "Int8", "Int64"].iter().filter(|_| has_debug) {
            meaning.facts.remove(&format!("capability {capability}"));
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

    fn name(&self, id: u32) -> String {
        self.names.get(&id).cloned().unwrap_or_default()
    }

    fn decorations(&self, id: u32) -> String {
        self.decorations.get(&id).into_iter().flatten().map(|decoration| format!(" {decoration}")).collect()
    }

    fn fact(&mut self, instruction: &Instruction<'a>) -> Option<String> {
        Some(match (instruction.op(), instruction.operands) {
            (Op::Capability, &[number]) => {
                format!(
                    "capability {}",
                    Capability::from_u32(number).map_or(number.to_string(), |it| format!("{it:?}"))
                )
            }
            (Op::Extension, text) => format!("extension {}", string(text).0),
            (Op::EntryPoint, [_, id, ..]) => format!("kernel {}", self.name(*id)),
            (Op::ExecutionMode, [id, mode, rest @ ..]) => {
                format!("mode {:?}{rest:?} of {}", ExecutionMode::from_u32(*mode)?, self.name(*id))
            }
            (Op::Variable, [_, initializer @ ..]) => {
                let id = instruction.result;
                (self.used_variables.contains(&id) || self.decorations(id).contains("Linkage")).then_some(())?;
                let contents = initializer.first().filter(|it| !self.is_undefined(**it)).map(|&it| self.value(it));
                format!("{} {} = {contents:?}", self.label(instruction), self.name(instruction.result))
            }
            _ => return None,
        })
    }

    fn ty(&self, id: u32) -> String {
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
                    if ty.is_literal(index) { operand.to_string() } else { self.ty(operand) }
                };
                let parts = Vec::from_iter(ty.operands.iter().enumerate().map(part));
                format!("{}({}){}", ty.name().trim_start_matches("Type"), parts.join(","), self.decorations(id))
            }
        }
    }

    fn pointee(&self, pointer_type: u32) -> String {
        self.ty(self.definitions[&pointer_type].operands[1])
    }

    /// An instruction without the operands that are ids.
    fn label(&self, instruction: &Instruction<'a>) -> String {
        let Instruction { ty, result, operands, .. } = *instruction;
        let literals = operands.iter().enumerate().filter(|&(index, _)| instruction.is_literal(index));
        let mut literals = Vec::from_iter(literals.map(|(_, &literal)| literal));
        let detail = match instruction.op() {
            Op::ExtInst => format!("{:?}", OpenclStd100Op::from_u32(std::mem::take(&mut literals)[1]).unwrap()),
            Op::FunctionCall => self.name(operands[0]),
            Op::Variable => self.pointee(ty),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.pointee(self.definitions[&operands[0]].ty),
            Op::FunctionParameter
                if ["[2]", "[3]"].iter().any(|it| self.decorations(result).contains(&format!("Attr{it}"))) =>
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
        let name = if self.is_copy(instruction) { "copy".into() } else { instruction.name() };
        format!("{name} {detail} {ty} {literals:?}{}", self.decorations(result))
    }

    /// The operands that are ids.
    fn ids(&self, instruction: &Instruction<'a>) -> Vec<u32> {
        let operands = instruction.operands;
        match instruction.op() {
            Op::Phi => Vec::new(),
            Op::Switch => {
                [&operands[..2], &Vec::from_iter(self.cases(instruction).map(|case| case[case.len() - 1]))].concat()
            }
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

    fn cases(&self, switch: &Instruction<'a>) -> impl Iterator<Item = &'a [u32]> + use<'a> {
        let bits = self.definitions[&self.definitions[&switch.operands[0]].ty].operands[0];
        switch.operands[2..].chunks(bits.div_ceil(32) as usize + 1)
    }

    fn is_undefined(&self, id: u32) -> bool {
        let constant = self.definitions[&id];
        constant.op() == Op::Undef
            || constant.op() == Op::ConstantComposite && constant.operands.iter().all(|&it| self.is_undefined(it))
    }

    fn is_zero(&self, id: u32) -> bool {
        let constant = self.definitions[&id];
        match constant.op() {
            Op::ConstantNull | Op::ConstantFalse => true,
            Op::Constant => constant.operands.iter().all(|&word| word == 0),
            Op::ConstantComposite => constant.operands.iter().all(|&member| self.is_zero(member)),
            _ => false,
        }
    }

    /// Whether an instruction only gives a pointer another id.
    fn is_copy(&self, instruction: &Instruction<'a>) -> bool {
        matches!(instruction.op(), Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
            && instruction.operands[1..].iter().all(|&index| self.is_zero(index))
    }

    fn value(&mut self, id: u32) -> u64 {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let mut instruction = self.definitions[&id];
        if let (Op::SpecConstantOp, [opcode, rest @ ..]) = (instruction.op(), instruction.operands) {
            (instruction.opcode, instruction.operands) = (*opcode, rest);
        }
        let value = match instruction.op() {
            _ if instruction.ty == 0 => hash(self.ty(id)),
            _ if self.is_zero(id) => hash(self.ty(instruction.ty)),
            Op::Bitcast if self.ty(instruction.ty) == self.ty(self.definitions[&instruction.operands[0]].ty) => {
                self.value(instruction.operands[0])
            }
            _ if self.is_copy(&instruction) && !self.decorations.contains_key(&id) => {
                self.value(instruction.operands[0])
            }
            _ if self.is_undefined(id) => hash(("undefined", self.ty(instruction.ty))),
            Op::Function => hash(self.name(id)),
            Op::Variable if instruction.operands[0] != spirv::StorageClass::Function as u32 => {
                self.used_variables.insert(id);
                hash(self.name(id))
            }
            Op::Constant | Op::ConstantTrue => hash(self.label(&instruction)),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                hash(Vec::from_iter(instruction.operands.iter().map(|&member| self.value(member))))
            }
            _ => self.operation(&instruction, 0),
        };
        self.known.insert(id, value);
        value
    }

    /// The hash of an instruction and its operands. It is counted unless an equal one was.
    fn operation(&mut self, instruction: &Instruction<'a>, place: u64) -> u64 {
        let label = self.label(instruction);
        let mut operands = Vec::from_iter(self.ids(instruction).into_iter().map(|id| self.value(id)));
        if instruction.op() == Op::Switch {
            operands.extend(self.cases(instruction).map(|case| hash(&case[..case.len() - 1])));
        }
        let mask = instruction.operands.get(usize::from(instruction.op() == Op::Store) + 1);
        if matches!(instruction.op(), Op::Load | Op::Store) && mask.is_some_and(|mask| mask & ALIAS_LISTS != 0)
            || self.aliased.contains(&instruction.result)
        {
            *self.code.operations.entry("alias lists".into()).or_default() += 1;
        }
        let value = hash((&label, operands, place));
        if self.counted.insert(value) {
            *self.code.operations.entry(label).or_default() += 1;
        }
        value
    }

    fn is_placed(&self, instruction: &Instruction<'a>) -> bool {
        let name = instruction.name();
        let writes = || self.ids(instruction).iter().any(|id| self.ty(self.definitions[id].ty).starts_with('p'));
        match instruction.op() {
            Op::LoopMerge | Op::LoopControlINTEL | Op::FunctionEnd | Op::Label => false,
            Op::ExtInst => writes(),
            // The stock translator expands some intrinsics into functions.
            Op::FunctionCall => !self.name(instruction.operands[0]).starts_with("spirv.llvm_") || writes(),
            Op::Phi | Op::Load | Op::Variable | Op::FunctionParameter | Op::Nop => true,
            _ => {
                instruction.result == 0
                    || ["Atomic", "Group", "Subgroup", "Image", "Call", "Matrix"].iter().any(|it| name.contains(it))
            }
        }
    }

    fn function(&mut self, function: &[Instruction<'a>]) -> Code {
        self.counted.clear();
        self.known.clear();
        let mut blocks = function.chunk_by(|_, next| next.op() != Op::Label);
        let (head, blocks) = (blocks.next().unwrap(), Vec::from_iter(blocks));
        let edges = Edges::new(&blocks, |instruction| self.ids(instruction), |it| self.is_placed(it));

        let (mut order, mut paths) = (vec![head], Vec::new());
        let mut pending = Vec::from_iter(blocks.first().map(|block| block[0].result));
        while let Some(label) = pending.pop() {
            if let Entry::Vacant(entry) = self.known.entry(label) {
                entry.insert(order.len() as u64);
                order.push(edges.blocks[&label]);
                let terminator = edges.blocks[&label].iter().rfind(|it| it.op() != Op::FunctionEnd).unwrap();
                let targets = self.ids(terminator).into_iter().filter(|id| edges.blocks.contains_key(id));
                for path in targets.map(|target| edges.path(target)) {
                    pending.extend(path.last());
                    paths.push((label, path));
                }
            }
        }
        for (_, path) in &paths {
            self.known.insert(path[0], self.known[&path[path.len() - 1]]);
        }
        let mut placed = Vec::new();
        for (number, block) in order.iter().enumerate() {
            let within = Vec::from_iter(block.iter().filter(|it| self.is_placed(it)));
            placed.extend(
                within.into_iter().enumerate().map(|(index, instruction)| (hash((number, index)), instruction)),
            );
        }
        self.known.extend(placed.iter().map(|&(place, instruction)| (instruction.result, place)));
        self.code.operations.clear();
        self.code.flow = placed.iter().map(|&(place, instruction)| self.operation(instruction, place)).collect();

        for (origin, path) in &paths {
            for phi in edges.blocks[&path[path.len() - 1]].iter().filter(|it| it.op() == Op::Phi) {
                let value = self.value(edges.incoming(phi.result, *origin, path));
                self.code.flow.push(value);
            }
        }

        let is_hint = |it: &&Instruction<'_>| matches!(it.op(), Op::LoopMerge | Op::LoopControlINTEL);
        let hints =
            function.iter().filter(is_hint).map(|it| &it.operands[if it.op() == Op::LoopMerge { 2 } else { 0 }..]);
        let hints = hints.filter(|hint| hint[0] != 0).map(|hint| format!("loop {hint:?}"));
        let control = format!("control {}", head[0].operands[0]);
        let decorations =
            self.decorations.get(&head[0].result).into_iter().flatten().map(|it| format!("function {it}"));
        for what in Vec::from_iter(hints.chain([control]).chain(decorations)) {
            *self.code.operations.entry(what).or_default() += 1;
        }
        std::mem::take(&mut self.code)
    }
}
