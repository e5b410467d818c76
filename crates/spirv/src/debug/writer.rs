//! Writes the debug records of one image, each once.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirv::Op;
use syclink_ir::debug::{self, Record};
use syclink_ir::{NodeId, Scope, Type};

use super::expression::{self, Step};
use super::item::Item;
use super::level::DebugLevel;
use super::set::{Flags, Instruction};
use crate::declarations::Declarations;
use crate::feature::Feature;
use crate::words::{MAX_WORDS, Words};

/// How many records may wait for one another. Each is a level of recursion; deeper ones are left
/// out.
const MAX_DEPTH: usize = 2048;

/// Room for the records of a small image, so that the tables seldom grow.
const RESERVED_WORDS: usize = 2048;
const RESERVED_IDS: usize = 448;

pub(super) type Ids = SmallVec<[u32; 12]>;

/// An instruction and its operands.
pub(super) type Description = (Instruction, Ids);

/// What an id was made for. A node is known by its number and by the address of the table that
/// holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Node(usize, NodeId),
    Number(u32),
    Singleton(Singleton),
}

/// What an image needs at most one of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Singleton {
    Nothing,
    EmptyText,
    NoSource,
    EmptySignature,
    BuildIdentity,
}

/// The debug information of an image.
pub(crate) struct DebugWriter {
    /// The id of the instruction set.
    pub set: u32,
    pub strings: Words,
    pub records: Words,
    void: u32,
    level: DebugLevel,
    known: FxHashMap<Key, u32>,
}

/// Writes the records that one fragment asks for.
pub(super) struct Writer<'w, 'a> {
    image: &'w mut DebugWriter,
    declarations: &'w mut Declarations,
    pub scope: Scope<'a>,
    depth: usize,
    /// The template parameters and variables of records that are written. They follow, since they
    /// may refer back.
    pub pending: Vec<Pending<'a>>,
}

/// A list that belongs to a record.
pub(super) enum Pending<'a> {
    TemplateParameters(u32, &'a [Option<NodeId>]),
    Variables(&'a [Option<NodeId>]),
}

impl DebugWriter {
    pub fn new(declarations: &mut Declarations, level: DebugLevel) -> Self {
        Self {
            set: declarations.new_id(),
            strings: Words::with_capacity(RESERVED_WORDS),
            records: Words::with_capacity(RESERVED_WORDS),
            void: declarations.short(Op::TypeVoid, None, &[]),
            level,
            known: FxHashMap::with_capacity_and_hasher(RESERVED_IDS, Default::default()),
        }
    }

    /// The id of an item of the fragment that has this scope and defines `owner`.
    pub fn item(
        &mut self,
        declarations: &mut Declarations,
        scope: Scope<'_>,
        owner: u32,
        item: Item,
    ) -> u32 {
        let mut writer = Writer {
            image: self,
            declarations,
            scope,
            depth: 0,
            pending: Vec::new(),
        };

        let id = match item {
            Item::InstructionSet => writer.image.set,
            Item::Nothing => writer.nothing(),
            Item::Record(node) => writer.record(Some(node)),
            Item::SourceOf(node) => {
                let file = Record::at(scope, node).and_then(Record::file_of_scope);
                writer.source(file)
            }
            Item::PartOf(node) => {
                let part = debug::Expression::at(scope, node).and_then(expression::selected_part);
                let operations = writer.operations(part.as_slice());
                writer.add(Instruction::Expression, &operations)
            }
            Item::EntryPoint(node) => writer.entry_point(node),
            Item::Variable(node) => writer.global_variable(node, owner),
        };
        writer.write_pending();
        id
    }
}

impl<'a> Writer<'_, 'a> {
    pub fn keeps_variables(&self) -> bool {
        self.image.level == DebugLevel::Full
    }

    pub fn void(&self) -> u32 {
        self.image.void
    }

    fn key(&self, node: NodeId) -> Key {
        let (_, table) = self.scope.node(node);
        Key::Node(std::ptr::from_ref(table).addr(), node)
    }

    fn once(&mut self, key: Key, make: impl FnOnce(&mut Self) -> u32) -> u32 {
        if let Some(&id) = self.image.known.get(&key) {
            return id;
        }
        let id = make(self);
        self.image.known.insert(key, id);
        id
    }

    pub fn singleton(&mut self, what: Singleton, make: impl FnOnce(&mut Self) -> u32) -> u32 {
        self.once(Key::Singleton(what), make)
    }

    /// The id of a record. It is known before the record's operands are, so a cycle becomes a
    /// forward reference.
    pub fn record(&mut self, node: Option<NodeId>) -> u32 {
        let Some(node) = node else {
            return self.nothing();
        };
        let Some(record) = Record::at(self.scope, node) else {
            return self.nothing();
        };
        if let Record::File(_) = record {
            return self.source(Some(node));
        }
        let key = self.key(node);
        if let Some(&id) = self.image.known.get(&key) {
            return id;
        }
        if self.depth == MAX_DEPTH {
            return self.nothing();
        }
        let id = self.declarations.new_id();
        self.image.known.insert(key, id);
        self.depth += 1;
        let (instruction, operands) = self
            .describe(id, record)
            .unwrap_or((Instruction::None, Ids::new()));
        self.depth -= 1;
        self.write(id, instruction, &operands);
        id
    }

    fn describe(&mut self, id: u32, record: Record<'a>) -> Option<Description> {
        if let Record::Expression(expression) = record {
            let steps = expression::steps(expression)?;
            return Some((Instruction::Expression, self.operations(&steps)));
        }
        self.describe_type(id, record)
            .or_else(|| self.describe_scope(id, record))
    }

    fn operations(&mut self, steps: &[Step]) -> Ids {
        let mut operations = Ids::new();
        for step in steps {
            let operands: Ids = step.iter().map(|&number| self.number(number)).collect();
            operations.push(self.add(Instruction::Operation, &operands));
        }
        operations
    }

    fn write_pending(&mut self) {
        while let Some(pending) = self.pending.pop() {
            match pending {
                Pending::TemplateParameters(_, []) => {}
                Pending::TemplateParameters(target, parameters) => {
                    let mut operands: Ids = smallvec![target];
                    for &parameter in parameters {
                        operands.push(self.record(parameter));
                    }
                    self.add(Instruction::TypeTemplate, &operands);
                }
                Pending::Variables(retained_nodes) => {
                    for &node in retained_nodes {
                        if debug::LocalVariable::at(self.scope, node).is_some() {
                            self.record(node);
                        }
                    }
                }
            }
        }
    }

    /// Writes a record that no node stands for.
    pub fn add(&mut self, instruction: Instruction, operands: &[u32]) -> u32 {
        let id = self.declarations.new_id();
        self.write(id, instruction, operands);
        id
    }

    fn write(&mut self, id: u32, instruction: Instruction, operands: &[u32]) {
        // What fits after the opcode and the head. The count is even, so a list of enumerators is
        // not cut inside a pair.
        const MAX_OPERANDS: usize = MAX_WORDS - 5;
        let head = [self.image.void, id, self.image.set, instruction as u32];
        let operands = operands.iter().copied().take(MAX_OPERANDS);
        self.image
            .records
            .write(Op::ExtInst, head.into_iter().chain(operands));
    }

    pub fn nothing(&mut self) -> u32 {
        self.singleton(Singleton::Nothing, |writer| {
            writer.add(Instruction::None, &[])
        })
    }

    /// The string that a node is. Any other node gives the empty string.
    pub fn text(&mut self, node: Option<NodeId>) -> u32 {
        match node.zip(self.scope.node_text(node)) {
            Some((node, text)) => self.once(self.key(node), |writer| writer.string(text)),
            None => self.empty_text(),
        }
    }

    pub fn empty_text(&mut self) -> u32 {
        self.singleton(Singleton::EmptyText, |writer| writer.string(b""))
    }

    pub fn string(&mut self, text: &[u8]) -> u32 {
        // The opcode, the id and the final NUL take a word each.
        const MAX_BYTES: usize = (MAX_WORDS - 3) * 4;
        let text = &text[..text.len().min(MAX_BYTES)];
        let id = self.declarations.new_id();
        self.image.strings.write_named(Op::String, id, text);
        id
    }

    /// The `DebugSource` of a `DIFile`.
    pub fn source(&mut self, node: Option<NodeId>) -> u32 {
        match node.zip(debug::File::at(self.scope, node)) {
            Some((node, file)) => self.once(self.key(node), |writer| writer.new_source(file)),
            None => self.singleton(Singleton::NoSource, |writer| {
                let name = writer.empty_text();
                writer.add(Instruction::Source, &[name])
            }),
        }
    }

    fn new_source(&mut self, file: debug::File<'a>) -> u32 {
        // MD5, SHA-1 and SHA-256. LLVM counts them from one, and SPIR-V from zero.
        const CHECKSUM_KINDS: std::ops::RangeInclusive<u64> = 1..=3;
        let folder = self.scope.node_text(file.directory()).unwrap_or_default();
        let name = self.scope.node_text(file.name()).unwrap_or_default();
        let path = if folder.is_empty() || name.starts_with(b"/") {
            self.string(name)
        } else {
            let folder = folder.strip_suffix(b"/").unwrap_or(folder);
            self.string(&[folder, name].join(&b'/'))
        };
        let mut operands: Ids = smallvec![path];
        if CHECKSUM_KINDS.contains(&file.checksum_kind()) {
            operands.push(self.number(file.checksum_kind() as u32 - 1));
            operands.push(self.text(file.checksum()));
        }
        self.add(Instruction::Source, &operands)
    }

    /// A 32-bit constant.
    pub fn number(&mut self, number: u32) -> u32 {
        self.once(Key::Number(number), |writer| {
            writer.integer(32, number.into())
        })
    }

    /// A constant of 32 bits, or of 64 if it needs them.
    pub fn wide_number(&mut self, number: u64) -> u32 {
        match u32::try_from(number) {
            Ok(number) => self.number(number),
            Err(_) => self.integer(64, number),
        }
    }

    pub fn flags(&mut self, flags: impl Into<Flags>) -> u32 {
        self.number(flags.into().bits())
    }

    pub fn boolean(&mut self, value: bool) -> u32 {
        let ty = self.declarations.short(Op::TypeBool, None, &[]);
        let op = if value {
            Op::ConstantTrue
        } else {
            Op::ConstantFalse
        };
        self.declarations.short(op, Some(ty), &[])
    }

    /// A constant of 8, 16, 32 or 64 bits.
    fn integer(&mut self, width: u32, bits: u64) -> u32 {
        const UNSIGNED: u32 = 0;
        let declarations = &mut *self.declarations;
        match width {
            8 => declarations.features.insert(Feature::Int8),
            16 => declarations.features.insert(Feature::Int16),
            64 => declarations.features.insert(Feature::Int64),
            _ => {}
        }
        let ty = declarations.short(Op::TypeInt, None, &[width, UNSIGNED]);
        let words = [bits as u32, (bits >> 32) as u32];
        let word_count = width.div_ceil(32) as usize;
        declarations.short(Op::Constant, Some(ty), &words[..word_count])
    }

    /// The integer constant that a node wraps. A float is left out, because its type could demand
    /// more of the device.
    pub fn constant(&mut self, node: Option<NodeId>) -> Option<u32> {
        let value = self.scope.node_value(node)?;
        let Type::Integer { bits: width } = self.scope.module.types[self.scope.type_of(value)]
        else {
            return None;
        };
        let bits = self.scope.integer(value)?;
        match width {
            1 => Some(self.boolean(bits != 0)),
            8 | 16 | 32 | 64 => Some(self.integer(width, bits)),
            _ => None,
        }
    }
}
