//! What a link consists of, as data.
//!
//! A front end reads the user's command and gives a [`Plan`]. The pipeline carries that out, and
//! never sees the command. Nothing in this crate reads a file or starts a process.

mod device_options;
mod error;
mod invocation;
mod plan;
mod reason;
mod release;
mod target;
mod toolchain;

pub use device_options::{
    DeviceOptions, EsimdLevel, IdRange, SpecConstantMode, Split, split_option,
};
pub use error::{Error, InFile, Result};
pub use invocation::Invocation;
pub use plan::{Compilation, HostDriver, HostLink, Output, Plan};
pub use reason::Reason;
pub use release::{Family, Release, ReleaseVersion, is_open_source_heading};
pub use target::{BackEnd, PostLink, Target};
pub use toolchain::{Compiler, NamedRuntime, SyclRuntime, Toolchain, WrapperTools};
