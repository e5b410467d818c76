//! Function bodies.

use crate::metadata::attached;
use crate::{
    Attachment, BlockId, Constants, DebugRecord, GlobalId, Instruction, InstructionId, Location,
    Nodes, Op, OperandBundle, Pool, Table, TypeId, ValueId,
};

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
        let first = match block.0.checked_sub(1) {
            Some(previous) => self.terminators[BlockId(previous)].0 + 1,
            None => 0,
        };
        let end = self.terminators[block].0 + 1;
        (first..end).map(InstructionId)
    }

    /// What the last instruction of a block does.
    pub fn terminator(&self, block: BlockId) -> Op {
        self.instructions[self.terminators[block]].op
    }

    /// The source position of an instruction.
    pub fn location_of(&self, instruction: InstructionId) -> Option<Location> {
        let index = self
            .locations
            .binary_search_by_key(&instruction, |&(owner, _)| owner);
        Some(self.locations[index.ok()?].1)
    }

    /// The attachments of an instruction.
    pub fn attached_to(&self, instruction: InstructionId) -> impl Iterator<Item = Attachment> {
        attached(&self.instruction_attachments, instruction)
    }
}
