//! Property sets: what the runtime needs to know about an image.

mod aspect;
mod base64;
mod jit_flags;
mod meaning;
mod names;
mod sets;
mod text;

pub use aspect::{aspect_name, is_aspect};
pub use jit_flags::JitCompiler;
pub use meaning::{ConstantPart, Meaning};
pub use names::*;
pub use sets::{PropertySet, PropertySets, Value, compile_target, find, in_set};
pub(crate) use text::set_name;
pub use text::{PropertyError, parse, to_text};
