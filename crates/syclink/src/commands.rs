//! One module for each command.

pub mod cache;
pub mod check;
pub mod diff;
pub mod doctor;
pub mod extract;
pub mod generate;
pub mod inspect;
pub mod launch;
pub mod link;
pub mod overlay;
#[cfg(feature = "run")]
pub mod run;
pub mod run_batch;
pub mod why;
