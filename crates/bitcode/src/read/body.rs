//! Function blocks: all but the instructions themselves.

use syclink_ir::{
    Body, DebugRecord, DebugRecordKind, DebugValue, GlobalId, Id, Instruction, InstructionId,
    Location, Metadata, Module, Op, OperandBundle, Type, ValueId,
};

use super::constants;
use super::index::BodyIndex;
use super::limits::Demand;
use super::metadata::NodeReader;
use super::record::{Record, index};
use super::stream::{Block, Entry, Stream};
use super::values::Values;
use crate::codes::{block, function as code};
use crate::error::{Error, Result};

/// About what an instruction takes in optimised code, with its share of constants and metadata.
const BITS_PER_INSTRUCTION: usize = 80;
const BITS_PER_ATTACHMENT: usize = 32;
/// In an operand bundle, this stands before a metadata operand.
const METADATA_OPERAND: u64 = 0x8000_0000;

pub fn read<'a>(
    stream: &Stream<'a>,
    block: Block,
    module: &Module<'a>,
    metadata: &Metadata<'a>,
    index: &BodyIndex,
    function: GlobalId,
) -> Result<Body<'a>> {
    let Type::Function { parameters, .. } = module.types[module.globals[function].value_type]
    else {
        return Err(Error::missing("function", function.0.into()));
    };
    let expected = block.estimate(BITS_PER_INSTRUCTION);
    let mut value_types = Vec::with_capacity(parameters.len() + expected);
    value_types.extend_from_slice(&module.types.lists[parameters]);
    let mut body = Body {
        argument_count: parameters.len() as u32,
        first_node: metadata.nodes.table.len() as u32,
        results: Vec::with_capacity(expected),
        ..Body::default()
    };
    body.instructions.reserve(expected);
    body.operands.reserve(expected);

    let mut reader = BodyReader {
        module,
        index,
        kind_count: metadata.kinds.len(),
        body,
        values: Values::new(module, value_types),
        nodes: NodeReader::default(),
        used_blocks: Demand::default(),
        declared_blocks: 0,
        nested_blocks: 0,
    };
    stream.entries(block, |entry| match entry {
        Entry::Record(Record { code, fields, .. }) => reader.record(code, fields),
        Entry::Block(block) => reader.nested_block(stream, block),
    })?;
    reader.finish()
}

pub struct BodyReader<'r, 'a> {
    pub module: &'r Module<'a>,
    pub index: &'r BodyIndex,
    kind_count: usize,
    pub body: Body<'a>,
    pub values: Values<'r>,
    pub nodes: NodeReader<'a>,
    /// The basic blocks that instructions name.
    pub used_blocks: Demand,
    declared_blocks: u64,
    /// A bit for the id of each nested block that has been read.
    nested_blocks: u32,
}

impl<'a> BodyReader<'_, 'a> {
    /// The record comes in parts, which travel in registers.
    fn record(&mut self, code: u32, fields: &[u64]) -> Result<()> {
        let mut record = Record {
            code,
            fields,
            blob: &[],
        };
        match record.code {
            code::BLOCK_COUNT => self.declared_blocks = record.number()?,
            code::LOCATION | code::SAME_LOCATION => self.location(record)?,
            code::DEBUG_VALUE..=code::DEBUG_LABEL => self.debug_record(record)?,
            code::OPERAND_BUNDLE => self.bundle(record)?,
            _ => self.instruction(record)?,
        }
        Ok(())
    }

    /// Names of values and orders of use lists are skipped.
    fn nested_block(&mut self, stream: &Stream<'a>, block: Block) -> Result<()> {
        if !matches!(
            block.id,
            block::CONSTANTS | block::METADATA | block::ATTACHMENTS
        ) {
            return Ok(());
        }
        let repeated = self.nested_blocks & 1 << block.id != 0;
        self.nested_blocks |= 1 << block.id;
        if repeated || (block.id == block::CONSTANTS && !self.body.instructions.is_empty()) {
            return Err(Error::unsupported(format!(
                "block {} is out of place in a function",
                block.id
            )));
        }
        match block.id {
            block::CONSTANTS => self.constants(stream, block),
            block::METADATA => {
                self.nodes.reserve_for(block);
                stream.records(Some(block), |record| self.nodes.record(record))
            }
            _ => {
                self.body
                    .instruction_attachments
                    .reserve(block.estimate(BITS_PER_ATTACHMENT));
                stream.records(Some(block), |record| self.attachments(record))
            }
        }
    }

    /// LLVM lists here only what instructions use, so the operands of these constants count as
    /// used.
    fn constants(&mut self, stream: &Stream<'a>, block: Block) -> Result<()> {
        let arguments = self.module.value_count()..self.values.count();
        let constants = constants::read(stream, block, &self.module.types, arguments)?;
        for constant in constants.table.iter() {
            self.values.define(constant.ty);
            constants.for_each_operand(constant.kind, |operand| {
                self.values.absolute(operand.0.into());
            });
        }
        self.body.constants = constants;
        Ok(())
    }

    /// Pairs of a kind and a node, after an instruction's id unless they belong to the function.
    fn attachments(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let owner = match record.fields.len() % 2 {
            0 => None,
            _ => Some(InstructionId::from_index(
                record.index(self.body.instructions.len(), "instruction")?,
            )),
        };
        for attachment in record.each(|record| self.nodes.attachment(record, self.kind_count)) {
            match owner {
                Some(instruction) => self
                    .body
                    .instruction_attachments
                    .push((instruction, attachment?)),
                None => self.body.attachments.push(attachment?),
            }
        }
        Ok(())
    }

    /// Locations and debug records follow the instruction that they belong to.
    fn last_instruction(&self) -> Result<InstructionId> {
        let last = self.body.instructions.ids().next_back();
        last.ok_or_else(|| Error::damaged("debug information comes before any instruction"))
    }

    fn location(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let location = if record.code == code::SAME_LOCATION {
            self.body.locations.last().map(|&(_, location)| location)
        } else {
            let (line, column) = (record.narrow()?, record.narrow()?);
            let scope = self.nodes.optional_node(record.number()?);
            let inlined_at = self.nodes.optional_node(record.number()?);
            scope.map(|scope| Location {
                line,
                column,
                scope,
                inlined_at,
                implicit: record.optional() != 0,
            })
        };
        let location = location.ok_or_else(|| Error::damaged("a source position has no scope"))?;
        self.body
            .locations
            .push((self.last_instruction()?, location));
        Ok(())
    }

    fn debug_record(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let code = record.code;
        let mut node = || record.number().map(|id| self.nodes.node(id));
        let location = node()?;
        let kind = if code == code::DEBUG_LABEL {
            DebugRecordKind::Label { label: node()? }
        } else {
            let (variable, expression) = (node()?, node()?);
            match code {
                code::DEBUG_DECLARE => DebugRecordKind::Declare {
                    variable,
                    expression,
                    address: node()?,
                },
                code::DEBUG_ASSIGN => DebugRecordKind::Assign {
                    variable,
                    expression,
                    value: node()?,
                    store: [node()?, node()?, node()?],
                },
                code::DEBUG_VALUE => DebugRecordKind::Value {
                    variable,
                    expression,
                    value: DebugValue::Node(node()?),
                },
                _ => {
                    // This is no use by code, and never refers forward.
                    let id = index(
                        self.values.distance_to_id(record.number()?),
                        self.values.count(),
                        "value",
                    )?;
                    DebugRecordKind::Value {
                        variable,
                        expression,
                        value: DebugValue::Direct(ValueId::from_index(id)),
                    }
                }
            }
        };
        self.body.debug_records.push(DebugRecord {
            before: self.last_instruction()?,
            location,
            kind,
        });
        Ok(())
    }

    /// A bundle comes before its call.
    fn bundle(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let tag = record.index(self.module.bundle_tags.len(), "operand bundle tag")? as u32;
        let operands = self
            .body
            .operands
            .try_add(record.each(|record| match record.fields {
                [METADATA_OPERAND, ..] => Err(Error::unsupported("metadata in an operand bundle")),
                _ => self.values.any(record),
            }))?;
        let call = InstructionId::from_index(self.body.instructions.len());
        self.body.bundles.push(OperandBundle {
            call,
            tag,
            operands,
        });
        Ok(())
    }

    fn finish(self) -> Result<Body<'a>> {
        let mut body = self.body;
        let ends_in_terminator = body
            .terminators
            .last()
            .is_some_and(|last| last.index() + 1 == body.instructions.len());
        if !ends_in_terminator || body.terminators.len() as u64 != self.declared_blocks {
            return Err(Error::damaged(
                "a function does not have the basic blocks that it declares",
            ));
        }
        let is_call = |id| {
            matches!(
                body.instructions.get(id),
                Some(Instruction {
                    op: Op::Call(_),
                    ..
                })
            )
        };
        if !body.bundles.iter().all(|bundle| is_call(bundle.call)) {
            return Err(Error::damaged("an operand bundle has no call"));
        }
        self.used_blocks
            .check(body.terminators.len(), "basic block")?;
        body.nodes = self
            .nodes
            .finish(body.first_node as usize, self.values.count())?;
        (body.value_types, body.references) = self.values.finish()?;
        body.instruction_attachments
            .sort_by_key(|&(instruction, _)| instruction);
        Ok(body)
    }
}
