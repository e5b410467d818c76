//! Source positions and debug records. Each follows the instruction that it belongs to.

use syclink_ir::{DebugRecord, DebugRecordKind, DebugValue, Id, InstructionId, Location, ValueId};

use super::reader::BodyReader;
use crate::codes::function as code;
use crate::error::{Error, Result};
use crate::read::record::{Record, index};

impl<'a> BodyReader<'_, 'a> {
    fn last_instruction(&self) -> Result<InstructionId> {
        let last = self.body.instructions.ids().next_back();
        last.ok_or_else(|| Error::damaged("debug information comes before any instruction"))
    }

    #[inline]
    pub fn location(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let no_scope = || Error::damaged("a source position has no scope");
        let location = if record.code == code::SAME_LOCATION {
            let &(_, previous) = self.body.locations.last().ok_or_else(no_scope)?;
            previous
        } else {
            let line = record.narrow()?;
            let column = record.narrow()?;
            let scope = self.nodes.optional_node(record.number()?);
            let inlined_at = self.nodes.optional_node(record.number()?);
            Location {
                line,
                column,
                scope: scope.ok_or_else(no_scope)?,
                inlined_at,
                implicit: record.optional() != 0,
            }
        };
        let instruction = self.last_instruction()?;
        self.body.locations.push((instruction, location));
        Ok(())
    }

    #[inline]
    pub fn debug_record(&mut self, mut record: Record<'_, 'a>) -> Result<()> {
        let code = record.code;
        let mut node = || record.number().map(|id| self.nodes.node(id));
        let location = node()?;
        let kind = if code == code::DEBUG_LABEL {
            DebugRecordKind::Label { label: node()? }
        } else {
            let variable = node()?;
            let expression = node()?;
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
                    // The value is always an earlier one, and does not count as used by the code.
                    let id = self.values.distance_to_id(record.number()?);
                    let id = index(id, self.values.count(), "value")?;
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
}
