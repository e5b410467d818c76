//! Variables at module level.

use spirv::{Decoration, Op, StorageClass};
use syclink_ir::{Alignment, ConstantKind, Linkage, ValueId};

use super::lowering::Lowering;
use crate::address_space::storage_class;
use crate::builder::words;
use crate::error::{Result, unsupported};
use crate::fragment::{Kind, Section};

impl Lowering<'_, '_> {
    pub(super) fn variable(&mut self, initializer: Option<ValueId>, constant: bool) -> Result<()> {
        let global = self.itself().global;
        let class = storage_class(global.address_space)?;
        if global.linkage == Linkage::Appending {
            return Err(unsupported("an array that the link appends to"));
        }
        if matches!(class, StorageClass::Function | StorageClass::Generic) {
            return Err(unsupported(
                "a variable at module level in private or generic memory",
            ));
        }
        self.out.summary.kind = Kind::Variable;
        let pointee = self.outermost_type(self.scope.module, global.value_type)?;
        let mut initial_value = None;
        if let Some(initializer) = initializer {
            self.describe_variable()?;
            initial_value = match self.scope.constant(initializer) {
                // Only constant memory needs contents when the IR leaves them undefined.
                Some((ConstantKind::Undef | ConstantKind::Poison, _))
                    if class != StorageClass::UniformConstant =>
                {
                    None
                }
                Some((ConstantKind::Undef | ConstantKind::Poison | ConstantKind::Zero, _)) => {
                    Some(self.out.zero(pointee).id)
                }
                _ => Some(self.value_as(initializer, pointee)?.id),
            };
        }
        let ty = self.out.pointer(class, pointee);

        self.out.write(
            Section::Code,
            Op::Variable,
            &words![ty, self.id, class as u32],
            initial_value.as_slice(),
        );

        if constant {
            self.out.decorate(self.id, Decoration::Constant, &[]);
        }
        let attachments = self.scope.metadata.attached_to(self.subject.global);
        let decorations = self.scope.find_attachment(attachments, "spirv.Decorations");
        self.decorate_address(self.id, global.alignment.map(Alignment::bytes), decorations)
    }
}
