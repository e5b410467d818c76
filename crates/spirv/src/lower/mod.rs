//! Translates one function or variable.
//!
//! LLVM's pointers say nothing of what they point to, and SPIR-V's must. A pointer keeps the type
//! that it was made with (by a variable or an address computation), and is cast where a use needs
//! another. Where two fragments must agree, in signatures and in memory, it points to bytes.
//! Consumers drop the casts as they read.

mod aliasing;
mod atomic;
mod block_copy;
mod builtin;
mod call;
mod cast;
mod constant;
mod control_flow;
mod debug;
mod decoration;
mod flow;
mod function;
mod generated_loop;
mod instruction;
mod intrinsic;
mod kernel;
mod loop_hints;
mod lowering;
mod matrix;
mod memory;
mod site;
mod spec_constant;
mod translator;
mod types;
mod variable;
mod vector;

pub use self::builtin::open_cl::is_open_cl_function;
pub(crate) use self::builtin::variable::builtin_variable_name;
pub use self::translator::Translator;
