//! How a fragment refers to the debug information of its image.

use syclink_ir::NodeId;

/// What a fragment can ask of the debug information of its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    InstructionSet,
    /// `DebugInfoNone`.
    Nothing,
    Record(NodeId),
    /// The source file of a scope.
    SourceOf(NodeId),
    /// An expression cut down to which part of a variable it is about.
    PartOf(NodeId),
    /// Marks the fragment's subprogram as that of a kernel.
    EntryPoint(NodeId),
    /// Describes the fragment's variable.
    Variable(NodeId),
}
