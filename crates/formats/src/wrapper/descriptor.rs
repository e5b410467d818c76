//! What a wrapper object is written from.

use crate::image::Image;

/// The images of one target.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor<'a> {
    /// The architecture alone, such as `spir64`.
    pub target: &'a str,
    /// What the runtime passes to the device's compiler.
    pub compile_options: &'a str,
    /// What the runtime passes to the device's linker.
    pub link_options: &'a str,
    /// Any number of images.
    pub images: &'a [Image],
}
