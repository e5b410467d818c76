//! Finds at link time what would go wrong at run time, and explains a link to its user.

mod call_graph;
pub(crate) mod clash;
pub(crate) mod diagnostic;
pub(crate) mod image_scope;
pub(crate) mod map;
pub(crate) mod opt_level;
pub(crate) mod undefined;
pub(crate) mod why;
mod why_aspect;
