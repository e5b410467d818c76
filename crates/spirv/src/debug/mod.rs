//! Debug information, in the form `NonSemantic.Shader.DebugInfo.200`.
//!
//! A fragment holds only what belongs among a function's instructions: positions, and where
//! variables are. The records that those refer to (scopes, variables, types) are shared by many
//! functions, so they are written during assembly, straight from the metadata, as far as the
//! image's code reaches them. That leaves out what makes up most of a C++ compile unit: the `using`
//! declarations of every header, and the methods that the image does not contain.
//!
//! The form is a draft. Where Khronos' translator, which consumers read it with, departs from that,
//! so do we.

mod expression;
mod record;
mod scopes;
mod types;
mod writer;

use syclink_ir::NodeId;

pub(crate) use self::expression::is_translatable;
pub(crate) use self::writer::DebugWriter;

/// How much debug information an image keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DebugLevel {
    /// Source positions, variables and their types.
    #[default]
    Full,
    /// Source positions, with the names of functions and what they were inlined into.
    Lines,
    /// Nothing.
    None,
}

impl std::str::FromStr for DebugLevel {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "full" => Ok(Self::Full),
            "lines" => Ok(Self::Lines),
            "none" => Ok(Self::None),
            _ => Err("expected full, lines or none"),
        }
    }
}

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

/// The instructions of the set.
#[derive(Clone, Copy)]
pub(crate) enum Instruction {
    None = 0,
    CompilationUnit = 1,
    TypeBasic = 2,
    TypePointer = 3,
    TypeQualifier = 4,
    TypeArray = 5,
    TypeVector = 6,
    Typedef = 7,
    TypeFunction = 8,
    TypeEnum = 9,
    TypeComposite = 10,
    TypeMember = 11,
    TypeInheritance = 12,
    TypePointerToMember = 13,
    TypeTemplate = 14,
    TemplateParameter = 15,
    TemplateParameterPack = 16,
    TemplateTemplateParameter = 17,
    GlobalVariable = 18,
    FunctionDeclaration = 19,
    Function = 20,
    LexicalBlock = 21,
    LexicalBlockDiscriminator = 22,
    Scope = 23,
    NoScope = 24,
    InlinedAt = 25,
    LocalVariable = 26,
    Declare = 28,
    Value = 29,
    Operation = 30,
    Expression = 31,
    Source = 35,
    FunctionDefinition = 101,
    Line = 103,
    BuildIdentifier = 105,
    StoragePath = 106,
    EntryPoint = 107,
    TypeSubrange = 201,
}

/// The line, column, scope and inlining site of a `DILocation`.
pub(crate) fn location(scope: syclink_ir::Scope<'_>, node: NodeId) -> Option<syclink_ir::Location> {
    let record =
        record::Record::at(scope, node).filter(|record| record.code == record::code::LOCATION)?;
    let (line, column) = (record.number(1) as u32, record.number(2) as u32);
    Some(syclink_ir::Location {
        line,
        column,
        scope: record.node(3)?,
        inlined_at: record.node(4),
        implicit: false,
    })
}
