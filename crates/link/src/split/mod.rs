//! Decides which images there are, and what each holds.
//!
//! `marked` reads what the front end noted on each symbol, and `group` sorts the entry points by
//! that. `balance` may cut large groups, and keeps together what `state` finds to be shared.
//! `splitter` finds the symbols that a group needs, and `plan` decides who makes its image.
//! Code with anything that is not in `known` goes to the stock tools.

pub(crate) mod balance;
pub(crate) mod closure;
pub(crate) mod device;
pub(crate) mod group;
mod indirect_calls;
mod known;
pub(crate) mod library_mask;
pub(crate) mod marked;
pub(crate) mod marks;
pub(crate) mod plan;
pub(crate) mod splitter;
mod state;
pub(crate) mod unknown;
