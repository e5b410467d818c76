//! Asks DPC++ how it would link, with `-###`, and reads its answer.

mod back_end;
mod hidden_inputs;
mod job_reader;
mod jobs;
mod listing;
mod plan_cache;
mod probe;
mod query;
mod recorded;
mod sources;
mod stock_jobs;

pub(crate) use hidden_inputs::{HiddenInputs, is_inspected};
pub(crate) use job_reader::check_host;
pub(crate) use jobs::read_jobs;
pub(crate) use listing::{end_of_job, split_listing};
pub use plan_cache::PlanCache;
pub use probe::Planner;
pub(crate) use query::Query;
pub use query::default_plan;
pub(crate) use recorded::check_new_model_targets;
