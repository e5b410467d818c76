//! The variables of SPIR-V that are outside of any function.

use super::values::ListingBuilder;
use crate::code::listing::{Operation, Unreadable, label};
use spirv::{Op, StorageClass};
use syclink_formats::spirv::SpirvInstruction;

impl<'r> ListingBuilder<'r> {
    /// Makes the listing that of a variable.
    pub fn variable(&mut self, variable: SpirvInstruction<'r>) -> Result<(), Unreadable> {
        let reader = self.reader;
        let id = variable.result;
        let pointee = self.pointee(variable.ty, variable)?;
        let is_constant = reader
            .decorations(id)
            .split(' ')
            .any(|text| text == "Constant")
            || variable.operands.first() == Some(&(StorageClass::UniformConstant as u32));
        // Others know it by its name. Linkers number those of one name, as in `table.12`.
        let mut name = "";
        if reader.annotations.imports.contains(&id)
            || reader.annotations.exports.contains(&id) && !is_constant
        {
            name = reader.name(id).split('.').next().unwrap_or_default();
        }
        let mut operands = Vec::new();
        if let Some(&initializer) = variable.operands.get(1) {
            let item = self.value(initializer, variable)?;
            if self.listing.items[item].operation != Operation::Undefined {
                operands.push(item);
            }
        }
        let pointer = &self.ty(variable.ty, variable)?.text;
        let text = label(&["Variable", name, pointee, pointer, reader.decorations(id)]);
        self.listing.declare(text, operands);
        self.listing.is_writable = !is_constant;
        Ok(())
    }

    /// The label of a variable of which a module may have one copy or many: a built-in, or the
    /// bytes that a `memset` copies. Such a one is known by that label alone.
    pub fn interchangeable(&self, id: u32) -> Option<String> {
        let reader = self.reader;
        let mut decorations = reader.decorations(id).split(' ');
        if let Some(built_in) = decorations.find(|text| text.starts_with("BuiltIn")) {
            return Some(built_in.into());
        }
        let variable = reader.module.definition(id)?;
        let (Op::Variable, &[class, initializer]) = (variable.op(), variable.operands) else {
            return None;
        };
        if class != StorageClass::UniformConstant as u32 {
            return None;
        }
        let mut value = reader.module.definition(initializer)?;
        if let (Op::ConstantComposite, [first, rest @ ..]) = (value.op(), value.operands)
            && rest.iter().all(|member| member == first)
        {
            value = reader.module.definition(*first)?;
        }
        let fill = match (value.op(), value.operands) {
            (Op::ConstantNull, _) => 0,
            (Op::Constant, &[bits]) => bits,
            _ => return None,
        };
        Some(format!(
            "constant {} of {fill}",
            self.type_of(initializer)?.text
        ))
    }
}
