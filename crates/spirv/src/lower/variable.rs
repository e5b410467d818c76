//! Variables at module level.

use spirv::{Decoration, Op, StorageClass};
use syclink_ir::{Constant, ConstantKind, Linkage, Value, ValueId};

use super::Lowering;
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
        if initializer.is_some() {
            self.describe_variable()?;
        }
        let initializer = match initializer.map(|value| (value, self.scope.value(value))) {
            None => None,
            Some((
                _,
                Value::Constant(
                    Constant {
                        kind: ConstantKind::Undef | ConstantKind::Poison,
                        ..
                    },
                    _,
                ),
            )) => (class == StorageClass::UniformConstant).then(|| self.out.zero(pointee)),
            Some((
                _,
                Value::Constant(
                    Constant {
                        kind: ConstantKind::Zero,
                        ..
                    },
                    _,
                ),
            )) => Some(self.out.zero(pointee)),
            Some((value, _)) => Some(self.value_as(value, pointee)?),
        };
        let ty = self.out.pointer(class, pointee);
        let initializer = initializer.map(|value| value.id);
        self.out.write(
            Section::Code,
            Op::Variable,
            &words![ty, self.id, class as u32],
            initializer.as_slice(),
        );

        if constant {
            self.out.decorate(self.id, Decoration::Constant, &[]);
        }
        let mut attachments = self.scope.metadata.attached_to(self.subject.global);
        let listed =
            attachments.find(|&attachment| self.scope.name_of(attachment) == "spirv.Decorations");
        self.decorate_address(
            self.id,
            global.alignment.map(|it| it.bytes()),
            listed.map(|it| it.node),
        )
    }
}
