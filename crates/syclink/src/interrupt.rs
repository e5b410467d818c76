//! Lets a link clean up after Ctrl-C, or after a request to terminate.
//!
//! The compilers and linkers that share syclink's process group get the signal too, and back ends are ended by the
//! runner. Their failure unwinds the link like any other, which removes its temporary files and restores an earlier output.

use crate::failure::Failure;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// Puts the first interrupt off until this is dropped. A second one ends the process at once.
pub struct Interrupt {
    received: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

impl Interrupt {
    pub fn defer() -> Result<Self, Failure> {
        let this = Self { received: Arc::default(), signal: Arc::default() };
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, this.received.clone())
                .and_then(|_| flag::register_usize(signal, this.signal.clone(), signal as usize))
                .and_then(|_| flag::register(signal, this.received.clone()))
                .map_err(|error| Failure::Other(error.into()))?;
        }
        Ok(this)
    }

    /// Is set by the first interrupt.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.received.clone()
    }

    /// Fails if the user has interrupted the link.
    pub fn check(&self) -> Result<(), Failure> {
        if self.received.load(Ordering::Relaxed) { Err(Failure::Other("interrupted".into())) } else { Ok(()) }
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        // With the flag set, later interrupts are not put off. Shells stop only for a child that died of the signal.
        if self.received.swap(true, Ordering::Relaxed) {
            _ = low_level::emulate_default_handler(self.signal.load(Ordering::Relaxed) as i32);
        }
    }
}
