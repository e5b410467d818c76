//! The hash of one function or variable by itself.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHasher};
use syclink_ir::{
    Body, ConstantKind, GlobalId, Instruction, Op, Scope, Type, TypeId, Value, ValueId,
};

/// Attachments that decide how a kernel is launched.
const REQUIREMENTS: [&str; 2] = ["reqd_work_group_size", "intel_reqd_sub_group_size"];

const SOURCE_SUFFIXES: [&str; 8] = [".h", ".c", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".sycl"];

/// Hashes the parts of one global.
pub(super) struct Digest<'d> {
    scope: Scope<'d>,
    hasher: FxHasher,
    types: &'d mut FxHashMap<TypeId, u64>,
    /// Constants that are made of others, by the order in which they were first met.
    constants: FxHashMap<ValueId, usize>,
    numbers: FxHashMap<GlobalId, usize>,
    uses: Vec<GlobalId>,
}

impl<'d> Digest<'d> {
    /// `types` keeps the hashes of a module's types from one global to the next.
    pub fn new(scope: Scope<'d>, types: &'d mut FxHashMap<TypeId, u64>) -> Self {
        Self {
            scope,
            hasher: FxHasher::default(),
            types,
            constants: FxHashMap::default(),
            numbers: FxHashMap::default(),
            uses: Vec::new(),
        }
    }

    /// The hash, and the globals that were met, in that order.
    pub fn finish(self) -> (u64, Vec<GlobalId>) {
        (self.hasher.finish(), self.uses)
    }
    pub fn add(&mut self, part: impl Hash) {
        part.hash(&mut self.hasher);
    }

    pub fn instruction(&mut self, body: &Body<'_>, instruction: &Instruction) {
        let scope = self.scope;
        self.add(discriminant(&instruction.op));
        if let Some(result) = instruction.result {
            self.add_type(scope.type_of(result));
        }
        match instruction.op {
            Op::Binary { op, .. } => self.add(op as u8),
            Op::Cast { op, .. } => self.add(op as u8),
            Op::Compare { predicate, .. } => self.add(predicate as u8),
            Op::AtomicRmw { op, .. } => self.add(op as u8),
            Op::Jump(block) => self.add(block),
            Op::Branch {
                then, otherwise, ..
            } => self.add((then, otherwise)),
            Op::Switch { default, cases, .. } => {
                self.add(default);
                for &(_, block) in &body.edges[cases] {
                    self.add(block);
                }
            }
            Op::Phi(edges) => {
                for &(_, block) in &body.edges[edges] {
                    self.add(block);
                }
            }
            Op::ExtractValue { indices, .. } | Op::InsertValue { indices, .. } => {
                self.add(&body.indices[indices])
            }
            Op::GetElementPtr { source: ty, .. } | Op::Alloca { allocated: ty, .. } => {
                self.add_type(ty)
            }
            _ => {}
        }
        scope.for_each_operand(instruction.op, |operand| self.value(operand));
    }

    pub fn requirements(&mut self) {
        let scope = self.scope;
        for name in REQUIREMENTS {
            let operands = scope.tuple(scope.function_attachment(name));
            let numbers = operands.iter().map(|&operand| scope.node_integer(operand));
            self.add(Vec::from_iter(numbers));
        }
    }

    pub fn value(&mut self, id: ValueId) {
        let value = self.scope.value(id);
        self.add(discriminant(&value));
        let (constant, table) = match value {
            Value::Argument(number) => return self.add(number),
            Value::Instruction(instruction) => return self.add(instruction),
            Value::Global(global) => {
                let number = *self.numbers.entry(global).or_insert_with(|| {
                    self.uses.push(global);
                    self.uses.len()
                });
                return self.add(number);
            }
            Value::Constant(constant, table) => (constant, table),
        };
        self.add(discriminant(&constant.kind));
        if let ConstantKind::Bytes(bytes) = constant.kind {
            for word in without_folders(&table.bytes[bytes]) {
                self.add(word);
            }
            return;
        }
        self.add_type(constant.ty);
        match constant.kind {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => return,
            ConstantKind::Integer(bits) | ConstantKind::Float(bits) => return self.add(bits),
            ConstantKind::Elements(numbers) | ConstantKind::Wide(numbers) => {
                return self.add(&table.numbers[numbers]);
            }
            ConstantKind::InlineAssembly { text, .. } => return self.add(&table.bytes[text]),
            ConstantKind::Cast { op, .. } => self.add(op as u8),
            ConstantKind::Binary { op, .. } => self.add(op as u8),
            ConstantKind::GetElementPtr { source, .. } => self.add_type(source),
            ConstantKind::Aggregate(_) | ConstantKind::Bytes(_) => {}
        }
        // Constants share parts, so as a tree one could be far larger than its file.
        let next = self.constants.len();
        match *self.constants.entry(id).or_insert(next) {
            number if number == next => {
                table.for_each_operand(constant.kind, |operand| self.value(operand))
            }
            number => self.add(number),
        }
    }

    fn add_type(&mut self, ty: TypeId) {
        let hash = self.type_hash(ty);
        self.add(hash);
    }

    fn type_hash(&mut self, ty: TypeId) -> u64 {
        if let Some(&hash) = self.types.get(&ty) {
            return hash;
        }
        let types = &self.scope.module.types;
        let parts = match types[ty] {
            Type::Integer { bits } => bits.into(),
            Type::Float(kind) => hash_of(kind),
            Type::Pointer(space) => space.0.into(),
            Type::Vector { element, len } => hash_of((self.type_hash(element), len)),
            Type::Array { element, len } => hash_of((self.type_hash(element), len)),
            Type::Struct { fields, packed, .. } => {
                let fields = types.lists[fields].iter();
                let hashes = Vec::from_iter(fields.map(|&field| self.type_hash(field)));
                hash_of((hashes, packed))
            }
            _ => 0,
        };
        let hash = hash_of((discriminant(&types[ty]), parts));
        self.types.insert(ty, hash);
        hash
    }
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The words of a text, with each source file by its bare name. `__FILE__` names a header by the
/// path that led to it.
fn without_folders(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b' ').map(|word| {
        let name = word.rsplit(|&byte| byte == b'/').next().unwrap_or(word);
        let has = |suffix: &&str| {
            name.windows(suffix.len())
                .any(|part| part == suffix.as_bytes())
        };
        if SOURCE_SUFFIXES.iter().any(has) {
            name
        } else {
            word
        }
    })
}
