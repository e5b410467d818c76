//! What the parallel phases share.

use rayon::prelude::*;

/// What each thread of the pool needs. Types, constants and metadata are walked by recursion, to a
/// limited depth.
pub const STACK_SIZE: usize = 64 << 20;

/// The most functions or images in one task. Left to itself, rayon ends a phase with one thread on
/// a long run of them.
pub(crate) const TASK_ITEMS: usize = 256;

/// Freeing fewer items than this is not worth another task.
const MIN_DROPPED_ITEMS: usize = 1024;

/// Frees on the current rayon pool. On one thread, freeing a large program takes a tenth of its
/// link.
pub fn drop_in_parallel<T: Send>(items: Vec<T>) {
    items
        .into_par_iter()
        .with_min_len(MIN_DROPPED_ITEMS)
        .for_each(drop);
}

/// Collects results in parallel. Unlike rayon's own way, it reports the same error in every run.
pub(crate) fn first_error<T: Send, E: Send>(
    results: impl ParallelIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    let results: Vec<_> = results.collect();
    results.into_iter().collect()
}
