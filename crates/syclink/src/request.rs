//! The ways in which a link is asked for.

use crate::cli::Settings;
use syclink_driver::{
    Command, DeviceSettings, DirectLink, Files, ForeignLink, KeptPlans, LinkerWrapper, Plan, Result, Scratch,
};

pub enum Request {
    Compiler(Command),
    Foreign(ForeignLink),
    Wrapper(LinkerWrapper),
    Direct(DirectLink),
}

impl Request {
    pub fn plan(
        &self,
        files: &Files<'_>,
        scratch: &Scratch,
        plans: &KeptPlans<'_>,
        settings: &Settings,
    ) -> Result<Plan> {
        match self {
            Self::Compiler(command) => command.plan(files, scratch, plans),
            Self::Foreign(link) => {
                let flags = settings.device_flags.as_deref().unwrap_or_default();
                link.plan(DeviceSettings { toolchain: settings.toolchain.as_deref(), flags }, files, scratch, plans)
            }
            Self::Wrapper(wrapper) => wrapper.plan(files, scratch, plans),
            Self::Direct(link) => link.plan(files, scratch, plans),
        }
    }
}
