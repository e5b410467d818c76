//! The functions and variables whose names start with `__spirv_`.
//!
//! A new instruction is a name in `table`, a new function of `OpenCL.std` one in `open_cl`, and a
//! new variable one in `variable`.

mod instruction;
pub(super) mod open_cl;
mod table;
pub(super) mod variable;
