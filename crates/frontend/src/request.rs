//! The ways in which a link is asked for.

use crate::compiler::Planner;
use crate::direct::DirectLink;
use crate::dpcpp::DpcppCommand;
use crate::foreign::{DeviceSettings, ForeignLink};
use crate::linker_wrapper::LinkerWrapperCall;
use std::ffi::OsString;
use std::path::Path;
use syclink_host::Files;
use syclink_plan::{Plan, Result};

/// A command that has been read, and for which the compiler has not yet been asked.
#[allow(missing_docs)]
pub enum Request {
    Dpcpp(DpcppCommand),
    Foreign(ForeignLink),
    LinkerWrapper(Box<LinkerWrapperCall>),
    Direct(DirectLink),
}

impl Request {
    /// Reads the command that follows `syclink`.
    pub fn of_command(program: &Path, words: &[OsString]) -> Result<Self> {
        match ForeignLink::of_driver(program, words)? {
            Some(link) => Ok(Self::Foreign(link)),
            None => Ok(Self::Dpcpp(DpcppCommand::parse(program, words)?)),
        }
    }

    /// Whether the command would link the device code without syclink too.
    pub fn has_stock_link(&self) -> bool {
        matches!(self, Self::Dpcpp(_) | Self::LinkerWrapper(_))
    }

    /// Makes the plan, and opens the inputs on the way.
    pub fn plan(
        &self,
        files: &Files<'_>,
        planner: Planner<'_>,
        settings: DeviceSettings<'_>,
    ) -> Result<Plan> {
        let _phase = tracing::info_span!("plan").entered();
        match self {
            Self::Dpcpp(command) => command.plan(files, planner),
            Self::Foreign(link) => link.plan(files, planner, settings),
            Self::LinkerWrapper(call) => call.plan(files, planner),
            Self::Direct(link) => link.plan(files, planner),
        }
    }
}
