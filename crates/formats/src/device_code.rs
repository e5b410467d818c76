//! The device code that a container holds.

use crate::magic::Magic;
use crate::target::TargetId;

/// The code of one object for one target.
#[derive(Clone, Debug)]
pub struct DeviceCode<'a> {
    /// Its target. New-model code gets the id that the old model would use.
    pub id: TargetId,
    /// Bitcode or SPIR-V, at any alignment.
    pub bytes: &'a [u8],
    /// What `bytes` holds.
    pub magic: Option<Magic>,
    /// The JIT options that the compiler recorded, which only the new model does.
    pub compile_options: Option<String>,
}

impl<'a> DeviceCode<'a> {
    /// Code as the old model stores it.
    pub fn new(id: TargetId, bytes: &'a [u8]) -> Self {
        Self {
            id,
            bytes,
            magic: Magic::of(bytes),
            compile_options: None,
        }
    }

    /// Whether it is SYCL code that is yet to be linked.
    pub fn is_module(&self) -> bool {
        matches!(self.magic, Some(Magic::Bitcode | Magic::SpirV))
            && self.id.is_sycl()
            && !self.id.is_finished()
    }

    /// Whether the code came in an offload binary.
    pub fn is_new_model(&self) -> bool {
        self.compile_options.is_some()
    }
}
