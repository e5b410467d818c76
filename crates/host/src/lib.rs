//! Everything that concerns the host linker. All that is particular to ELF and to GNU's tools is
//! here.
//!
//! 1. [`find_inputs`] opens the files that the linker's line names, through [`Files`].
//! 2. [`MemberChoice::predict`] works out which archive members the linker will take.
//! 3. The caller links the [`DeviceModule`]s of each target, and writes the wrapper object.
//! 4. [`HostLinker`] runs the linker, and learns from its trace which members it has really taken.

mod advice;
mod archive_index;
mod choice;
mod converted_archive;
mod dependency_file;
mod files;
mod finished;
pub mod fuzzing;
mod inputs;
mod linker;
mod linker_line;
mod locate;
mod modules;
mod object_file;
mod prediction;
pub mod process;
pub mod response_file;
mod scratch;
mod script;
mod search;
mod settle;
mod symbols;
#[cfg(test)]
mod tests;
pub mod trace;

pub use advice::{FoundIn, Mismatch};
pub use choice::MemberChoice;
pub use files::Files;
pub use finished::{FinishedInput, FinishedKind};
pub use inputs::{Inputs, Problem};
pub use linker::HostLinker;
pub use linker_line::LinkerLine;
pub use modules::{DeviceModule, ModuleOrigin};
pub use process::OUTER_LINK;
pub use scratch::Scratch;
pub use search::find_inputs;
