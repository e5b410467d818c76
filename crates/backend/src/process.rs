//! Runs processes within the link's limits, and ends them when the link stops.

use crate::cluster::Cluster;
use crate::environment::Environment;
use crate::error::Error;
use crate::identity::{self, Identity};
use crate::slots::{Demand, Limits, Slot, Slots, TICK};
use crate::tool::Tool;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, set_parent_process_death_signal};
use std::collections::HashMap;
use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use syclink_cache::Cache;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// What a tool prints beyond this is dropped.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// Runs the toolchain's programs for one link.
pub struct Runner<'a> {
    pub(crate) cache: &'a Cache,
    pub(crate) slots: Slots,
    pub(crate) cluster: Option<Cluster>,
    pub(crate) environment: Environment,
    interrupted: Arc<AtomicBool>,
    failed: AtomicBool,
}

impl<'a> Runner<'a> {
    /// All processes are ended once `interrupted` is set.
    pub fn new(
        cache: &'a Cache,
        limits: Limits,
        cluster: Option<Cluster>,
        interrupted: Arc<AtomicBool>,
    ) -> Self {
        Self {
            cache,
            slots: Slots::new(limits),
            cluster,
            environment: Environment::of_user(),
            interrupted,
            failed: AtomicBool::new(false),
        }
    }

    /// The identity of tools, if their results can be kept or be made elsewhere.
    pub(crate) fn identify<'t>(
        &self,
        tools: impl IntoIterator<Item = &'t Tool>,
    ) -> Result<Option<Identity>, Error> {
        if !self.cache.is_on() && self.cluster.is_none() {
            return Ok(None);
        }
        identity::of(tools, &self.environment, self.cache)
    }

    /// The environment that an identity covers.
    pub(crate) fn environment_for(&self, identity: Option<Identity>) -> Option<&Environment> {
        identity.map(|_| &self.environment)
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.interrupted.load(Relaxed) || self.failed.load(Relaxed)
    }

    /// Ends all processes, and starts no more.
    pub(crate) fn stop(&self) {
        self.failed.store(true, Relaxed);
    }

    pub(crate) fn slot(&self, input_bytes: usize) -> Result<Slot<'_>, Error> {
        self.slot_for(Demand {
            input_bytes: input_bytes as u64,
            expected_bytes: None,
        })
    }

    pub(crate) fn slot_for(&self, demand: Demand) -> Result<Slot<'_>, Error> {
        self.slots
            .acquire(demand, || self.is_stopped())
            .ok_or(Error::Stopped)
    }

    /// Gives what the process printed, on either stream.
    pub(crate) fn run(&self, mut command: Command, slot: &Slot<'_>) -> Result<String, Error> {
        end_with_this_thread(&mut command);
        self.run_brief(command, slot)
    }

    /// The same for a process that soon ends by itself, even if syclink is killed. It needs no
    /// `fork`, which in a large link takes as long as such a process does.
    pub(crate) fn run_brief(&self, mut command: Command, slot: &Slot<'_>) -> Result<String, Error> {
        let program = std::path::PathBuf::from(command.get_program());
        let cannot_run = |cause| Error::Start {
            program: program.clone(),
            cause,
        };
        let (reader, writer) = io::pipe().map_err(cannot_run)?;
        command
            .stdin(Stdio::null())
            .stdout(writer.try_clone().map_err(cannot_run)?)
            .stderr(writer);
        let mut child = command.spawn().map_err(cannot_run)?;
        drop(command);
        let printed = self.watch(&mut child, reader, slot);
        if !matches!(printed, Ok(Some(_))) {
            signal_descendants(child.id(), Signal::KILL.as_raw());
            _ = child.kill();
        }
        let status = child.wait().map_err(cannot_run)?;
        let printed = printed.map_err(cannot_run)?.ok_or(Error::Stopped)?;
        let message = String::from_utf8_lossy(&printed).trim_end().into();
        if status.success() {
            Ok(message)
        } else {
            Err(Error::Failed {
                program,
                status,
                message,
            })
        }
    }

    /// Reads until the child ends. `None` if the link stops first.
    fn watch(
        &self,
        child: &mut Child,
        mut output: PipeReader,
        slot: &Slot<'_>,
    ) -> io::Result<Option<Vec<u8>>> {
        let tick = Timespec::try_from(TICK).map_err(io::Error::other)?;
        let mut printed = Vec::new();
        let mut buffer = [0; 4096];
        while !self.is_stopped() {
            match poll(&mut [PollFd::new(&output, PollFlags::IN)], Some(&tick)) {
                // A helper that the child has left running may keep the pipe open.
                Ok(0) if child.try_wait()?.is_some() => return Ok(Some(printed)),
                Ok(0) | Err(rustix::io::Errno::INTR) => slot.observe(resident_bytes(child.id())),
                Ok(_) => match output.read(&mut buffer)? {
                    0 => return Ok(Some(printed)),
                    length => {
                        let room = MAX_MESSAGE_BYTES - printed.len();
                        printed.extend(&buffer[..length.min(room)]);
                    }
                },
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(None)
    }
}

/// Has the kernel end a tool that may run for minutes, even if syclink is killed and can do
/// nothing.
#[allow(unsafe_code)]
fn end_with_this_thread(command: &mut Command) {
    // SAFETY: the closure makes one system call, which is safe between `fork` and `exec`, and
    // allocates nothing.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// Sends a signal to all that a process has started, and that these have started.
///
/// Children stay in syclink's process group, so that Ctrl-Z and a signal to the group reach them by
/// themselves.
pub fn signal_descendants(ancestor: u32, signal: i32) {
    let mut system = System::new();
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    for (id, process) in system.processes() {
        if let Some(parent) = process.parent() {
            children
                .entry(parent.as_u32())
                .or_default()
                .push(id.as_u32());
        }
    }
    let mut pending = children.remove(&ancestor).unwrap_or_default();
    while let Some(process) = pending.pop() {
        pending.extend(children.remove(&process).unwrap_or_default());
        if let Some(process) = Pid::from_raw(process.cast_signed())
            && let Some(signal) = Signal::from_named_raw(signal)
        {
            // It may have ended since the list was made.
            _ = kill_process(process, signal);
        }
    }
}

fn resident_bytes(process: u32) -> u64 {
    const PAGE_BYTES: u64 = 4096;
    let sizes = std::fs::read_to_string(format!("/proc/{process}/statm")).unwrap_or_default();
    // The second number counts the resident pages (`proc_pid_statm(5)`).
    let pages = sizes.split(' ').nth(1).and_then(|pages| pages.parse().ok());
    pages.unwrap_or(0) * PAGE_BYTES
}
