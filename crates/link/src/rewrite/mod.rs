//! Decides how the code of an image differs from that of its sources, before either emitter runs.
//!
//! Bodies and their modules are shared by all images and never change. So a rewritten body is the
//! original with a list of [`Replacement`](syclink_ir::Replacement)s, which an emitter encodes in
//! the place of the instructions that they name.
//!
//! So far the only rewrite is that of specialization constants. `spec_read` recognises the calls
//! that read one, `default_value` and `spec_layout` take its value apart, and `spec_constants`
//! numbers the constants and makes the replacements.

mod default_value;
pub(crate) mod spec_constants;
mod spec_layout;
mod spec_read;
