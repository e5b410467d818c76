//! Records the time spent in `tracing` spans. Those of level `INFO` are phases; finer ones matter
//! only to a trace.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tracing::level_filters::LevelFilter;
use tracing::span::Id;
use tracing::{Level, Subscriber};
use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

/// The time of one phase, summed over its runs.
#[derive(Clone)]
pub struct Phase {
    pub name: &'static str,
    pub time: Duration,
}

/// The time of the whole run and of its phases.
pub struct Timer {
    start: Instant,
    phases: Shared<Vec<Phase>>,
    /// The events are complete once the guard is dropped.
    trace: Option<(FlushGuard, Shared<Vec<u8>>)>,
}

impl Timer {
    /// Starts to gather the spans of all threads. There is one timer in a process.
    pub fn start(for_trace: bool) -> Self {
        let mut timer = Self {
            start: Instant::now(),
            phases: Shared::default(),
            trace: None,
        };
        let mut chrome = None;
        if for_trace {
            let events = Shared::default();
            let (layer, guard) = ChromeLayerBuilder::new()
                .writer(events.clone())
                .include_locations(false)
                .build();
            chrome = Some(layer);
            timer.trace = Some((guard, events));
        }
        let finest = if for_trace {
            LevelFilter::DEBUG
        } else {
            LevelFilter::INFO
        };
        let subscriber = tracing_subscriber::registry()
            .with(PhaseTotals(timer.phases.clone()))
            .with(chrome)
            .with(finest);
        tracing::subscriber::set_global_default(subscriber).expect("no other timer was started");
        timer
    }

    /// The phases in the order in which they first began, then `total`.
    pub fn phases(&self) -> Vec<Phase> {
        let mut phases = self.phases.lock().clone();
        phases.push(Phase {
            name: "total",
            time: self.start.elapsed(),
        });
        phases
    }

    /// All spans, in the Trace Event Format.
    pub fn into_trace(self) -> String {
        let Some((guard, events)) = self.trace else {
            return String::new();
        };
        drop(guard);
        format!(
            "{{\"traceEvents\": {}}}\n",
            String::from_utf8_lossy(&events.lock())
        )
    }
}

/// Adds up the time of each phase.
struct PhaseTotals(Shared<Vec<Phase>>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for PhaseTotals {
    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        // In `tracing`, a finer level is the greater one.
        if *span.metadata().level() > Level::INFO {
            return;
        }
        let mut phases = self.0.lock();
        if !phases.iter().any(|phase| phase.name == span.name()) {
            phases.push(Phase {
                name: span.name(),
                time: Duration::ZERO,
            });
        }
        span.extensions_mut().replace(Instant::now());
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && let Some(entered) = span.extensions_mut().remove::<Instant>()
            && let Some(phase) = self
                .0
                .lock()
                .iter_mut()
                .find(|phase| phase.name == span.name())
        {
            phase.time += entered.elapsed();
        }
    }
}

/// A value that the subscriber fills and the timer reads.
#[derive(Clone, Default)]
struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().expect("nothing panics under the lock")
    }
}

impl Write for Shared<Vec<u8>> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
