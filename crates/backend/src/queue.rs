//! The jobs that have yet to run. The longest goes first, since it would leave the other cores idle
//! at the end.

use crate::cost::{Costs, Sample};
use crate::job::AotJob;
use crate::slots::Demand;
use std::collections::BTreeMap;
use std::time::Duration;
use syclink_cache::{Cache, CacheKey, Digest, EntryKind};

/// What a device is taken to need until one of its jobs has finished. It is about what Intel's GPU
/// compiler does.
const FIRST_SECONDS_PER_BYTE: f64 = 3e-5;

/// How far the jobs of a link are.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The jobs that have finished.
    pub done: usize,
    /// All that have to run.
    pub total: usize,
    /// An estimate, once there is one for each device.
    pub time_left: Option<Duration>,
}

/// A device, and its back end's programs if they are known.
type LaneKey<'a> = (&'a str, Option<Digest>);

pub(crate) struct Queue<'j, 'a> {
    lanes: BTreeMap<LaneKey<'a>, Lane<'j, 'a>>,
    total: usize,
}

/// The jobs for one device.
#[derive(Default)]
struct Lane<'j, 'a> {
    costs: Costs,
    has_learned: bool,
    /// The largest is the last.
    waiting: Vec<&'j AotJob<'a>>,
    /// These count the running jobs too.
    unfinished: usize,
    unfinished_bytes: u64,
}

impl<'j, 'a> Queue<'j, 'a> {
    pub fn new(jobs: &[&'j AotJob<'a>], cache: &Cache) -> Self {
        let mut lanes: BTreeMap<_, Lane<'_, '_>> = BTreeMap::new();
        for &job in jobs.iter().rev() {
            let lane = lanes.entry(lane_key(job)).or_default();
            lane.waiting.push(job);
            lane.unfinished += 1;
            lane.unfinished_bytes += size(job);
        }
        for (&key, lane) in &mut lanes {
            lane.waiting.sort_by_key(|job| size(job));
            if let Some(costs) = cache_key(key).and_then(|key| cache.get_note(key)) {
                lane.costs = costs;
            }
        }
        Self {
            lanes,
            total: jobs.len(),
        }
    }

    /// Takes out the job that is expected to take longest, of those without a result.
    pub fn take_longest(&mut self) -> Option<(&'j AotJob<'a>, Demand)> {
        for lane in self.lanes.values_mut() {
            while lane
                .waiting
                .pop_if(|job| job.result.get().is_some())
                .is_some()
            {}
        }
        let lanes = self
            .lanes
            .values_mut()
            .filter(|lane| !lane.waiting.is_empty());
        let lane =
            lanes.max_by(|one, other| one.next_seconds().total_cmp(&other.next_seconds()))?;
        let job = lane.waiting.pop()?;
        let demand = Demand {
            input_bytes: size(job),
            expected_bytes: lane.costs.peak_bytes(size(job)),
        };
        Some((job, demand))
    }

    /// Notes what a job has taken on this machine.
    pub fn learn(&mut self, job: &AotJob<'a>, time: Duration, peak_bytes: u64) {
        if let Some(lane) = self.lanes.get_mut(&lane_key(job)) {
            lane.has_learned = true;
            lane.costs.learn(Sample {
                input_bytes: size(job),
                seconds: time.as_secs_f64(),
                peak_bytes,
            });
        }
    }

    pub fn mark_done(&mut self, job: &AotJob<'a>) {
        if let Some(lane) = self.lanes.get_mut(&lane_key(job)) {
            lane.unfinished -= 1;
            lane.unfinished_bytes -= size(job);
        }
    }

    /// `processes` is how many jobs may run at once.
    pub fn progress(&self, processes: usize) -> Progress {
        let lanes = || self.lanes.values().filter(|lane| lane.unfinished > 0);
        let unfinished: usize = lanes().map(|lane| lane.unfinished).sum();
        let seconds: Option<f64> = lanes()
            .map(|lane| lane.costs.seconds(lane.unfinished, lane.unfinished_bytes))
            .sum();
        let at_once = unfinished.clamp(1, processes) as f64;
        Progress {
            done: self.total - unfinished,
            total: self.total,
            time_left: seconds.and_then(|sum| Duration::try_from_secs_f64(sum / at_once).ok()),
        }
    }

    /// Keeps what has been learned for later links.
    pub fn save(&self, cache: &Cache) {
        for (&key, lane) in &self.lanes {
            if lane.has_learned
                && let Some(key) = cache_key(key)
            {
                cache.put(key, &lane.costs);
            }
        }
    }
}

impl Lane<'_, '_> {
    fn next_seconds(&self) -> f64 {
        let bytes = self.waiting.last().map_or(0, |job| size(job));
        let guess = bytes as f64 * FIRST_SECONDS_PER_BYTE;
        self.costs.seconds(1, bytes).unwrap_or(guess)
    }
}

fn size(job: &AotJob<'_>) -> u64 {
    job.compilation.image.len() as u64
}

fn lane_key<'a>(job: &AotJob<'a>) -> LaneKey<'a> {
    let programs = job.identity.map(|identity| identity.programs);
    (&job.compilation.back_end.device, programs)
}

fn cache_key((device, programs): LaneKey<'_>) -> Option<CacheKey> {
    Some(CacheKey::new(EntryKind::Cost, &(device, programs?)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::back_end::AotCompiler;
    use crate::job::AotImage;

    fn job<'a>(back_end: &'a AotCompiler, image: &'a [u8]) -> AotJob<'a> {
        AotJob {
            compilation: AotImage {
                back_end,
                image,
                entries: &[],
            },
            first: 0,
            identity: None,
            digest: Digest::of(image),
            key: CacheKey::new(EntryKind::BackEnd, &()),
            result: Default::default(),
        }
    }

    #[test]
    fn a_small_job_for_a_slow_device_goes_before_a_large_one_for_a_quick_device() {
        let [quick, slow] =
            ["quick", "slow"].map(|name| AotCompiler::new(&Default::default(), name));
        let jobs = [
            job(&quick, &[0; 40]),
            job(&slow, &[0; 30]),
            job(&quick, &[0; 20]),
            job(&slow, &[0; 10]),
        ];
        let mut queue = Queue::new(&jobs.each_ref(), &Cache::default());
        let next = |queue: &mut Queue<'_, '_>| size(queue.take_longest().unwrap().0);
        assert_eq!([next(&mut queue), next(&mut queue)], [40, 30]);
        assert_eq!(queue.progress(2).time_left, None);

        for (job, seconds) in [(&jobs[0], 10), (&jobs[1], 60)] {
            queue.learn(job, Duration::from_secs(seconds), 0);
            queue.mark_done(job);
        }
        assert_eq!(
            queue.progress(2).time_left,
            Some(Duration::from_millis(12_500))
        );
        assert_eq!([next(&mut queue), next(&mut queue)], [10, 20]);
    }
}
