//! A hash of a kernel and of all that it reaches. It does not depend on ids, on other kernels or on
//! debug information.
//!
//! Equal hashes mean the same code. Unequal ones mean other code only if one translator has written
//! both modules.

use super::grammar::operands_of;
use super::instructions::for_each_instruction;
use crate::error::Malformed;
use ::spirv::{Decoration, LinkageType, Op};
use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// What identifies the code of one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelFingerprint<'a> {
    /// Of its code.
    pub hash: u64,
    /// The functions that it calls and its module does not define.
    pub imports: Vec<&'a str>,
    /// Whether any of its arithmetic may break the rules of IEEE 754.
    pub has_fast_math: bool,
}

/// The kernels of one module.
#[derive(Debug, Default)]
pub struct KernelFingerprints<'a> {
    kernels: FxHashMap<&'a str, u32>,
    functions: FxHashMap<u32, FunctionHash>,
    imports: FxHashMap<u32, &'a str>,
}

#[derive(Debug, Default)]
struct FunctionHash {
    hash: u64,
    /// In the hash, their order stands for their ids.
    callees: Vec<u32>,
    has_fast_math: bool,
}

#[derive(Default)]
struct ModuleHasher {
    /// The hash of each type, constant and variable.
    globals: FxHashMap<u32, u64>,
    pointer_types: FxHashSet<u32>,
    /// The types of integers that take two words.
    wide_types: FxHashSet<u32>,
    debug_sets: FxHashSet<u32>,
    /// What the decorations of an id add to its meaning.
    decorations: FxHashMap<u32, u64>,
    fast: FxHashSet<u32>,
    current: Option<OpenFunction>,
}

/// The function that is being read.
struct OpenFunction {
    id: u32,
    instructions: Vec<(u32, Vec<u32>)>,
}

impl<'a> KernelFingerprints<'a> {
    /// Reads a module in little-endian order.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut fingerprints = Self::default();
        let mut reader = ModuleHasher::default();
        for_each_instruction(bytes, |instruction| {
            let words = instruction.operands;
            match (Op::from_u32(instruction.opcode), words) {
                (Some(Op::EntryPoint), &[_, function, ..]) => {
                    fingerprints.kernels.insert(instruction.text(2)?, function);
                }
                (Some(Op::ExtInstImport), &[id, ..]) if instruction.text(1)? != "OpenCL.std" => {
                    reader.debug_sets.insert(id);
                }
                (Some(Op::Decorate), &[id, kind, .., linkage])
                    if kind == Decoration::LinkageAttributes as u32 =>
                {
                    if linkage == LinkageType::Import as u32 {
                        fingerprints.imports.insert(id, instruction.text(2)?);
                        reader.decorate(id, &words[1..]);
                    }
                }
                (Some(Op::Function), &[_, id, ..]) => {
                    reader.current = Some(OpenFunction {
                        id,
                        instructions: Vec::new(),
                    });
                }
                (Some(Op::FunctionEnd), _) => {
                    if let Some(OpenFunction { id, instructions }) = reader.current.take() {
                        fingerprints
                            .functions
                            .insert(id, reader.hash_function(instructions));
                    }
                }
                (op, _) => reader.read(op, instruction.opcode, words),
            }
            Ok(())
        })?;
        Ok(fingerprints)
    }

    /// `None` if the module has no such kernel.
    pub fn of(&self, kernel: &str) -> Option<KernelFingerprint<'a>> {
        let start = *self.kernels.get(kernel)?;
        let mut reached = vec![start];
        // Functions are numbered in the order in which they are reached.
        let mut numbers = FxHashMap::from_iter([(start, 0)]);
        let mut hasher = DefaultHasher::new();
        let mut imports = Vec::new();
        let mut has_fast_math = false;
        let mut next = 0;
        while let Some(id) = reached.get(next) {
            next += 1;
            let function = self.functions.get(id)?;
            match self.imports.get(id) {
                Some(&name) => imports.push(name),
                None => function.hash.hash(&mut hasher),
            }
            has_fast_math |= function.has_fast_math;
            for &callee in &function.callees {
                let number = numbers.entry(callee).or_insert_with(|| {
                    reached.push(callee);
                    reached.len()
                });
                number.hash(&mut hasher);
            }
        }
        imports.hash(&mut hasher);
        Some(KernelFingerprint {
            hash: hasher.finish(),
            imports,
            has_fast_math,
        })
    }
}

impl ModuleHasher {
    fn read(&mut self, op: Option<Op>, opcode: u32, words: &[u32]) {
        const MEANINGFUL: [Decoration; 4] = [
            Decoration::BuiltIn,
            Decoration::FPRoundingMode,
            Decoration::SaturatedConversion,
            Decoration::HostAccessINTEL,
        ];
        match (op, words) {
            (
                Some(Op::Line | Op::NoLine | Op::LifetimeStart | Op::LifetimeStop | Op::LoopMerge),
                _,
            ) => {}
            (Some(Op::ExtInst), &[_, _, set, ..]) if self.debug_sets.contains(&set) => {}
            (Some(Op::Decorate), &[id, kind, ..]) if kind == Decoration::FPFastMathMode as u32 => {
                self.fast.insert(id);
            }
            (Some(Op::Decorate), &[id, kind, ..])
                if MEANINGFUL.iter().any(|&known| known as u32 == kind) =>
            {
                self.decorate(id, &words[1..]);
            }
            _ => match &mut self.current {
                Some(current) => current.instructions.push((opcode, words.into())),
                None => self.declare(op, opcode, words),
            },
        }
    }

    fn decorate(&mut self, id: u32, decoration: &[u32]) {
        let sum = self.decorations.entry(id).or_default();
        *sum = sum.wrapping_add(hash_of(decoration));
    }

    fn declare(&mut self, op: Option<Op>, opcode: u32, words: &[u32]) {
        let Some(id) = result(opcode, words) else {
            return;
        };
        if let (Some(Op::TypeInt), &[_, bits, ..]) = (op, words)
            && bits > 32
        {
            self.wide_types.insert(id);
        }
        let global = |id: &u32| self.globals.get(id).copied();
        let hash = match (op, words) {
            // LLVM's pointers have no element type, so each translator makes up its own.
            (Some(Op::TypePointer), &[_, class, _]) => {
                self.pointer_types.insert(id);
                hash_of((opcode, class))
            }
            (Some(Op::ConstantNull), [ty, _]) => hash_of(global(ty)),
            (Some(Op::Constant), [ty, _, value @ ..]) if value.iter().all(|&word| word == 0) => {
                hash_of(global(ty))
            }
            _ => {
                let operand = |(kind, word): (OperandKind, u32)| match kind {
                    OperandKind::IdResult => None,
                    _ if is_id(kind) => global(&word),
                    _ => Some(word.into()),
                };
                hash_of((
                    opcode,
                    Vec::from_iter(operands(opcode, words).map(operand)),
                    self.decorations.get(&id),
                ))
            }
        };
        self.globals.insert(id, hash);
    }

    fn hash_function(&self, mut instructions: Vec<(u32, Vec<u32>)>) -> FunctionHash {
        let aliases = self.remove_pointer_casts(&mut instructions);
        // Values are numbered in their order, since their ids mean nothing.
        let mut numbers = FxHashMap::default();
        let mut wide_values = FxHashSet::default();
        let results = instructions
            .iter()
            .filter_map(|(opcode, words)| Some((result(*opcode, words)?, words[0])));
        for (number, (id, first_operand)) in results.enumerate() {
            numbers.insert(id, number);
            if self.wide_types.contains(&first_operand) {
                wide_values.insert(id);
            }
        }

        let mut function = FunctionHash::default();
        let mut hasher = DefaultHasher::new();
        for (opcode, words) in &instructions {
            opcode.hash(&mut hasher);
            // Each case of a switch is its value, of one word or two, and then its label.
            let has_wide_selector = words
                .first()
                .is_some_and(|selector| wide_values.contains(selector));
            let case_words = if has_wide_selector { 3 } else { 2 };
            for (position, (kind, word)) in operands(*opcode, words).enumerate() {
                let id = aliases.get(&word).unwrap_or(&word);
                match kind {
                    OperandKind::IdResult => {
                        function.has_fast_math |= self.fast.contains(id);
                        self.decorations.get(id).hash(&mut hasher);
                    }
                    _ if *opcode == Op::FunctionCall as u32 && position == 2 => {
                        function.callees.push(word);
                    }
                    OperandKind::PairLiteralIntegerIdRef
                        if (position - 1).is_multiple_of(case_words) =>
                    {
                        numbers.get(id).hash(&mut hasher);
                    }
                    // Alignment and aliasing, with ids of their own.
                    OperandKind::MemoryAccess => break,
                    _ if is_id(kind) => (numbers.get(id), self.globals.get(id)).hash(&mut hasher),
                    _ => word.hash(&mut hasher),
                }
            }
        }
        function.hash = hasher.finish();
        function
    }

    /// Gives the pointer that the result of each cast stands for.
    fn remove_pointer_casts(&self, instructions: &mut Vec<(u32, Vec<u32>)>) -> FxHashMap<u32, u32> {
        let mut aliases = FxHashMap::default();
        instructions.retain(|(opcode, words)| match words[..] {
            [ty, result, pointer]
                if *opcode == Op::Bitcast as u32 && self.pointer_types.contains(&ty) =>
            {
                aliases.insert(result, *aliases.get(&pointer).unwrap_or(&pointer));
                false
            }
            _ => true,
        });
        aliases
    }
}

/// Each word with the kind of its operand. Where the grammar leaves that open, the word is taken
/// for an id.
fn operands(opcode: u32, words: &[u32]) -> impl Iterator<Item = (OperandKind, u32)> {
    let grammar = operands_of(opcode).unwrap_or_default();
    words.iter().enumerate().map(move |(position, &word)| {
        let repeats = |last: &&LogicalOperand| {
            last.quantifier == OperandQuantifier::ZeroOrMore || !is_id(last.kind)
        };
        let operand = grammar.get(position).or(grammar.last().filter(repeats));
        let kind = match operand.map(|operand| operand.kind) {
            Some(OperandKind::LiteralSpecConstantOpInteger) if position >= grammar.len() => {
                OperandKind::IdRef
            }
            Some(kind) => kind,
            None => OperandKind::IdRef,
        };
        (kind, word)
    })
}

fn is_id(kind: OperandKind) -> bool {
    use OperandKind::*;
    matches!(
        kind,
        IdResultType | IdResult | IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef
    )
}

fn result(opcode: u32, words: &[u32]) -> Option<u32> {
    operands(opcode, words)
        .take(2)
        .find(|&(kind, _)| kind == OperandKind::IdResult)
        .map(|(_, id)| id)
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
