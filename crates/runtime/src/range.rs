//! The range of a launch, and its work-groups.

use crate::description::Description;
use crate::error::{Error, Result};

/// The extents of a launch, the fastest dimension first, as drivers take them.
pub(crate) struct LaunchRange {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
}

impl LaunchRange {
    /// `global` and `local` are in SYCL's order. `required` is what the kernel demands, or empty.
    pub fn new(
        global: &[usize],
        local: Option<&[usize]>,
        required: &[u64],
        device: &Description,
    ) -> Result<Self> {
        let wrong = |cause: String| Err(Error::Argument(cause));
        if !(1..=3).contains(&global.len()) {
            return wrong(format!(
                "a range has 1 to 3 dimensions, not {}",
                global.len()
            ));
        }
        let reversed = |extents: &[usize]| Vec::from_iter(extents.iter().rev().copied());
        let required = required.iter().take(global.len()).rev();
        let required = Vec::from_iter(required.map(|&extent| extent as usize));
        let has_required = required.len() == global.len();
        let local = match local {
            None if has_required => Some(&required[..]),
            given => given,
        };
        if let Some(local) = local {
            let divides = |(all, part): (&usize, &usize)| all.checked_rem(*part) == Some(0);
            if local.len() != global.len() || !global.iter().zip(local).all(divides) {
                return wrong(format!(
                    "work-groups of {local:?} do not divide the range {global:?}"
                ));
            }
            if has_required && required != local {
                return wrong(format!(
                    "it needs work-groups of {required:?}, not {local:?}"
                ));
            }
            if work_items(local.iter().map(|&extent| extent as u64)) > device.max_work_group_size {
                return wrong(format!(
                    "work-groups of {local:?} exceed the {} that the device allows",
                    device.max_work_group_size
                ));
            }
        }
        Ok(Self {
            global: reversed(global),
            local: local.map(reversed),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }
}

/// The size of a work-group with these extents.
pub(crate) fn work_items(extents: impl IntoIterator<Item = u64>) -> u64 {
    extents.into_iter().fold(1, u64::saturating_mul)
}
