//! Lets a link clean up after Ctrl-C.
//!
//! The terminal interrupts the compilers and linkers that syclink has started, too. If syclink outlives them, their
//! failure unwinds the link like any other, which removes its temporary files and restores an earlier output.

use crate::failure::Failure;
use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Puts the first interrupt off until this is dropped. A second one ends the process at once.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn defer() -> Result<Self, Failure> {
        let received = Arc::new(AtomicBool::new(false));
        flag::register_conditional_default(SIGINT, received.clone())
            .and_then(|_| flag::register(SIGINT, received.clone()))
            .map_err(|error| Failure::Other(error.into()))?;
        Ok(Self(received))
    }

    /// Fails if the user has interrupted the link.
    pub fn check(&self) -> Result<(), Failure> {
        if self.0.load(Ordering::Relaxed) { Err(Failure::Other("interrupted".into())) } else { Ok(()) }
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        // With the flag set, later interrupts are not put off. Shells stop only for a child that died of the signal.
        if self.0.swap(true, Ordering::Relaxed) {
            _ = low_level::emulate_default_handler(SIGINT);
        }
    }
}
