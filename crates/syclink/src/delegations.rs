//! Permits and counts the uses of the stock tools.

use crate::cli::{Delegate, Settings};
use crate::failure::refusal;
use std::collections::BTreeMap;
use std::sync::Mutex;
use syclink_link::Delegation;

type Refusal = Box<dyn std::error::Error + Send + Sync>;

pub struct Delegations {
    allowed: bool,
    counts: Mutex<BTreeMap<&'static str, usize>>,
}

impl Delegations {
    pub fn new(settings: &Settings) -> Self {
        Self { allowed: settings.delegate == Delegate::Auto, counts: Mutex::default() }
    }

    pub fn permit(&self, reason: &'static str, detail: &str) -> Result<(), Refusal> {
        if !self.allowed {
            return Err(refusal(reason, detail).into());
        }
        *self.counts.lock().expect("nothing panics under the lock").entry(reason).or_default() += 1;
        Ok(())
    }

    pub fn permit_images(&self, delegation: &Delegation<'_>) -> Result<(), Refusal> {
        delegation.causes.iter().try_for_each(|cause| self.permit(cause.reason, &cause.detail))
    }

    /// How many images or inputs were delegated, by reason.
    pub fn counts(self) -> BTreeMap<&'static str, usize> {
        self.counts.into_inner().expect("nothing panics under the lock")
    }
}
