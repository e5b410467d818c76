//! Turns a DPC++ link command into a plan, finds its inputs and runs its host link.
//!
//! 1. A [`Command`] asks the compiler driver what it would do, and reads the answer as a [`Plan`]. A
//!    [`LinkerWrapper`] makes one from the arguments of the program of that name, and a [`ForeignLink`] from those of
//!    `g++` or `ld`.
//!    The plan also describes the [`Toolchain`].
//! 2. [`Inputs`] are the files that the plan's host linker will read, opened through [`Files`].
//! 3. A [`Choice`] foretells the archive members that the host linker will take.
//! 4. The caller links the [`Module`]s of each [`Target`], and writes the images to [`Plan::device_object`].
//! 5. A [`HostLink`] runs the host linker, and learns from its trace which files and members it has really taken.
//!
//! A [`PostLink`] is the command line of the program of that name, which has no plan.

mod command;
mod direct;
mod error;
mod foreign;
mod host_link;
mod inputs;
mod job;
mod linker_line;
mod linker_wrapper;
pub mod parse_only;
mod plan;
mod post_link;
mod response_file;
mod scratch;
mod script;
mod toolchain;
mod trace;
mod unchanged;

pub use command::Command;
pub use direct::DirectLink;
pub use error::{Error, Result};
pub use foreign::{DeviceSettings, ForeignLink};
pub use host_link::{HostLink, OUTER_LINK};
pub use inputs::{Choice, Files, Holder, HolderKind, Inputs, Mismatch, Module, Origin, Store, Whereabouts};
pub use job::Job;
pub use linker_wrapper::LinkerWrapper;
pub use plan::{BackEnd, KeptPlans, Plan, Target};
pub use post_link::PostLink;
pub use response_file::expanded;
pub use scratch::Scratch;
pub use toolchain::search::{compiler as find_compiler, tidy};
pub use toolchain::{Compiler, Family, NamedRuntime, Release, Runtime, Toolchain, Tools, Version};
pub use unchanged::Unchanged;
