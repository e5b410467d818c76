//! The immutable form of LLVM IR that syclink works on.
//!
//! A module comes in three parts, so that each is decoded only if a link needs it:
//!
//! - [`Module`]: types, attributes, globals and the constants that they share;
//! - [`Metadata`]: the module's metadata nodes, debug information included;
//! - [`Body`]: the code of one function.
//!
//! Everything lives in flat tables behind 32-bit ids, and there are no use lists. An id means
//! something only in the module (or body) that it came from; [`Scope`] looks ids up. Whoever builds
//! these tables makes sure that every id is in range and that neither types nor constants form
//! cycles, so lookups do not fail. Operand types are not verified.

mod attribute;
mod body;
mod constant;
pub mod debug;
mod global;
mod instruction;
mod layout;
mod linked;
mod metadata;
mod module;
mod scope;
mod table;
mod types;
mod value;

pub use attribute::*;
pub use body::*;
pub use constant::*;
pub use global::*;
pub use instruction::*;
pub use layout::*;
pub use linked::*;
pub use metadata::*;
pub use module::*;
pub use scope::*;
pub use table::*;
pub use types::*;
pub use value::*;
