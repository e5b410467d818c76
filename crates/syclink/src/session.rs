//! What a link holds from its start to its end: the cache, the limits on its processes, and the user's interrupt.

use crate::address_space;
use crate::cli::Settings;
use crate::failure::Failure;
use crate::interrupt::Interrupt;
use crate::stats::Stats;
use crate::timing::Timer;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;
use syclink_backend::{Cluster, Jobserver, Limits, Runner};
use syclink_cache::Cache;
use syclink_files::NewFile;

pub struct Session<'a> {
    pub settings: &'a Settings,
    pub cache: Cache,
    pub interrupt: Interrupt,
    jobserver: Option<Jobserver>,
}

/// What a command has made. None of it is in place yet.
#[derive(Default)]
pub struct Done {
    pub stats: Stats,
    /// The text for `--map`.
    pub map: String,
    pub files: Vec<NewFile>,
    /// The status of the stock tools, if they have made the link.
    pub status: ExitStatus,
}

impl<'a> Session<'a> {
    /// Runs `work` on a pool of threads. Then writes the reports, and only if that succeeds puts any file in place.
    pub fn run(
        settings: &'a Settings,
        work: impl FnOnce(&Self) -> Result<Done, Failure> + Send,
    ) -> Result<ExitStatus, Failure> {
        let timer = Timer::start(settings.trace.is_some());
        let jobserver = Jobserver::inherit();
        let interrupt = Interrupt::defer()?;
        let session = Self { settings, cache: settings.cache.open(interrupt.flag()), interrupt, jobserver };
        let result = address_space::thread_pool(settings.threads)?.install(|| work(&session));
        // Nobody wants to wait for uploads after Ctrl-C.
        session.interrupt.check()?;
        let report = session.cache.finish();
        session.interrupt.check()?;
        report.warnings.iter().for_each(|warning| eprintln!("syclink: warning: {warning}"));

        let Done { stats, map, files, status } = result?;
        if stats.is_of_link {
            let stats = Stats { cache_hits: report.hits, shared_cache_hits: report.shared_hits, ..stats };
            stats.reports(&map, &timer, settings)?.into_iter().try_for_each(NewFile::put_in_place)?;
        }
        files.into_iter().try_for_each(NewFile::put_in_place)?;
        Ok(status)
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
