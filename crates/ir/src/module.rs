//! Modules, function bodies, and looking up ids in them.

use crate::metadata::attached;
use crate::{
    Attachment, Attributes, BlockId, Comdat, ComdatId, Constant, ConstantId, ConstantKind,
    Constants, DebugRecord, Global, GlobalId, Id, Instruction, InstructionId, Location, Metadata,
    Node, NodeId, Nodes, Op, OperandBundle, Pool, Table, Type, TypeId, Types, id,
};

id! {
    /// An operand. The numbering is that of bitcode: the module's globals, the module's constants,
    /// and then, within a body, its arguments, its own constants and the results of its
    /// instructions.
    pub ValueId
}

/// A module without its function bodies and metadata.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Module<'a> {
    pub triple: String,
    pub data_layout: String,
    pub source_file_name: Vec<u8>,
    pub assembly: Vec<u8>,
    pub types: Types,
    pub attributes: Attributes,
    pub comdats: Table<ComdatId, Comdat<'a>>,
    pub globals: Table<GlobalId, Global<'a>>,
    pub constants: Constants,
    pub sections: Vec<String>,
    /// The names of synchronisation scopes. The empty name is the whole system.
    pub sync_scopes: Vec<String>,
    pub bundle_tags: Vec<String>,
}

impl Module<'_> {
    /// The number of globals and constants, which is also the id of each body's first value.
    pub fn value_count(&self) -> usize {
        self.globals.len() + self.constants.table.len()
    }
}

/// The code of one function.
#[derive(Debug, Default)]
pub struct Body<'a> {
    /// The type of each value of the body: arguments, constants, results.
    pub value_types: Vec<TypeId>,
    /// The number of arguments.
    pub argument_count: u32,
    /// The constants that the module does not share.
    pub constants: Constants,
    /// The instruction that defines each result.
    pub results: Vec<InstructionId>,
    /// The instructions of all blocks, in order.
    pub instructions: Table<InstructionId, Instruction>,
    /// The terminator of each block. The next block starts after it.
    pub terminators: Table<BlockId, InstructionId>,
    /// The operand lists of calls and address computations.
    pub operands: Pool<ValueId>,
    /// The lists of phis and switches.
    pub edges: Pool<(ValueId, BlockId)>,
    /// The index lists of `extractvalue` and `insertvalue`.
    pub indices: Pool<u32>,
    /// Operand bundles, sorted by call.
    pub bundles: Vec<OperandBundle>,
    /// The globals that instructions use, directly or through constants: sorted, each once.
    pub references: Vec<GlobalId>,
    /// The id of the first of `nodes`, which is the number of the module's nodes.
    pub first_node: u32,
    /// The metadata that the module does not share.
    pub nodes: Nodes<'a>,
    /// The attachments of the function itself.
    pub attachments: Vec<Attachment>,
    /// The attachments of instructions, sorted by instruction.
    pub instruction_attachments: Vec<(InstructionId, Attachment)>,
    /// The instructions that have a source position, sorted.
    pub locations: Vec<(InstructionId, Location)>,
    /// Debug records, sorted by instruction.
    pub debug_records: Vec<DebugRecord>,
}

impl Body<'_> {
    /// The instructions of a block.
    pub fn block(&self, block: BlockId) -> impl DoubleEndedIterator<Item = InstructionId> + use<> {
        let first = block
            .0
            .checked_sub(1)
            .map_or(0, |previous| self.terminators[BlockId(previous)].0 + 1);
        (first..self.terminators[block].0 + 1).map(InstructionId)
    }

    /// The attachments of an instruction.
    pub fn attached_to(&self, instruction: InstructionId) -> impl Iterator<Item = Attachment> {
        attached(&self.instruction_attachments, instruction)
    }
}

/// What a [`ValueId`] stands for.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Value<'a> {
    Global(GlobalId),
    /// A constant, and the table that holds its lists.
    Constant(Constant, &'a Constants),
    Argument(u32),
    Instruction(InstructionId),
}

/// Looks up the ids of one module and, optionally, of one of its bodies.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Scope<'a> {
    pub module: &'a Module<'a>,
    pub metadata: &'a Metadata<'a>,
    pub body: Option<&'a Body<'a>>,
}

impl<'a> Scope<'a> {
    /// What the id stands for.
    #[inline]
    pub fn value(self, id: ValueId) -> Value<'a> {
        let constant = |table: &'a Constants, index| {
            Value::Constant(table.table[ConstantId::from_index(index)], table)
        };
        let Some(index) = id.index().checked_sub(self.module.globals.len()) else {
            return Value::Global(GlobalId(id.0));
        };
        let Some(index) = index.checked_sub(self.module.constants.table.len()) else {
            return constant(&self.module.constants, index);
        };
        let body = self.local();
        let Some(index) = index.checked_sub(body.argument_count as usize) else {
            return Value::Argument(index as u32);
        };
        match index.checked_sub(body.constants.table.len()) {
            None => constant(&body.constants, index),
            Some(index) => Value::Instruction(body.results[index]),
        }
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(self, id: ValueId) -> TypeId {
        match id.index().checked_sub(self.module.value_count()) {
            Some(index) => self.local().value_types[index],
            None => match id.index().checked_sub(self.module.globals.len()) {
                Some(index) => self.module.constants.table[ConstantId::from_index(index)].ty,
                None => self.module.globals[GlobalId(id.0)].pointer_type,
            },
        }
    }

    /// The zero-extended value of an integer constant (or of every lane of a splat).
    pub fn integer(self, id: ValueId) -> Option<u64> {
        match self.value(id) {
            Value::Constant(
                Constant {
                    kind: ConstantKind::Integer(value),
                    ..
                },
                _,
            ) => Some(value),
            Value::Constant(
                Constant {
                    kind: ConstantKind::Zero,
                    ..
                },
                _,
            ) => Some(0),
            _ => None,
        }
    }

    /// The value that casts and address computations of zero lead back to.
    pub fn strip_casts(self, mut value: ValueId) -> ValueId {
        let base = |operands: &[ValueId]| {
            let (base, indices) = operands.split_first()?;
            indices
                .iter()
                .all(|&index| self.integer(index) == Some(0))
                .then_some(*base)
        };
        // Unreachable code may cast a value to itself.
        const MAX_CASTS: usize = 64;
        for _ in 0..MAX_CASTS {
            let inner = match (self.value(value), self.body) {
                (Value::Constant(constant, table), _) => match constant.kind {
                    ConstantKind::Cast { value, .. } => Some(value),
                    ConstantKind::GetElementPtr { operands, .. } => base(&table.operands[operands]),
                    _ => None,
                },
                (Value::Instruction(id), Some(body)) => match body.instructions[id].op {
                    Op::Cast { value, .. } => Some(value),
                    Op::GetElementPtr { operands, .. } => base(&body.operands[operands]),
                    _ => None,
                },
                _ => None,
            };
            let Some(inner) = inner else { break };
            value = inner;
        }
        value
    }

    /// Calls `visit` for each value that an instruction of the body uses.
    pub fn for_each_operand(self, op: Op, mut visit: impl FnMut(ValueId)) {
        let body = self.local();
        let values: &[ValueId] = match op {
            Op::Return(None) | Op::Jump(_) | Op::Unreachable | Op::Fence { .. } => &[],
            Op::Return(Some(value))
            | Op::Negate(value)
            | Op::Freeze(value)
            | Op::Branch {
                condition: value, ..
            }
            | Op::Cast { value, .. }
            | Op::ExtractValue {
                aggregate: value, ..
            }
            | Op::Alloca { count: value, .. }
            | Op::Load { pointer: value, .. }
            | Op::VaArg { list: value } => &[value],
            Op::Binary { left, right, .. }
            | Op::Compare { left, right, .. }
            | Op::ExtractElement {
                vector: left,
                index: right,
            }
            | Op::InsertValue {
                aggregate: left,
                element: right,
                ..
            }
            | Op::Store {
                pointer: left,
                value: right,
                ..
            }
            | Op::AtomicRmw {
                pointer: left,
                value: right,
                ..
            } => &[left, right],
            Op::Select {
                condition: first,
                then: second,
                otherwise: third,
            }
            | Op::InsertElement {
                vector: first,
                element: second,
                index: third,
            }
            | Op::Shuffle {
                left: first,
                right: second,
                mask: third,
            }
            | Op::CompareExchange {
                pointer: first,
                expected: second,
                new: third,
                ..
            } => &[first, second, third],
            Op::GetElementPtr { operands, .. } => &body.operands[operands],
            Op::Switch { cases: edges, .. } | Op::Phi(edges) => {
                body.edges[edges]
                    .iter()
                    .for_each(|&(value, _)| visit(value));
                return if let Op::Switch { value, .. } = op {
                    visit(value)
                };
            }
            Op::Call(call) => {
                let types = &self.module.types;
                let parameters = match types[call.function_type] {
                    Type::Function { parameters, .. } => &types.lists[parameters],
                    _ => &[],
                };
                let is_value = |index: usize| {
                    !parameters
                        .get(index)
                        .is_some_and(|&ty| matches!(types[ty], Type::Metadata))
                };
                let arguments = body.operands[call.arguments].iter().enumerate();
                arguments
                    .filter(|&(index, _)| is_value(index))
                    .for_each(|(_, &argument)| visit(argument));
                &[call.callee]
            }
        };
        values.iter().copied().for_each(visit);
    }

    /// A node, and the table that holds its lists.
    pub fn node(self, id: NodeId) -> (Node<'a>, &'a Nodes<'a>) {
        let shared = &self.metadata.nodes;
        match id.index().checked_sub(shared.table.len()) {
            None => (shared.table[id.index()], shared),
            Some(index) => (self.local().nodes.table[index], &self.local().nodes),
        }
    }

    /// The operands of a tuple; any other node has none.
    pub fn tuple(self, id: NodeId) -> &'a [Option<NodeId>] {
        match self.node(id) {
            (Node::Tuple { operands, .. }, nodes) => &nodes.operands[operands],
            _ => &[],
        }
    }

    /// The text of a tuple's operand, if it is a string.
    pub fn node_text(self, operand: Option<NodeId>) -> Option<&'a [u8]> {
        match self.node(operand?).0 {
            Node::String(text) => Some(text),
            _ => None,
        }
    }

    /// The value that a tuple's operand wraps.
    pub fn node_value(self, operand: Option<NodeId>) -> Option<ValueId> {
        match self.node(operand?).0 {
            Node::Value(value) => Some(value),
            _ => None,
        }
    }

    /// The zero-extended integer that a tuple's operand wraps.
    pub fn node_integer(self, operand: Option<NodeId>) -> Option<u64> {
        self.integer(self.node_value(operand)?)
    }

    /// The entries of `spirv.ExecutionMode` for one kernel. Each starts with that kernel.
    pub fn execution_modes(self, kernel: GlobalId) -> impl Iterator<Item = NodeId> + use<'a> {
        let with_kernel =
            |&entry: &NodeId| match self.value(self.node_value(*self.tuple(entry).first()?)?) {
                Value::Global(global) => Some((global, entry)),
                _ => None,
            };
        let all = self.metadata.execution_modes.get_or_init(|| {
            let mut all = Vec::from_iter(
                self.metadata
                    .named("spirv.ExecutionMode")
                    .iter()
                    .filter_map(with_kernel),
            );
            all.sort_by_key(|&(global, _)| global);
            all
        });
        let start = all.partition_point(|&(global, _)| global < kernel);
        all[start..]
            .iter()
            .take_while(move |&&(global, _)| global == kernel)
            .map(|&(_, entry)| entry)
    }

    /// The name of an attachment.
    pub fn name_of(self, attachment: Attachment) -> &'a str {
        &self.metadata.kinds[attachment.kind]
    }

    fn local(self) -> &'a Body<'a> {
        self.body.expect("only a body has ids beyond the module's")
    }
}
