//! Finds the attributes and the metadata that are not [known](crate::known).
//!
//! Names are compared once for each module. What is left for each symbol is to look up numbers.

use syclink_ir::{Attribute, AttributeGroupId, AttributeListId, Id, KindId, Op, SymbolId};

use crate::known::{self, ATTACHMENTS, ATTRIBUTES, NAMED_METADATA};
use crate::options::Code;
use crate::program::{Program, Unit};

/// What one module has that is not known.
pub(crate) struct Unknown {
    /// It may concern any symbol of the module.
    named_metadata: Option<String>,
    attribute_groups: Vec<(AttributeGroupId, String)>,
    /// For each name of an attachment. A module lists all that its LLVM knows, used or not.
    is_unknown_attachment: Vec<bool>,
}

impl Unknown {
    pub fn of(unit: &Unit<'_>, code: Code) -> Self {
        // Bitcode keeps all for its next reader. Only what may steer the split or become a property
        // would be lost.
        let counts = |name: &[u8]| code == Code::Spirv || name.starts_with(b"sycl");
        let is_unknown = |table, name: &[u8]| counts(name) && !known::is_among(table, name);

        let attributes = &unit.module.attributes;
        let name_if_unknown = |attribute: &Attribute| match *attribute {
            Attribute::Text { key, .. } => {
                let key = &attributes.text[key];
                is_unknown(ATTRIBUTES, key).then(|| format!("\"{}\"", key.escape_ascii()))
            }
            _ if code != Code::Spirv => None,
            Attribute::Flag(kind)
            | Attribute::Integer(kind, _)
            | Attribute::Type(kind, _)
            | Attribute::Range(kind, _)
            | Attribute::RangeList(kind, _) => known::unknown_attribute_kind(kind.0),
        };
        let groups = attributes.groups.entries().filter_map(|(id, group)| {
            Some((
                id,
                attributes.attributes[group.attributes]
                    .iter()
                    .find_map(name_if_unknown)?,
            ))
        });
        let mut named = unit.metadata.named.iter().map(|named| &named.name);
        Self {
            named_metadata: named
                .find(|name| is_unknown(NAMED_METADATA, name.as_bytes()))
                .cloned(),
            attribute_groups: groups.collect(),
            is_unknown_attachment: unit
                .metadata
                .kinds
                .iter()
                .map(|it| is_unknown(ATTACHMENTS, it.as_bytes()))
                .collect(),
        }
    }

    /// The first unknown thing that a symbol of the module has, worded to follow "has".
    pub fn in_symbol(&self, program: &Program<'_>, symbol: SymbolId) -> Option<String> {
        if let Some(name) = &self.named_metadata {
            return Some(format!(
                "the metadata !{} in its module",
                name.escape_debug()
            ));
        }
        if let Some(name) = self.attribute_of(program, symbol) {
            return Some(format!("the attribute {name}"));
        }
        let kind = self.attachment_of(program, symbol)?;
        Some(format!(
            "the metadata !{}",
            program.unit(symbol).metadata.kinds[kind].escape_debug()
        ))
    }

    /// Of the symbol itself, of its parameters, or of a call in it.
    fn attribute_of(&self, program: &Program<'_>, symbol: SymbolId) -> Option<&str> {
        if self.attribute_groups.is_empty() {
            return None;
        }
        let attributes = &program.unit(symbol).module.attributes;
        let in_list = |list: AttributeListId| {
            attributes.group_ids[attributes.lists[list]]
                .iter()
                .find_map(|group| {
                    let index = self
                        .attribute_groups
                        .binary_search_by_key(group, |(id, _)| *id)
                        .ok()?;
                    Some(self.attribute_groups[index].1.as_str())
                })
        };
        let instructions = program
            .scope(symbol)
            .body
            .into_iter()
            .flat_map(|body| body.instructions.iter());
        let of_calls = instructions.filter_map(|it| {
            if let Op::Call(call) = it.op {
                call.attributes
            } else {
                None
            }
        });
        program
            .global(symbol)
            .attributes
            .into_iter()
            .chain(of_calls)
            .find_map(in_list)
    }

    /// Of the symbol itself, or of an instruction in it.
    fn attachment_of(&self, program: &Program<'_>, symbol: SymbolId) -> Option<KindId> {
        let scope = program.scope(symbol);
        let of_body = scope.body.into_iter().flat_map(|body| {
            body.attachments
                .iter()
                .copied()
                .chain(body.instruction_attachments.iter().map(|&(_, it)| it))
        });
        let all = scope
            .metadata
            .attached_to(program.symbols[symbol].global)
            .chain(of_body);
        all.map(|attachment| attachment.kind)
            .find(|kind| self.is_unknown_attachment[kind.index()])
    }
}
