//! Permits and counts the uses of the stock tools.

use crate::context::Config;
use std::collections::BTreeMap;
use std::sync::Mutex;
use syclink_backend::StockTools;
use syclink_formats::image::Image;
use syclink_link::{Delegate, DelegateError, Delegation};
use syclink_plan::{Error, Reason, Result};

pub(crate) struct Delegations {
    are_allowed: bool,
    counts: Mutex<BTreeMap<Reason, usize>>,
}

impl Delegations {
    pub fn new(config: &Config) -> Self {
        Self {
            are_allowed: config.may_delegate,
            counts: Mutex::default(),
        }
    }

    /// Counts one use, or fails if the user has ruled them out.
    pub fn permit(&self, reason: Reason, detail: &str) -> Result<()> {
        if !self.are_allowed {
            return Err(Error::delegation_refused(reason, detail));
        }
        let mut counts = self.counts.lock().expect("nothing panics under the lock");
        *counts.entry(reason).or_default() += 1;
        Ok(())
    }

    /// How many images or inputs were delegated.
    pub fn into_counts(self) -> BTreeMap<Reason, usize> {
        self.counts
            .into_inner()
            .expect("nothing panics under the lock")
    }
}

/// The stock tools, under the user's rule on delegation.
pub(crate) struct Permitted<'a> {
    pub tools: &'a StockTools<'a>,
    /// `None` if their images are only compared, and do not go into the output.
    pub delegations: Option<&'a Delegations>,
}

impl Delegate for Permitted<'_> {
    fn finish(&self, delegation: Delegation<'_>) -> Result<Vec<Image>, DelegateError> {
        if let Some(delegations) = self.delegations {
            delegations.permit(delegation.cause.reason, &delegation.cause.detail)?;
        }
        Ok(self.tools.finish(&delegation.bitcode, delegation.device)?)
    }

    fn kernels_fit_for(&self, device: &str, module: &str) -> Result<Vec<String>, DelegateError> {
        Ok(self.tools.kernels_fit_for(device, module)?)
    }
}
