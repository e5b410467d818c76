//! Chooses one definition for each name, and finds all that the program needs.
//!
//! The objects give the roots: every definition that may not be discarded. So do the archive
//! members that the host linker takes. From there the search follows references in waves. Each wave
//! decodes its modules and function bodies in parallel, and then binds their references, which
//! yields the next wave. A member or library that no wave reaches costs only its list of names.
//!
//! Among objects the usual rules of linkage decide. Of the members that are taken the first
//! provider wins, unless it is weak and a later one is not. Other members and the libraries only
//! provide what is still missing, so the device runs the code that the host does. Unlike the stock
//! tools, we also look back to earlier files.

pub(crate) mod file;
mod files;
mod numbering;
mod precedence;
pub(crate) mod program;
pub(crate) mod search;
