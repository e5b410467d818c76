//! What the toolchain means to a device link: its options, and the use of its tools.

use crate::delegations::Delegations;
use syclink_backend::{StockTools, Tool};
use syclink_driver::{Job, Target, Version};
use syclink_formats::abi::Abi;
use syclink_formats::image::Image;
use syclink_link::{Code, Delegation, OptionError, Options, Rules, Toolchain, ToolchainError};

/// The options of a target's link, before those that the user gives syclink.
pub fn device_options(toolchain: &syclink_driver::Toolchain, target: &Target) -> Result<Options, OptionError> {
    let translator = target.translator.as_ref();
    let post_link = toolchain.post_link(target);
    let mut options = Options::parse(&post_link.arguments, translator.map_or(&[], |job| &job.arguments[..]))?;
    options.code = if translator.is_some() { Code::Spirv } else { Code::BareBitcode };
    options.device.clone_from(&target.device);
    options.rules = rules(toolchain);
    options.runtime_has_bfloat16 = toolchain.runtime_loads_bfloat16(target);
    Ok(options)
}

/// The runtime reads the properties, so it decides first.
fn rules(toolchain: &syclink_driver::Toolchain) -> Rules {
    let is_early = toolchain.compiler.as_ref().is_some_and(|compiler| compiler.release.is_before(Version::V2026_2));
    match toolchain.runtime.abi {
        Abi::V8 => Rules::Dpcpp2025,
        Abi::V9 if is_early => Rules::Dpcpp2026_0,
        Abi::V9 => Rules::Dpcpp2026_2,
    }
}

/// The stock tools, under the user's rule on delegation.
pub struct Permitted<'a> {
    pub tools: &'a StockTools<'a>,
    /// `None` if their images are only compared, and do not go into the output.
    pub delegations: Option<&'a Delegations>,
}

impl Toolchain for Permitted<'_> {
    fn finish(&self, delegation: Delegation<'_>) -> Result<Vec<Image>, ToolchainError> {
        if let Some(delegations) = self.delegations {
            delegations.permit_images(&delegation)?;
        }
        Ok(self.tools.finish(&delegation.bitcode, delegation.device)?)
    }

    fn kernels_fit_for(&self, device: &str, module: &str) -> Result<Vec<String>, ToolchainError> {
        Ok(self.tools.kernels_fit_for(device, module)?)
    }
}

pub fn tool(job: &Job) -> Tool {
    Tool::new(&job.program, &job.arguments)
}
