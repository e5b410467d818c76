//! Blocks of metadata.

use syclink_ir::debug::Schema;
use syclink_ir::{
    Attachment, Field, GlobalId, Id, KindId, Metadata, Module, NamedMetadata, Node, NodeId, Nodes,
    ValueId,
};

use super::bits::Bits;
use super::directory::Directory;

use super::limits::{BLOCK_FIELDS, Demand};
use super::record::Record;
use super::stream::Block;
use crate::codes::{block, metadata as code, width};
use crate::error::{Error, Result};

/// About what a node takes, with its share of strings.
const BITS_PER_NODE: usize = 64;

pub fn read<'a>(directory: &Directory<'a>, module: &Module<'a>) -> Result<Metadata<'a>> {
    let mut metadata = Metadata::default();
    directory.records(block::METADATA_KINDS, |mut record| {
        if record.number()? != metadata.kinds.len() as u64 {
            return Err(Error::unsupported("metadata kinds are out of order"));
        }
        metadata.kinds.push(record.text()?);
        Ok(())
    })?;

    let kind_count = metadata.kinds.len();
    let mut reader = NodeReader::default();
    // Named metadata takes two records: its name, and then its operands.
    let mut pending_name = None;
    directory.records(block::METADATA, |mut record| {
        match record.code {
            code::NAME => pending_name = Some(record.text()?),
            code::NAMED => {
                let Some(name) = pending_name.take() else {
                    return Err(Error::damaged("named metadata has no name"));
                };
                let operands = record.fields.iter().map(|&id| reader.node(id)).collect();
                metadata.named.push(NamedMetadata { name, operands });
            }
            code::GLOBAL_ATTACHMENT => {
                let global = GlobalId::from_index(record.index(module.globals.len(), "global")?);
                while !record.fields.is_empty() {
                    let attachment = reader.attachment(&mut record, kind_count)?;
                    metadata.attachments.push((global, attachment));
                }
            }
            _ => reader.record(record)?,
        }
        Ok(())
    })?;
    metadata.attachments.sort_by_key(|&(global, _)| global);
    metadata.nodes = reader.finish(0, module.value_count())?;
    Ok(metadata)
}

/// Gathers the nodes of a module or a body, and checks all references to them at the end.
#[derive(Default)]
pub struct NodeReader<'a> {
    nodes: Nodes<'a>,
    used_nodes: Demand,
    used_values: Demand,
}

impl<'a> NodeReader<'a> {
    pub fn reserve_for(&mut self, block: Block) {
        self.nodes.table.reserve(block.estimate(BITS_PER_NODE));
        self.nodes.operands.reserve(block.estimate(BITS_PER_NODE));
    }

    #[inline]
    pub fn node(&mut self, id: u64) -> NodeId {
        NodeId(self.used_nodes.note(id))
    }

    #[inline]
    pub fn optional_node(&mut self, id_plus_one: u64) -> Option<NodeId> {
        optional_node(&mut self.used_nodes, id_plus_one)
    }

    #[inline]
    pub fn attachment(&mut self, record: &mut Record<'_, '_>, kinds: usize) -> Result<Attachment> {
        let kind = KindId::from_index(record.index(kinds, "metadata kind")?);
        Ok(Attachment {
            kind,
            node: self.node(record.number()?),
        })
    }

    pub fn record(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let node = match record.code {
            code::STRINGS => return self.strings(record),
            code::INDEX_OFFSET | code::INDEX => return Ok(()),
            code::VALUE => {
                let _type = record.number()?;
                Node::Value(ValueId(self.used_values.note(record.number()?)))
            }
            code::TUPLE | code::DISTINCT_TUPLE => self.tuple(record),
            _ => self.debug_record(record)?,
        };
        self.nodes.table.push(node);
        Ok(())
    }

    #[inline]
    fn tuple(&mut self, record: Record<'_, 'a>) -> Node<'a> {
        let operands = record
            .fields
            .iter()
            .map(|&field| optional_node(&mut self.used_nodes, field));
        Node::Tuple {
            distinct: record.code == code::DISTINCT_TUPLE,
            operands: self.nodes.operands.add(operands),
        }
    }

    #[inline]
    fn debug_record(&mut self, record: Record<'_, 'a>) -> Result<Node<'a>> {
        let Record { code, fields, .. } = record;
        let schema = Schema::of(code).ok_or_else(|| Error::unknown("metadata record", code))?;
        let schema = schema.with_header(fields.first().copied().unwrap_or(0));
        // An unknown field might refer to a node, and could then not be renumbered. Zero is safe,
        // since it is null if it is a reference.
        let mut unknown_fields = fields.iter().skip(schema.known_fields);
        if unknown_fields.any(|&field| field != 0) {
            return Err(Error::unknown("field in metadata record", code));
        }
        let fields = fields.iter().enumerate().map(|(position, &field)| {
            if !schema.is_node(position) {
                Field::Number(field)
            } else if schema.is_required_node(position) {
                Field::Node(Some(NodeId(self.used_nodes.note(field))))
            } else {
                Field::Node(optional_node(&mut self.used_nodes, field))
            }
        });
        Ok(Node::Debug {
            code,
            fields: self.nodes.fields.add(fields),
        })
    }

    /// The blob holds the lengths of all strings, and then their bytes.
    fn strings(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let damaged = || Error::damaged("metadata strings lie outside their record");
        let count = record.narrow::<u32>()? as usize;
        let text_offset = record.narrow()?;
        let (lengths, mut text) = record
            .blob
            .split_at_checked(text_offset)
            .ok_or_else(damaged)?;
        if count * width::STRING_LENGTH as usize > lengths.len() * 8 {
            return Err(damaged());
        }
        BLOCK_FIELDS.check((self.nodes.table.len() + count) as u64)?;
        self.nodes.table.reserve(count);
        let mut lengths = Bits {
            bytes: lengths,
            position: 0,
        };
        for _ in 0..count {
            let len = lengths.vbr(width::STRING_LENGTH) as usize;
            let string = text.split_off(..len).ok_or_else(damaged)?;
            self.nodes.table.push(Node::String(string));
        }
        Ok(())
    }

    /// The nodes, whose ids start at `first`. `values` is the number of values in scope.
    pub fn finish(self, first: usize, values: usize) -> Result<Nodes<'a>> {
        self.used_nodes
            .check(first + self.nodes.table.len(), "metadata node")?;
        self.used_values.check(values, "value")?;
        Ok(self.nodes)
    }
}

#[inline]
fn optional_node(used_nodes: &mut Demand, id_plus_one: u64) -> Option<NodeId> {
    let id = id_plus_one.checked_sub(1)?;
    Some(NodeId(used_nodes.note(id)))
}
