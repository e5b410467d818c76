//! Debug information, in the form `NonSemantic.Shader.DebugInfo.200`.
//!
//! A fragment holds only what belongs among a function's instructions: positions, and where
//! variables are. The records that those refer to (scopes, variables, types) are shared by many
//! functions, so they are written during assembly, straight from the metadata, as far as the
//! image's code reaches them. That leaves out what makes up most of a C++ compile unit: the `using`
//! declarations of every header, and the methods that the image does not contain.
//!
//! The instruction set is a draft. Consumers read it with Khronos' translator, so we follow the
//! translator where the two differ.

mod dwarf;
pub(crate) mod expression;
pub(crate) mod item;
pub(crate) mod level;
mod scopes;
pub(crate) mod set;
mod types;
pub(crate) mod writer;
