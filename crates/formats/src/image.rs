//! Device images.

use crate::property::PropertySets;

/// One unit of device code that the runtime builds as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// SPIR-V, or whatever else the target takes.
    pub code: Vec<u8>,
    /// The names of the kernels and exported functions.
    pub entries: Vec<String>,
    /// What the runtime needs to know about the code.
    pub properties: PropertySets,
}
