//! Adds up the time spent in `tracing` spans, by name.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

struct Span {
    name: &'static str,
    entered: Instant,
    elapsed: Duration,
}

/// The time of the whole run and of its phases.
#[derive(Clone)]
pub struct Timer {
    start: Instant,
    spans: Arc<Mutex<Vec<Span>>>,
}

impl Timer {
    /// Starts to gather the spans of all threads. There is one timer in a process.
    pub fn start() -> Self {
        let timer = Self { start: Instant::now(), spans: Arc::default() };
        tracing::subscriber::set_global_default(timer.clone()).expect("no other timer was started");
        timer
    }

    /// The phases in the order in which they first began, then `total`.
    pub fn phases(&self) -> Vec<(&'static str, Duration)> {
        let mut phases: Vec<(&str, Duration)> = Vec::new();
        for span in self.spans().iter() {
            match phases.iter_mut().find(|(name, _)| *name == span.name) {
                Some((_, elapsed)) => *elapsed += span.elapsed,
                None => phases.push((span.name, span.elapsed)),
            }
        }
        phases.push(("total", self.start.elapsed()));
        phases
    }

    fn spans(&self) -> MutexGuard<'_, Vec<Span>> {
        self.spans.lock().expect("nothing panics under the lock")
    }
}

impl Subscriber for Timer {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_span() && *metadata.level() <= Level::INFO
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut spans = self.spans();
        spans.push(Span { name: span.metadata().name(), entered: Instant::now(), elapsed: Duration::ZERO });
        Id::from_u64(spans.len() as u64)
    }

    fn enter(&self, id: &Id) {
        self.spans()[id.into_u64() as usize - 1].entered = Instant::now();
    }

    fn exit(&self, id: &Id) {
        let span = &mut self.spans()[id.into_u64() as usize - 1];
        span.elapsed += span.entered.elapsed();
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}
}
