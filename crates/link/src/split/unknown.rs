//! Finds the attributes and the metadata that are not [`known`].
//!
//! Names are compared once for each module. What is left for each symbol is to look up numbers.

use syclink_ir::{
    Attachment, Attribute, AttributeGroupId, AttributeListId, Id, KindId, Op, SymbolId,
};

use super::known::{self, ATTACHMENTS, ATTRIBUTES, NAMED_METADATA};
use crate::options::Code;
use crate::resolve::program::{Program, Unit};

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
        let matters = |name: &[u8]| code == Code::Spirv || name.starts_with(b"sycl");
        let is_unknown = |table, name: &[u8]| matters(name) && !known::is_among(table, name);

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
            | Attribute::RangeList(kind, _) => known::unknown_attribute_kind(kind),
        };
        let mut attribute_groups = Vec::new();
        for (id, group) in attributes.groups.entries() {
            let members = &attributes.attributes[group.attributes];
            if let Some(name) = members.iter().find_map(name_if_unknown) {
                attribute_groups.push((id, name));
            }
        }
        let mut names = unit.metadata.named.iter().map(|named| &named.name);
        let named_metadata = names.find(|name| is_unknown(NAMED_METADATA, name.as_bytes()));
        let kinds = unit.metadata.kinds.iter();
        let is_unknown_attachment = kinds.map(|kind| is_unknown(ATTACHMENTS, kind.as_bytes()));
        Self {
            named_metadata: named_metadata.cloned(),
            attribute_groups,
            is_unknown_attachment: is_unknown_attachment.collect(),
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
        let in_group = |group: &AttributeGroupId| {
            let index = self
                .attribute_groups
                .binary_search_by_key(group, |&(id, _)| id);
            let (_, name) = &self.attribute_groups[index.ok()?];
            Some(name.as_str())
        };
        let in_list = |list: Option<AttributeListId>| {
            let groups = &attributes.group_ids[attributes.lists[list?]];
            groups.iter().find_map(in_group)
        };
        if let Some(name) = in_list(program.global(symbol).attributes) {
            return Some(name);
        }
        for instruction in program.scope(symbol).body?.instructions.iter() {
            if let Op::Call(call) = instruction.op
                && let Some(name) = in_list(call.attributes)
            {
                return Some(name);
            }
        }
        None
    }

    /// Of the symbol itself, or of an instruction in it.
    fn attachment_of(&self, program: &Program<'_>, symbol: SymbolId) -> Option<KindId> {
        let scope = program.scope(symbol);
        let is_unknown =
            |attachment: &Attachment| self.is_unknown_attachment[attachment.kind.index()];
        let mut of_global = scope.metadata.attached_to(program.symbols[symbol].global);
        if let Some(attachment) = of_global.find(is_unknown) {
            return Some(attachment.kind);
        }
        let body = scope.body?;
        let of_function = body.attachments.iter().copied();
        let of_instructions = body
            .instruction_attachments
            .iter()
            .map(|&(_, attachment)| attachment);
        Some(of_function.chain(of_instructions).find(is_unknown)?.kind)
    }
}
