//! Looking up the ids of a module and of one of its bodies.

use crate::metadata::attached;
use crate::{
    Attachment, Body, Constant, ConstantId, ConstantKind, Constants, GlobalId, Id, InstructionId,
    Metadata, Module, Node, NodeId, Nodes, Op, Type, TypeId, ValueId,
};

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
    /// The scope of a body of the same module.
    pub fn with_body(self, body: &'a Body<'a>) -> Self {
        Self {
            body: Some(body),
            ..self
        }
    }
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

    /// The global that a value is, if it is one.
    #[inline]
    pub fn global(self, id: ValueId) -> Option<GlobalId> {
        match self.value(id) {
            Value::Global(global) => Some(global),
            _ => None,
        }
    }

    /// The name of the global that a value is, if it is one.
    #[inline]
    pub fn global_name(self, id: ValueId) -> Option<&'a str> {
        Some(self.module.globals[self.global(id)?].name)
    }

    /// The constant that a value is, if it is one, and the table that holds its lists.
    #[inline]
    pub fn constant(self, id: ValueId) -> Option<(ConstantKind, &'a Constants)> {
        match self.value(id) {
            Value::Constant(constant, table) => Some((constant.kind, table)),
            _ => None,
        }
    }

    /// The instruction whose result a value is, if it is one.
    #[inline]
    pub fn definition(self, id: ValueId) -> Option<InstructionId> {
        match self.value(id) {
            Value::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(self, id: ValueId) -> TypeId {
        if let Some(index) = id.index().checked_sub(self.module.value_count()) {
            return self.local().value_types[index];
        }
        match id.index().checked_sub(self.module.globals.len()) {
            Some(index) => self.module.constants.table[ConstantId::from_index(index)].ty,
            None => self.module.globals[GlobalId(id.0)].pointer_type,
        }
    }

    /// The zero-extended value of an integer constant (or of every lane of a splat).
    pub fn integer(self, id: ValueId) -> Option<u64> {
        match self.constant(id)? {
            (ConstantKind::Integer(value), _) => Some(value),
            (ConstantKind::Zero, _) => Some(0),
            _ => None,
        }
    }

    /// The value that casts and address computations of zero lead back to.
    pub fn strip_casts(self, mut value: ValueId) -> ValueId {
        // Unreachable code may cast a value to itself.
        const MAX_CASTS: usize = 64;
        for _ in 0..MAX_CASTS {
            let Some(inner) = self.strip_one_cast(value) else {
                break;
            };
            value = inner;
        }
        value
    }

    fn strip_one_cast(self, value: ValueId) -> Option<ValueId> {
        match self.value(value) {
            Value::Constant(constant, table) => match constant.kind {
                ConstantKind::Cast { value, .. } => Some(value),
                ConstantKind::GetElementPtr { operands, .. } => {
                    self.unmoved_base(&table.operands[operands])
                }
                _ => None,
            },
            Value::Instruction(id) => match self.local().instructions[id].op {
                Op::Cast { value, .. } => Some(value),
                Op::GetElementPtr { operands, .. } => {
                    self.unmoved_base(&self.local().operands[operands])
                }
                _ => None,
            },
            Value::Global(_) | Value::Argument(_) => None,
        }
    }

    /// The base among the operands of a `getelementptr`, if all its indices are zero.
    pub fn unmoved_base(self, operands: &[ValueId]) -> Option<ValueId> {
        let (&base, indices) = operands.split_first()?;
        let all_are_zero = indices.iter().all(|&index| self.integer(index) == Some(0));
        all_are_zero.then_some(base)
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
            Op::Phi(edges) => {
                for &(incoming, _) in &body.edges[edges] {
                    visit(incoming);
                }
                &[]
            }
            Op::Switch { value, cases, .. } => {
                for &(case, _) in &body.edges[cases] {
                    visit(case);
                }
                &[value]
            }
            Op::Call(call) => {
                let types = &self.module.types;
                let parameters = types.parameters(call.function_type);
                for (index, &argument) in body.operands[call.arguments].iter().enumerate() {
                    let is_node = parameters
                        .get(index)
                        .is_some_and(|&ty| matches!(types[ty], Type::Metadata));
                    if !is_node {
                        visit(argument);
                    }
                }
                &[call.callee]
            }
        };
        for &value in values {
            visit(value);
        }
    }

    /// A node, and the table that holds its lists.
    pub fn node(self, id: NodeId) -> (Node<'a>, &'a Nodes<'a>) {
        let shared = &self.metadata.nodes;
        match id.index().checked_sub(shared.table.len()) {
            None => (shared.table[id.index()], shared),
            Some(index) => (self.local().nodes.table[index], &self.local().nodes),
        }
    }

    /// The operands of a tuple. Any other node has none, and neither has null.
    pub fn tuple(self, id: impl Into<Option<NodeId>>) -> &'a [Option<NodeId>] {
        let Some(id) = id.into() else { return &[] };
        match self.node(id) {
            (Node::Tuple { operands, .. }, nodes) => &nodes.operands[operands],
            _ => &[],
        }
    }

    /// An operand of a tuple, unless it is null or missing.
    pub fn tuple_operand(self, id: impl Into<Option<NodeId>>, index: usize) -> Option<NodeId> {
        *self.tuple(id).get(index)?
    }

    /// The global that a tuple starts with, as an execution mode or an annotation does.
    pub fn leading_global(self, tuple: NodeId) -> Option<GlobalId> {
        self.global(self.node_value(self.tuple_operand(tuple, 0))?)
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
        let by_kernel = self.metadata.execution_modes.get_or_init(|| {
            let mut entries = Vec::new();
            for &entry in self.metadata.named("spirv.ExecutionMode") {
                if let Some(kernel) = self.leading_global(entry) {
                    entries.push((kernel, entry));
                }
            }
            entries.sort_by_key(|&(kernel, _)| kernel);
            entries
        });
        attached(by_kernel, kernel)
    }

    /// The node of the first of `attachments` that has this name.
    pub fn find_attachment(
        self,
        attachments: impl IntoIterator<Item = Attachment>,
        name: &str,
    ) -> Option<NodeId> {
        let found = attachments
            .into_iter()
            .find(|&attachment| self.name_of(attachment) == name)?;
        Some(found.node)
    }

    /// The node that the body's function has attached under this name.
    pub fn function_attachment(self, name: &str) -> Option<NodeId> {
        self.find_attachment(self.body?.attachments.iter().copied(), name)
    }

    /// The name of an attachment.
    pub fn name_of(self, attachment: Attachment) -> &'a str {
        &self.metadata.kinds[attachment.kind]
    }

    fn local(self) -> &'a Body<'a> {
        self.body.expect("only a body has ids beyond the module's")
    }
}
