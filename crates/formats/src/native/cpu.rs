//! What `opencl-aot` writes for the CPU: an ELF file with an ordinary object in a section.

use super::digest::{Digests, unchanged};
use super::elf::DeviceElf;
use super::{DeviceCode, NativeKernel};
use crate::error::Malformed;

const OBJECT_SECTION: &str = ".ocl.obj";

/// `None` if the file is of another kind.
pub(super) fn read(container: &DeviceElf<'_>) -> Result<Option<DeviceCode>, Malformed> {
    let Some(section) = container.section(OBJECT_SECTION, "") else {
        return Ok(None);
    };
    let Some(elf) = DeviceElf::read(section.content)? else {
        return Err(section.content.expected(0, "an ELF object"));
    };
    let mut digests = Digests::new(&elf, unchanged)?;
    let mut kernels = Vec::new();
    for symbol in &elf.symbols {
        if let Some(code) = &symbol.extent
            && symbol.is_function
            && !symbol.is_local
        {
            kernels.push(NativeKernel {
                name: String::from_utf8_lossy(symbol.name).into(),
                code_bytes: code.range.end - code.range.start,
                digest: digests.of_kernel(std::slice::from_ref(code))?,
                resources: None,
            });
        }
    }
    // In the large code model, every call and every use of data has a relocation.
    Ok(Some(DeviceCode {
        device: "x86_64".into(),
        bytes: container.file.bytes.len(),
        kernels,
        shared_digest: 0,
    }))
}
