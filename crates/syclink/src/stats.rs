//! The reports of `--map`, `--time`, `--trace` and `--stats`.

use crate::printer;
use crate::settings::Settings;
use crate::timing::{Phase, Timer};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use syclink_files::NewFile;
use syclink_pipeline::Stats;
use syclink_plan::{Reason, Result};

/// Prints those that go to a stream, and gives the files of the others.
pub fn write_reports(
    stats: &Stats,
    map: &str,
    cache: &syclink_cache::CacheReport,
    timer: Timer,
    settings: &Settings,
) -> Result<Vec<NewFile>> {
    let mut files = Vec::new();
    if let Some(path) = &settings.map
        && !map.is_empty()
    {
        files.extend(printer::report(path, map)?);
    }
    let phases = timer.phases();
    if settings.time {
        for Phase { name, time } in &phases {
            printer::remark(&format!("{:10.1} ms  {name}\n", time.as_secs_f64() * 1e3));
        }
    }
    if let Some(path) = &settings.trace {
        files.extend(printer::report(path, &timer.into_trace())?);
    }
    if let Some(path) = &settings.stats {
        let text = format!("{:#}\n", to_json(stats, cache, &phases));
        files.extend(printer::report(path, &text)?);
    }
    Ok(files)
}

/// `docs/usage.md` describes the fields.
fn to_json(stats: &Stats, cache: &syclink_cache::CacheReport, phases: &[Phase]) -> Value {
    let mut delegations = BTreeMap::new();
    for (reason, count) in &stats.delegations {
        delegations.insert(reason.key(), count);
    }
    let mut misses = BTreeMap::new();
    for (miss, &count) in &stats.back_ends.jobs {
        misses.insert(miss.key(), count);
    }
    let mut seconds = BTreeMap::new();
    for phase in phases {
        seconds.insert(phase.name, phase.time.as_secs_f64());
    }
    json!({
        "images": stats.images,
        "image_bytes": stats.image_bytes,
        "delegations": delegations,
        "handed_over": stats.handed_over.map(Reason::key),
        "host_links": stats.host_links,
        "back_end_jobs": misses.values().copied().sum::<usize>(),
        "back_end_misses": misses,
        "cluster_jobs": stats.back_ends.nodes,
        "cache_hits": cache.hits,
        "shared_cache_hits": cache.shared_hits,
        "seconds": seconds,
    })
}
