//! Function blocks: all but the instructions themselves.

use rustc_hash::FxHashMap;
use syclink_ir::debug::ArgumentList;
use syclink_ir::{
    Body, DebugRecord, DebugRecordKind, DebugValue, Field, Id, InstructionId, Location, Node,
    NodeId, OperandBundle, SpecCall, TypeId, ValueId,
};

use super::bits::StreamWriter;
use super::draft::{Draft, NodeRef, Numbering, Operand, ValueRef};
use super::spec_calls::Replacement;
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
        spec_calls: &[SpecCall],
        tables: &mut Tables<'s>,
    ) -> Self {
        let draft = Self {
            block_count: body.terminators.len() as u64,
            ..Self::default()
        };
        let replace = |call: &SpecCall| {
            let result = body.instructions[call.call]
                .result
                .map(|result| origin.scope.type_of(result));
            (call.call, Replacement::new(call, result, origin, tables))
        };
        let replacements: Vec<_> = spec_calls.iter().map(replace).collect();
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

type Replacements = [(InstructionId, Replacement)];

fn replacement_of(replacements: &Replacements, id: InstructionId) -> Option<&Replacement> {
    replacements
        .binary_search_by_key(&id, |&(call, _)| call)
        .ok()
        .map(|index| &replacements[index].1)
}

/// What stands for each result. Code may refer to later ones, so they are numbered before it is
/// drafted.
fn number_results(body: &Body<'_>, replacements: &Replacements) -> Vec<ValueRef> {
    let mut results = Vec::with_capacity(body.results.len());
    let mut next = body.argument_count;
    for (id, instruction) in body.instructions.entries() {
        let replacement = replacement_of(replacements, id);
        let value = replacement
            .and_then(|it| it.result(next))
            .unwrap_or(ValueRef::Own(next));
        results.extend(instruction.result.map(|_| value));
        next += replacement.map_or(
            instruction.result.is_some().into(),
            Replacement::value_count,
        );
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
            let own_bundles = std::iter::from_fn(|| bundles.next_if(|bundle| bundle.call == id));
            let location =
                std::iter::from_fn(|| locations.next_if(|&&(owner, _)| owner == id)).last();
            if let Some(replacement) = replacement_of(replacements, id) {
                own_bundles.for_each(drop);
                replacement.draft(self, |writer| {
                    location
                        .into_iter()
                        .for_each(|&(_, it)| writer.location(it))
                });
                // The call's debug records go to the next instruction that stays.
                last_location = None;
                continue;
            }
            own_bundles.for_each(|bundle| self.bundle(bundle));
            self.instruction(instruction);
            if let Some(result) = instruction.result {
                // Readers may count on finding even the types that no record states.
                self.type_of(result);
                self.draft.code.next_value += 1;
            }
            if let Some(&(_, location)) = location {
                match last_location.replace(location) {
                    Some(last) if last == location => self.draft.code.end(code::SAME_LOCATION),
                    _ => self.location(location),
                }
            }
            while let Some(record) = debug_records.next_if(|record| record.before <= id) {
                self.debug_record(record);
            }
        }
    }

    fn attachments(&mut self, replacements: &Replacements) {
        let draft = &mut self.draft.attachments;
        self.tables.attachments(
            self.origin,
            (record::ATTACHMENT, None),
            self.body.attachments.iter().copied(),
            draft,
        );
        let mut earlier = replacements.iter().peekable();
        let mut added = 0;
        let mut removed = 0;
        for run in self
            .body
            .instruction_attachments
            .chunk_by(|a, b| a.0 == b.0)
        {
            let (instruction, _) = run[0];
            while let Some((_, replacement)) = earlier.next_if(|&&(call, _)| call < instruction) {
                added += replacement.instruction_count();
                removed += 1;
            }
            if replacement_of(replacements, instruction).is_none() {
                let start = (
                    record::ATTACHMENT,
                    Some((instruction.0 + added - removed).into()),
                );
                self.tables.attachments(
                    self.origin,
                    start,
                    run.iter().map(|&(_, attachment)| attachment),
                    draft,
                );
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

    fn location(&mut self, location: Location) {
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
