//! What a link has made.

use std::collections::BTreeMap;
use std::process::ExitStatus;
use syclink_backend::Miss;
use syclink_files::NewFile;
use syclink_formats::image::Image;
use syclink_plan::Reason;

/// What a command has made. None of it is in place yet, so that the caller can still fail and leave
/// all files as they were.
#[derive(Default)]
pub struct Outcome {
    /// The outputs, in the order in which they are to be put in place.
    pub files: Vec<NewFile>,
    /// `None` if no device code was linked, and so there is nothing to report.
    pub stats: Option<Stats>,
    /// The link map, if it is wanted.
    pub map: String,
    /// The status of the stock tools, if they have made the link.
    pub status: ExitStatus,
}

/// The figures of one link.
#[derive(Debug, Default)]
pub struct Stats {
    /// The images that it made.
    pub images: usize,
    /// Their size together, after compression.
    pub image_bytes: usize,
    /// How often the stock tools were used.
    pub delegations: BTreeMap<Reason, usize>,
    /// Why the stock tools made the whole link, if they did.
    pub handed_over: Option<Reason>,
    /// How often the host linker ran, without trial links.
    pub host_links: usize,
    /// What the back ends did.
    pub back_ends: BackEndStats,
}

/// What the back ends did.
#[derive(Debug, Default)]
pub struct BackEndStats {
    /// How many jobs ran, by why the cache lacked their results.
    pub jobs: BTreeMap<Miss, usize>,
    /// How many of them each node of a cluster compiled.
    pub nodes: BTreeMap<String, usize>,
}

impl Stats {
    pub(crate) fn of<'a>(
        images: impl Iterator<Item = &'a Image>,
        delegations: BTreeMap<Reason, usize>,
    ) -> Self {
        let mut stats = Self {
            delegations,
            ..Self::default()
        };
        for image in images {
            stats.images += 1;
            stats.image_bytes += image.code.len();
        }
        stats
    }

    /// The figures of a link that the stock tools made as a whole.
    pub fn handed_over(reason: Reason) -> Self {
        Self {
            delegations: [(reason, 1)].into(),
            handed_over: Some(reason),
            ..Self::default()
        }
    }
}
