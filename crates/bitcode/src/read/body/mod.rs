//! Function blocks. This file reads their structure, and its children the records in them.

mod call;
mod debug;
mod instruction;
mod memory;
mod reader;
mod terminator;
mod values;

use syclink_ir::{Body, GlobalId, Id, InstructionId, Metadata, Module, Op, OperandBundle, Type};

use self::reader::BodyReader;
use self::values::Values;
use super::constants;
use super::index::BodyIndex;
use super::limits::Demand;
use super::metadata::NodeReader;
use super::record::Record;
use super::stream::{Block, Entry, Stream};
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

impl<'a> BodyReader<'_, 'a> {
    /// The code and the fields are separate arguments, so that they are passed in registers.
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
        // The ids of constants come before those of results.
        let is_late = block.id == block::CONSTANTS && !self.body.instructions.is_empty();
        if repeated || is_late {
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
                let expected = block.estimate(BITS_PER_ATTACHMENT);
                self.body.instruction_attachments.reserve(expected);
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
        let body = &mut self.body;
        let mut owner = None;
        if record.fields.len() % 2 == 1 {
            let index = record.index(body.instructions.len(), "instruction")?;
            owner = Some(InstructionId::from_index(index));
        }
        while !record.fields.is_empty() {
            let attachment = self.nodes.attachment(&mut record, self.kind_count)?;
            match owner {
                Some(instruction) => body.instruction_attachments.push((instruction, attachment)),
                None => body.attachments.push(attachment),
            }
        }
        Ok(())
    }

    /// A bundle comes before its call.
    fn bundle(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let tag = record.index(self.module.bundle_tags.len(), "operand bundle tag")? as u32;
        let operands = record.each(|record| match record.fields {
            [METADATA_OPERAND, ..] => Err(Error::unsupported("metadata in an operand bundle")),
            _ => self.values.any(record),
        });
        let operands = self.body.operands.try_add(operands)?;
        let call = self.next_instruction();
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
        for bundle in &body.bundles {
            let owner = body.instructions.get(bundle.call);
            if !owner.is_some_and(|owner| matches!(owner.op, Op::Call(_))) {
                return Err(Error::damaged("an operand bundle has no call"));
            }
        }
        self.used_blocks
            .check(body.terminators.len(), "basic block")?;
        let first_node = body.first_node as usize;
        body.nodes = self.nodes.finish(first_node, self.values.count())?;
        (body.value_types, body.references) = self.values.finish()?;
        body.instruction_attachments
            .sort_by_key(|&(instruction, _)| instruction);
        Ok(body)
    }
}
