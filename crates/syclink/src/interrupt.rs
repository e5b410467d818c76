//! Lets a link clean up after a signal that asks it to end.
//!
//! The signal is passed on to all that the link has started. Their failure unwinds the link like
//! any other, which removes its temporary files and leaves an earlier output as it was.

use rustix::process::{getpid, set_child_subreaper};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use syclink_plan::{Error, Result};

/// Puts the first interrupt off until this is dropped. A second one ends the process at once.
pub struct Interrupt {
    received: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

impl Interrupt {
    pub fn defer() -> Result<Self> {
        let this = Self {
            received: Arc::default(),
            signal: Arc::default(),
        };
        this.catch_signals()
            .map_err(|error| Error::message(format!("cannot catch signals: {error}")))?;
        Ok(this)
    }

    fn catch_signals(&self) -> io::Result<()> {
        // A handler would undo `nohup`, here and in the children.
        let ignored = ignored_signals();
        let mut signals = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM];
        signals.retain(|signal| ignored & (1 << (signal - 1)) == 0);
        for &signal in &signals {
            flag::register_conditional_default(signal, self.received.clone())?;
            flag::register_usize(signal, self.signal.clone(), signal as usize)?;
            flag::register(signal, self.received.clone())?;
        }
        let mut arrivals = Signals::new(signals)?;
        std::thread::Builder::new().spawn(move || {
            for signal in &mut arrivals {
                // A process that survives the signal but loses its parent then becomes our child,
                // so it can still be killed when the link has unwound.
                _ = set_child_subreaper(Some(getpid()));
                syclink_backend::signal_descendants(std::process::id(), signal);
            }
        })?;
        Ok(())
    }

    /// Is set by the first interrupt.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.received.clone()
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        // With the flag set, later interrupts are not put off. Shells stop only for a child that
        // died of the signal.
        if self.received.swap(true, Ordering::Relaxed) {
            syclink_backend::signal_descendants(std::process::id(), SIGKILL);
            _ = low_level::emulate_default_handler(self.signal.load(Ordering::Relaxed) as i32);
        }
    }
}

/// A mask with the bit N - 1 for signal N (`proc_pid_status(5)`).
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0)
}
