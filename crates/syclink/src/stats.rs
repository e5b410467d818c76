//! What `--stats`, `--time` and `--trace` report.

use crate::ahead::Jobs;
use crate::cli::Settings;
use crate::delegations::Delegations;
use crate::failure::Failure;
use crate::output;
use crate::timing::Timer;
use std::collections::BTreeMap;
use syclink_files::NewFile;
use syclink_formats::image::Image;

/// What one link did.
#[derive(Debug, Default)]
pub struct Stats {
    /// False if nothing was linked, and so there is nothing to report.
    pub is_of_link: bool,
    pub images: usize,
    pub image_bytes: usize,
    /// How often the stock tools were used, by reason.
    pub delegations: BTreeMap<&'static str, usize>,
    pub handed_over: Option<&'static str>,
    pub host_links: usize,
    pub jobs: Jobs,
    /// How many results were fetched, by kind.
    pub cache_hits: BTreeMap<&'static str, usize>,
    pub shared_cache_hits: usize,
}

impl Stats {
    /// The figures of a device link that made these images.
    pub fn of<'a>(images: impl Iterator<Item = &'a Image>, delegations: Delegations) -> Self {
        let (images, image_bytes) = images.fold((0, 0), |(count, bytes), image| (count + 1, bytes + image.code.len()));
        Self { is_of_link: true, images, image_bytes, delegations: delegations.counts(), ..Self::default() }
    }

    /// The figures of a link that the stock tools made as a whole.
    pub fn handed_over(reason: &'static str) -> Self {
        Self { is_of_link: true, delegations: [(reason, 1)].into(), handed_over: Some(reason), ..Self::default() }
    }

    /// Writes the reports that the settings ask for.
    pub fn reports(&self, map: &str, timer: &Timer, settings: &Settings) -> Result<Vec<NewFile>, Failure> {
        let mut files = Vec::new();
        if let (Some(path), false) = (&settings.map, map.is_empty()) {
            files.extend(output::report(path, map)?);
        }
        let phases = timer.phases();
        if settings.time {
            phases.iter().for_each(|(name, time)| eprintln!("{:10.1} ms  {name}", time.as_secs_f64() * 1e3));
        }
        if let Some(path) = &settings.trace {
            files.extend(output::report(path, &format!("{}\n", timer.trace()))?);
        }
        let Some(path) = &settings.stats else { return Ok(files) };
        let seconds: BTreeMap<_, _> = phases.iter().map(|(name, time)| (name, time.as_secs_f64())).collect();
        let json = serde_json::json!({
            "images": self.images,
            "image_bytes": self.image_bytes,
            "delegations": self.delegations,
            "handed_over": self.handed_over,
            "host_links": self.host_links,
            "back_end_jobs": self.jobs.count,
            "cluster_jobs": self.jobs.nodes,
            "cache_hits": self.cache_hits,
            "shared_cache_hits": self.shared_cache_hits,
            "seconds": seconds,
        });
        files.extend(output::report(path, &format!("{json:#}\n"))?);
        Ok(files)
    }
}
