//! Records that wait for the final numbers of values and nodes.
//!
//! All constants and nodes go into the module's own blocks, and are found only as code is walked. A
//! body's numbers come after theirs, so its records are drafted first and numbered when all are
//! known.

use std::ops::Range;

use super::bits::StreamWriter;
use crate::encoding::encode_signed;

#[derive(Clone, Copy)]
pub enum ValueRef {
    /// A global or a constant, by its final number.
    Shared(u64),
    /// An argument or a result, counted within its body.
    Own(u32),
}

/// A metadata node, counted among the strings, the module's other nodes, or its body's nodes.
#[derive(Clone, Copy)]
pub enum NodeRef {
    String(u32),
    Shared(u32),
    Own(u32),
}

/// A field, and the way in which it is stored.
#[derive(Clone, Copy)]
pub enum Operand {
    Number(u64),
    Absolute(ValueRef),
    Relative(ValueRef),
    Signed(ValueRef),
    Node(NodeRef),
    OptionalNode(Option<NodeRef>),
    /// A node that a call takes in the place of a value.
    NodeArgument(NodeRef),
}

/// The final numbers.
pub struct Numbering {
    pub shared_values: u64,
    pub strings: u64,
    /// The place of each shared node among the others.
    pub node_places: Vec<u32>,
}

impl Numbering {
    fn value(&self, value: ValueRef) -> u64 {
        match value {
            ValueRef::Shared(number) => number,
            ValueRef::Own(index) => self.shared_values + u64::from(index),
        }
    }

    fn node(&self, node: NodeRef) -> u64 {
        match node {
            NodeRef::String(index) => index.into(),
            NodeRef::Shared(index) => self.strings + u64::from(self.node_places[index as usize]),
            NodeRef::Own(index) => self.strings + self.node_places.len() as u64 + u64::from(index),
        }
    }

    fn field(&self, operand: Operand, next_value: u32) -> u64 {
        let distance = |number: u64| self.value(ValueRef::Own(next_value)).wrapping_sub(number);
        match operand {
            Operand::Number(number) => number,
            Operand::Absolute(value) => self.value(value),
            Operand::Relative(value) => (distance(self.value(value)) as u32).into(),
            Operand::Signed(value) => encode_signed(distance(self.value(value)) as i64),
            Operand::Node(node) => self.node(node),
            Operand::OptionalNode(node) => node.map_or(0, |node| self.node(node) + 1),
            Operand::NodeArgument(node) => (distance(self.node(node)) as u32).into(),
        }
    }
}

struct Header {
    code: u32,
    next_value: u32,
    operands: Range<usize>,
}

/// A list of records.
#[derive(Default)]
pub struct Draft {
    headers: Vec<Header>,
    operands: Vec<Operand>,
    /// The number of values that the body has defined, which relative operands count back from.
    pub next_value: u32,
}

impl Draft {
    pub fn len(&self) -> usize {
        self.headers.len()
    }

    pub fn push(&mut self, operand: Operand) {
        self.operands.push(operand);
    }

    pub fn numbers(&mut self, numbers: impl IntoIterator<Item = u64>) {
        self.operands
            .extend(numbers.into_iter().map(Operand::Number));
    }

    /// Makes a record of the operands that came since the last one.
    pub fn end(&mut self, code: u32) {
        let start = self.headers.last().map_or(0, |last| last.operands.end);
        self.headers.push(Header {
            code,
            next_value: self.next_value,
            operands: start..self.operands.len(),
        });
    }

    pub fn write(
        &self,
        stream: &mut StreamWriter,
        records: impl Iterator<Item = usize>,
        numbering: &Numbering,
    ) {
        for header in records.map(|index| &self.headers[index]) {
            let operands = &self.operands[header.operands.clone()];
            let fields = operands
                .iter()
                .map(|&operand| numbering.field(operand, header.next_value));
            stream.record_from(header.code, operands.len(), fields);
        }
    }

    pub fn write_all(&self, stream: &mut StreamWriter, numbering: &Numbering) {
        self.write(stream, 0..self.len(), numbering);
    }

    /// Writes all records as a block, unless there are none.
    pub fn write_block(&self, stream: &mut StreamWriter, id: u32, numbering: &Numbering) {
        if !self.headers.is_empty() {
            stream.block(id, |stream| self.write_all(stream, numbering));
        }
    }
}
