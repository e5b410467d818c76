//! Finds the parts of a toolchain that no command names.

mod runtime;
mod search;

pub(crate) use runtime::read_runtime;
pub use runtime::{describe, runtime_of_compiler};
pub(crate) use search::{compiler_of_tool, device_libraries_in, find_tool};
pub use search::{find_compiler, find_linker, find_prefix, tidy};
