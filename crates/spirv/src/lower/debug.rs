//! The debug instructions inside a function: source positions, and where variables are.

use smallvec::SmallVec;
use syclink_ir::{
    Attachment, Body, ConstantKind, DebugRecord, DebugRecordKind, DebugValue, FloatKind,
    InstructionId, Location, NodeId, Scope, Type, ValueId, debug,
};

use super::flow::Position;
use super::lowering::Lowering;
use crate::builder::words;
use crate::debug::expression::is_translatable;
use crate::debug::item::Item;
use crate::debug::level::DebugLevel;
use crate::debug::set::Instruction;
use crate::error::{Result, unsupported};
use crate::fragment::{Kind, Word};

impl<'a> Lowering<'_, 'a> {
    /// The node of a `!dbg` attachment, if it is to be kept.
    fn debug_attachment(
        &self,
        attachments: impl Iterator<Item = Attachment>,
    ) -> Result<Option<NodeId>> {
        if self.options.debug == DebugLevel::None {
            return Ok(None);
        }
        let node = self.scope.find_attachment(attachments, "dbg");
        if node.is_some() && !self.options.has_known_debug_form {
            return Err(unsupported(
                "debug information in another form than nonsemantic-shader-200",
            ));
        }
        Ok(node)
    }

    pub(super) fn describe_variable(&mut self) -> Result<()> {
        let attachments = self.scope.metadata.attached_to(self.subject.global);
        if let Some(node) = self.debug_attachment(attachments)?
            && self.options.debug == DebugLevel::Full
        {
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
            let records = &body.debug_records;
            let first = records.partition_point(|record| record.before < id);
            for &record in records[first..]
                .iter()
                .take_while(|record| record.before == id)
            {
                self.debug_record(record);
            }
        }
        self.move_to(body.location_of(id));
    }

    /// States a location, as far as it differs from the last one in this block.
    fn move_to(&mut self, location: Option<Location>) {
        let previous = match self.flow.position.stated.take() {
            Some((previous, block)) if block == self.flow.label => Some(previous),
            _ => None,
        };
        let Some(location) = location else {
            if previous.is_some() {
                self.out.debug(Instruction::NoScope, &[]);
            }
            return;
        };
        let has_same_scope = previous.is_some_and(|previous| {
            previous.scope == location.scope && previous.inlined_at == location.inlined_at
        });
        if !has_same_scope {
            let mut operands = SmallVec::<[Word; 2]>::new();
            operands.push(self.out.debug_item(Item::Record(location.scope)));
            if let Some(call_site) = location.inlined_at {
                operands.push(self.out.debug_item(Item::Record(call_site)));
            }
            self.out.debug(Instruction::Scope, &operands);
        }
        let has_same_line = previous.is_some_and(|previous| {
            previous.scope == location.scope
                && previous.line == location.line
                && previous.column == location.column
        });
        if !has_same_line {
            let source = self.out.debug_item(Item::SourceOf(location.scope));
            let line = self.out.u32(location.line);
            let column = self.out.u32(location.column);
            // The operands are a range of lines and a range of columns.
            let operands = words![source, line, line, column, column];
            self.out.debug(Instruction::Line, &operands);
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
        let Some(location) = location_at(self.scope, record.location) else {
            return;
        };
        let value = match value {
            Some(value) if is_translatable(self.scope, expression) => self.existing_value(value),
            _ => None,
        };
        // A value that cannot be expressed is marked as unknown, so that a debugger does not go on
        // showing an earlier one.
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
        let (constant, _) = self.scope.constant(id)?;
        let is_number = matches!(
            constant,
            ConstantKind::Zero | ConstantKind::Integer(_) | ConstantKind::Float(_)
        );
        let is_on_every_device = match self.scope.module.types[self.scope.type_of(id)] {
            Type::Integer { bits } => matches!(bits, 1 | 8 | 16 | 32 | 64),
            Type::Float(FloatKind::Single) | Type::Pointer(_) => true,
            _ => false,
        };
        if !is_number || !is_on_every_device {
            return None;
        }
        Some(self.value(id).ok()?.id)
    }
}

/// The source position in a `DILocation`.
fn location_at(scope: Scope<'_>, node: NodeId) -> Option<Location> {
    let location = debug::Location::at(scope, node)?;
    Some(Location {
        line: location.line() as u32,
        column: location.column() as u32,
        scope: location.scope()?,
        inlined_at: location.inlined_at(),
        implicit: false,
    })
}
