//! Compares the code of kernels, whatever its ids, its grouping into images, or its linker.
//!
//! Two images of one kernel rarely have equal bytes. These two are the same code:
//!
//! ```text
//! %9 = FMul %7 %3        %20 = Bitcast %4
//! %8 = Load %1           %21 = Load %20
//! Store %2 %9            %22 = FMul %12 %6
//!                        Store %5 %22
//! ```
//!
//! So a function is brought into a form that has no ids:
//!
//! 1. `spirv` or `bitcode` reads it into a `listing`, in which a label holds all that an
//!    instruction says apart from its operands.
//! 2. `graph` numbers the blocks by a walk from the entry. An instruction that has effects is known
//!    by its place. Any other is known by a hash of its label and its operands, so it does not
//!    matter where or how often it is written.
//! 3. `program` walks from a kernel through the functions and variables of both sides at once. It
//!    pairs them by the order of their uses, since private names mean nothing.
//!
//! Functions with equal graphs compute the same. If one side is from the stock translator and the
//! other from syclink, `translators` and `other_flows` know where they may differ, and `trial`
//! computes expressions that they have expanded in their own ways. That can find a difference, but
//! proves no equality.
//!
//! `files` pairs the kernels of two files, and compares machine code by its bytes.

mod bitcode;
mod edges;
mod evaluate;
mod files;
mod graph;
mod image;
mod instructions;
mod kernels;
mod listing;
mod other_flows;
mod program;
mod spirv;
mod stock_faults;
mod translators;
mod trial;
mod verdict;

pub(crate) use files::compare_shared_kernels;
pub use files::{Builds, Change, ComparedKernel, compare_code, compare_resources, explain_kernel};
pub(crate) use image::ImageCode;
pub use kernels::{FileCode, Measures};
pub(crate) use listing::DefinitionId;
pub(crate) use program::Program;
pub use verdict::{CodeSize, Obstacle, Verdict};
