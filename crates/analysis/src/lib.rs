//! What the commands that look into files compute.
//!
//! | Module | What it finds |
//! |---|---|
//! | `contents`, `item` | the images and modules of a file |
//! | `shares`, `kernel_names` | each kernel's part in their size, its resources, and a short name |
//! | `diff`, `code` | how two files differ in their images' properties, and in their kernels' code |
//! | `why` | which kernels need an aspect or a function |
//! | `check`, `libraries` | what would fail when a finished program runs |

mod check;
mod code;
mod contents;
mod diff;
mod item;
mod kernel_names;
mod libraries;
mod shares;
mod why;

pub use check::{CheckReport, check};
pub use code::{
    Builds, Change, CodeSize, ComparedKernel, FileCode, Measures, Obstacle, Verdict, compare_code,
    compare_resources, explain_kernel,
};
pub use contents::{FileContents, FileKind};
pub use diff::{Comparison, compare, first_difference};
pub use item::{CodeFormat, DeviceItem};
pub use kernel_names::{KernelName, KernelNames};
pub use shares::{Share, shares};
pub use why::why;
