//! Translates LLVM IR to SPIR-V for OpenCL and Level Zero.

mod options;

pub use options::Options;
