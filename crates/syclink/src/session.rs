//! What a link holds from its start to its end: the cache, the limits on its processes, and the user's interrupt.

use crate::cli::Settings;
use crate::failure::Failure;
use crate::interrupt::Interrupt;
use crate::stats::Stats;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;
use syclink_backend::{Cluster, Jobserver, Limits, Runner};
use syclink_cache::Cache;

pub struct Session<'a> {
    pub settings: &'a Settings,
    pub cache: Cache,
    pub interrupt: Interrupt,
    jobserver: Option<Jobserver>,
}

impl<'a> Session<'a> {
    /// Runs `link`, then completes its statistics with what the cache did.
    pub fn run(settings: &'a Settings, link: impl FnOnce(&Self) -> Result<Stats, Failure>) -> Result<Stats, Failure> {
        let jobserver = Jobserver::inherit();
        let session = Self { settings, cache: settings.cache.open(), interrupt: Interrupt::defer()?, jobserver };
        let result = link(&session);
        // Nobody wants to wait for uploads after Ctrl-C.
        session.interrupt.check()?;
        let report = session.cache.finish();
        report.warnings.iter().for_each(|warning| eprintln!("syclink: warning: {warning}"));
        Ok(Stats { cache_hits: report.hits, shared_cache_hits: report.shared_hits, ..result? })
    }

    /// `most_jobs` is the limit that the compiler command sets.
    pub fn runner(&self, most_jobs: Option<NonZeroUsize>) -> Runner<'_> {
        let Settings { memory, slurm, slurm_wait, .. } = self.settings;
        let threads = NonZeroUsize::new(rayon::current_num_threads()).unwrap_or(NonZeroUsize::MIN);
        let processes = most_jobs.map_or(threads, |most| most.min(threads));
        let limits = Limits { processes, memory: memory.map(|size| size.0), jobserver: self.jobserver.clone() };
        let cluster = slurm.clone().map(|folder| Cluster { folder, patience: Duration::from_secs(*slurm_wait) });
        Runner::new(&self.cache, limits, cluster, self.interrupt.flag())
    }
}

/// The work of a cluster's node, on the cores that Slurm has given it.
pub fn run_batch(batch: &Path) -> Result<(), Failure> {
    let interrupt = Interrupt::defer()?;
    let processes = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let limits = Limits { processes, memory: None, jobserver: None };
    Ok(syclink_backend::run_batch(batch, limits, interrupt.flag())?)
}
