//! Decides when one more process may start: by their number, the build tool's tokens and the memory
//! budget.

use crate::lock::locked;
use crate::memory::free_memory;
use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// What a compiler is taken to need for any input, and at first for each byte of it.
const BASE_BYTES: u64 = 256 << 20;
const FIRST_BYTES_PER_INPUT_BYTE: u64 = 100;
/// A smaller input counts as this large when the cost per byte is worked out, or the fixed costs
/// would inflate it.
const SMALL_INPUT_BYTES: u64 = 256 << 10;

/// How often a thread that waits checks whether the link has stopped.
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// The pool of tokens that `make`, `ninja` or `cargo` shares among all that it starts.
#[derive(Clone)]
pub struct Jobserver(jobserver::Client);

impl Jobserver {
    /// The pool that the environment names, if it can be reached. Call this before any pipe is
    /// opened.
    #[allow(unsafe_code)]
    pub fn inherit() -> Option<Self> {
        // SAFETY: the descriptors that `MAKEFLAGS` names are checked to be open pipes, and are only
        // duplicated. As no pipe of our own exists yet, they are inherited ones that nothing in
        // this process owns or closes.
        unsafe { jobserver::Client::from_env_ext(true) }
            .client
            .ok()
            .map(Self)
    }
}

/// How much may run at once.
pub struct Limits {
    /// The most processes.
    pub processes: NonZeroUsize,
    /// The most bytes of memory for all of them. The default is what is free when a second one is
    /// to start.
    pub memory: Option<u64>,
    /// Each process but the first needs a token from here.
    pub jobserver: Option<Jobserver>,
}

pub(crate) struct Slots {
    pub most: usize,
    shared: Arc<SharedOccupancy>,
    /// Waits for tokens, on a thread of its own.
    tokens: Option<jobserver::HelperThread>,
}

#[derive(Default)]
struct Occupancy {
    /// By the number of its slot.
    running: Vec<Option<RunningJob>>,
    budget: Option<u64>,
    bytes_per_input_byte: u64,
    tokens: Vec<jobserver::Acquired>,
    awaits_token: bool,
    jobserver_is_broken: bool,
    waiting: usize,
}

/// What is known of a job's need of memory before it starts.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub input_bytes: u64,
    /// What a finished job of about its size suggests.
    pub expected_bytes: Option<u64>,
}

#[derive(Clone, Copy)]
struct RunningJob {
    demand: Demand,
    /// The most memory that it has been seen to use.
    peak_bytes: u64,
}

/// What the threads that start jobs share with the one that waits for tokens.
struct SharedOccupancy {
    state: Mutex<Occupancy>,
    changed: Condvar,
}

/// The right to run one process at a time.
pub(crate) struct Slot<'a> {
    slots: &'a Slots,
    number: usize,
}

impl Occupancy {
    fn count(&self) -> usize {
        self.running.iter().flatten().count()
    }

    fn has_memory_for(&mut self, demand: Demand) -> bool {
        let estimate = |demand: Demand| {
            let guess = BASE_BYTES + demand.input_bytes * self.bytes_per_input_byte;
            demand.expected_bytes.unwrap_or(guess)
        };
        let mut needed = estimate(demand);
        for job in self.running.iter().flatten() {
            needed += job.peak_bytes.max(estimate(job.demand));
        }
        needed <= *self.budget.get_or_insert_with(free_memory)
    }

    /// Gives the number of the slot, which is the lowest that is free.
    fn occupy(&mut self, demand: Demand) -> usize {
        let job = Some(RunningJob {
            demand,
            peak_bytes: 0,
        });
        if let Some(number) = self.running.iter().position(Option::is_none) {
            self.running[number] = job;
            return number;
        }
        self.running.push(job);
        self.running.len() - 1
    }

    /// Other programs wait for the tokens that we do not use.
    fn return_spare_tokens(&mut self) {
        let needed = self.count() + self.waiting.min(1);
        self.tokens.truncate(needed.saturating_sub(1));
    }
}

impl Slots {
    pub fn new(limits: Limits) -> Self {
        let state = Occupancy {
            budget: limits.memory,
            bytes_per_input_byte: FIRST_BYTES_PER_INPUT_BYTE,
            ..Occupancy::default()
        };
        let shared = Arc::new(SharedOccupancy {
            state: Mutex::new(state),
            changed: Condvar::new(),
        });
        let for_helper = shared.clone();
        let receive = move |token: std::io::Result<_>| {
            let mut state = locked(&for_helper.state);
            state.awaits_token = false;
            state.jobserver_is_broken = token.is_err();
            state.tokens.extend(token);
            state.return_spare_tokens();
            for_helper.changed.notify_all();
        };
        let tokens = limits
            .jobserver
            .and_then(|jobserver| jobserver.0.into_helper_thread(receive).ok());
        Self {
            most: limits.processes.get(),
            shared,
            tokens,
        }
    }

    /// Waits for room for a job. A job alone always has room.
    pub fn acquire(&self, demand: Demand, is_stopped: impl Fn() -> bool) -> Option<Slot<'_>> {
        let mut state = locked(&self.shared.state);
        while !is_stopped() {
            let running = state.count();
            let has_room = running < self.most && (running == 0 || state.has_memory_for(demand));
            if has_room {
                match &self.tokens {
                    Some(helper) if state.tokens.len() < running => {
                        if !state.awaits_token && !state.jobserver_is_broken {
                            state.awaits_token = true;
                            helper.request_token();
                        }
                    }
                    _ => {
                        let number = state.occupy(demand);
                        return Some(Slot {
                            slots: self,
                            number,
                        });
                    }
                }
            }
            state.return_spare_tokens();
            state.waiting += 1;
            let waited = self.shared.changed.wait_timeout(state, TICK);
            (state, _) = waited.expect("nothing panics under the lock");
            state.waiting -= 1;
        }
        None
    }
}

impl Slot<'_> {
    /// The most memory that the job has been seen to use.
    pub fn peak_bytes(&self) -> u64 {
        let state = locked(&self.slots.shared.state);
        state.running[self.number].map_or(0, |job| job.peak_bytes)
    }

    /// Notes the memory that the job uses now. Jobs that start later are expected to be as greedy.
    pub fn observe(&self, bytes: u64) {
        let mut state = locked(&self.slots.shared.state);
        let Some(job) = &mut state.running[self.number] else {
            return;
        };
        job.peak_bytes = job.peak_bytes.max(bytes);
        let per_byte =
            bytes.saturating_sub(BASE_BYTES) / SMALL_INPUT_BYTES.max(job.demand.input_bytes);
        state.bytes_per_input_byte = state.bytes_per_input_byte.max(per_byte);
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut state = locked(&self.slots.shared.state);
        state.running[self.number] = None;
        state.return_spare_tokens();
        self.slots.shared.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    fn slots(processes: usize, memory: u64, jobserver: Option<Jobserver>) -> Slots {
        Slots::new(Limits {
            processes: processes.try_into().unwrap(),
            memory: Some(memory),
            jobserver,
        })
    }

    fn guessed(input_bytes: u64) -> Demand {
        Demand {
            input_bytes,
            expected_bytes: None,
        }
    }

    fn at_once(slots: &Slots, input_bytes: u64) -> Option<Slot<'_>> {
        let asked = Cell::new(false);
        slots.acquire(guessed(input_bytes), || asked.replace(true))
    }

    #[test]
    fn what_is_learned_replaces_the_guess() {
        let slots = slots(8, 4 * BASE_BYTES, None);
        let greedy = Demand {
            input_bytes: 100,
            expected_bytes: Some(4 * BASE_BYTES),
        };
        let _first = slots.acquire(greedy, || false).unwrap();
        assert!(at_once(&slots, 100).is_none());
    }

    #[test]
    fn a_job_that_grows_holds_back_the_next() {
        let slots = slots(8, 4 * BASE_BYTES, None);
        let first = at_once(&slots, 1 << 20).unwrap();
        assert!(at_once(&slots, 1 << 20).is_some());
        assert!(at_once(&slots, 10 << 20).is_none());
        first.observe(2 * BASE_BYTES + (8 << 20));
        assert!(at_once(&slots, 1 << 20).is_none());
        assert!(at_once(&slots, 100).is_some());
        drop(first);
        assert!(at_once(&slots, 1 << 30).is_some());
    }

    #[test]
    fn each_job_but_the_first_holds_a_token() {
        let pool = jobserver::Client::new(1).unwrap();
        let slots = slots(8, u64::MAX, Some(Jobserver(pool.clone())));
        let first = at_once(&slots, 0).unwrap();
        assert_eq!(pool.available().unwrap(), 1);
        let second = slots.acquire(guessed(0), || false).unwrap();
        assert_eq!(pool.available().unwrap(), 0);
        drop(first);
        assert_eq!(pool.available().unwrap(), 1);
        let _taken_by_another = pool.acquire().unwrap();
        assert!(at_once(&slots, 0).is_none());
        drop(second);
    }
}
