//! What one back end takes for an image of some size, as learned from the jobs that it has
//! finished.

use serde::{Deserialize, Serialize};

/// Older jobs are forgotten, since the machine and its load change.
const MAX_SAMPLES: usize = 64;
/// A job says nothing about the memory of one that is more than this many times as large or small.
const SIMILAR_SIZE: u64 = 2;
/// A job may need one part in this many more memory than a similar one did.
const MEMORY_MARGIN: u64 = 4;

/// A job that seemed to need less had ended before it was measured, or was a script whose child did
/// the work.
const SMALLEST_COMPILER_BYTES: u64 = 32 << 20;

/// One finished job.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub input_bytes: u64,
    pub seconds: f64,
    pub peak_bytes: u64,
}

/// The latest jobs of one back end for one device.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Costs(Vec<Sample>);

impl Costs {
    pub fn learn(&mut self, sample: Sample) {
        if self.0.len() >= MAX_SAMPLES {
            self.0.remove(0);
        }
        self.0.push(sample);
    }

    /// The time for some jobs that have `input_bytes` together. Each has a fixed cost and one for
    /// each byte, which are fitted by least squares.
    pub fn seconds(&self, jobs: usize, input_bytes: u64) -> Option<f64> {
        if self.0.is_empty() {
            return None;
        }
        let mean = |value: &dyn Fn(&Sample) -> f64| {
            self.0.iter().map(value).sum::<f64>() / self.0.len() as f64
        };
        let size = mean(&|sample| sample.input_bytes as f64).max(1.0);
        let time = mean(&|sample| sample.seconds);
        let spread = |sample: &Sample| sample.input_bytes as f64 - size;
        let variance = mean(&|sample| spread(sample).powi(2));
        let covariance = mean(&|sample| spread(sample) * (sample.seconds - time));
        // Neither cost can be negative. Jobs of one size show no fixed cost.
        let mut per_byte = time / size;
        if variance > 0.0 {
            per_byte = (covariance / variance).max(0.0).min(per_byte);
        }
        let fixed = time - per_byte * size;
        Some(fixed * jobs as f64 + per_byte * input_bytes as f64)
    }

    /// The memory for one job, if others of about its size have been measured.
    pub fn peak_bytes(&self, input_bytes: u64) -> Option<u64> {
        let similar = input_bytes / SIMILAR_SIZE..=input_bytes * SIMILAR_SIZE;
        let mut most = None;
        for sample in &self.0 {
            if sample.peak_bytes >= SMALLEST_COMPILER_BYTES && similar.contains(&sample.input_bytes)
            {
                let growth = (input_bytes as f64 / sample.input_bytes as f64).max(1.0);
                most = most.max(Some((sample.peak_bytes as f64 * growth) as u64));
            }
        }
        most.map(|bytes| bytes + bytes / MEMORY_MARGIN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn costs(samples: &[(u64, f64, u64)]) -> Costs {
        let mut costs = Costs::default();
        for &(input_bytes, seconds, peak_bytes) in samples {
            costs.learn(Sample {
                input_bytes,
                seconds,
                peak_bytes,
            });
        }
        costs
    }

    #[test]
    fn time_has_a_fixed_part_and_one_that_grows() {
        assert_eq!(costs(&[]).seconds(1, 8), None);
        assert_eq!(costs(&[(4, 2.0, 0)]).seconds(1, 8), Some(4.0));
        assert_eq!(
            costs(&[(4, 2.0, 0), (12, 4.0, 0)]).seconds(3, 40),
            Some(13.0)
        );
        // Noise must not make a larger image seem quicker, or a small one take less than nothing.
        assert_eq!(
            costs(&[(4, 3.0, 0), (12, 1.0, 0)]).seconds(1, 400),
            Some(2.0)
        );
        assert_eq!(costs(&[(7, 1.0, 0), (9, 7.0, 0)]).seconds(1, 2), Some(1.0));
    }

    #[test]
    fn memory_follows_only_jobs_of_a_similar_size() {
        let costs = costs(&[
            (100, 1.0, 400 << 20),
            (1000, 1.0, 4 << 20),
            (10_000, 1.0, 9 << 30),
        ]);
        let expected = [60, 200, 1000].map(|size| costs.peak_bytes(size));
        assert_eq!(expected, [Some(500 << 20), Some(1000 << 20), None]);
    }
}
