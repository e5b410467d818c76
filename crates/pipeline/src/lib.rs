//! One whole link, from a command that has been read to an output that is ready to be put in place.
//!
//! Start with `link.rs`: its function `attempt` has every phase, in the order in which they run.
//!
//! Nothing here prints, exits or parses syclink's own options. The caller gives a [`Config`] and a
//! [`Reporter`].

mod allow;
mod aot;
mod audit;
mod context;
mod delegations;
mod device;
mod explain;
mod findings;
mod handover;
mod libraries;
mod link;
mod options;
mod outcome;
mod package;
mod post_link;
mod prelinked;
pub mod self_check;
mod sources;
mod spills;
mod syclbin;
mod target;
mod verify;

pub use allow::Allowed;
pub use context::{Config, Context, Reporter, Severity, SplitChoice};
pub use explain::explain;
pub use handover::{link_or_hand_over, warn_of_handover};
pub use link::link;
pub use outcome::{BackEndStats, Outcome, Stats};
pub use post_link::split_module;
