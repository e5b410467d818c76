//! Reads a command, and gives the [`Plan`] for it.
//!
//! | Front end | Reads |
//! |---|---|
//! | [`DpcppCommand`] | a command of DPC++, such as `icpx -fsycl a.o` |
//! | [`ForeignLink`] | one of `g++`, `ld` or another program that knows nothing of SYCL |
//! | [`LinkerWrapperCall`] | the arguments of `clang-linker-wrapper` |
//! | [`DirectLink`] | the options of `syclink link` and `syclink archive` |
//! | [`PostLinkCall`] | the arguments of `sycl-post-link` |
//!
//! No front end calls another. Each takes the defaults that its command leaves open from the
//! compiler, which the module `compiler` asks with `-###`.

mod arguments;
mod compiler;
mod device_link;
mod direct;
mod dpcpp;
mod foreign;
pub mod fuzzing;
mod linker_wrapper;
mod post_link;
mod request;
pub mod toolchain;
mod unchanged;

pub use arguments::{add_options, is_linker};
pub use compiler::{PlanCache, Planner, default_plan};
pub use direct::DirectLink;
pub use dpcpp::DpcppCommand;
pub use foreign::{DeviceSettings, ForeignLink};
pub use linker_wrapper::LinkerWrapperCall;
pub use post_link::PostLinkCall;
pub use request::Request;
#[cfg(doc)]
use syclink_plan::Plan;
pub use unchanged::{Unchanged, UnchangedRun};
