//! Lets a device link use the stock tools.

use crate::delegations::Delegations;
use syclink_backend::{StockTools, Tool};
use syclink_driver::Job;
use syclink_formats::image::Image;
use syclink_link::{Delegation, Toolchain, ToolchainError};

/// The stock tools, under the user's rule on delegation.
pub struct Permitted<'a> {
    pub tools: &'a StockTools<'a>,
    pub delegations: &'a Delegations,
}

impl Toolchain for Permitted<'_> {
    fn finish(&self, delegation: Delegation<'_>) -> Result<Vec<Image>, ToolchainError> {
        self.delegations.permit_images(&delegation)?;
        Ok(self.tools.finish(&delegation.bitcode, delegation.device)?)
    }

    fn kernels_fit_for(&self, device: &str, module: &str) -> Result<Vec<String>, ToolchainError> {
        Ok(self.tools.kernels_fit_for(device, module)?)
    }
}

pub fn tool(job: &Job) -> Tool {
    Tool::new(&job.program, &job.arguments)
}
