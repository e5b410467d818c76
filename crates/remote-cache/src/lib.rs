//! The cache on a server.
//!
//! A slow server must not hold up the link, so waiting for it has a budget of time, the *patience*.
//! It starts at 5 s and runs down while the link waits. Each wait adds 200 ms, each answer 20 ms
//! and each megabyte 0.5 s, up to 5 s. A server that uses it up, or fails to answer, is not asked
//! again.

mod address;
mod aws;
mod client;

pub use address::ServerAddress;

use client::Client;
use futures_util::{StreamExt, TryStreamExt, stream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};
use syclink_cache::{CacheKey, Remote};
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

const PATIENCE: Duration = Duration::from_secs(5);
/// What each wait, each answer and each byte gives back.
const PER_WAIT: Duration = Duration::from_millis(200);
const PER_ANSWER: Duration = Duration::from_millis(20);
const NANOSECONDS_PER_BYTE: u64 = 500;
const PARALLEL_REQUESTS: usize = 32;

/// How to use a server.
pub struct Server {
    /// Where it is.
    pub address: ServerAddress,
    /// Whether nothing is uploaded.
    pub is_read_only: bool,
    /// Once this is set, nothing waits for the server.
    pub interrupted: Arc<AtomicBool>,
}

/// The cache on one server.
pub struct RemoteCache {
    connection: OnceLock<Option<Connection>>,
    uploads: Mutex<JoinSet<()>>,
    state: Arc<ServerState>,
}

struct Connection {
    runtime: Runtime,
    client: Arc<Client>,
}

struct ServerState {
    server: Server,
    warning: OnceLock<String>,
    stopped_reading: AtomicBool,
    stopped_writing: AtomicBool,
    patience: Mutex<Duration>,
    unsent_bytes: AtomicU64,
    upload_turns: Semaphore,
}

impl RemoteCache {
    /// Does not connect before something is asked of it.
    pub fn new(server: Server) -> Self {
        let state = ServerState {
            server,
            warning: OnceLock::new(),
            stopped_reading: AtomicBool::new(false),
            stopped_writing: AtomicBool::new(false),
            patience: Mutex::new(PATIENCE),
            unsent_bytes: AtomicU64::new(0),
            upload_turns: Semaphore::new(PARALLEL_REQUESTS),
        };
        Self {
            connection: OnceLock::new(),
            uploads: Mutex::default(),
            state: Arc::new(state),
        }
    }
}

impl Remote for RemoteCache {
    fn fetch(&self, keys: Vec<(usize, CacheKey)>) -> Vec<(usize, Vec<u8>)> {
        let mut found = Vec::new();
        if keys.is_empty() {
            return found;
        }
        let Some(connection) = self.connect() else {
            return found;
        };
        // Requests that are still under way when the wait ends need the runtime as they are
        // dropped.
        let _context = connection.runtime.enter();
        let download = |(number, key)| async move {
            let sealed = self.state.download(&connection.client, key).await?;
            Ok::<_, String>((number, sealed))
        };
        let mut answers = stream::iter(keys)
            .map(download)
            .buffer_unordered(PARALLEL_REQUESTS);
        self.wait(connection, async {
            while let Some((number, sealed)) = answers.try_next().await? {
                if let Some(sealed) = sealed {
                    found.push((number, sealed));
                }
            }
            Ok(())
        });
        found
    }

    fn send(&self, key: CacheKey, sealed: Vec<u8>) {
        if self.state.server.is_read_only {
            return;
        }
        let Some(connection) = self.connect() else {
            return;
        };
        let state = self.state.clone();
        let client = connection.client.clone();
        let length = sealed.len();
        state.unsent_bytes.fetch_add(length as u64, Relaxed);
        let upload = async move {
            let _turn = state.upload_turns.acquire().await;
            if !state.stopped_writing.load(Relaxed)
                && let Err(cause) = client.put(key, sealed).await
            {
                // A store that is full, or closed to this user's writes, may still be read.
                state.stopped_writing.store(true, Relaxed);
                state.note(&format!("cannot write to it: {cause}"));
            }
            state.unsent_bytes.fetch_sub(length as u64, Relaxed);
            state.reward(PER_ANSWER);
        };
        locked(&self.uploads).spawn_on(upload, connection.runtime.handle());
    }

    fn note_fault(&self, fault: &str) {
        self.state.note(fault);
    }

    fn finish(&self) -> Option<String> {
        let mut uploads = std::mem::take(&mut *locked(&self.uploads));
        if !uploads.is_empty()
            && let Some(connection) = self.connect()
        {
            // An upload shows no progress, so its bytes count in advance.
            *locked(&self.state.patience) += time_for(self.state.unsent_bytes.load(Relaxed));
            self.wait(connection, async {
                while uploads.join_next().await.is_some() {}
                Ok(())
            });
        }
        self.state.warning.get().cloned()
    }
}

impl RemoteCache {
    fn connect(&self) -> Option<&Connection> {
        let open = || -> Result<Connection, String> {
            let runtime = tokio::runtime::Builder::new_multi_thread()
                .worker_threads(1)
                .enable_all()
                .build();
            let client = Arc::new(Client::new(&self.state.server.address)?);
            Ok(Connection {
                runtime: runtime.map_err(|cause| cause.to_string())?,
                client,
            })
        };
        let connection = self
            .connection
            .get_or_init(|| open().inspect_err(|cause| self.note_fault(cause)).ok());
        if self.state.stopped_reading.load(Relaxed) {
            return None;
        }
        connection.as_ref()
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
                    Err(_) if self.state.server.interrupted.load(Relaxed) => {
                        break Err("interrupted".into());
                    }
                    Err(_) if patience.is_zero() => break Err("it is too slow".into()),
                    Err(_) => {}
                }
            }
        });
        if let Err(cause) = outcome {
            self.state.stopped_reading.store(true, Relaxed);
            self.note_fault(&cause);
        }
    }
}

impl Drop for RemoteCache {
    fn drop(&mut self) {
        // Dropping the runtime would wait for a name lookup that hangs.
        if let Some(Some(connection)) = self.connection.take() {
            connection.runtime.shutdown_background();
        }
    }
}

impl ServerState {
    fn note(&self, fault: &str) {
        let address = &self.server.address;
        _ = self.warning.set(format!(
            "the shared cache {address} fails, and the link goes on: {fault}"
        ));
    }

    fn reward(&self, time: Duration) {
        let mut patience = locked(&self.patience);
        *patience = (*patience + time).min(PATIENCE).max(*patience);
    }

    async fn download(&self, client: &Client, key: CacheKey) -> Result<Option<Vec<u8>>, String> {
        let outcome = client
            .get(key, |bytes| self.reward(time_for(bytes as u64)))
            .await;
        self.reward(PER_ANSWER);
        outcome
    }
}

fn time_for(bytes: u64) -> Duration {
    Duration::from_nanos(bytes.saturating_mul(NANOSECONDS_PER_BYTE))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under the lock")
}
