//! What can be learned from the SPIR-V of a finished image, whoever has written it.

mod fingerprint;
mod grammar;
mod instructions;
mod module;
mod outline;
mod parameters;

pub use fingerprint::{KernelFingerprint, KernelFingerprints};
pub use grammar::Operand;
pub use instructions::is_from_syclink;
pub use module::{SpirvInstruction, SpirvModule};
pub use outline::{FunctionId, SpirvOutline};
pub use parameters::Parameter;

use crate::fat_binary;
use crate::host;
use crate::magic::Magic;

/// An image that is SPIR-V, or the SPIR-V that `ocloc` has kept in one: in a zebin, in the
/// container of an older `ocloc`, or in an archive of several.
pub fn in_image(image: &[u8]) -> Option<&[u8]> {
    let module = match Magic::of(image)? {
        Magic::Elf => {
            host::section(image, ".spv").or(host::section(image, fat_binary::SPIRV_SECTION))?
        }
        Magic::Archive => fat_binary::spirv(image)?,
        _ => image,
    };
    (Magic::of(module) == Some(Magic::SpirV)).then_some(module)
}
