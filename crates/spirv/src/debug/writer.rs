//! Writes the debug records of one image, each once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;
use syclink_ir::{NodeId, Scope, Type};

use super::expression::{self, Operation};
use super::record::{Record, code};
use super::{DebugLevel, Instruction, Item};
use crate::assemble::{Declarations, MAX_WORDS, Words};
use crate::feature::Feature;
use crate::fragment::string_words;

/// How many records may wait for one another. Each is a level of recursion; deeper ones are left
/// out.
const MAX_DEPTH: usize = 2048;

pub(super) type Ids = SmallVec<[u32; 12]>;

/// What an id was made for. A node is known by its number and by the address of the table that
/// holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Node(usize, NodeId),
    Number(u32),
    Fixed(Fixed),
}

/// What an image needs at most one of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fixed {
    Nothing,
    EmptyText,
    NoSource,
    NoSignature,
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
            strings: Words::with_capacity(2048),
            records: Words::with_capacity(2048),
            void: declarations.short(Op::TypeVoid, None, &[]),
            level,
            known: FxHashMap::with_capacity_and_hasher(448, Default::default()),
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
        let record = |node| Record::at(scope, node);
        let id = match item {
            Item::InstructionSet => writer.image.set,
            Item::Nothing => writer.nothing(),
            Item::Record(node) => writer.record(Some(node)),
            Item::SourceOf(node) => writer.source(record(node).and_then(Record::file)),
            Item::PartOf(node) => {
                let operations =
                    writer.operations(record(node).and_then(expression::fragment).as_slice());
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
        Key::Node(std::ptr::from_ref(self.scope.node(node).1).addr(), node)
    }

    fn once(&mut self, key: Key, make: impl FnOnce(&mut Self) -> u32) -> u32 {
        if let Some(&id) = self.image.known.get(&key) {
            return id;
        }
        let id = make(self);
        self.image.known.insert(key, id);
        id
    }

    pub fn fixed(&mut self, what: Fixed, make: impl FnOnce(&mut Self) -> u32) -> u32 {
        self.once(Key::Fixed(what), make)
    }

    /// The id of a record. It is known before the record's operands are, so a cycle becomes a
    /// forward reference.
    pub fn record(&mut self, node: Option<NodeId>) -> u32 {
        let Some((node, record)) =
            node.and_then(|node| Some((node, Record::at(self.scope, node)?)))
        else {
            return self.nothing();
        };
        if record.code == code::FILE {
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

    fn describe(&mut self, id: u32, record: Record<'a>) -> Option<(Instruction, Ids)> {
        match record.code {
            code::EXPRESSION => Some((
                Instruction::Expression,
                self.operations(&expression::operations(record)?),
            )),
            _ => self
                .describe_type(id, record)
                .or_else(|| self.describe_scope(id, record)),
        }
    }

    fn operations(&mut self, operations: &[Operation]) -> Ids {
        let add = |operation: &Operation| {
            let operands: Ids = operation
                .iter()
                .map(|&number| self.number(number))
                .collect();
            self.add(Instruction::Operation, &operands)
        };
        operations.iter().map(add).collect()
    }

    fn write_pending(&mut self) {
        while let Some(pending) = self.pending.pop() {
            match pending {
                Pending::TemplateParameters(_, []) => {}
                Pending::TemplateParameters(target, parameters) => {
                    let operands: Ids = [target]
                        .into_iter()
                        .chain(parameters.iter().map(|&it| self.record(it)))
                        .collect();
                    self.add(Instruction::TypeTemplate, &operands);
                }
                Pending::Variables(nodes) => {
                    let scope = self.scope;
                    let is_variable = |&&node: &&NodeId| {
                        Record::at(scope, node).is_some_and(|it| it.code == code::LOCAL_VARIABLE)
                    };
                    nodes
                        .iter()
                        .flatten()
                        .filter(is_variable)
                        .for_each(|&variable| _ = self.record(Some(variable)));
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
        // An even count, so that a list of enumerators is not cut inside a pair.
        const MAX_OPERANDS: usize = MAX_WORDS - 5;
        let head = [self.image.void, id, self.image.set, instruction as u32];
        self.image.records.write(
            Op::ExtInst,
            head.into_iter()
                .chain(operands.iter().copied().take(MAX_OPERANDS)),
        );
    }

    pub fn nothing(&mut self) -> u32 {
        self.fixed(Fixed::Nothing, |this| this.add(Instruction::None, &[]))
    }

    /// The string in a field.
    pub fn text(&mut self, record: Record<'_>, field: usize) -> u32 {
        match record
            .node(field)
            .filter(|&node| self.scope.node_text(Some(node)).is_some())
        {
            Some(node) => self.once(self.key(node), |this| this.string(record.text(field))),
            None => self.empty_text(),
        }
    }

    pub fn empty_text(&mut self) -> u32 {
        self.fixed(Fixed::EmptyText, |this| this.string(b""))
    }

    pub fn string(&mut self, text: &[u8]) -> u32 {
        let (id, text) = (
            self.declarations.new_id(),
            &text[..text.len().min((MAX_WORDS - 3) * 4)],
        );
        self.image
            .strings
            .write(Op::String, [id].into_iter().chain(string_words(text)));
        id
    }

    /// The `DebugSource` of a `DIFile`.
    pub fn source(&mut self, file: Option<NodeId>) -> u32 {
        let file = file.and_then(|node| {
            Some((
                node,
                Record::at(self.scope, node).filter(|it| it.code == code::FILE)?,
            ))
        });
        let Some((node, file)) = file else {
            return self.fixed(Fixed::NoSource, |this| {
                let name = this.empty_text();
                this.add(Instruction::Source, &[name])
            });
        };
        self.once(self.key(node), |this| {
            let path = match (file.text(2), file.text(1)) {
                (b"", name) | (_, name @ [b'/', ..]) => this.string(name),
                (folder, name) => {
                    this.string(&[folder.strip_suffix(b"/").unwrap_or(folder), name].join(&b'/'))
                }
            };
            let mut operands = Ids::from_slice(&[path]);
            if let kind @ 1..=3 = file.number(3) {
                operands.extend([this.number(kind as u32 - 1), this.text(file, 4)]);
            }
            this.add(Instruction::Source, &operands)
        })
    }

    /// A 32-bit constant.
    pub fn number(&mut self, number: u32) -> u32 {
        self.once(Key::Number(number), |this| this.integer(32, number.into()))
    }

    /// A field as a constant of 32 bits, or of 64 if it needs them.
    pub fn field(&mut self, record: Record<'_>, field: usize) -> u32 {
        self.size(record.number(field))
    }

    pub fn size(&mut self, number: u64) -> u32 {
        match u32::try_from(number) {
            Ok(number) => self.number(number),
            Err(_) => self.integer(64, number),
        }
    }

    /// A constant of 1, 8, 16, 32 or 64 bits.
    pub fn integer(&mut self, width: u32, bits: u64) -> u32 {
        let declarations = &mut *self.declarations;
        let feature = match width {
            1 => {
                let ty = declarations.short(Op::TypeBool, None, &[]);
                return declarations.short(
                    if bits == 0 {
                        Op::ConstantFalse
                    } else {
                        Op::ConstantTrue
                    },
                    Some(ty),
                    &[],
                );
            }
            8 => Feature::Int8,
            16 => Feature::Int16,
            64 => Feature::Int64,
            _ => Feature::Kernel,
        };
        declarations.features.insert(feature);
        let ty = declarations.short(Op::TypeInt, None, &[width, 0]);
        declarations.short(
            Op::Constant,
            Some(ty),
            &[bits as u32, (bits >> 32) as u32][..width.div_ceil(32) as usize],
        )
    }

    /// The integer constant in a field. A float is left out, because its type could demand more of
    /// the device.
    pub fn constant(&mut self, record: Record<'_>, field: usize) -> Option<u32> {
        let value = self.scope.node_value(record.node(field))?;
        match self.scope.module.types[self.scope.type_of(value)] {
            Type::Integer {
                bits: width @ (1 | 8 | 16 | 32 | 64),
            } => Some(self.integer(width, self.scope.integer(value)?)),
            _ => None,
        }
    }
}
