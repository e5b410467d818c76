//! Runs the toolchain's programs on single images: back ends, and the stock tools for what is
//! delegated.
//!
//! Every process goes through one [`Runner`], which holds the link's limits and its cache.

mod back_end;
mod batch;
mod chain;
mod cluster;
mod compression;
mod cost;
mod device_list;
mod environment;
mod error;
mod history;
mod identity;
mod job;
mod job_array;
mod lock;
mod memory;
mod process;
mod queue;
mod schedule;
mod script;
mod slots;
mod slurm;
mod stock;
mod tool;

pub use back_end::AotCompiler;
pub use batch::{BATCH_COMMAND, run_batch};
pub use chain::{ChainOutput, StockChain};
pub use cluster::Cluster;
pub use compression::compress;
pub use error::Error;
pub use history::Miss;
pub use identity::Identity;
pub use job::AotImage;
pub use process::{Runner, signal_descendants};
pub use queue::Progress;
pub use schedule::{AotFailure, Compiled, FinishedJob};
pub use slots::{Jobserver, Limits};
pub use stock::StockTools;
pub use tool::Tool;
