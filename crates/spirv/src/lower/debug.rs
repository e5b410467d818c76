//! The debug instructions inside a function: source positions, and where variables are.

use syclink_ir::{
    Attachment, Body, ConstantKind, DebugRecord, DebugRecordKind, DebugValue, InstructionId,
    Location, NodeId, Type, Value, ValueId,
};

use super::Lowering;
use crate::builder::words;
use crate::debug::{self, DebugLevel, Instruction, Item};
use crate::fragment::{Kind, Word};
use crate::{Result, unsupported};

/// What the instructions written so far have said. It holds until the end of their block.
#[derive(Default)]
pub(super) struct Position {
    /// Whether the function has debug information that is to be kept.
    is_tracked: bool,
    /// The last location, and the label of its block.
    stated: Option<(Location, Option<Word>)>,
}

impl<'a> Lowering<'_, 'a> {
    /// The node of a `!dbg` attachment, if it is to be kept.
    fn debug_attachment(
        &self,
        mut attachments: impl Iterator<Item = Attachment>,
    ) -> Result<Option<NodeId>> {
        match attachments
            .find(|&it| self.scope.name_of(it) == "dbg")
            .filter(|_| self.options.debug != DebugLevel::None)
        {
            Some(_) if !self.options.has_known_debug_form => Err(unsupported(
                "debug information in another form than nonsemantic-shader-200",
            )),
            attachment => Ok(attachment.map(|it| it.node)),
        }
    }

    pub(super) fn describe_variable(&mut self) -> Result<()> {
        let node = self.debug_attachment(self.scope.metadata.attached_to(self.subject.global))?;
        if let Some(node) = node.filter(|_| self.options.debug == DebugLevel::Full) {
            self.out.debug_item(Item::Variable(node));
        }
        Ok(())
    }

    /// Ties the function to its description. This opens its first block.
    pub(super) fn describe_function(&mut self, body: &Body<'_>) -> Result<()> {
        let subprogram = self.debug_attachment(body.attachments.iter().copied())?;
        self.flow.position = Position {
            is_tracked: subprogram.is_some(),
            stated: None,
        };
        if let Some(subprogram) = subprogram {
            let description = self.out.debug_item(Item::Record(subprogram));
            self.out
                .debug(Instruction::FunctionDefinition, &[description, self.id]);
            if self.out.summary.kind == Kind::Kernel {
                self.out.debug_item(Item::EntryPoint(subprogram));
            }
        }
        Ok(())
    }

    /// Writes what is known just before an instruction other than a phi.
    #[inline]
    pub(super) fn describe_instruction(&mut self, body: &Body<'_>, id: InstructionId) {
        if !self.flow.position.is_tracked {
            return;
        }
        if self.options.debug == DebugLevel::Full {
            let first = body
                .debug_records
                .partition_point(|record| record.before < id);
            for &record in body.debug_records[first..]
                .iter()
                .take_while(|record| record.before == id)
            {
                self.debug_record(record);
            }
        }
        let index = body.locations.binary_search_by_key(&id, |&(id, _)| id);
        self.move_to(index.ok().map(|index| body.locations[index].1));
    }

    fn move_to(&mut self, location: Option<Location>) {
        let stated = self
            .flow
            .position
            .stated
            .take()
            .filter(|&(_, block)| block == self.flow.label)
            .map(|(it, _)| it);
        let Some(location) = location else {
            if stated.is_some() {
                self.out.debug(Instruction::NoScope, &[]);
            }
            return;
        };
        let Location {
            line,
            column,
            scope,
            inlined_at,
            ..
        } = location;
        if stated.is_none_or(|stated| (stated.scope, stated.inlined_at) != (scope, inlined_at)) {
            let nodes = [Some(scope), inlined_at].into_iter().flatten();
            let operands: smallvec::SmallVec<[_; 2]> = nodes
                .map(|node| self.out.debug_item(Item::Record(node)))
                .collect();
            self.out.debug(Instruction::Scope, &operands);
        }
        if stated.is_none_or(|stated| {
            (stated.scope, stated.line, stated.column) != (scope, line, column)
        }) {
            let (source, line, column) = (
                self.out.debug_item(Item::SourceOf(scope)),
                self.out.u32(line),
                self.out.u32(column),
            );
            self.out.debug(
                Instruction::Line,
                &words![source, line, line, column, column],
            );
        }
        self.flow.position.stated = Some((location, self.flow.label));
    }

    fn debug_record(&mut self, record: DebugRecord) {
        let wrapped = |node| self.scope.node_value(Some(node));
        let (instruction, variable, expression, value) = match record.kind {
            DebugRecordKind::Value {
                variable,
                expression,
                value: DebugValue::Direct(value),
            } => (Instruction::Value, variable, expression, Some(value)),
            DebugRecordKind::Value {
                variable,
                expression,
                value: DebugValue::Node(value),
            }
            | DebugRecordKind::Assign {
                variable,
                expression,
                value,
                ..
            } => (Instruction::Value, variable, expression, wrapped(value)),
            DebugRecordKind::Declare {
                variable,
                expression,
                address,
            } => (Instruction::Declare, variable, expression, wrapped(address)),
            DebugRecordKind::Label { .. } => return,
        };
        let Some(location) = debug::location(self.scope, record.location) else {
            return;
        };
        let value = value
            .filter(|_| debug::is_translatable(self.scope, expression))
            .and_then(|value| self.existing_value(value));
        // What cannot be said is said to be unknown, so that a debugger does not show an earlier
        // value.
        let (value, expression) = match (value, instruction) {
            (Some(value), _) => (value, Item::Record(expression)),
            (None, Instruction::Declare) => {
                (self.out.debug_item(Item::Nothing), Item::PartOf(expression))
            }
            (None, _) => {
                let ty = self.out.int(32);
                (self.out.undefined(ty).id, Item::PartOf(expression))
            }
        };
        self.move_to(Some(location));
        let operands = [
            self.out.debug_item(Item::Record(variable)),
            value,
            self.out.debug_item(expression),
        ];
        self.out.debug(instruction, &operands);
    }

    /// A value that takes no instruction, symbol or capability to name: debug information must not
    /// change the code.
    fn existing_value(&mut self, id: ValueId) -> Option<Word> {
        if let Some(value) = self.translated(id) {
            return Some(value.id);
        }
        let Value::Constant(constant, _) = self.scope.value(id) else {
            return None;
        };
        let is_number = matches!(
            constant.kind,
            ConstantKind::Zero | ConstantKind::Integer(_) | ConstantKind::Float(_)
        );
        let is_everywhere = matches!(
            self.scope.module.types[constant.ty],
            Type::Integer {
                bits: 1 | 8 | 16 | 32 | 64
            } | Type::Float(syclink_ir::FloatKind::Single)
                | Type::Pointer(_)
        );
        if is_number && is_everywhere {
            self.value(id).ok().map(Word::from)
        } else {
            None
        }
    }
}
