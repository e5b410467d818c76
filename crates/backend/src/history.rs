//! Says why the cache lacks the result of a job, from notes on the jobs that have run before.
//!
//! There is a note for each kernel that has been compiled, and one for each image with the back
//! ends that have compiled it.

use crate::identity::Identity;
use crate::job::AotJob;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use syclink_cache::{Cache, CacheKey, Digest, EntryKind};

/// The note on an image has this many of its latest runs.
const MAX_RUNS: usize = 64;

/// Why a job had to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    /// The image has a kernel that has never been compiled.
    NewKernel,
    /// All its kernels have been compiled, but with other code or in other company.
    ChangedCode,
    /// The image has been compiled only for other devices.
    NewDevice,
    /// It has been compiled for the device, with other options or in another environment.
    OtherOptions,
    /// It has been compiled for the device by other programs.
    OtherBackEnd,
    /// The same job has run before, and its result is gone.
    Evicted,
    /// The cache is off, or the back end cannot be identified.
    Uncached,
}

impl Miss {
    /// Its name in the statistics.
    pub fn key(self) -> &'static str {
        match self {
            Self::NewKernel => "new-kernel",
            Self::ChangedCode => "changed-code",
            Self::NewDevice => "new-device",
            Self::OtherOptions => "other-options",
            Self::OtherBackEnd => "other-back-end",
            Self::Evicted => "evicted",
            Self::Uncached => "uncached",
        }
    }
}

/// A device, and the back end that has compiled an image for it.
type Run = (String, Identity);

fn kernel_key(name: &str) -> CacheKey {
    CacheKey::new(EntryKind::History, &("kernel", name))
}

fn image_key(image: Digest) -> CacheKey {
    CacheKey::new(EntryKind::History, &("image", image))
}

fn is_known(kernel: &str, cache: &Cache) -> bool {
    cache.get_note::<()>(kernel_key(kernel)).is_some()
}

pub(crate) fn explain(job: &AotJob<'_>, cache: &Cache) -> Miss {
    let Some(identity) = job.identity.filter(|_| cache.is_on()) else {
        return Miss::Uncached;
    };
    let Some(mut runs) = cache.get_note::<Vec<Run>>(image_key(job.digest)) else {
        let mut entries = job.compilation.entries.iter();
        if entries.all(|entry| is_known(entry, cache)) {
            return Miss::ChangedCode;
        }
        return Miss::NewKernel;
    };
    runs.retain(|(device, _)| *device == job.compilation.back_end.device);
    if runs.is_empty() {
        Miss::NewDevice
    } else if runs.iter().any(|(_, earlier)| *earlier == identity) {
        Miss::Evicted
    } else if runs
        .iter()
        .any(|(_, earlier)| earlier.programs == identity.programs)
    {
        Miss::OtherOptions
    } else {
        Miss::OtherBackEnd
    }
}

/// Takes note of those of the jobs that have a result.
pub(crate) fn record(jobs: &[&AotJob<'_>], cache: &Cache) {
    let mut images: HashMap<Digest, Vec<Run>> = HashMap::new();
    let mut kernels = HashSet::new();
    for job in jobs {
        if let Some(identity) = job.identity
            && job.result.get().is_some()
        {
            let device = job.compilation.back_end.device.clone();
            images
                .entry(job.digest)
                .or_default()
                .push((device, identity));
            kernels.extend(job.compilation.entries);
        }
    }
    images.into_par_iter().for_each(|(image, mut runs)| {
        let key = image_key(image);
        runs.extend(cache.get_note::<Vec<Run>>(key).unwrap_or_default());
        runs.truncate(MAX_RUNS);
        cache.put(key, &runs);
    });
    kernels.into_par_iter().for_each(|kernel| {
        if !is_known(kernel, cache) {
            cache.put(kernel_key(kernel), &());
        }
    });
}
