//! The user's settings for Slurm.

use std::path::PathBuf;
use std::time::Duration;

/// How to use Slurm.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// A folder that the nodes see under the same path.
    pub folder: PathBuf,
    /// How long to wait while no batch runs.
    pub patience: Duration,
}
