//! The cache on a server.
//!
//! The link has a store of *patience*. Waiting for the server uses it up, and what the server delivers refills it. A
//! server that exhausts it, or fails to answer, is not asked again.

mod address;

pub use address::Address;

use crate::{Key, entry};
use futures_util::{StreamExt, TryStreamExt, stream};
use opendal::{ErrorKind, Operator};
use std::error::Error;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

const PATIENCE: Duration = Duration::from_secs(5);
/// What each wait, each answer and each byte gives back.
const PER_WAIT: Duration = Duration::from_millis(200);
const PER_ANSWER: Duration = Duration::from_millis(20);
const NANOSECONDS_PER_BYTE: u64 = 500;
const PARALLEL_REQUESTS: usize = 32;

pub struct Shared {
    read_only: bool,
    connection: OnceLock<Option<Connection>>,
    uploads: Mutex<JoinSet<()>>,
    state: Arc<State>,
}

struct Connection {
    runtime: Runtime,
    operator: Operator,
}

struct State {
    address: Address,
    warning: OnceLock<String>,
    stopped_reading: AtomicBool,
    stopped_writing: AtomicBool,
    patience: Mutex<Duration>,
    unsent_bytes: AtomicU64,
    upload_turns: Semaphore,
}

impl Shared {
    pub fn new(address: Address, read_only: bool) -> Self {
        let state = State {
            address,
            warning: OnceLock::new(),
            stopped_reading: AtomicBool::new(false),
            stopped_writing: AtomicBool::new(false),
            patience: Mutex::new(PATIENCE),
            unsent_bytes: AtomicU64::new(0),
            upload_turns: Semaphore::new(PARALLEL_REQUESTS),
        };
        Self { read_only, connection: OnceLock::new(), uploads: Mutex::default(), state: Arc::new(state) }
    }

    /// The entries that the server has, each with the number that its key came with.
    pub fn fetch(&self, keys: Vec<(usize, Key)>) -> Vec<(usize, Vec<u8>)> {
        let mut found = Vec::new();
        if let Some(connection) = (!keys.is_empty()).then(|| self.connect()).flatten() {
            let download = |(number, key)| async move {
                Ok::<_, String>(self.state.download(&connection.operator, key).await?.map(|sealed| (number, sealed)))
            };
            let mut answers = stream::iter(keys).map(download).buffer_unordered(PARALLEL_REQUESTS);
            self.wait(connection, async {
                while let Some(answer) = answers.try_next().await? {
                    found.extend(answer);
                }
                Ok(())
            });
        }
        found
    }

    /// Starts an upload, and does not wait for it.
    pub fn send(&self, key: Key, sealed: Vec<u8>) {
        let Some(connection) = (!self.read_only).then(|| self.connect()).flatten() else { return };
        let (state, operator, length) = (self.state.clone(), connection.operator.clone(), sealed.len());
        state.unsent_bytes.fetch_add(length as u64, Relaxed);
        let upload = async move {
            let _turn = state.upload_turns.acquire().await;
            if !state.stopped_writing.load(Relaxed)
                && let Err(cause) = operator.write(&key.to_string(), sealed).await
            {
                // A store that is full, or closed to this user's writes, may still be read.
                state.stopped_writing.store(true, Relaxed);
                state.note(&format!("cannot write to it: {}", describe(&cause)));
            }
            state.unsent_bytes.fetch_sub(length as u64, Relaxed);
            state.reward(PER_ANSWER);
        };
        locked(&self.uploads).spawn_on(upload, connection.runtime.handle());
    }

    /// Records a fault, unless one is on record.
    pub fn note(&self, fault: &str) {
        self.state.note(fault);
    }

    /// Waits for the uploads, and gives the warning if there is one.
    pub fn finish(mut self) -> Option<String> {
        let mut uploads = std::mem::take(&mut *locked(&self.uploads));
        if let Some(connection) = (!uploads.is_empty()).then(|| self.connect()).flatten() {
            // An upload shows no progress, so its bytes count in advance.
            *locked(&self.state.patience) += time_for(self.state.unsent_bytes.load(Relaxed));
            self.wait(connection, async {
                while uploads.join_next().await.is_some() {}
                Ok(())
            });
        }
        // Dropping the runtime would wait for a name lookup that hangs.
        if let Some(Some(connection)) = self.connection.take() {
            connection.runtime.shutdown_background();
        }
        self.state.warning.get().cloned()
    }

    fn connect(&self) -> Option<&Connection> {
        let open = || -> Result<Connection, String> {
            let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
            let operator = self.state.address.operator().map_err(|cause| describe(&cause))?;
            Ok(Connection { runtime: runtime.map_err(|cause| cause.to_string())?, operator })
        };
        let connection = self.connection.get_or_init(|| open().inspect_err(|cause| self.note(cause)).ok());
        connection.as_ref().filter(|_| !self.state.stopped_reading.load(Relaxed))
    }

    fn wait(&self, connection: &Connection, work: impl Future<Output = Result<(), String>>) {
        const STEP: Duration = Duration::from_millis(100);
        let _step = tracing::debug_span!("shared cache").entered();
        self.state.reward(PER_WAIT);
        let outcome = connection.runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                let start = Instant::now();
                let outcome = tokio::time::timeout(STEP, &mut work).await;
                let mut patience = locked(&self.state.patience);
                *patience = patience.saturating_sub(start.elapsed());
                match outcome {
                    Ok(outcome) => break outcome,
                    Err(_) if patience.is_zero() => break Err("it is too slow".into()),
                    Err(_) => {}
                }
            }
        });
        if let Err(cause) = outcome {
            self.state.stopped_reading.store(true, Relaxed);
            self.note(&cause);
        }
    }
}

impl State {
    fn note(&self, fault: &str) {
        _ = self.warning.set(format!("the shared cache {} fails, and the link goes on: {fault}", self.address));
    }

    fn reward(&self, time: Duration) {
        let mut patience = locked(&self.patience);
        *patience = (*patience + time).min(PATIENCE).max(*patience);
    }

    async fn download(&self, operator: &Operator, key: Key) -> Result<Option<Vec<u8>>, String> {
        let mut sealed = Vec::new();
        let read = async {
            let mut parts = operator.reader(&key.to_string()).await?.into_stream(..).await?;
            while let Some(part) = parts.try_next().await?.filter(|_| sealed.len() <= entry::MAX_BYTES) {
                self.reward(time_for(part.len() as u64));
                Iterator::for_each(part, |bytes| sealed.extend_from_slice(&bytes));
            }
            Ok::<_, opendal::Error>(())
        };
        let outcome = read.await;
        self.reward(PER_ANSWER);
        match outcome {
            Ok(()) => Ok(Some(sealed)),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(describe(&cause)),
        }
    }
}

fn time_for(bytes: u64) -> Duration {
    Duration::from_nanos(bytes.saturating_mul(NANOSECONDS_PER_BYTE))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under the lock")
}

/// One short line. The whole of OpenDAL's text has the request's headers, and a message may be a server's error page.
fn describe(error: &opendal::Error) -> String {
    let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
    let text = root.map_or_else(|| format!("{}: {}", error.kind(), error.message()), ToString::to_string);
    text.trim_end_matches([':', ' '])
        .chars()
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .take(200)
        .collect()
}
