//! The ways in which a link is asked for.

use crate::session::Session;
use syclink_driver::{Command, DeviceSettings, DirectLink, Files, ForeignLink, LinkerWrapper, Plan, Result, Scratch};

pub enum Request {
    Compiler(Command),
    Foreign(ForeignLink),
    Wrapper(LinkerWrapper),
    Direct(DirectLink),
}

impl Request {
    pub fn plan(&self, files: &Files<'_>, scratch: &Scratch, session: &Session<'_>) -> Result<Plan> {
        let Session { settings, cache, .. } = session;
        match self {
            Self::Compiler(command) => command.plan(files, scratch, cache),
            Self::Foreign(link) => {
                let flags = settings.device_flags.as_deref().unwrap_or_default();
                link.plan(DeviceSettings { toolchain: settings.toolchain.as_deref(), flags }, files, scratch, cache)
            }
            Self::Wrapper(wrapper) => wrapper.plan(files, scratch, cache),
            Self::Direct(link) => link.plan(files, scratch, cache),
        }
    }
}
