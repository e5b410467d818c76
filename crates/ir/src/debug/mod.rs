//! Named views of LLVM's debug records, such as `DISubprogram`.
//!
//! A [`Node::Debug`](crate::Node::Debug) keeps the fields of a record by position, as bitcode does,
//! so that it can be copied without being understood. A view gives them names:
//!
//! ```
//! use syclink_ir::{NodeId, Scope, debug::Subprogram};
//!
//! fn function_name(scope: Scope<'_>, node: NodeId) -> Option<&[u8]> {
//!     scope.node_text(Subprogram::at(scope, node)?.name())
//! }
//! ```
//!
//! Each record's fields are listed once. The views, and the [`Schema`] by which bitcode is read and
//! written, both derive from that list.

mod fields;
mod flags;
mod records;
mod schema;
mod view;

pub use flags::{DebugFlags, SubprogramFlags};
pub use records::*;
pub use schema::Schema;
