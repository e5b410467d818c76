//! Function blocks: all but the instructions themselves.

use rustc_hash::FxHashMap;
use syclink_ir::debug::ArgumentList;
use syclink_ir::{
    Body, DebugRecord, DebugRecordKind, DebugValue, Field, Id, InstructionId, Location, Node,
    NodeId, OperandBundle, Replacement, TypeId, ValueId,
};

use super::bits::StreamWriter;
use super::draft::{Draft, NodeRef, Numbering, Operand, ValueRef};
use super::replacement::Steps;
use super::tables::{Origin, Tables};
use crate::codes::{block, function as code, metadata, record};

/// The records of one function.
#[derive(Default)]
pub struct BodyDraft {
    block_count: u64,
    /// The nodes that may wrap the function's own values.
    nodes: Draft,
    pub code: Draft,
    attachments: Draft,
}

impl BodyDraft {
    pub fn new<'s>(
        origin: Origin<'s>,
        body: &'s Body<'s>,
        replacements: &[Replacement],
        tables: &mut Tables<'s>,
    ) -> Self {
        let draft = Self {
            block_count: body.terminators.len() as u64,
            ..Self::default()
        };
        let encode = |&Replacement {
                          instruction,
                          ref action,
                      }: &Replacement| {
            let result = body.instructions[instruction].result;
            let result = result.map(|result| origin.scope.type_of(result));
            (instruction, Steps::new(action, result, origin, tables))
        };
        let replacements: Vec<_> = replacements.iter().map(encode).collect();
        let results = number_results(body, &replacements);
        let mut writer = BodyWriter {
            origin,
            body,
            tables,
            draft,
            results,
            own_nodes: FxHashMap::default(),
        };
        writer.code(&replacements);
        writer.attachments(&replacements);
        writer.draft
    }

    pub fn write(&self, stream: &mut StreamWriter, numbering: &Numbering) {
        stream.block(block::FUNCTION, |stream| {
            stream.record(code::BLOCK_COUNT, &[self.block_count]);
            self.nodes.write_block(stream, block::METADATA, numbering);
            self.code.write_all(stream, numbering);
            self.attachments
                .write_block(stream, block::ATTACHMENTS, numbering);
        });
    }
}

/// The steps that take the place of some instructions, sorted by instruction.
type Replacements = [(InstructionId, Steps)];

fn replacement_of(replacements: &Replacements, id: InstructionId) -> Option<&Steps> {
    let index = replacements.binary_search_by_key(&id, |&(replaced, _)| replaced);
    let (_, steps) = &replacements[index.ok()?];
    Some(steps)
}

/// What stands for each result. Code may refer to later ones, so they are numbered before it is
/// drafted.
fn number_results(body: &Body<'_>, replacements: &Replacements) -> Vec<ValueRef> {
    let mut results = Vec::with_capacity(body.results.len());
    let mut next = body.argument_count;
    for (id, instruction) in body.instructions.entries() {
        let has_result = instruction.result.is_some();
        if let Some(steps) = replacement_of(replacements, id) {
            if has_result {
                results.push(steps.result(next).unwrap_or(ValueRef::Own(next)));
            }
            next += steps.value_count;
        } else if has_result {
            results.push(ValueRef::Own(next));
            next += 1;
        }
    }
    results
}

pub struct BodyWriter<'t, 's> {
    pub origin: Origin<'s>,
    pub body: &'s Body<'s>,
    pub tables: &'t mut Tables<'s>,
    pub draft: BodyDraft,
    results: Vec<ValueRef>,
    own_nodes: FxHashMap<NodeId, NodeRef>,
}

impl BodyWriter<'_, '_> {
    fn code(&mut self, replacements: &Replacements) {
        let body = self.body;
        let mut bundles = body.bundles.iter().peekable();
        let mut locations = body.locations.iter().peekable();
        let mut debug_records = body.debug_records.iter().peekable();
        let mut last_location = None;
        self.draft.code.next_value = body.argument_count;
        for (id, instruction) in body.instructions.entries() {
            let mut location = None;
            while let Some(&(_, own)) = locations.next_if(|&&(owner, _)| owner == id) {
                location = Some(own);
            }
            let replacement = replacement_of(replacements, id);
            while let Some(bundle) = bundles.next_if(|bundle| bundle.call == id) {
                if replacement.is_none() {
                    self.bundle(bundle);
                }
            }
            if let Some(steps) = replacement {
                steps.draft(self, location);
                last_location = None;
                // The instruction's debug records go to the next one that stays.
                continue;
            }
            self.instruction(instruction);
            if let Some(result) = instruction.result {
                // Readers may count on finding even the types that no record states.
                self.type_of(result);
                self.draft.code.next_value += 1;
            }
            if let Some(location) = location {
                if last_location == Some(location) {
                    self.draft.code.end(code::SAME_LOCATION);
                } else {
                    self.location(location);
                }
                last_location = Some(location);
            }
            while let Some(record) = debug_records.next_if(|record| record.before <= id) {
                self.debug_record(record);
            }
        }
    }

    fn attachments(&mut self, replacements: &Replacements) {
        let Self { origin, body, .. } = *self;
        let draft = &mut self.draft.attachments;
        let of_function = body.attachments.iter().copied();
        self.tables
            .attachments(origin, (record::ATTACHMENT, None), of_function, draft);

        // A record names its instruction by position, which the replacements before it shift.
        let mut pending = replacements.iter().peekable();
        let mut added = 0;
        let mut removed = 0;
        for run in body.instruction_attachments.chunk_by(|a, b| a.0 == b.0) {
            let (instruction, _) = run[0];
            while let Some((_, steps)) = pending.next_if(|&&(replaced, _)| replaced < instruction) {
                added += steps.instruction_count();
                removed += 1;
            }
            if replacement_of(replacements, instruction).is_none() {
                let position = instruction.0 + added - removed;
                let start = (record::ATTACHMENT, Some(position.into()));
                let attachments = run.iter().map(|&(_, attachment)| attachment);
                self.tables.attachments(origin, start, attachments, draft);
            }
        }
    }

    fn bundle(&mut self, bundle: &OperandBundle) {
        let name = &self.origin.scope.module.bundle_tags[bundle.tag as usize];
        let tag = self.tables.bundle_tags.intern(name);
        self.draft.code.numbers([tag]);
        for &operand in &self.body.operands[bundle.operands] {
            self.typed(operand);
        }
        self.draft.code.end(code::OPERAND_BUNDLE);
    }

    pub fn location(&mut self, location: Location) {
        self.draft
            .code
            .numbers([location.line.into(), location.column.into()]);
        for node in [Some(location.scope), location.inlined_at] {
            let node = node.map(|id| self.tables.node(self.origin, id));
            self.draft.code.push(Operand::OptionalNode(node));
        }
        self.draft.code.numbers([location.implicit.into()]);
        self.draft.code.end(code::LOCATION);
    }

    fn debug_record(&mut self, record: &DebugRecord) {
        let (code, nodes): (_, &[NodeId]) = match record.kind {
            DebugRecordKind::Value {
                variable,
                expression,
                value: DebugValue::Direct(_),
            } => (code::DEBUG_DIRECT_VALUE, &[variable, expression]),
            DebugRecordKind::Value {
                variable,
                expression,
                value: DebugValue::Node(value),
            } => (code::DEBUG_VALUE, &[variable, expression, value]),
            DebugRecordKind::Declare {
                variable,
                expression,
                address,
            } => (code::DEBUG_DECLARE, &[variable, expression, address]),
            DebugRecordKind::Assign {
                variable,
                expression,
                value,
                store: [id, address_expression, address],
            } => (
                code::DEBUG_ASSIGN,
                &[variable, expression, value, id, address_expression, address],
            ),
            DebugRecordKind::Label { label } => (code::DEBUG_LABEL, &[label]),
        };
        for &id in [record.location].iter().chain(nodes) {
            let node = self.node(id);
            self.draft.code.push(Operand::Node(node));
        }
        if let DebugRecordKind::Value {
            value: DebugValue::Direct(id),
            ..
        } = record.kind
        {
            self.operand(Operand::Relative, id);
        }
        self.draft.code.end(code);
    }

    /// A node in one of the places that may refer to the function's own values.
    pub fn node(&mut self, id: NodeId) -> NodeRef {
        let (node, lists) = self.origin.scope.node(id);
        let Node::Debug {
            code: ArgumentList::CODE,
            fields,
        } = node
        else {
            return self.single_node(id);
        };
        // An argument may need a record of its own, which must end before the list's starts.
        let mut arguments = Vec::new();
        for &field in &lists.fields[fields] {
            if let Field::Node(Some(argument)) = field {
                arguments.push(self.single_node(argument));
            }
        }
        for argument in arguments {
            self.draft.nodes.push(Operand::Node(argument));
        }
        self.end_node(ArgumentList::CODE)
    }

    fn single_node(&mut self, id: NodeId) -> NodeRef {
        let Some(wrapped) = self.origin.scope.node_value(Some(id)) else {
            return self.tables.node(self.origin, id);
        };
        let Some(own) = self.own(wrapped) else {
            return self.tables.node(self.origin, id);
        };
        if let Some(&node) = self.own_nodes.get(&id) {
            return node;
        }
        let ty = self.type_of(wrapped);
        self.draft.nodes.numbers([ty]);
        self.draft.nodes.push(Operand::Absolute(own));
        let node = self.end_node(metadata::VALUE);
        self.own_nodes.insert(id, node);
        node
    }

    fn end_node(&mut self, code: u32) -> NodeRef {
        self.draft.nodes.end(code);
        NodeRef::Own(self.draft.nodes.len() as u32 - 1)
    }

    /// The value, if it is an argument or a result. The body's constants move to the module.
    fn own(&self, id: ValueId) -> Option<ValueRef> {
        let first_argument = self.origin.scope.module.value_count();
        let index = id.index().checked_sub(first_argument)?;
        let argument_count = self.body.argument_count as usize;
        if index < argument_count {
            return Some(ValueRef::Own(index as u32));
        }
        let first_result = argument_count + self.body.constants.table.len();
        Some(self.results[index.checked_sub(first_result)?])
    }

    fn value(&mut self, id: ValueId) -> ValueRef {
        match self.own(id) {
            Some(own) => own,
            None => ValueRef::Shared(self.tables.constant(self.origin, id)),
        }
    }

    pub fn ty(&mut self, ty: TypeId) -> u64 {
        self.tables.types.number(self.origin.source, ty)
    }

    pub fn type_of(&mut self, id: ValueId) -> u64 {
        self.ty(self.origin.scope.type_of(id))
    }

    /// Adds an operand in the given form.
    pub fn operand(&mut self, form: fn(ValueRef) -> Operand, id: ValueId) {
        let value = self.value(id);
        self.draft.code.push(form(value));
    }

    /// Adds an operand, and its type if it is defined later.
    pub fn typed(&mut self, id: ValueId) {
        self.operand(Operand::Relative, id);
        if let Some(ValueRef::Own(index)) = self.own(id)
            && index >= self.draft.code.next_value
        {
            let ty = self.type_of(id);
            self.draft.code.numbers([ty]);
        }
    }
}
