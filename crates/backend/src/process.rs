//! Runs processes within the link's limits, and ends them when the link stops.

use crate::slots::{Limits, Slot, Slots, TICK};
use crate::{Cluster, Error};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use syclink_cache::Cache;

/// What a tool prints beyond this is dropped.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// Runs the toolchain's programs for one link.
pub struct Runner<'a> {
    pub(crate) cache: &'a Cache,
    pub(crate) slots: Slots,
    pub(crate) cluster: Option<Cluster>,
    interrupted: Arc<AtomicBool>,
    failed: AtomicBool,
}

impl<'a> Runner<'a> {
    /// All processes are ended once `interrupted` is set.
    pub fn new(cache: &'a Cache, limits: Limits, cluster: Option<Cluster>, interrupted: Arc<AtomicBool>) -> Self {
        Self { cache, slots: Slots::new(limits), cluster, interrupted, failed: AtomicBool::new(false) }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.interrupted.load(Relaxed) || self.failed.load(Relaxed)
    }

    /// Ends all processes, and starts no more.
    pub(crate) fn stop(&self) {
        self.failed.store(true, Relaxed);
    }

    pub(crate) fn slot(&self, input_bytes: usize) -> Result<Slot<'_>, Error> {
        self.slots.acquire(input_bytes, || self.is_stopped()).ok_or(Error::Stopped)
    }

    /// Gives what the process printed, on either stream.
    pub(crate) fn run(&self, mut command: Command, slot: &Slot<'_>) -> Result<String, Error> {
        let program = std::path::PathBuf::from(command.get_program());
        let cannot_run = |cause| Error::Start { program: program.clone(), cause };
        let (reader, writer) = io::pipe().map_err(cannot_run)?;
        // In a group of its own, it can be ended together with all that it starts.
        command.stdin(Stdio::null()).stdout(writer.try_clone().map_err(cannot_run)?).stderr(writer).process_group(0);
        let mut child = command.spawn().map_err(cannot_run)?;
        drop(command);
        let printed = self.watch(&mut child, reader, slot);
        if !matches!(printed, Ok(Some(_))) {
            _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        }
        let status = child.wait().map_err(cannot_run)?;
        let message = String::from_utf8_lossy(&printed.map_err(cannot_run)?.ok_or(Error::Stopped)?).trim_end().into();
        if status.success() { Ok(message) } else { Err(Error::Failed { program, status, message }) }
    }

    /// Reads until the child ends. `None` if the link stops first.
    fn watch(&self, child: &mut Child, mut output: PipeReader, slot: &Slot<'_>) -> io::Result<Option<Vec<u8>>> {
        let tick = Timespec::try_from(TICK).map_err(io::Error::other)?;
        let (mut printed, mut buffer) = (Vec::new(), [0; 4096]);
        while !self.is_stopped() {
            match poll(&mut [PollFd::new(&output, PollFlags::IN)], Some(&tick)) {
                // A helper that the child has left running may keep the pipe open.
                Ok(0) if child.try_wait()?.is_some() => return Ok(Some(printed)),
                Ok(0) | Err(rustix::io::Errno::INTR) => slot.observe(resident_bytes(child.id())),
                Ok(_) => match output.read(&mut buffer)? {
                    0 => return Ok(Some(printed)),
                    length => printed.extend(buffer.iter().take(length.min(MAX_MESSAGE_BYTES - printed.len()))),
                },
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(None)
    }
}

fn resident_bytes(process: u32) -> u64 {
    const PAGE_BYTES: u64 = 4096;
    let sizes = std::fs::read_to_string(format!("/proc/{process}/statm")).unwrap_or_default();
    sizes.split(' ').nth(1).and_then(|pages| pages.parse().ok()).unwrap_or(0) * PAGE_BYTES
}
