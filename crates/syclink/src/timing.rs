//! Records the time spent in `tracing` spans. Those of level `INFO` are phases; finer ones matter only to a trace.

use serde_json::{Value, json};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

/// A span, which is entered once.
struct Span {
    metadata: &'static Metadata<'static>,
    /// Zero for the main thread.
    thread: usize,
    entered: Instant,
    elapsed: Duration,
}

/// The time of the whole run and of its phases.
#[derive(Clone)]
pub struct Timer {
    start: Instant,
    finest: Level,
    spans: Arc<Mutex<Vec<Span>>>,
}

impl Timer {
    /// Starts to gather the spans of all threads. There is one timer in a process.
    pub fn start(for_trace: bool) -> Self {
        let finest = if for_trace { Level::DEBUG } else { Level::INFO };
        let timer = Self { start: Instant::now(), finest, spans: Arc::default() };
        tracing::subscriber::set_global_default(timer.clone()).expect("no other timer was started");
        timer
    }

    /// The phases in the order in which they first began, then `total`.
    pub fn phases(&self) -> Vec<(&'static str, Duration)> {
        let mut phases: Vec<(&str, Duration)> = Vec::new();
        for span in self.spans().iter().filter(|span| *span.metadata.level() <= Level::INFO) {
            match phases.iter_mut().find(|(name, _)| *name == span.metadata.name()) {
                Some((_, elapsed)) => *elapsed += span.elapsed,
                None => phases.push((span.metadata.name(), span.elapsed)),
            }
        }
        phases.push(("total", self.start.elapsed()));
        phases
    }

    /// All spans, in the Trace Event Format.
    pub fn trace(&self) -> Value {
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        let event = |span: &Span| {
            let (start, length) = (micros(span.entered - self.start), micros(span.elapsed));
            json!({"name": span.metadata.name(), "ph": "X", "pid": 0, "tid": span.thread, "ts": start, "dur": length})
        };
        json!({"traceEvents": Vec::from_iter(self.spans().iter().map(event))})
    }

    fn spans(&self) -> MutexGuard<'_, Vec<Span>> {
        self.spans.lock().expect("nothing panics under the lock")
    }
}

impl Subscriber for Timer {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_span() && *metadata.level() <= self.finest
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.finest.into())
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let thread = rayon::current_thread_index().map_or(0, |index| index + 1);
        let mut spans = self.spans();
        spans.push(Span { metadata: span.metadata(), thread, entered: Instant::now(), elapsed: Duration::ZERO });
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
