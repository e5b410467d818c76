//! LLVM's intrinsics.
//!
//! `general` has those for memory and for hints, and passes the others on to `float` and then to
//! `integer`. Each of these has a `match` on the name, to which a new intrinsic is added.

mod float;
mod float_class;
mod general;
mod integer;
