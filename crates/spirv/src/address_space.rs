//! LLVM's address spaces as SPIR-V's storage classes.

use spirv::StorageClass;
use syclink_ir::AddressSpace;

use crate::error::{Result, unsupported};

pub(crate) fn storage_class(space: AddressSpace) -> Result<StorageClass> {
    Ok(match space {
        AddressSpace::PRIVATE => StorageClass::Function,
        AddressSpace::GLOBAL | AddressSpace::GLOBAL_DEVICE | AddressSpace::GLOBAL_HOST => {
            StorageClass::CrossWorkgroup
        }
        AddressSpace::CONSTANT => StorageClass::UniformConstant,
        AddressSpace::LOCAL => StorageClass::Workgroup,
        AddressSpace::GENERIC => StorageClass::Generic,
        AddressSpace::CODE => StorageClass::CodeSectionINTEL,
        AddressSpace(other) => return Err(unsupported(format!("address space {other}"))),
    })
}
