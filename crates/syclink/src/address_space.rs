//! Keeps what is only reserved within `ulimit -v`, which clusters set on their login nodes.

use rustix::process::{Resource, getrlimit};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::os::unix::process::CommandExt;
use std::process::Command;
use syclink_link::STACK_SIZE;
use syclink_plan::{Error, Result};

/// The allocator reserves 1 GiB at a time unless this says otherwise. It reads the variable before
/// `main`.
const ARENA_VARIABLE: &str = "MIMALLOC_ARENA_RESERVE";
const SMALL_ARENA: &str = "64MiB";
/// Each thread has its stack and an arena of the C library, of about the same size. All threads
/// together may take a quarter of the limit.
const ROOM_PER_THREAD: u64 = 4 * 2 * STACK_SIZE as u64;

fn limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// Under a limit, starts the program again with smaller reservations.
pub fn fit_allocator(arguments: &[OsString]) {
    if limit().is_some()
        && std::env::var_os(ARENA_VARIABLE).is_none()
        && let [name, words @ ..] = arguments
    {
        // If this fails, the program goes on as it is.
        _ = Command::new("/proc/self/exe")
            .arg0(name)
            .args(words)
            .env(ARENA_VARIABLE, SMALL_ARENA)
            .exec();
    }
}

/// As many threads as are asked for, or one for each core, if there is room for them.
pub fn thread_pool(wanted: Option<NonZeroUsize>) -> Result<rayon::ThreadPool> {
    let wanted = wanted
        .or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get);
    let room = limit().map_or(usize::MAX, |bytes| (bytes / ROOM_PER_THREAD) as usize);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(wanted.min(room).max(1))
        .stack_size(STACK_SIZE)
        .build();
    pool.map_err(|error| Error::message(format!("cannot start threads: {error}")))
}
