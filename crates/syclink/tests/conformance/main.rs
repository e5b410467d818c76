//! Compares single phases with the stock tools, on the modules of oneMKL and on generated ones.
//!
//! The tests that are ignored by default are the long forms. `docs/testing.md` has their commands.

mod balance;
mod corpus;
mod emitter;
mod execution;
mod link;
#[path = "../meaning/mod.rs"]
mod meaning;
mod mutation;
mod spec_constants;
mod split;
#[path = "../support/mod.rs"]
mod support;
mod tools;
