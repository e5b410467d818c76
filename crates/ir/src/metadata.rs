//! Metadata, debug information included.

use crate::{GlobalId, InstructionId, List, Pool, Table, ValueId, id};

id! {
    /// A metadata node. The module's nodes come first; the ids after them belong to the body at
    /// hand.
    pub NodeId
}

id! {
    /// The name of an attachment, such as `llvm.loop`, in one module's numbering.
    pub KindId
}

/// One field of a debug information record.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Field {
    Number(u64),
    Node(Option<NodeId>),
}

/// A metadata node. Nodes may refer to later ones and form cycles.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Node<'a> {
    String(&'a [u8]),
    Value(ValueId),
    Tuple {
        distinct: bool,
        operands: List<Option<NodeId>>,
    },
    /// A specialised node (`DISubprogram`, `DILocation`, ...): its bitcode record code, and that
    /// record's fields. [`debug`](crate::debug) has views that name them.
    Debug {
        code: u32,
        fields: List<Field>,
    },
}

/// The nodes of a module, or those that only one function uses.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Nodes<'a> {
    pub table: Vec<Node<'a>>,
    pub operands: Pool<Option<NodeId>>,
    pub fields: Pool<Field>,
}

/// A node attached to something under a name.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Attachment {
    pub kind: KindId,
    pub node: NodeId,
}

/// `!name = !{...}` at the top of a module.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct NamedMetadata {
    pub name: String,
    pub operands: Vec<NodeId>,
}

/// The metadata of one module.
#[derive(Debug, Default)]
pub struct Metadata<'a> {
    /// The nodes that are not private to a function.
    pub nodes: Nodes<'a>,
    /// The names of attachments.
    pub kinds: Table<KindId, String>,
    /// Named metadata, in file order.
    pub named: Vec<NamedMetadata>,
    /// The attachments of variables and function declarations, sorted by global. Definitions keep
    /// theirs in the body.
    pub attachments: Vec<(GlobalId, Attachment)>,
    /// The entries of `spirv.ExecutionMode`, sorted by kernel once they are asked for.
    pub execution_modes: std::sync::OnceLock<Vec<(GlobalId, NodeId)>>,
}

impl Metadata<'_> {
    /// The operands of the named metadata, or none.
    pub fn named(&self, name: &str) -> &[NodeId] {
        self.named
            .iter()
            .find(|named| named.name == name)
            .map_or(&[], |named| &named.operands)
    }

    /// The roots of the debug information. A module without any has none.
    pub fn compile_units(&self) -> &[NodeId] {
        self.named("llvm.dbg.cu")
    }

    /// The attachments of a variable or a function declaration.
    pub fn attached_to(&self, global: GlobalId) -> impl Iterator<Item = Attachment> {
        attached(&self.attachments, global)
    }
}

/// The items of `owner` in a list that is sorted by owner.
pub(crate) fn attached<I: Ord + Copy, T: Copy>(
    list: &[(I, T)],
    owner: I,
) -> impl Iterator<Item = T> {
    let first = list.partition_point(|&(other, _)| other < owner);
    list[first..]
        .iter()
        .take_while(move |&&(other, _)| other == owner)
        .map(|&(_, item)| item)
}

/// The source position of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: NodeId,
    pub inlined_at: Option<NodeId>,
    pub implicit: bool,
}

/// What a debug record says of its variable.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum DebugRecordKind {
    Value {
        variable: NodeId,
        expression: NodeId,
        value: DebugValue,
    },
    Declare {
        variable: NodeId,
        expression: NodeId,
        address: NodeId,
    },
    /// The further nodes are the assignment's id, the address expression and the address.
    Assign {
        variable: NodeId,
        expression: NodeId,
        value: NodeId,
        store: [NodeId; 3],
    },
    Label {
        label: NodeId,
    },
}

/// The value in a `#dbg_value`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum DebugValue {
    Direct(ValueId),
    Node(NodeId),
}

/// A `#dbg_value` or another record that stands among the instructions.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct DebugRecord {
    /// The instruction that the record stands before.
    pub before: InstructionId,
    pub location: NodeId,
    pub kind: DebugRecordKind,
}
