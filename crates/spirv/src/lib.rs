//! Translates LLVM IR to SPIR-V for OpenCL and Level Zero.
//!
//! The work is cut as in a compiler and a linker. A [`Translator`] turns one function or variable
//! into a [`Fragment`]: SPIR-V with ids of its own, and a list of the types, constants and symbols
//! that it needs. [`assemble()`] joins fragments into a module, which takes only merging those
//! lists and renumbering. So a function that many images hold is translated once, and all cores can
//! work on one large image.
//!
//! Nothing is guessed: whatever has no exact translation here is [`Unsupported`].
//!
//! Numbers of sections in comments are those of the SPIR-V specification.

mod address_space;
mod assemble;
mod builder;
mod debug;
mod declarations;
mod error;
mod feature;
mod fragment;
mod lower;
mod mangling;
mod options;
mod subject;
mod words;

pub use crate::assemble::{Part, assemble};
pub use crate::debug::level::DebugLevel;
pub use crate::error::Unsupported;
pub use crate::fragment::Fragment;
pub use crate::lower::{Translator, is_open_cl_function};
pub use crate::mangling::base_name;
pub use crate::options::Options;
pub use crate::subject::{Subject, Target};
